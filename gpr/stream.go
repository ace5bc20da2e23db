package gpr

import (
	"context"
	"errors"

	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/mat"
)

// Append returns the model with more observations, and leaves m as it is. Nothing
// is learned again, but a mean's coefficients follow the data, so the result
// equals a fresh model with the same parameters. With the dense solver it takes
// O(n²) a point. The state-space solver takes later rows in a time that does not grow with n.
// Any other conditions on all the rows again.
//
// Under Student's t, counts or censoring, a new row changes how the others count, which takes
// several solves. Past 2048 rows of a series, the others stay as they were.
func (m *Model) Append(x *mat.Dense, y []float64) (*Model, error) {
	return m.AppendWithNoise(x, y, make([]float64, len(y)))
}

// AppendWithNoise is Append for observations that each have a known noise
// variance of their own, in the units of y, as in [WithPointNoise].
func (m *Model) AppendWithNoise(x *mat.Dense, y, variances []float64) (*Model, error) {
	grown, err := m.solved.Append(context.Background(), x, y, variances)
	if grown == m.solved { // there were no rows
		return m, nil
	}
	return m.with(grown, err)
}

// A Window is an exact model of the newest points of a stream, with fixed
// parameters. It changes in place, so it is for one goroutine. It does not drift.
type Window struct {
	window window
	origin Model     // only its history and metadata
	point  []float64 // a copy of the one being pushed, which lets the caller's stay on its stack
}

// A window is a model.Window or a model.LongWindow.
type window interface {
	Len() int
	Push(x []float64, y, variance float64) error
	Function() *model.Function
	Model(ctx context.Context) (*model.Model, error)
}

// origin returns what m passes on to the models that stem from it.
func (m *Model) origin() Model { return Model{history: m.history, metadata: m.metadata} }

// NewWindow returns a window that holds up to capacity points, and starts with
// the last rows of m. It has m's parameters, mean, warp, jitter and metadata. It
// takes 4·capacity² bytes at once, whatever m's solver.
//
// Past a capacity of 4096, a series that [StateSpace] takes needs no such factor. A push
// in the order of time then takes no longer in a larger window, on average. It allocates, and
// up to an eighth more points still count in PredictAt.
func NewWindow(m *Model, capacity int) (*Window, error) {
	if m.empty() {
		return nil, failed(errors.New("NewWindow needs a model"))
	}
	w := &Window{origin: m.origin(), point: make([]float64, m.solved.Rows.Columns())}
	var err error
	if m.solved.SuitsLongWindow(capacity) {
		w.window, err = model.NewLongWindow(context.Background(), m.solved, capacity)
	} else {
		w.window, err = model.NewWindow(m.solved, capacity)
	}
	if err != nil {
		return nil, failed(err)
	}
	return w, nil
}

// Len returns how many points the window holds.
func (w *Window) Len() int { return w.window.Len() }

// Push adds an observation and, if the window is full, drops the oldest. It takes
// O(n²), and with a Gaussian likelihood allocates nothing, unless the point makes the covariance singular:
// then it factorises again with jitter, which stays. After an error, the window
// is as it was.
func (w *Window) Push(x []float64, y float64) error { return w.PushWithNoise(x, y, 0) }

// PushWithNoise is Push for an observation that has a known noise variance of its
// own, in the units of y, as in [WithPointNoise].
func (w *Window) PushWithNoise(x []float64, y, variance float64) error {
	w.point = append(w.point[:0], x...)
	return failed(w.window.Push(w.point, y, variance))
}

// PredictAt returns the posterior at one point, in O(n²). It allocates nothing.
func (w *Window) PredictAt(x []float64) (Prediction, error) {
	p, err := w.window.Function().PredictAt(x)
	return Prediction(p), failed(err)
}

// Model returns the window's points as a model, in O(n²): to save, to ask more of,
// or to learn again from. Later pushes do not change it.
func (w *Window) Model() (*Model, error) { return w.origin.with(w.window.Model(context.Background())) }
