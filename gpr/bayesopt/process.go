package bayesopt

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// These are ratios to the signal variance.
const (
	leastNoise    = 1e-12 // some thousands of rounding errors, so that K can be factorised
	leastVariance = 1e-18 // below the rounding error of a posterior variance
)

// A process is the Gaussian process of one outcome's targets.
//
// It is no gpr.Model, since the search needs what that does not offer: the likelihood's
// gradient in the targets, and each point's covariance with the incumbent, with its gradient.
type process struct {
	*featureMap
	scale  *scale
	points [][]float64 // encoded

	rows    features
	nuggets []float64    // each row's noise, over the signal variance
	factor  *chol.Factor // of the rows' covariance over the signal variance, K
	targets []float64    // less the offset
	weights []float64    // K⁻¹·targets

	offset float64
	signal float64 // a variance
	noise  float64 // the variance of one measurement
	spread float64 // the standard deviation of the measured targets
}

func newProcess(s space, points [][]float64, values *scale, workers int) *process {
	f := newFeatureMap(s)
	return &process{
		featureMap: f,
		scale:      values,
		points:     points,
		rows:       f.newFeatures(len(points)),
		factor:     chol.New(chol.WithWorkers(workers)),
	}
}

// fit conditions on the data. Given the rest, the best signal variance is y·K⁻¹y/n.
func (p *process) fit(ctx context.Context, h hyperparameters) error {
	p.set(h)
	p.scale.setWidth(h[logWidth])
	p.targets = p.scale.signed(p.scale.heights)
	p.offset = center(p.targets)
	p.nuggets = slices.Repeat([]float64{math.Exp(h[logNoise])}, len(p.points))
	if err := p.solve(ctx); err != nil {
		return err
	}
	n := float64(len(p.targets))
	p.signal = simd.Dot(p.targets, p.weights) / n
	p.spread = math.Sqrt(simd.Dot(p.targets, p.targets) / n)
	if p.scale.flat() { // any variance will do, to tell far points from near ones
		p.signal = 1
		p.spread = 1
	}
	p.noise = p.signal * p.nuggets[0]
	return nil
}

// extend also conditions on exact targets at more points.
func (p *process) extend(ctx context.Context, points [][]float64, targets []float64) error {
	p.points = slices.Concat(p.points, points)
	p.rows = p.newFeatures(len(p.points))
	for _, target := range targets {
		p.targets = append(p.targets, target-p.offset)
		p.nuggets = append(p.nuggets, leastNoise)
	}
	return p.solve(ctx)
}

// solve sets the weights. Where rounding defeats that, it adds jitter to the nuggets.
func (p *process) solve(ctx context.Context) error {
	const jitterGrowth = 100
	p.embed(p.rows, p.points...)
	for {
		err := p.factor.Fill(ctx, len(p.points), func(first int, panel *mat.Dense) {
			above, count := panel.Dims()
			kernel.Matrix(panel, p.kernel, p.rows.view(0, above), p.rows.view(first, count))
			for r := range count {
				panel.Row(first + r)[r] += p.nuggets[first+r]
			}
		})
		if err == nil {
			p.weights = p.factor.SolveVec(nil, p.targets)
			return nil
		}
		least := slices.Min(p.nuggets)
		if !errors.As(err, new(*chol.PivotError)) || !(least < 1) {
			return err
		}
		simd.AtLeast(p.nuggets, p.nuggets, jitterGrowth*least)
	}
}

// fitted returns the posterior mean at a row, which is its target less the noise in it.
func (p *process) fitted(row int) float64 {
	return p.offset + p.targets[row] - p.nuggets[row]*p.weights[row]
}

// A belief is the posterior of the target at a point, or the derivatives of something in that.
type belief struct {
	mean, variance float64
	shared         float64 // the covariance with the incumbent
}

// sharing returns the weights w for which w·k(x) is the posterior covariance of x and a row.
func (p *process) sharing(row int) []float64 {
	w := make([]float64, len(p.targets))
	w[row] = p.signal * p.nuggets[row]
	return p.factor.SolveVec(w, w)
}

// beliefs returns the posterior at some points. Sharing may be nil.
func (p *process) beliefs(ctx context.Context, points [][]float64, sharing []float64) ([]belief, error) {
	at := p.newFeatures(len(points))
	p.embed(at, points...)
	all := make([]belief, len(points))
	size := simd.Width * len(p.points)
	setMeans := func(first int, panel *mat.Dense) {
		_, count := panel.Dims()
		kernel.Matrix(panel, p.kernel, p.rows.all, at.view(first, count))
		var means, shared simd.Lanes
		simd.AddMulVec(&means, elements(panel)[:size], p.weights)
		if sharing != nil {
			simd.AddMulVec(&shared, elements(panel)[:size], sharing)
		}
		for r := range count {
			all[first+r] = belief{mean: p.offset + means[r], shared: shared[r]}
		}
	}
	setVariances := func(first int, panel *mat.Dense) {
		_, count := panel.Dims()
		var explained simd.Lanes
		simd.AddDots(&explained, elements(panel)[:size], elements(panel)[:size])
		for r := range count {
			all[first+r].variance = p.variance(at.effects.Row(first+r), explained[r])
		}
	}
	return all, p.factor.ForwardPanels(ctx, len(points), setMeans, setVariances)
}

func (p *process) variance(effects []float64, explained float64) float64 {
	return p.signal * max(1+simd.Dot(effects, effects)-explained, leastVariance)
}
