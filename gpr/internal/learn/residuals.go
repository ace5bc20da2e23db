package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
)

// A local optimum takes some of the signal for noise. That signal is still in the
// residuals, where neighbours along some column agree.

const (
	// suspicious is the agreement, in standard errors, that is worth another start.
	suspicious = 2.5
	// That start has a length of lengthPerLag times the distance over which they agree. It is
	// also at least shorter than the optimum's, and its noise is quieter. Both are in logs.
	lengthPerLag, shorter, quieter = 2, 1, 2
)

// followResiduals optimises from starts that the residuals suggest, for as long as that gains.
func (o *optimizer) followResiduals(ctx context.Context) error {
	for o.LeftOut != nil && o.best.point != nil {
		start := o.residualStart()
		if start == nil {
			break
		}
		before := o.best.posterior
		if _, err := o.optimize(ctx, start, true); err != nil || o.best.posterior == before {
			return err
		}
	}
	return nil
}

// residualStart returns the best point with a shorter length on the column along which
// its residuals agree most, or nil if there is none.
func (o *optimizer) residualStart() []float64 {
	x, residuals := o.LeftOut(o.at(o.best.point))
	if residuals == nil {
		return nil
	}
	column, strongest := -1, agreement{score: suspicious}
	if o.poor() { // then there is nothing to lose
		strongest.score = 0
	}
	for _, c := range o.varying {
		if a := agreementAlong(data.Column(x, c), residuals); a.score > strongest.score {
			column, strongest = c, a
		}
	}
	if column < 0 {
		return nil
	}
	start := slices.Clone(o.best.point)
	for i, v := range o.variables {
		switch {
		case v.role.kind == anatomy.Length && (v.role.column == column || v.role.column < 0):
			start[i] = min(start[i]-shorter, v.Coordinate(lengthPerLag*strongest.distance))
		case v.role.kind == anatomy.Variance: // a long length may have inflated it
			start[i] = min(start[i], defaultStart(v))
		case v.role.kind == noiseKind:
			start[i] -= quieter
		}
		start[i] = v.clamp(start[i])
	}
	return start
}

// An agreement is the correlation of residuals within some distance, in standard errors.
type agreement struct{ score, distance float64 }

// agreementAlong returns the strongest agreement between each row and the 1, 2, 4, ...
// before it in a column. It takes O(n log n).
func agreementAlong(values, residuals []float64) (best agreement) {
	n := len(values)
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(values[a], values[b]), a-b)
	})
	unit := data.RootMeanSquare(residuals)
	sums := make([]float64, n+1) // of the residuals before each place
	for i, row := range order {
		sums[i+1] = sums[i] + residuals[row]/unit
	}
	bestLag := 0
	for lag := 1; lag <= n/4; lag *= 2 {
		products := 0.0
		for i := range n {
			products += (sums[i+1] - sums[i]) * (sums[i] - sums[max(0, i-lag)])
		}
		if score := products / math.Sqrt(float64(n)*float64(lag)); score > best.score {
			best.score = score
			bestLag = lag
		}
	}
	if bestLag == 0 {
		return agreement{}
	}
	var distances []float64
	for i := bestLag; i < n; i++ {
		if distance := values[order[i]] - values[order[i-bestLag]]; distance > 0 {
			distances = append(distances, distance)
		}
	}
	if distances == nil {
		return agreement{}
	}
	slices.Sort(distances)
	best.distance = distances[len(distances)/2]
	return best
}
