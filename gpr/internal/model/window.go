package model

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/exact"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Window is a dense model of the newest rows of a stream, which changes in place.
//
// It does not drift. An element of its factor gathers rounding errors only while
// its row is in the window, and all else is worked out afresh at each push.
type Window struct {
	spec     Spec // with no rows
	hyper    Hyper
	capacity int

	rows   windowRows
	header mat.Dense // for the inputs, which would otherwise be allocated at each push

	factor     *chol.Factor
	fit, spare *windowFit // a push works in the spare, so that it can fail
}

// windowRows are the rows and their sites, oldest first, with room for one more than
// the capacity.
type windowRows struct {
	columns          int
	inputs, y, noise []float64
	// The sites are as they were when their rows came, and siteNoise has each one's variance.
	targets, scales, extras, siteNoise []float64
}

func (r *windowRows) len() int { return len(r.y) }

// x returns the inputs from row first on.
func (r *windowRows) x(first int) *mat.Dense {
	return mat.FromSlice(r.len()-first, r.columns, r.inputs[first*r.columns:])
}

func (r *windowRows) push(x []float64, y, noise float64, site likelihood.Site, shared float64) {
	r.inputs = append(r.inputs, x...)
	r.y = append(r.y, y)
	r.noise = append(r.noise, noise)
	r.targets = append(r.targets, site.Target)
	r.scales = append(r.scales, site.Scale)
	r.extras = append(r.extras, site.Extra)
	r.siteNoise = append(r.siteNoise, site.Variance(shared))
}

// keep drops all but the rows from first to before end.
func (r *windowRows) keep(first, end int) {
	r.inputs = append(r.inputs[:0], r.inputs[first*r.columns:end*r.columns]...)
	for _, column := range [...]*[]float64{&r.y, &r.noise, &r.targets, &r.scales, &r.extras, &r.siteNoise} {
		*column = append((*column)[:0], (*column)[first:end]...)
	}
}

// NewWindow returns a window that starts with the last rows of m.
func NewWindow(m *Model, capacity int) (*Window, error) {
	if capacity < 1 {
		return nil, fmt.Errorf("a window's capacity must be at least 1, not %d", capacity)
	}
	if err := m.needRows("NewWindow"); err != nil {
		return nil, err
	}
	n, columns, terms := float64(capacity), m.Rows.Columns(), float64(m.Trend.Terms)
	factorBytes, inputBytes, fitBytes := 4*n*n, 8*n*float64(columns), 8*terms*(n+3*terms)
	if err := claim(m.Limits, factorBytes+inputBytes+2*fitBytes, "%d points in a dense factor", capacity); err != nil {
		return nil, err
	}
	w := &Window{spec: m.Spec, hyper: m.Hyper, capacity: capacity}
	w.spec.Rows = data.Rows{}
	if _, ok := m.Solver.(solve.Extender); !ok { // it could not take over the factor
		w.spec.Solver = exact.New()
	}
	column := func(width int) []float64 { return make([]float64, 0, (capacity+1)*width) }
	w.rows = windowRows{columns, column(columns), column(1), column(1), column(1), column(1), column(1), column(1)}
	noises := m.Rows.Noises()
	for i := max(0, m.Rows.Len()-capacity); i < m.Rows.Len(); i++ {
		w.rows.push(m.Rows.X.Row(i), m.Rows.Y[i], noises[i], m.Sites.At(i), m.Likelihood.Noise)
	}
	w.fit, w.spare = w.newFit(m.Trend), w.newFit(m.Trend)
	if err := w.refactorize(0); err != nil {
		return nil, err
	}
	return w, nil
}

// Len returns how many rows the window holds.
func (w *Window) Len() int { return w.rows.len() }

// Function returns the posterior, until the next push. It predicts one point at a time.
func (w *Window) Function() *Function { return &w.fit.function }

// Push adds a row and, if the window is full, drops the oldest. After an error, the
// window is as it was.
func (w *Window) Push(x []float64, y, variance float64) error {
	if err := checkArrivals(w.hyper.Kernel, w.rows.columns, mat.FromSlice(1, len(x), x), []float64{y}, []float64{variance}); err != nil {
		return err
	}
	site, err := w.siteOf(x, y, variance)
	if err != nil {
		return err
	}
	n := w.Len()
	first := max(0, n+1-w.capacity)
	w.rows.push(x, y, variance, site, w.hyper.Likelihood.Noise)
	updated, intact := w.update(first)
	if !updated {
		if err := w.refactorize(first); err != nil {
			w.rows.keep(0, n)
			if !intact {
				err = errors.Join(err, w.refactorize(0))
			}
			return fmt.Errorf("%w (the pushed point is row %d)", err, n-first)
		}
	}
	w.rows.keep(first, n+1)
	w.hyper.Likelihood.Range = w.Function().likelihood.Range
	return nil
}

// siteOf returns that of a new row. For even, normal noise it allocates nothing.
func (w *Window) siteOf(x []float64, y, variance float64) (likelihood.Site, error) {
	if l := &w.hyper.Likelihood; l.Law == nil {
		row := l.Warp.Row(y, variance)
		return likelihood.Site{Target: row.Z, Scale: 1, Extra: row.Noise}, nil
	}
	arrival := data.Join(data.Rows{X: mat.FromSlice(1, len(x), slices.Clone(x)), Y: []float64{y}, Noise: []float64{variance}})
	sites, err := w.Function().sitesOf(arrival)
	if err != nil {
		return likelihood.Site{}, err
	}
	return sites.At(0), nil
}

