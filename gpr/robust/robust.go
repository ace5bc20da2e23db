// Package robust is Gaussian process regression for data in which some values of
// y are wrong. It finds those rows, sets them aside, and fits the rest.
//
// The method is the iterative trimming of Li, Li and Shao: refit on the rows
// that are predicted best until half are left, then take back every row that is
// plausible. Here no row helps to predict itself, and the cut adapts to the
// number of outliers, so that clean data usually gets the plain fit.
package robust

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

// A Model is a regression on the rows that were kept. It never changes and is
// safe for concurrent use.
type Model struct {
	model    *gpr.Model
	outliers []int
}

// Predict returns the posterior at each row of x. Its noise is that of a sound
// observation.
func (m *Model) Predict(x *mat.Dense) ([]gpr.Prediction, error) { return m.model.Predict(x) }

// Model returns the regression behind Predict, to inspect, extend or save.
func (m *Model) Model() *gpr.Model { return m.model }

// Outliers returns the rows that were set aside, ascending and counted from 0.
func (m *Model) Outliers() []int { return slices.Clone(m.outliers) }

// Fit is gpr.Fit without the outliers, which must be fewer than half of the
// rows. It takes the same options; WithPointNoise has a variance for every row.
// If ctx is cancelled, Fit returns its error.
func Fit(ctx context.Context, x *mat.Dense, y []float64, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Fitting)
	if err != nil {
		return nil, check.From("robust.Fit", err)
	}
	plain, err := gpr.Fit(ctx, x, y, opts...)
	if err != nil {
		return nil, err
	}
	n, cols := x.Dims()
	parameters := cols + 3 // with the mean, the variance and the noise
	least := max(n/2+1, parameters+spareRows)
	if n <= least {
		return &Model{model: plain}, nil
	}
	d := trimmer{x: x, y: y, opts: opts, set: set, least: least, rounding: rounding(y)}
	whole, err := d.judge(plain, d.aside(nil))
	if err != nil {
		return nil, err
	}
	path, err := d.trim(ctx, whole)
	if err != nil {
		return nil, err
	}
	best := choose(path)
	kept := best.kept
	if !best.isProvenAgainst(whole) {
		kept = whole.best(d.plausible(whole, 1, heavyTails))
	}
	if len(kept) == n {
		return &Model{model: plain}, nil
	}
	model, err := d.fit(ctx, kept)
	if err != nil {
		return nil, err
	}
	return &Model{model, d.aside(kept)}, nil
}

// choose returns the last subset, unless another predicts all the rows clearly
// better, by a standard error. It may have dropped outliers that hid each other,
// or kept a feature of the function, such as a peak, whose rows predict each other
// as wrong values do not. The measure is the absolute error, which outliers cannot
// sway while they are a minority. The whole table need only be better: dropping wrong
// rows helps to predict the others, and dropping hard but sound ones does not.
func choose(path []*subset) *subset {
	last := path[len(path)-1]
	best, bestGain := last, 0.0
	for _, s := range path {
		var gain, spread float64
		for i, miss := range s.misses {
			gain += last.misses[i] - miss
			spread = math.Hypot(spread, last.misses[i]-miss)
		}
		if len(s.kept) == len(s.misses) {
			spread = 0
		}
		if gain > max(bestGain, spread) {
			best, bestGain = s, gain
		}
	}
	return best
}

// isProvenAgainst reports whether the rows that s drops are wrong, and not just the hardest. Then
// dropping them helps to predict the others, or else they made nearly all the error. Short of that
// proof, only gross outliers are set aside.
func (s *subset) isProvenAgainst(whole *subset) bool {
	const clearly, mostLeft = 3, 0.5 // standard errors, and a share of the RMSE
	left := data.RootMeanSquare(data.Pick(s.misses, s.kept)) / data.RootMeanSquare(whole.misses)
	return left < mostLeft || s.gainOver(whole) > clearly
}

// gainOver returns how much better s predicts all the rows, in standard errors. The measure is the
// squared error, with a cap so that outliers cannot sway it.
func (s *subset) gainOver(other *subset) float64 {
	const capped = 5 // times the median miss, or 3.4 standard deviations of a normal one
	median := func(misses []float64) float64 { return slices.Sorted(slices.Values(misses))[len(misses)/2] }
	most := capped * math.Sqrt(median(s.misses)) * math.Sqrt(median(other.misses))
	loss := func(miss float64) float64 { return math.Pow(min(miss/max(most, math.SmallestNonzeroFloat64), 1), 2) }
	var gain, spread float64
	for i, miss := range s.misses {
		gain += loss(other.misses[i]) - loss(miss)
		spread = math.Hypot(spread, loss(other.misses[i])-loss(miss))
	}
	return gain / cmp.Or(spread, 1)
}
