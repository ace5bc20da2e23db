package fit

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/sparse"
	"github.com/krige-go/krige/kernel"
)

// The log of uneven noise is itself a regression. Each row's miss, when it is left out, gives
// it a site by Fisher scoring. Their slopes are those of the marginal likelihood in each row's noise.

const (
	// noisePoints are the inducing points of that regression. A variance takes tens of rows to
	// measure, so it shows far less detail than the function does.
	noisePoints = 48
	// noiseSteps of scoring follow each set of cavities. Each goes noiseShare of the way, since
	// a row's curvature can be far from its expected one.
	noiseSteps, noiseShare = 3, 0.7
	// noiseMargin lets the noise go on to twice the greatest sd among the rows, or half the least.
	noiseMargin = 2 * math.Ln2
)

// A noiseFit learns it, from one set of cavities after another.
type noiseFit struct {
	found learn.Result
	sites data.Rows
	// cost is how far its marginal likelihood is below the likelihood of its best guess.
	cost float64
}

// improve returns the likelihood with a better noise function. It also returns what the rows'
// log probability given their cavities gains, less the rise in the cost.
func (n *noiseFit) improve(ctx context.Context, t model.Task, l likelihood.Likelihood, cavities []likelihood.Latent) (_ likelihood.Likelihood, gain float64, err error) {
	logs := make([]float64, t.Rows.Len())
	for i := range logs {
		logs[i] = math.Log(t.Sites.At(i).Scale * l.Noise)
	}
	sites, before := noiseSites(t, l.Warp, cavities, logs)
	before -= n.cost
	var m *model.Model
	var after float64
	for step := range noiseSteps {
		n.approach(sites)
		if m, err = n.solve(ctx, t.Limits, step == 0); err != nil {
			return l, 0, err
		}
		if logs, err = m.Function.Mean(logs, t.Rows.X); err != nil {
			return l, 0, err
		}
		sites, after = noiseSites(t, l.Warp, cavities, logs)
	}
	n.cost = -m.LogLikelihood
	for i, variance := range n.sites.Noise {
		miss := n.sites.Y[i] - logs[i]
		n.cost -= (miss*miss/variance + math.Log(2*math.Pi*variance)) / 2
	}
	centers, weights, reduction, err := m.WrittenOut()
	if err != nil {
		return l, 0, err
	}
	level := data.Sum(logs) / float64(len(logs))
	weights[len(weights)-1] -= level
	l.Noise = math.Exp(level)
	l.Law = &likelihood.Uneven{
		Kernel: m.Kernel, Centers: centers, Weights: weights, Reduction: reduction,
		Least: slices.Min(logs) - level - noiseMargin, Most: slices.Max(logs) - level + noiseMargin,
	}
	return l, after - n.cost - before, nil
}

// HasFlatNoise reports whether the estimate has a noise function that hardly varies among the rows.
func (e Estimate) HasFlatNoise() bool {
	const hardly = 0.2 // in logs, or a tenth of the sd
	law, uneven := e.Likelihood.Law.(*likelihood.Uneven)
	return uneven && law.Most-law.Least < 2*noiseMargin+hardly
}

// WithEvenNoise returns the estimate without its noise function.
func (e Estimate) WithEvenNoise() Estimate {
	e.Likelihood.Law = nil
	e.noise, e.sites, e.sitesOf = noiseFit{}, likelihood.Sites{}, nil
	return e
}

// approach takes over some sites, once it has mixed them with any that it has of the same rows.
func (n *noiseFit) approach(sites data.Rows) {
	for i := 0; i < sites.Len() && n.sites.X == sites.X; i++ {
		old := likelihood.Site{Target: n.sites.Y[i], Extra: n.sites.Noise[i]}
		mixed := old.Towards(likelihood.Site{Target: sites.Y[i], Extra: sites.Noise[i]}, noiseShare, 0)
		sites.Y[i], sites.Noise[i] = mixed.Target, mixed.Extra
	}
	n.sites = sites
}

// solve conditions on the sites, and first learns the kernel from them if it is asked to.
func (n *noiseFit) solve(ctx context.Context, limits check.Limits, learns bool) (*model.Model, error) {
	known := likelihood.Likelihood{Known: true}
	t, err := model.Spec{Rows: n.sites, Mean: data.Mean{Basis: data.Constant}, Limits: limits}.Task(known)
	if err != nil {
		return nil, err
	}
	config := learn.Config{
		Kernel: kernel.Matern32(), X: t.Rows.X, Variance: 1, MaxVariance: mostWarpedVariance,
		Warm: true, From: n.found.Variables, Curvature: n.found.Curvature, Tolerance: float64(learn.Rough),
	}
	k, _, err := learn.First(config)
	if err != nil {
		return nil, err
	}
	if t.Solver, err = sparse.Still(ctx, t.Problem(model.Hyper{Kernel: k}), noisePoints); err != nil {
		return nil, err
	}
	if learns {
		if n.found, err = learn.Maximize(ctx, config, objective(ctx, t, known)); err != nil {
			return nil, err
		}
	}
	return t.Solve(ctx, model.Hyper{Kernel: n.found.Kernel, Likelihood: known})
}

// noiseSites returns those of the log noise, about some values of it. It also returns the log
// probability of the rows there, up to a constant.
func noiseSites(t model.Task, w likelihood.Warp, cavities []likelihood.Latent, logs []float64) (sites data.Rows, total float64) {
	const (
		// The information grows past a squared miss of usual variances, so that no step overshoots.
		usual = 4
		// leastShare of a row's variance counts as its noise, so that its site's is finite.
		leastShare = 1e-3
	)
	sites = data.Rows{X: t.Rows.X, Y: make([]float64, len(logs)), Noise: make([]float64, len(logs))}
	for i, f := range cavities {
		r := w.RowAt(&t.Rows, i)
		noise := math.Exp(logs[i])
		variance := f.Variance + noise + r.Noise
		surprise, share := (r.Z-f.Mean)*(r.Z-f.Mean)/variance, noise/variance
		slope := share * (surprise - 1) / 2
		share = max(share, leastShare)
		sites.Noise[i] = 2 / (share * share * max(1, surprise/usual))
		sites.Y[i] = logs[i] + slope*sites.Noise[i]
		total -= (surprise + math.Log(variance)) / 2
	}
	return sites, total
}
