package fit

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/solve"
)

// Hyperparameters that were tuned on some rows understate the error on new ones, and the
// variance itself is only an estimate. The allowance is a factor on every variance for both.

const (
	// A hyperparameter counts as this many linear coefficients, since the optimiser also
	// chooses among optima. On generated tables, that makes 95% intervals hold 95 to 96%.
	coefficientsEach = 1.5
	// Under firm priors, it counts as freeShare of that.
	freeShare = 0.5
	// mostShare holds Akaike's factor to 3.4: the priors restrain any more parameters.
	mostShare = 0.55
	// leastFreedom is where Student's t has no variance left to speak of.
	leastFreedom = 4
	// normalPoint is the half width of a normal 95% interval.
	normalPoint = 1.959964
)

// allowance returns Akaike's final prediction error, (rows + p)/(rows - p) for p coefficients,
// times the square of the factor by which Student's 95% interval is wider than the normal.
func allowance(rows int, hyperparameters float64) float64 {
	share := min(coefficientsEach*hyperparameters/float64(rows), mostShare)
	widening := studentOverNormal(float64(max(rows-1, leastFreedom)))
	return (1 + share) / (1 - share) * widening * widening
}

// studentOverNormal is the ratio of the two 97.5% points, by Fisher's series in 1/freedom.
func studentOverNormal(freedom float64) float64 {
	const z2 = normalPoint * normalPoint
	return 1 + (z2+1)/(4*freedom) + (5*z2*z2+16*z2+3)/(96*freedom*freedom)
}

// Parameters returns how many hyperparameters were learned, with one for a warp of y.
func (e Estimate) Parameters() (count float64) {
	for _, v := range e.Variables {
		if !v.Dropped() {
			count++
		}
	}
	if !e.Likelihood.Warp.Identity() {
		count++
	}
	if _, tunable := e.Likelihood.Law.(likelihood.Tunable); tunable {
		count++
	}
	return count
}

// calibrated is for an estimate from the likelihood of neighbours. Predictions use more of
// those, and where the kernel is not quite right, their variances then fall faster or slower
// than their errors. So the allowance is measured too, by leaving rows out: it holds 95% of
// them in their intervals. It narrows those no further than the mean squared error allows.
func (e Estimate) calibrated(ctx context.Context, on model.Spec, s neighbors.Solver) (Estimate, error) {
	const (
		rows  = 4096 // give the factor to about 5%
		least = 0.5  // since rows with no noise, or with twins, are easier than new points
	)
	t, err := e.task(on, e.Hyper().Likelihood)
	if err != nil {
		return e, err
	}
	h := e.Hyper()
	h.Jitter = noiseFloor(t.Rows, h)
	p := t.Problem(h)
	var residuals []float64
	err = solve.WithJitter(&p, func() (err error) {
		residuals, err = s.Residuals(ctx, p, rows)
		return err
	})
	if err != nil {
		return e, err
	}
	for i, residual := range residuals {
		residuals[i] = math.Abs(residual)
	}
	slices.Sort(residuals)
	sd := max(residuals[len(residuals)*95/100]/normalPoint, min(data.RootMeanSquare(residuals), 1))
	e.Allowance *= max(sd*sd, least)
	e.Result = e.Widened(e.Allowance)
	return e, nil
}
