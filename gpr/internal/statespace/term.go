package statespace

import (
	"context"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A term's mean is its kernel times the weights. For an earlier row that kernel is hᵀ·A·P∞·h, so one
// state can carry the sum over all of them. The later rows are the same, with time reversed.

// termMeans sets a query's means in O(n + r), if it can. It reports whether it has.
func (s *posterior) termMeans(ctx context.Context, q solve.Query) (done bool, err error) {
	p := s.Problem
	p.Kernel = q.Term
	term, err := newProcess(&p)
	if err != nil || term.column != s.column || term.mixed() || !s.covers(q.X) {
		return false, nil
	}
	clear(q.Means)
	for _, direction := range [...]float64{1, -1} {
		times := slices.Concat(data.Column(s.X, s.column), data.Column(q.X, s.column))
		simd.Affine(times, times, direction, 0)
		both := &posterior{process: term.unpadded()}
		both.times, both.order = sorted(mat.Column(times), 0)
		weights, _ := s.inverse()
		if err := both.addEarlier(ctx, q.Means, weights, direction > 0); err != nil {
			return true, err
		}
	}
	return true, nil
}

// addEarlier is for a series of rows, and then some points. It adds to the means at each point what the
// rows before it give. Rows at the very same time count only if it is told so.
func (s *posterior) addEarlier(ctx context.Context, means []float64, weights [][]float64, withTies bool) error {
	rows, targets := len(weights[0]), len(weights)
	w := newSegment(s.process, segmentRows, 0, nil)
	cross := make([]float64, s.states) // P∞·h
	for _, b := range s.blocks {
		for e, c := range b.cells {
			if c.col == 0 {
				cross[b.head+c.row] = b.stationary[e]
			}
		}
	}
	w.width = (targets + 3) &^ 3 // the sums have a column for each target, and no covariance
	w.setProducts()
	sums, moved := make([]float64, s.states*w.width), make([]float64, s.states*w.width)
	tied := make([]float64, targets) // the weights at the present time, if they are not to count
	for first := 0; first < len(s.times) && par.Err(ctx) == nil; first += segmentRows {
		s.load(w, nil, first, segmentRows)
		w.transitions()
		for i := range w.rows {
			w.step.Mul(moved, w.a[i:], sums)
			sums, moved = moved, sums
			if w.gaps[i] > 0 || withTies {
				clear(tied)
			}
			row := s.rowOf(first + i)
			for t := 0; t < targets && row < rows; t++ {
				tied[t] += weights[t][row]
				for j, u := range cross {
					sums[j*w.width+t] += u * weights[t][row]
				}
			}
			for t := 0; t < targets && row >= rows; t++ {
				for _, b := range s.blocks {
					means[(row-rows)*targets+t] += sums[b.head*w.width+t] - cross[b.head]*tied[t]
				}
			}
		}
	}
	return ctx.Err()
}
