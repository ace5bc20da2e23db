// Package statespace is the exact solver for kernels of one column that are
// Markov processes in a few states. It takes O(n) time. It keeps the filter's
// state only once in each segment of points, and works the rest out again when a
// backward pass needs it, so that it holds next to nothing beyond the data.
package statespace

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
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
	// indexShare is the most of the memory limit that the index takes for speed alone.
	indexShare = 0.25
)

// Solver is the state-space solver.
type Solver struct{}

func (Solver) Name() string { return "statespace" }

// footprint counts for each row its time, place, weights and precision. A segment
// has its mark, and at least two more in the index. The segment in hand has a state
// and a transition for each row. A shorter index may take a quarter of the limit.
func (s *process) footprint(p *solve.Problem) solve.Footprint {
	n := float64(p.Rows())
	state := float64(s.states * s.widthFor(len(p.Targets)))
	ofRows := n * float64(4+len(p.Targets))
	ofSegments := 3 * state * (n/segmentRows + 1)
	inHand := min(n, segmentRows) * (state + float64(2*len(s.cells)))
	bytes := 8 * (ofRows + ofSegments + inHand) / (1 - indexShare)
	return solve.Footprint{Solver: "state-space", Bytes: bytes, Advice: "use fewer points or a kernel with fewer terms"}
}

// These nanoseconds for a point are as BenchmarkSeriesCrossover measures them. Each
// pair of states takes one more.
const (
	singleCost  = 30 // for one Matérn term
	generalCost = 60
	cellCost    = 8
)

// Cost returns about how many nanoseconds a point of p takes, or +Inf if the solver
// would refuse p. It also reports whether the kernel is of the right form.
func Cost(p *solve.Problem) (nanoseconds float64, suits bool) {
	s, err := newProcess(p)
	switch {
	case err != nil:
		return math.Inf(1), errors.Is(err, errTooManyStates)
	case s.footprint(p).Bytes > p.Bytes():
		return math.Inf(1), true
	case s.single:
		return singleCost, true
	}
	return float64(generalCost + cellCost*len(s.cells) + s.states*s.states), true
}

func (Solver) Footprint(p *solve.Problem) (solve.Footprint, error) {
	s, err := newProcess(p)
	if err != nil {
		return solve.Footprint{}, check.Unsupported("the state-space solver cannot take this kernel: %w; use another solver", err)
	}
	return s.footprint(p), nil
}

func (Solver) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	return new(run).Condition(ctx, p)
}

func (Solver) Train() solve.Run { return new(run) }

// A run sorts its rows only once.
type run struct {
	Solver
	times []float64
	order []int
	// spacing is 0, or about how many rows there are for each point that will be predicted.
	spacing int
}

func (*run) End() (solve.Solver, bool) { return Solver{}, false }

// Footprint makes a fit step back from a kernel of too many states.
func (r *run) Footprint(p *solve.Problem) (solve.Footprint, error) {
	f, err := r.Solver.Footprint(p)
	if errors.Is(err, errTooManyStates) {
		err = fmt.Errorf("%w (its cost counts as %w)", err, check.ErrNotFinite)
	}
	return f, err
}

func (r *run) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	process, err := newProcess(&p)
	if err != nil {
		return nil, err
	}
	if r.times == nil {
		r.times, r.order = sorted(p.X, process.column)
	}
	s := &posterior{Problem: p, process: process, times: r.times, order: r.order, gram: mat.New(len(p.Targets), len(p.Targets))}
	s.marks, err = s.filter(ctx, p.Targets, segmentRows, func(w *segment, first int) error {
		s.end = w.state
		return s.addEvidence(w, first)
	})
	if err != nil {
		return nil, err
	}
	targets := len(p.Targets)
	s.ahead = &sync.Pool{New: func() any { return newSegment(process, 1, targets, nil) }}
	s.putOff(r.spacing)
	return s, nil
}

// sorted returns a column of x in ascending order, and the row of each value
// unless that is their order already.
func sorted(x *mat.Dense, column int) (times []float64, order []int) {
	n, columns := x.Dims()
	times, _ = x.Data()
	if columns > 1 {
		times = data.Column(x, column)
	}
	if slices.IsSorted(times) {
		return times, nil
	}
	points := byTime{slices.Clone(times), make([]int, n)}
	for i := range points.order {
		points.order[i] = i
	}
	sort.Sort(points)
	return points.times, points.order
}

// byTime sorts times together with their rows, in no more memory.
type byTime struct {
	times []float64
	order []int
}

func (p byTime) Len() int { return len(p.times) }

func (p byTime) Less(i, j int) bool {
	return p.times[i] < p.times[j] || p.times[i] == p.times[j] && p.order[i] < p.order[j]
}

func (p byTime) Swap(i, j int) {
	p.times[i], p.times[j] = p.times[j], p.times[i]
	p.order[i], p.order[j] = p.order[j], p.order[i]
}
