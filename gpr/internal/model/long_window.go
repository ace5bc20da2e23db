package model

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/gpr/internal/statespace"
	"github.com/krige-go/krige/mat"
)

// A LongWindow is a Window for a series, too large for a dense factor. It follows the rows, and
// now and then solves the newest again to forget the others.
type LongWindow struct {
	model    *Model
	capacity int
}

const (
	// denseCapacity makes a dense window's push take about 10 ms.
	denseCapacity = 4096
	// A long window forgets once it is one part in surplusParts over its capacity.
	surplusParts = 8
)

// SuitsLongWindow reports whether the capacity calls for one, and the state-space solver takes m.
func (m *Model) SuitsLongWindow(capacity int) bool {
	if capacity <= denseCapacity || m.Summary != nil {
		return false
	}
	p := m.Problem(m.Hyper)
	_, err := statespace.Solver{}.Footprint(&p)
	return err == nil
}

// NewLongWindow returns one that starts with the last rows of m.
func NewLongWindow(ctx context.Context, m *Model, capacity int) (*LongWindow, error) {
	const rowBytes = 8 * 16 // of a row's numbers, and the room into which they grow
	if err := claim(m.Limits, rowBytes*float64(capacity), "%d points in a window", capacity); err != nil {
		return nil, err
	}
	w := &LongWindow{m, capacity}
	var err error
	w.model, err = w.Model(ctx)
	return w, err
}

// Len returns how many rows count as the window's.
func (w *LongWindow) Len() int { return min(w.model.Rows.Len(), w.capacity) }

// Function returns the posterior, in which the surplus still counts.
func (w *LongWindow) Function() *Function { return w.model.Function }

// Push is Window.Push.
func (w *LongWindow) Push(x []float64, y, variance float64) error {
	ctx := context.Background()
	grown, err := w.model.Append(ctx, mat.FromSlice(1, len(x), x), []float64{y}, []float64{variance})
	if err == nil && grown.Rows.Len() > w.capacity+w.capacity/surplusParts {
		grown, err = (&LongWindow{grown, w.capacity}).Model(ctx)
	}
	if err == nil {
		w.model = grown
	}
	return err
}

// Model returns that of the window's own rows.
func (w *LongWindow) Model(ctx context.Context) (*Model, error) {
	m := w.model
	if _, follows := m.Posterior.(solve.Follower); follows && m.Rows.Len() <= w.capacity {
		return m, nil
	}
	var rows []int
	for i := m.Rows.Len() - w.Len(); i < m.Rows.Len(); i++ {
		rows = append(rows, i)
	}
	spec := m.Spec
	spec.Rows, spec.Solver = m.Rows.Subset(rows), statespace.Solver{}
	t, err := spec.Task(m.Likelihood)
	if err == nil && m.Likelihood.Refines() {
		t, err = spec.OnSites(likelihood.Sites{Targets: data.Pick(m.Sites.Targets, rows), Scales: data.Pick(m.Sites.Scales, rows), Extras: data.Pick(m.Sites.Extras, rows)})
	}
	if err != nil {
		return nil, err
	}
	return t.SettleAndSolve(ctx, m.Hyper, Roughly)
}
