// Package statespace is the exact solver for kernels of one column that are
// Markov processes in a few states. It takes O(n) time. It keeps the filter's
// state only once in each segment of points, and works the rest out again when a
// backward pass needs it, so that it holds next to nothing beyond the data.
package statespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const (
	// segmentRows is few enough for a small state's segment to stay in the cache,
	// and for a product of that many mantissas not to overflow.
	segmentRows = 256
	// shortestRows is the fewest in a segment of the index.
	shortestRows = 4
	// denseRows is where the dense solver ends under the default memory limit. Up to
	// there a pivot must clear that solver's rounding error, so that both add the same
	// jitter. Beyond, it need only clear the filter's, which does not grow with the rows.
	denseRows = 1 << 15
)

// Solver is the state-space solver.
type Solver struct{}

func (Solver) Name() string { return "statespace" }

// A posterior is a solved problem.
type posterior struct {
	infer.Problem
	*process
	times []float64 // ascending
	order []int     // the row of each time, or nil if the rows are in order

	marks  []float64 // the state before each segment
	gram   *mat.Dense
	logDet float64

	inverse func() (weights [][]float64, precision []float64) // worked out once
	index   func() *index                                     // likewise
}

// afford checks the memory limit. A row has its time, place, weights and precision.
// A segment has its mark, and at least two more in the index. The segment in hand
// has a state and a transition for each row. A shorter index may take a quarter
// of the limit.
func (s *process) afford(p *infer.Problem) error {
	n, size := float64(p.Rows()), float64(s.states*s.widthFor(len(p.Targets)))
	numbers := n*float64(4+len(p.Targets)) + 3*size*(n/segmentRows+1) + min(n, segmentRows)*(size+float64(2*len(s.cells)))
	return p.Afford(8*numbers*4/3, "state-space", "use fewer points or a kernel with fewer terms")
}

// Cost returns about how many nanoseconds a point of p takes, or +Inf if the solver
// would refuse p. It also reports whether the kernel is of the right form.
func Cost(p *infer.Problem) (nanoseconds float64, suits bool) {
	s, err := newProcess(p)
	switch {
	case err != nil:
		return math.Inf(1), errors.Is(err, errTooManyStates)
	case s.afford(p) != nil:
		return math.Inf(1), true
	case s.single():
		return 30, true
	}
	return float64(60 + 8*len(s.cells) + s.states*s.states), true
}

func (Solver) Condition(ctx context.Context, p infer.Problem, spare infer.Posterior) (infer.Posterior, error) {
	process, err := newProcess(&p)
	if p.Learning && errors.Is(err, errTooManyStates) { // so that a fit steps back
		err = fmt.Errorf("%w, so its cost counts as %w", err, infer.ErrNotFinite)
	}
	if err != nil {
		return nil, fmt.Errorf("gpr: the state-space solver cannot take this kernel: %w; use another solver", err)
	}
	if err := process.afford(&p); err != nil {
		return nil, err
	}
	s := &posterior{Problem: p, process: process, gram: mat.New(len(p.Targets), len(p.Targets))}
	if old, ok := spare.(*posterior); ok && old.X == p.X && old.column == s.column {
		s.times, s.order = old.times, old.order
	} else {
		s.times, s.order = sorted(p.X, s.column)
	}
	if s.marks, err = s.filter(ctx, p.Targets, segmentRows, s.addEvidence); err != nil {
		return nil, err
	}
	s.inverse, s.index = sync.OnceValues(s.newInverse), sync.OnceValue(s.newIndex)
	return s, nil
}

// sorted returns a column of x in ascending order, and the row of each value
// unless that is their order already.
func sorted(x *mat.Dense, column int) (times []float64, order []int) {
	n, columns := x.Dims()
	if times, _ = x.Data(); columns > 1 {
		times, _ = mat.Copy(nil, x.View(0, column, n, 1)).Data()
	}
	if times = times[:n]; slices.IsSorted(times) {
		return times, nil
	}
	type point struct {
		time float64
		row  int
	}
	points := make([]point, n)
	for i, t := range times {
		points[i] = point{t, i}
	}
	slices.SortFunc(points, func(a, b point) int {
		if a.time != b.time {
			return cmp.Compare(a.time, b.time)
		}
		return a.row - b.row
	})
	times, order = make([]float64, n), make([]int, n)
	for i, p := range points {
		times[i], order[i] = p.time, p.row
	}
	return times, order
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
	w.rows, w.opens = len(times), first == 0
	previous, gaps, noise, shared := s.timeBefore(first), w.gaps[:w.rows], w.noise[:w.rows], s.NoiseAt(0)
	for i, t := range times {
		gaps[i], noise[i], previous = t-previous, shared, t
	}
	for i := 0; s.PointNoise != nil && i < w.rows; i++ {
		noise[i] = s.NoiseAt(s.rowOf(first + i))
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
		err := ctx.Err()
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
	for k := len(s.times) / rows; k >= 0 && ctx.Err() == nil; k-- {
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
	n, prior := len(s.times), s.variance()
	if n > denseRows {
		n = s.states
	}
	const fractionBits, one = 52, 1023 // one is the exponent field of 1.0
	product, exponent := 1.0, 0        // of the pivots, to take one log for them all
	for i, variance := range w.variances[:w.rows] {
		pivot, diagonal := variance+w.noise[i], prior+w.noise[i]
		if !(pivot > 1e-10*diagonal && pivot <= math.MaxFloat64) { // the rest surely pass
			if err := infer.CheckPivot(s.rowOf(first+i), n, pivot, diagonal); err != nil {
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

func (s *posterior) Gradient(ctx context.Context, mix []float64) ([]float64, error) {
	marks := make([]float64, 0, len(s.marks)) // the means are linear in the targets
	padding := make([]float64, s.widthFor(1)-s.states-1)
	for row := range slices.Chunk(s.marks, s.widthFor(len(mix))) {
		marks = append(append(append(marks, row[:s.states]...), dot(mix, row[s.states:])), padding...)
	}
	grad := make([]float64, s.params+1)
	err := s.smooth(ctx, [][]float64{infer.Mix(s.Targets, mix)}, segmentRows, marks, grad, func(w *segment, _ int) {
		sum := 0.0
		for i, weight := range w.values[0][:w.rows] {
			sum += weight*weight - w.precisions[i]
		}
		grad[s.params] += s.Noise * sum / 2
	})
	return grad, err
}

// solve sets weights, which may be the targets, to Ky⁻¹ times them, and precision
// to the diagonal of Ky⁻¹ unless it is nil.
func (s *posterior) solve(weights [][]float64, precision []float64, targets [][]float64, marks []float64) {
	_ = s.smooth(context.Background(), targets, segmentRows, marks, nil, func(w *segment, first int) {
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
	weights, precision = infer.Rows(mat.New(len(s.Targets), s.Rows())), make([]float64, s.Rows())
	s.solve(weights, precision, s.Targets, s.marks)
	return weights, precision
}

func (s *posterior) LeaveOneOut() ([][]float64, []float64, error) {
	weights, precision := s.inverse()
	return weights, precision, nil
}

func (s *posterior) Expansion() (*mat.Dense, [][]float64, error) {
	weights, _ := s.inverse()
	return s.X, weights, nil
}

func (s *posterior) Solve(b *mat.Dense) (*mat.Dense, error) {
	solved := mat.Transpose(nil, b)
	columns := infer.Rows(solved)
	marks, _ := s.filter(context.Background(), columns, segmentRows, nil)
	s.solve(columns, nil, columns, marks)
	return mat.Transpose(nil, solved), nil
}
