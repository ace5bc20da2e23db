package statespace

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// An index holds all that the other points say about each short segment: the
// state before it and the adjoint after it.
type index struct {
	rows             int // in a segment
	states, adjoints []float64
	segments         sync.Pool
}

// newIndex makes the segments as short as is worth the memory.
func (s *posterior) newIndex() *index {
	x := &index{rows: 4}
	bytes := 16 * float64(s.Rows()) * float64(s.states*(s.states+len(s.Targets)))
	for x.rows < segmentRows && bytes/float64(x.rows) > float64(min(s.Memory, math.MaxInt)/4) {
		x.rows *= 2
	}
	x.segments.New = func() any { return newSegment(s.process, x.rows+1, len(s.Targets), nil) }
	x.states, _ = s.filter(context.Background(), s.Targets, x.rows, nil)
	x.adjoints = make([]float64, len(x.states))
	_ = s.smooth(context.Background(), s.Targets, x.rows, x.states, nil, func(w *segment, first int) {
		if first > 0 {
			copy(x.adjoints[(first/x.rows-1)*len(w.adjoint):], w.adjoint)
		}
	})
	return x
}

func (s *posterior) Predict(means, variances []float64, x *mat.Dense) error {
	rows, _ := x.Dims()
	if rows == 1 {
		s.predict(means, variances, x, 0, 1)
		return nil
	}
	const batch = 64
	workers := par.Workers(s.Workers, 10*infer.KernelFlops*float64(rows)*float64(s.entries))
	return par.For(context.Background(), workers, (rows+batch-1)/batch, func(task int) {
		s.predict(means, variances, x, task*batch, min((task+1)*batch, rows))
	})
}

// predict does some rows of Predict. Each joins its segment as an observation
// of 0 with infinite noise, and the two passes run over that segment alone.
func (s *posterior) predict(means, variances []float64, x *mat.Dense, from, to int) {
	index := s.index()
	w := index.segments.Get().(*segment)
	defer index.segments.Put(w)
	for row := from; row < to; row++ {
		time := x.At(row, s.column)
		next, _ := slices.BinarySearch(s.times, time)
		k, i := next/index.rows, next%index.rows
		s.load(w, s.Targets, k*index.rows, index.rows)
		insert := func(values []float64, v float64) {
			copy(values[i+1:], values[i:w.rows])
			values[i] = v
		}
		if i < w.rows {
			w.gaps[i] = s.times[next] - time
		}
		insert(w.gaps, time-s.timeBefore(next))
		insert(w.noise, math.Inf(1))
		for _, values := range w.values {
			insert(values, 0)
		}
		w.rows++
		copy(w.state, index.states[k*len(w.state):])
		copy(w.adjoint, index.adjoints[k*len(w.state):])
		w.forward()
		w.backward(i)
		for t, values := range w.values {
			means[row*len(w.values)+t] = -values[i]
		}
		if variances != nil {
			variances[row] = w.variances[i] - w.explained[i]
		}
	}
}
