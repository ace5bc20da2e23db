package statespace

import (
	"fmt"
	"slices"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/mat"
)

// With several outputs, each row sees the state through its own h: a block's first state
// counts by the weight that the row's output has in it.

// A loading is a coregion's weights. The zero value gives every output 1.
type loading struct {
	first   float64 // the output that has the first weight
	weights []float64
	param   int // of the first weight
}

// index returns that of an output's weight, and whether it has one.
func (l *loading) index(output float64) (int, bool) {
	place := output - l.first
	if !(place >= 0 && place < float64(len(l.weights))) {
		return 0, false
	}
	return int(place), true
}

func (l *loading) of(output float64) float64 {
	if l.weights == nil {
		return 1
	}
	if j, has := l.index(output); has {
		return l.weights[j]
	}
	return 0
}

// coregion returns the block of one on a column.
func (p *process) coregion(form anatomy.Form, column int) ([]block, error) {
	if p.mixed() && p.output != column {
		return nil, fmt.Errorf("has outputs in columns %d and %d", p.output, column)
	}
	p.output = column
	b := constant(1)
	b.loading = loading{float64(form.First), form.Values[0], p.params}
	p.params += len(b.loading.weights)
	return []block{b}, nil
}

func haveLoadings(blocks []block) bool {
	return slices.ContainsFunc(blocks, func(b block) bool { return b.loading.weights != nil })
}

// mixed reports whether the rows are of several outputs.
func (p *process) mixed() bool { return p.output >= 0 }

// outputOf returns that of a row of x, or 0 if there is only one.
func (p *process) outputOf(x *mat.Dense, row int) float64 {
	if !p.mixed() {
		return 0
	}
	return x.At(row, p.output)
}

// look sets h to that of row i.
func (w *segment) look(i int) {
	for k := 0; w.mixed() && k < len(w.blocks); k++ {
		b := &w.blocks[k]
		w.h[b.head] = b.loading.of(w.outputs[i])
	}
}

// addByWeight adds the slopes in row i's h, given the adjoint in work. With α for the row's element
// of Ky⁻¹·t, that is α times the smoothed state m + P·r, less their covariance, which is P·gains.
func (w *segment) addByWeight(i int) {
	d, saved, alpha := w.states, w.saved[i*len(w.state):], w.values[0][i]
	pull := w.row(w.work, d)[:d]
	for j := range pull {
		pull[j] = alpha*w.work[j*w.width+d] - w.gains[j]
	}
	for k := range w.blocks {
		b := &w.blocks[k]
		if j, has := b.loading.index(w.outputs[i]); has {
			head := w.row(saved, b.head)
			w.grad[b.loading.param+j] += alpha*head[d] + dot(pull, head)
		}
	}
}
