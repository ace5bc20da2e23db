package gpr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/mat"
)

// A Window is an exact model of the newest points of a stream, with fixed
// parameters. It changes in place, so it is for one goroutine.
//
// It does not drift. An element of its factor gathers rounding errors only while
// its row is in the window, and all else is worked out afresh at each push.
type Window struct {
	model    Model // the parameters, and the fit as its trend, gls and posterior
	capacity int

	// The rows, oldest first, with room for one more than the capacity.
	inputs, y, latent, noises []float64
	header                    mat.Dense // for the inputs, which would otherwise be allocated at each push

	factor     *chol.Factor
	fit, spare *windowFit // a push works in the spare, so that it can fail
}

// NewWindow returns a window that holds up to capacity points, and starts with
// the last rows of m. It has m's parameters, mean, warp, jitter and metadata. It
// takes 4·capacity² bytes at once, whatever m's solver.
func NewWindow(m *Model, capacity int) (*Window, error) {
	switch {
	case m == nil || m.posterior == nil:
		return nil, errors.New("gpr: NewWindow needs a model")
	case capacity < 1:
		return nil, fmt.Errorf("gpr: a window's capacity must be at least 1, not %d", capacity)
	}
	rows, terms := float64(capacity), float64(m.trend.terms)
	bytes := 4*rows*rows + 8*rows*float64(m.columns) + 16*terms*(rows+3*terms) // the factor, the inputs, and two fits
	if err := cmp.Or(m.needRows("NewWindow"), m.afford(bytes, fmt.Sprintf("%d points in a dense factor", capacity))); err != nil {
		return nil, err
	}
	first, room := max(0, len(m.y)-capacity), capacity+1
	newest := func(all []float64, each int) []float64 {
		return append(make([]float64, 0, room*each), all[first*each:]...)
	}
	latent, _ := m.warp.applyAll(m.y)
	w := &Window{
		model: *m, capacity: capacity,
		inputs: newest(m.inputs(), m.columns), y: newest(m.y, 1), latent: newest(latent, 1), noises: newest(m.pointNoises(), 1),
	}
	w.model.y, w.model.problem.X, w.model.problem.Targets = nil, nil, nil // let m's rows go
	w.fit, w.spare = newWindowFit(w, m.trend), newWindowFit(w, m.trend)
	if m.solver.Name() != (infer.Dense{}).Name() {
		w.model.solver = exact
	}
	if err := w.refactorize(0); err != nil {
		return nil, err
	}
	return w, nil
}

// Len returns how many points the window holds.
func (w *Window) Len() int { return len(w.y) }

// Push adds an observation and, if the window is full, drops the oldest. It takes
// O(n²) and allocates nothing, unless the point makes the covariance singular:
// then it factorises again with jitter, which stays. After an error, the window
// is as it was.
func (w *Window) Push(x []float64, y float64) error { return w.PushWithNoise(x, y, 0) }

// PushWithNoise is Push for an observation that has a known noise variance of its
// own, as in [WithPointNoise].
func (w *Window) PushWithNoise(x []float64, y, variance float64) error {
	if err := w.model.checkArrivals(mat.FromSlice(1, len(x), x), []float64{y}, []float64{variance}); err != nil {
		return err
	}
	n := w.Len()
	z, _ := w.model.warp.apply(y)
	w.inputs, w.y, w.latent, w.noises = append(w.inputs, x...), append(w.y, y), append(w.latent, z), append(w.noises, variance)
	first := max(0, n+1-w.capacity)
	updated, intact := w.update(first)
	if !updated {
		if err := w.refactorize(first); err != nil {
			if w.keep(0, n); !intact {
				err = errors.Join(err, w.refactorize(0))
			}
			return fmt.Errorf("%w (the pushed point is row %d)", err, n-first)
		}
	}
	w.keep(first, n+1)
	return nil
}

// keep drops all but the rows from first to before end.
func (w *Window) keep(first, end int) {
	cut := func(s []float64, each int) []float64 { return append(s[:0], s[first*each:end*each]...) }
	w.inputs, w.y, w.latent, w.noises = cut(w.inputs, w.model.columns), cut(w.y, 1), cut(w.latent, 1), cut(w.noises, 1)
}

// x returns the inputs from row first on.
func (w *Window) x(first int) *mat.Dense {
	return mat.FromSlice(w.Len()-first, w.model.columns, w.inputs[first*w.model.columns:])
}

// update solves the rows from first on in O(n²), given the factor of all but the
// last row. If it cannot, it says whether that factor is intact. Every check that
// can come before the oldest row is deleted does, since that cannot be undone.
func (w *Window) update(first int) (ok, intact bool) {
	p, n := w.model.problem, w.factor.Size()
	w.header = *w.x(0)
	p.X, p.PointNoise = &w.header, w.noises
	const overflows = 1e100 // a residual, in units of the pivot, whose square might
	if !border(w.factor, &p) || w.spare.restate(first) != nil || !(rootMeanSquare(w.spare.targets[0]) < overflows*w.factor.At(n, n)) {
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
	w.swap()
	return true, false
}

// refactorize solves the rows from first on as New does. An error changes nothing.
func (w *Window) refactorize(first int) error {
	m, err := w.unsolved(first)
	if err != nil {
		return err
	}
	posterior, err := infer.Condition(context.Background(), infer.Dense{}, &m.problem, nil)
	if err != nil {
		return err
	}
	factor := posterior.(*infer.DensePosterior).Factor
	if err := w.spare.restate(first); err != nil {
		return err
	}
	if err := w.spare.whiten(factor); err != nil {
		return err
	}
	factor.Grow(w.capacity + 1 - factor.Size())
	w.factor, w.model.problem.Jitter = factor, m.problem.Jitter
	w.swap()
	return nil
}

// swap makes the spare the window's fit.
func (w *Window) swap() {
	w.fit, w.spare = w.spare, w.fit
	w.model.trend, w.model.gls, w.model.posterior = &w.fit.trend, w.fit.gls, w.fit
}

// unsolved returns a model with a copy of the rows from first on.
func (w *Window) unsolved(first int) (*Model, error) {
	return w.model.on(slices.Clone(w.inputs[first*w.model.columns:]), slices.Clone(w.y[first:]), slices.Clone(w.noises[first:]))
}

// PredictAt returns the posterior at one point, in O(n²). It allocates nothing.
func (w *Window) PredictAt(x []float64) (Prediction, error) { return w.model.PredictAt(x) }

// Model returns the window's points as a model, in O(n²): to save, to ask more of,
// or to learn again from. Later pushes do not change it.
func (w *Window) Model() (*Model, error) {
	m, err := w.unsolved(0)
	if err != nil {
		return nil, err
	}
	return m.with(infer.FromFactor(m.problem, w.factor.Clone()))
}
