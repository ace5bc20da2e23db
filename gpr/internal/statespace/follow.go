package statespace

import (
	"cmp"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/mat"
)

// This file works from the state after the last row, so its time does not grow with the rows.

// Follows reports whether the rows of x come in order, and after all of s's.
func (s *posterior) Follows(x *mat.Dense) bool {
	times := data.Column(x, s.column)
	return s.covers(x) && times[0] >= s.times[len(s.times)-1] && slices.IsSorted(times)
}

// Follow filters the new rows. The whole problem shares its slices with s's, or copies them.
func (s *posterior) Follow(whole solve.Problem, inPlace bool) (solve.Posterior, error) {
	n := len(s.times)
	next := &posterior{Problem: whole, process: s.process, gram: s.gram.Clone(), logDet: s.logDet, ahead: s.ahead}
	times := data.Column(data.Slice(whole.X, n, whole.Rows()-n), s.column)
	next.times = data.Grow(s.times, inPlace, times...)
	next.marks = data.Grow(s.marks, inPlace)
	if s.order != nil {
		next.order = data.Grow(s.order, inPlace)
		for row := n; row < whole.Rows(); row++ {
			next.order = append(next.order, row)
		}
	}
	w := newSegment(s.process, min(segmentRows, len(times)), len(whole.Targets), nil)
	copy(w.state, s.end)
	for first := n; first < whole.Rows(); first += w.rows {
		next.load(w, whole.Targets, first, segmentRows-first%segmentRows)
		w.forward()
		if err := next.addEvidence(w, first); err != nil {
			return nil, err
		}
		if (first+w.rows)%segmentRows == 0 {
			next.marks = append(next.marks, w.state...)
		}
	}
	next.end = w.state
	next.putOff(0)
	return next, nil
}

// forecast is predictAt for a time after the last row.
func (s *posterior) forecast(means []float64, time, output float64) (variance float64) {
	w := s.ahead.Get().(*segment)
	defer s.ahead.Put(w)
	copy(w.state, s.end)
	w.rows = 0
	return s.peek(w, means, time-s.times[len(s.times)-1], output)
}

// peek filters w's rows and then one more, a gap later, which teaches nothing. It sets each target's
// mean there, and returns the variance.
func (s *posterior) peek(w *segment, means []float64, gap, output float64) (variance float64) {
	row := w.rows
	w.gaps[row] = gap
	w.outputs[row] = output
	w.noise[row] = math.Ldexp(cmp.Or(s.variance(output), 1), 64)
	for t := range means {
		w.values[t][row] = 0
	}
	w.rows++
	w.forward()
	for t := range means {
		means[t] = -w.values[t][row]
	}
	return w.variances[row]
}
