package statespace

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/solve"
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

// newIndex makes the segments as short as is worth the memory, but as long as some spacing.
func (s *posterior) newIndex(spacing int) *index {
	x := &index{rows: shortestRows}
	bytes := 16 * float64(s.Rows()) * float64(s.states*s.widthFor(len(s.Targets)))
	for x.rows < segmentRows && (x.rows < spacing || bytes/float64(x.rows) > indexShare*s.Bytes()) {
		x.rows *= 2
	}
	x.segments.New = func() any { return newSegment(s.process, x.rows, len(s.Targets)+1, nil) }
	x.states, _ = s.filter(context.Background(), s.Targets, x.rows, nil)
	x.adjoints = make([]float64, len(x.states))
	_ = s.smooth(context.Background(), s.Targets, x.rows, x.states, nil, func(w *segment, first int) {
		if first > 0 {
			copy(x.adjoints[(first/x.rows-1)*len(w.adjoint):], w.adjoint)
		}
	})
	return x
}

// covers reports whether the process holds at every point of x. It does not where a
// held column has moved by more than the kernel's rounding.
func (s *posterior) covers(x *mat.Dense) bool {
	rows, _ := x.Dims()
	for _, h := range s.held {
		for i := range rows {
			if math.Abs(x.At(i, h.column)-s.X.At(0, h.column)) > 0x1p-53*h.reach {
				return false
			}
		}
	}
	return true
}

func (s *posterior) Predict(ctx context.Context, q solve.Query) error {
	const fewPoints = 16 // for which the kernel itself is quicker
	if points, _ := q.X.Dims(); q.Term != nil && q.Means != nil && points > fewPoints {
		done, err := s.termMeans(ctx, q)
		if err != nil {
			return err
		}
		if done {
			q.Means = nil
		}
	}
	if q.Term != nil || !q.Pointwise() || !s.covers(q.X) {
		return solve.FromExpansion(ctx, s, q)
	}
	means, variances, x := q.Means, q.Variances, q.X
	rows, _ := x.Dims()
	if rows == 1 {
		s.predict(means, variances, x, 0, 1)
		return nil
	}
	const (
		batch     = 64                     // points in a task
		cellFlops = 10 * solve.KernelFlops // what a cell adds to a point, over a short segment
	)
	workers := par.Workers(s.Workers, cellFlops*float64(rows)*float64(len(s.cells)))
	return par.For(ctx, workers, (rows+batch-1)/batch, func(task int) {
		s.predict(means, variances, x, task*batch, min((task+1)*batch, rows))
	})
}

func (s *posterior) predict(means, variances []float64, x *mat.Dense, from, to int) {
	for row := from; row < to; row++ {
		at := s.predictAt
		if x.At(row, s.column) > s.times[len(s.times)-1] {
			at = s.forecast
		}
		variance := at(means[row*len(s.Targets):][:len(s.Targets)], x.At(row, s.column), s.outputOf(x, row))
		if variances != nil {
			variances[row] = variance
		}
	}
}

// predictAt sets each target's mean at a time, and returns the variance. It filters
// up to that time, and then carries the state's covariance with the function there
// through the rest of the segment, as the mean of one more target whose values are
// 0. The adjoint supplies the later points. It comes in only once so many have been
// taken in that its rounding error cannot swamp the variance, or a long segment's worth.
func (s *posterior) predictAt(means []float64, time, output float64) (variance float64) {
	index := s.index()
	w := index.segments.Get().(*segment)
	defer index.segments.Put(w)
	next, _ := slices.BinarySearch(s.times, time)
	d, width := s.states, s.widthFor(len(means))
	extra := len(means) // the index of the further target
	k, before := next/index.rows, next%index.rows
	for j := range d {
		copy(w.row(w.state, j), index.states[(k*d+j)*width:][:d+extra])
		w.row(w.state, j)[d+extra] = 0
	}
	s.load(w, s.Targets, next-before, before)
	clear(w.values[extra]) // it stays 0 until its mean is set
	variance = s.peek(w, means, time-s.timeBefore(next), output)

	for j, u := range w.cross[before*d:][:d] {
		w.row(w.state, j)[d+extra] = u
	}
	cross := w.cross[:d]
	for first := next; ; k++ {
		s.load(w, s.Targets, first, (k+1)*index.rows-first)
		if w.rows == 0 {
			return variance
		}
		if first == next {
			w.gaps[0] = s.times[next] - time
			w.opens = false
		}
		clear(w.values[extra])
		w.forward()
		for i, v := range w.values[extra][:w.rows] {
			variance -= v * w.inverses[i] * v
			for t := range means {
				means[t] -= v * w.inverses[i] * w.values[t][i]
			}
		}
		size := 0.0 // of the terms that the adjoint would add up
		for j := range cross {
			cross[j] = w.row(w.state, j)[d+extra]
			size += cross[j] * cross[j] * math.Abs(index.adjoints[(k*d+j)*width+j])
		}
		const twoDigits = 100 // are all that the subtraction may cost
		first += w.rows
		if size <= twoDigits*variance || first-next >= segmentRows {
			break
		}
	}
	for j, u := range cross {
		adjoint := index.adjoints[(k*d+j)*width:]
		variance -= u * dot(cross, adjoint)
		for t := range means {
			means[t] += u * adjoint[d+t]
		}
	}
	return variance
}
