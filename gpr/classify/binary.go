package classify

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Two classes are a regression under the logistic law, whose sites settle in gpr's own loop.

// logistic is that law. A row's y is its sharpness κ, negated for the first class, and it counts
// as log σ(y·f)/κ. The sites are Laplace's, so they settle at the posterior's mode.
type logistic struct{}

var logisticLikelihood = likelihood.Likelihood{Law: logistic{}, Known: true}

func (logistic) Name() string { return "logistic" }

func (logistic) Modal() {}

// Start gives the sites at f = 0.
func (logistic) Start(_ likelihood.Likelihood, rows likelihood.Observed, sites *likelihood.Sites) error {
	*sites = likelihood.MakeSites(rows.Len())
	for i, y := range rows.Y {
		sites.Set(i, likelihood.Site{Target: 2 / y, Extra: 4 / math.Abs(y)})
	}
	return nil
}

func (logistic) Refine(_ likelihood.Likelihood, r likelihood.Row, cavity likelihood.Latent) (likelihood.Site, float64) {
	sharpness := math.Abs(r.Y)
	return likelihood.Laplace(func(f float64) (value, slope, curvature float64) {
		margin := r.Y * f
		odds := math.Exp(-math.Abs(margin)) // of the less likely class
		likelier := 1 / (1 + odds)
		wrong := odds * likelier
		if margin < 0 {
			wrong = likelier
		}
		return (min(margin, 0) - math.Log1p(odds)) / sharpness, r.Y / sharpness * wrong, sharpness * odds * likelier * likelier
	}, cavity)
}

// Observe leaves the prediction latent.
func (logistic) Observe(_ likelihood.Likelihood, f likelihood.Latent) likelihood.Prediction {
	return likelihood.Prediction{Mean: f.Mean, Variance: f.Variance}
}

// A binary is the approximation for two classes.
type binary struct {
	task   model.Task // on the last sites
	solver dense.Sweeps
	atMode *model.Model
	means  solve.Expansion
}

// The sites have settled once they move by under one of these. Their next move is far smaller.
const exactSites, roughSites = 1e-6, 3e-3

func (t table) newBinary() *binary {
	signs := make([]float64, len(t.indices))
	for i, class := range t.indices {
		signs[i] = float64(2*class - 1)
	}
	spec := model.Spec{Rows: data.Rows{X: t.x, Y: signs}, Limits: t.limits}
	return &binary{task: model.Task{Spec: spec}}
}

func (b *binary) solve(ctx context.Context, k kernel.Kernel, how effort) (_ float64, err error) {
	if how == afresh || b.task.Targets == nil {
		if b.task, err = b.task.Task(logisticLikelihood); err != nil {
			return 0, err
		}
	}
	b.task.Solver = &b.solver
	defer b.solver.Release()
	tolerance := exactSites
	if how == roughly {
		tolerance = roughSites
	}
	m, err := settle(ctx, b.task, k, tolerance)
	if err != nil {
		return 0, err
	}
	b.task, b.atMode = m.Task, m
	b.means, err = m.Means()
	return m.LogLikelihood, err
}

func settle(ctx context.Context, t model.Task, k kernel.Kernel, tolerance float64) (*model.Model, error) {
	return t.SettleAndSolve(ctx, model.Hyper{Kernel: k, Likelihood: logisticLikelihood}, tolerance)
}

// marginals returns the posterior at each row.
func (b *binary) marginals(ctx context.Context) ([]likelihood.Latent, error) {
	weights, precisions, err := solve.Invert(ctx, b.atMode.Posterior)
	marginals := make([]likelihood.Latent, len(precisions))
	for i, precision := range precisions {
		site := b.task.Sites.At(i)
		marginals[i].Mean = site.Target - site.Extra*weights[0][i]
		marginals[i].Variance = max(site.Extra*(1-site.Extra*precision), 0)
	}
	return marginals, err
}

// gradient adds to the sites' own what passes through the mode, which is uᵀ·∂K·a. There a is Ky⁻¹
// times the targets, and u is Ky⁻¹ times each row's variance times p - ½.
func (b *binary) gradient(ctx context.Context) ([]float64, error) {
	marginals, err := b.marginals(ctx)
	if err != nil {
		return nil, err
	}
	g, _, err := b.atMode.SitesGradient(ctx)
	if err != nil {
		return nil, err
	}
	n := len(marginals)
	padded := panel.Count(n) * width
	u, a := make([]float64, padded), append(make([]float64, 0, padded), b.means.Weights[0]...)[:padded]
	for i, f := range marginals {
		u[i] = f.Variance * math.Tanh(f.Mean/2) / 4 // and halved, since the sum below has both triangles
	}
	if err := b.atMode.Posterior.(solve.Expander).Reduce(ctx, mat.Column(u[:n])); err != nil {
		return nil, err
	}
	sum := solve.NewContraction(b.atMode.Kernel, b.task.Rows.X, nil)
	err = eachPanel(ctx, n, b.task.Limits.Workers, func(_, row, count int) {
		w := scratch.Get((row + count) * width)
		defer w.Release()
		panel.Outer(w.Data, a[row:], u)
		panel.AddOuter(w.Data, u[row:], a)
		sum.Add(row, panel.View(w.Data, row+count, count))
	})
	for i, slope := range sum.Sum().Params {
		g.Params[i] += slope
	}
	return g.Params, err
}

func (b *binary) recenter(ctx context.Context) error {
	marginals, err := b.marginals(ctx)
	if err != nil {
		return err
	}
	t := b.task
	t.Solver = dense.Solver{}.Train() // the mode keeps its factor
	t.Rows.Y = slices.Clone(t.Rows.Y)
	for i, f := range marginals {
		t.Rows.Y[i] *= kappa(f.Variance)
	}
	m, err := settle(ctx, t, b.atMode.Kernel, exactSites)
	if err != nil {
		return err
	}
	b.means, err = m.Means()
	return err
}

func (b *binary) latent(x *mat.Dense) (means, variances *mat.Dense) {
	size, _ := x.Dims()
	means, variances = mat.New(size, 1), mat.New(size, 1)
	q := solve.Query{X: x}
	q.Means, _ = means.Data()
	q.Variances, _ = variances.Data()
	_ = b.atMode.Posterior.Predict(context.Background(), q) // only a context makes these fail
	_ = b.means.Means(context.Background(), q.Means, x)
	for i, variance := range q.Variances {
		q.Variances[i] = max(variance, 0)
	}
	return means, variances
}

func (b *binary) average(p, mean []float64, variance *mat.Dense) {
	less := max(averageLogistic(-math.Abs(mean[0]), math.Sqrt(variance.At(0, 0))), rarest) // the smaller keeps its digits
	p[0], p[1] = less, 1-less
	if mean[0] < 0 {
		p[0], p[1] = p[1], p[0]
	}
	if !check.Finite(mean[0] + variance.At(0, 0)) {
		p[0] = math.NaN()
	}
}