// problem returns the covariance of the rows from first on. It has no targets.
func (w *Window) problem(first int) solve.Problem {
	w.header = *w.rows.x(first)
	return solve.Problem{
		X: &w.header, Kernel: w.hyper.Kernel,
		RowNoise: w.rows.siteNoise[first:], Jitter: w.hyper.Jitter,
	}
}

// update solves the rows from first on in O(n²), given the factor of all but the
// last row. If it cannot, it says whether that factor is intact. Every check that
// can come before the oldest row is deleted does, since that cannot be undone.
func (w *Window) update(first int) (ok, intact bool) {
	const overflows = 1e100 // a residual, in units of the pivot, whose square might
	n, p := w.factor.Size(), w.problem(0)
	if !dense.Border(w.factor, &p, 1) || w.spare.restate(first) != nil || !(data.RootMeanSquare(w.spare.targets[0]) < overflows*w.factor.At(n, n)) {
		if w.factor.Size() > n {
			w.factor.Delete(n)
		}
		return false, true
	}
	if first > 0 {
		w.factor.Delete(0)
	}
	if w.spare.whiten(w.factor) != nil {
		return false, false
	}
	w.fit, w.spare = w.spare, w.fit
	return true, false
}

// refactorize solves the rows from first on as New does. An error changes nothing.
func (w *Window) refactorize(first int) error {
	p := w.problem(first)
	factor := chol.New(chol.WithWorkers(w.spec.Limits.Workers))
	if err := solve.WithJitter(&p, func() error { return dense.Factorize(context.Background(), factor, &p) }); err != nil {
		return err
	}
	if err := w.spare.restate(first); err != nil {
		return err
	}
	if err := w.spare.whiten(factor); err != nil {
		return err
	}
	factor.Grow(w.capacity + 1 - factor.Size())
	w.factor = factor
	w.hyper.Jitter = p.Jitter
	w.fit, w.spare = w.spare, w.fit
	return nil
}

// Model returns a copy of the window as a model, in O(n²) unless its sites have to settle.
func (w *Window) Model(ctx context.Context) (*Model, error) {
	spec := w.spec
	spec.Rows = data.Join(data.Rows{X: w.rows.x(0), Y: w.rows.y, Noise: w.rows.noise})
	t, err := spec.Task(w.hyper.Likelihood)
	if err != nil {
		return nil, err
	}
	if w.hyper.Likelihood.Refines() {
		held := likelihood.Sites{Targets: w.rows.targets, Scales: w.rows.scales, Extras: w.rows.extras}
		if t, err = spec.OnSites(t.Sites.After(held)); err != nil {
			return nil, err
		}
		return t.SettleAndSolve(ctx, w.hyper, Settled)
	}
	return t.solveBy(w.hyper, func(p *solve.Problem) (solve.Posterior, error) {
		return dense.FromFactor(ctx, *p, w.factor.Clone())
	})
}

// A windowFit is what a window works out at each push, in memory that it keeps.
type windowFit struct {
	window   *Window
	function Function
	trend    data.Trend
	targets  [][]float64 // as in a problem, and after whiten times L⁻¹

	memory []float64 // of the trend and the targets
	gram   *mat.Dense
}

func (w *Window) newFit(like *data.Trend) *windowFit {
	f := &windowFit{
		window:  w,
		trend:   like.Blank(),
		targets: make([][]float64, 1+like.Terms),
		memory:  make([]float64, like.Room(w.capacity)),
		gram:    mat.New(1+like.Terms, 1+like.Terms),
	}
	f.function = Function{
		kernel:  w.hyper.Kernel,
		process: f, trend: &f.trend, gls: data.NewGLS(like.Terms), anchors: mat.New(0, w.rows.columns),
	}
	return f
}

// restate sets the trend and the targets for the window's rows from first on.
func (f *windowFit) restate(first int) error {
	rows := &f.window.rows
	targets, err := f.trend.Restate(f.targets[:0], f.memory, rows.x(first), rows.targets[first:])
	if err != nil {
		return err
	}
	f.targets = targets
	f.function.likelihood = f.window.hyper.Likelihood.Over(rows.y[first:])
	return nil
}

// whiten solves for the targets, and then for the trend's coefficients.
func (f *windowFit) whiten(factor *chol.Factor) error {
	factor.ForwardVecs(f.targets...)
	gram := f.gram.View(0, 0, len(f.targets), len(f.targets))
	solve.Gram(gram, f.targets, f.targets)
	return f.function.gls.Estimate(gram)
}

// Predict needs no backward solve: with v = L⁻¹k*, a mean is v·L⁻¹t.
func (f *windowFit) Predict(_ context.Context, q solve.Query) error {
	w := f.window
	buffer := scratch.Get(w.Len())
	defer buffer.Release()
	kernel.Matrix(mat.Column(buffer.Data), w.hyper.Kernel, w.rows.x(0), q.X)
	v := w.factor.ForwardVec(buffer.Data, buffer.Data)
	for t, target := range f.targets {
		q.Means[t] = simd.Dot(v, target)
	}
	kernel.Diagonal(q.Variances, w.hyper.Kernel, q.X)
	q.Variances[0] -= simd.Dot(v, v)
	return nil
}
