package statespace

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A posterior is a solved problem.
type posterior struct {
	solve.Problem
	*process
	times []float64 // ascending
	order []int     // the row of each time, or nil if the rows are in order

	marks  []float64 // the state before each segment
	end    []float64 // and after the last
	gram   *mat.Dense
	logDet float64

	inverse func() (weights [][]float64, precision []float64) // worked out once
	index   func() *index                                     // likewise
	ahead   *sync.Pool                                        // of segments for forecasts
}

// putOff leaves the backward passes until they are needed. The spacing is a run's.
func (s *posterior) putOff(spacing int) {
	s.inverse = sync.OnceValues(s.newInverse)
	s.index = sync.OnceValue(func() *index { return s.newIndex(spacing) })
}

// rowOf returns the row of the point that is i-th in time.
func (s *posterior) rowOf(i int) int {
	if s.order == nil {
		return i
	}
	return s.order[i]
}

// load fills w with up to count points, from the first-th in time.
func (s *posterior) load(w *segment, targets [][]float64, first, count int) {
	times := s.times[first:min(first+count, len(s.times))]
	w.rows = len(times)
	w.opens = first == 0
	gaps, noise := w.gaps[:w.rows], w.noise[:w.rows]
	previous := s.timeBefore(first)
	shared := s.NoiseAt(0)
	for i, t := range times {
		gaps[i] = t - previous
		noise[i] = shared
		previous = t
	}
	for i := 0; s.RowNoise != nil && i < w.rows; i++ {
		noise[i] = s.NoiseAt(s.rowOf(first + i))
	}
	for i := 0; s.mixed() && i < w.rows; i++ {
		w.outputs[i] = s.outputOf(s.X, s.rowOf(first+i))
	}
	for t, target := range targets {
		if s.order == nil {
			copy(w.values[t], target[first:][:w.rows])
			continue
		}
		for i, row := range s.order[first:][:w.rows] {
			w.values[t][i] = target[row]
		}
	}
}

func (s *posterior) timeBefore(i int) float64 {
	if i == 0 {
		return math.Inf(-1)
	}
	return s.times[i-1]
}

// filter passes forwards over all points, in segments of this many, and shows
// each to visit if that is not nil. It returns the state before each segment.
// The last one is short, and may be empty.
func (s *posterior) filter(ctx context.Context, targets [][]float64, rows int, visit func(w *segment, first int) error) ([]float64, error) {
	w := newSegment(s.process, min(rows, len(s.times)), len(targets), nil)
	marks := make([]float64, 0, (len(s.times)/rows+1)*len(w.state))
	for first := 0; first <= len(s.times); first += rows {
		marks = append(marks, w.state...)
		s.load(w, targets, first, rows)
		w.forward()
		err := par.Err(ctx)
		if err == nil && visit != nil {
			err = visit(w, first)
		}
		if err != nil {
			return nil, err
		}
	}
	return marks, nil
}

// smooth passes backwards over the segments that filter marked, and shows each
// to visit. It adds the kernel's gradient to grad, if that is not nil.
func (s *posterior) smooth(ctx context.Context, targets [][]float64, rows int, marks, grad []float64, visit func(w *segment, first int)) error {
	w := newSegment(s.process, min(rows, len(s.times)), len(targets), grad)
	for k := len(s.times) / rows; k >= 0 && par.Err(ctx) == nil; k-- {
		copy(w.state, marks[k*len(w.state):])
		s.load(w, targets, k*rows, rows)
		w.forward()
		w.backward()
		visit(w, k*rows)
	}
	return ctx.Err()
}

