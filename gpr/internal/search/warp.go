package search

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
)

// warpTarget looks for a warp of y that suits the leader better than its own, and
// learns it again under that, for as long as it gains.
func (s *search) warpTarget(ctx context.Context) {
	lead := s.leader()
	for range warpRounds {
		if !s.MayWarp || lead.scanned || lead.isStructure() && lead.Likelihood.Linear() || !lead.Likelihood.Warps() {
			return
		}
		lead.scanned = true
		f := lead.form
		if f.likelihood.Linear() {
			f.likelihood.Warp = LikeliestWarp(ctx, s.judged, lead.Estimate, s.Distinct.Rows.Y)
		} else {
			f.likelihood.Warp = s.warpFromLimit(f.likelihood.Range)
		}
		if f.likelihood.Warp == lead.form.likelihood.Warp {
			return
		}
		next := s.try(ctx, f, lead)
		if next == nil || next.Merit < lead.Merit+warpGain {
			return
		}
		lead = next
	}
}

// warpFromLimit returns a warp that is straight about the only limit of a range, and a log from
// the median distance of the rows that are off it.
func (s *search) warpFromLimit(r likelihood.Range) likelihood.Warp {
	limit := r.Floor + r.Ceiling // of which one is 0
	var distances []float64
	for _, y := range s.Distinct.Rows.Y {
		if y != limit {
			distances = append(distances, math.Abs(y-limit))
		}
	}
	if r.HasFloor == r.HasCeiling || distances == nil {
		return likelihood.Warp{}
	}
	slices.Sort(distances)
	return likelihood.Warp{Center: limit, Width: distances[len(distances)/2]}
}

// logWarps returns warps that act as the log of the distance from a point below or
// above all of y.
func logWarps(y []float64) (warps []likelihood.Warp) {
	levels := slices.Compact(slices.Sorted(slices.Values(y)))
	low, high := levels[0], levels[len(levels)-1]
	offset := farthestOffset * (high - low)
	for range offsetSteps {
		if offset > nearestOffset*(levels[1]-low) {
			warps = append(warps, likelihood.Warp{Center: low - offset, Width: widthShare * offset})
		}
		if offset > nearestOffset*(high-levels[len(levels)-2]) {
			warps = append(warps, likelihood.Warp{Center: high + offset, Width: widthShare * offset})
		}
		offset /= 2
	}
	return warps
}

// LikeliestWarp holds an estimate's correlations on some rows, and scans warps for all of y. They share one
// solve, as targets of the same problem. It returns the estimate's own unless another gains enough.
func LikeliestWarp(ctx context.Context, on model.Spec, c fit.Estimate, y []float64) likelihood.Warp {
	own := c.Likelihood.Warp
	warps := append([]likelihood.Warp{own, {}}, logWarps(y)...)
	var p solve.Problem
	var targets [][]float64
	var constants []float64
	for _, w := range warps {
		l := c.Likelihood
		l.Warp = w
		t, err := on.Task(l)
		if err != nil {
			return own
		}
		p = t.Problem(c.Hyper())
		targets = append(targets, t.Targets[0])
		constants = append(constants, t.Constant())
	}
	ones := len(targets) // the index of the constant mean's basis
	p.Targets = append(targets, p.Targets[1])
	posterior, err := solve.Condition(ctx, c.Solver, &p)
	if err != nil {
		return own
	}
	gram, _ := posterior.Evidence()
	// This is the log likelihood at the best mean and overall variance, less what all share.
	profile := func(i int) float64 {
		misfit := gram.At(i, i) - gram.At(i, ones)/gram.At(ones, ones)*gram.At(i, ones)
		return constants[i] - float64(p.Rows())/2*math.Log(misfit)
	}
	best, highest := own, profile(0)+warpGain
	for i, w := range warps {
		if v := profile(i); v > highest && check.Finite(v) {
			best, highest = w, v
		}
	}
	return best
}
