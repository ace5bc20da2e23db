package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/mat"
)

// State is the solver's limit, how many points there are, how many were learned, and
// both sets.
func (b *basis) State() []float64 {
	points, _ := b.points.Data()
	count, learned := 0, []float64(nil)
	if b.solver.learned != nil {
		count, _ = b.solver.learned.Dims()
		learned, _ = b.solver.learned.Data()
	}
	sizes := []float64{float64(min(b.solver.Inducing, math.MaxInt32)), float64(b.size), float64(count)}
	return slices.Concat(sizes, points, learned)
}

// State is that of the basis, and then the sums.
func (s summary) State() []float64 { return append(s.basis.State(), s.sums...) }

var errState = format.Damaged("its sparse statistics are malformed")

// readPoints undoes basis.State, and returns the numbers that follow.
func readPoints(p *solve.Problem, state []float64) (s Solver, points *mat.Dense, rest []float64, err error) {
	if len(state) < 3 || !check.AllFinite(state) {
		return s, nil, nil, errState
	}
	most, used, learned := state[0], state[1], state[2]
	rest = state[3:]
	_, cols := p.X.Dims()
	sound := check.Whole(most, 1, math.MaxInt32) && check.Whole(used, 1, most) && check.Whole(learned, 0, most)
	if !sound || (used+learned)*float64(cols) > float64(len(rest)) {
		return s, nil, nil, errState
	}
	if err := p.Claim(footprint(p, int(max(used, learned)))); err != nil {
		return s, nil, nil, err
	}
	take := func(count int) *mat.Dense {
		some := mat.FromSlice(count, cols, slices.Clone(rest[:count*cols]))
		rest = rest[count*cols:]
		return some
	}
	s.Inducing = int(most)
	points = take(int(used))
	if learned > 0 {
		s.learned = take(int(learned))
	}
	return s, points, rest, nil
}

// Restore sums the rows again on the saved points.
func (Solver) Restore(ctx context.Context, p solve.Problem, state []float64) (solve.Solver, solve.Posterior, error) {
	s, points, rest, err := readPoints(&p, state)
	if err != nil {
		return nil, nil, err
	}
	if len(rest) > 0 {
		return nil, nil, errState
	}
	posterior, err := s.onPoints(ctx, p, points)
	return s, posterior, err
}

func (Solver) RestoreSummary(ctx context.Context, p solve.Problem, state []float64) (solve.Summary, error) {
	s, points, rest, err := readPoints(&p, state)
	if err != nil {
		return nil, err
	}
	b, err := s.newBasis(ctx, p, points)
	if err != nil {
		return nil, err
	}
	const mostRows = 1 << 53 // that a float64 can count
	if len(rest) != scalars+triangle(b.size+b.targets) || !check.Whole(rest[rowsAt], 0, mostRows) || rest[traceAt] < 0 {
		return nil, errState
	}
	return summary{b, slices.Clone(rest)}, nil
}