// addEvidence checks a filtered segment's pivots, and adds its share of Evidence.
func (s *posterior) addEvidence(w *segment, first int) error {
	const surelyClear = 1e-10 // a pivot's share of its diagonal, which saves the call
	prior := s.variance(0)
	n := len(s.times)
	if n > denseRows {
		n = s.states
	}
	const fractionBits, one = 52, 1023 // one is the exponent field of 1.0
	product, exponent := 1.0, 0        // of the pivots, to take one log for them all
	for i, variance := range w.variances[:w.rows] {
		if s.mixed() {
			prior = s.variance(w.outputs[i])
		}
		pivot, diagonal := variance+w.noise[i], prior+w.noise[i]
		if !(pivot > surelyClear*diagonal && pivot <= math.MaxFloat64) {
			if err := solve.CheckPivot(s.rowOf(first+i), n, pivot, diagonal); err != nil {
				return err
			}
		}
		bits := math.Float64bits(pivot)
		exponent += int(bits>>fractionBits) - one
		product *= math.Float64frombits(bits&(1<<fractionBits-1) | one<<fractionBits)
	}
	s.logDet += math.Log(product) + math.Ln2*float64(exponent)
	weighted := w.precisions[:w.rows] // free until a backward pass
	for t, values := range w.values {
		simd.Mul(weighted, values[:w.rows], w.inverses[:w.rows])
		for u, others := range w.values[:t+1] {
			s.gram.Row(t)[u] += simd.Dot(weighted, others[:w.rows])
			s.gram.Set(u, t, s.gram.At(t, u))
		}
	}
	return nil
}

func (s *posterior) Name() string { return Solver{}.Name() }

func (s *posterior) Evidence() (*mat.Dense, float64) { return s.gram, s.logDet }

func (s *posterior) Gradient(ctx context.Context, mix, byRow []float64) (solve.Gradient, error) {
	marks := make([]float64, 0, len(s.marks)) // the means are linear in the targets
	padding := make([]float64, s.widthFor(1)-s.states-1)
	for row := range slices.Chunk(s.marks, s.widthFor(len(mix))) {
		marks = append(marks, row[:s.states]...)
		marks = append(marks, dot(mix, row[s.states:]))
		marks = append(marks, padding...)
	}
	g := solve.Gradient{Params: make([]float64, s.params)}
	err := s.smooth(ctx, [][]float64{solve.Mix(s.Targets, mix)}, segmentRows, marks, g.Params, func(w *segment, first int) {
		sum := 0.0
		for i, weight := range w.values[0][:w.rows] {
			slope := (weight*weight - w.precisions[i]) / 2
			sum += slope
			if byRow != nil {
				byRow[s.rowOf(first+i)] = slope
			}
		}
		g.Noise += sum
	})
	return g, err
}

// apply sets weights, which may be the targets, to Ky⁻¹ times them, and precision
// to the diagonal of Ky⁻¹ unless it is nil.
func (s *posterior) apply(ctx context.Context, weights [][]float64, precision []float64, targets [][]float64, marks []float64) error {
	return s.smooth(ctx, targets, segmentRows, marks, nil, func(w *segment, first int) {
		for t, column := range weights {
			for i := range w.rows {
				column[s.rowOf(first+i)] = w.values[t][i]
			}
		}
		for i := 0; i < w.rows && precision != nil; i++ {
			precision[s.rowOf(first+i)] = w.precisions[i]
		}
	})
}

func (s *posterior) newInverse() (weights [][]float64, precision []float64) {
	weights = data.RowsOf(mat.New(len(s.Targets), s.Rows()))
	precision = make([]float64, s.Rows())
	_ = s.apply(context.Background(), weights, precision, s.Targets, s.marks) // only a context makes it fail
	return weights, precision
}

func (s *posterior) Invert(context.Context) ([][]float64, []float64, error) {
	weights, precision := s.inverse()
	return weights, precision, nil
}

func (s *posterior) Expansion() solve.Expansion {
	weights, _ := s.inverse()
	return solve.Expansion{Kernel: s.Kernel, Centers: s.X, Weights: weights, Workers: s.Workers}
}

func (s *posterior) Reduce(ctx context.Context, b *mat.Dense) error {
	solved := mat.Transpose(nil, b)
	columns := data.RowsOf(solved)
	marks, err := s.filter(ctx, columns, segmentRows, nil)
	if err != nil {
		return err
	}
	err = s.apply(ctx, columns, nil, columns, marks)
	mat.Transpose(b, solved)
	return err
}
