package search

import (
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/likelihood"
)

// values is what kind of numbers y holds.
type values struct {
	counts, small bool
	piles         likelihood.Range // which censors, if there are any
	limits        likelihood.Range // those, and 0 if y is never negative
}

// newValues returns plain numbers if the caller chose the likelihood.
func newValues(r *fit.Request) (v values) {
	if r.Options.Likelihood != nil {
		return v
	}
	y := slices.Sorted(slices.Values(r.All.Rows.Y))
	var ties []int // at each value
	for i := range y {
		if i == 0 || y[i] != y[i-1] {
			ties = append(ties, 0)
		}
		ties[len(ties)-1]++
	}
	floor, ceiling := math.Inf(-1), math.Inf(1)
	if last := len(ties) - 1; last > 0 {
		least := max(pileRows, pileShare*float64(len(y)))
		for _, between := range ties[1:last] {
			least = max(least, pileRatio*float64(between))
		}
		if float64(ties[0]) >= least {
			floor = y[0]
		}
		if float64(ties[last]) >= least {
			ceiling = y[len(y)-1]
		}
	}
	v.piles = likelihood.NewRange(floor, ceiling)
	v.piles.Censors = v.piles != likelihood.Range{}
	if y[0] >= 0 {
		floor = max(floor, 0)
	}
	v.limits = likelihood.NewRange(floor, ceiling)
	v.counts = r.MayChoose && r.MayWarp && r.Options.PointNoise == nil &&
		!slices.ContainsFunc(y, func(y float64) bool { return !check.Whole(y, 0, likelihood.LargestCount) })
	v.small = y[len(y)/2] < smallCount
	return v
}

// logProbability is LogDensity on a scale that all candidates share. A count gets all the
// probability that rounds to it, and a row in a pile all that lies beyond.
func (v values) logProbability(d likelihood.Distribution, y float64) float64 {
	low, high := y, y
	if v.counts {
		low, high = y-0.5, y+0.5
	}
	if floor, _ := v.piles.Limits(); y == floor || v.counts && y == 0 {
		low = math.Inf(-1)
	}
	if _, ceiling := v.piles.Limits(); y == ceiling {
		high = math.Inf(1)
	}
	if low < high && !d.Counts() {
		if between := d.LogBetween(low, high); check.Finite(between) { // or it is far in a tail
			return between
		}
	}
	return d.LogDensity(y)
}
