package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// State returns the numbers from which Restore makes b again: the solver's
// limit, how many points there are, how many were settled, and both sets.
func (b *Basis) State() []float64 {
	points, _ := b.points.Data()
	state := append([]float64{float64(min(b.Solver.Inducing, math.MaxInt32)), float64(b.size), 0}, points...)
	if settled := b.Solver.settled; settled != nil {
		count, _ := settled.Dims()
		points, _ = settled.Data()
		state = append(state, points...)
		state[2] = float64(count)
	}
	return state
}

// ErrState is the error for a saved state that no solver could have written.
var ErrState = format.Damaged("its sparse statistics are malformed")

// Whole reports whether v is a whole number from low to high.
func Whole(v, low, high float64) bool { return v >= low && v <= high && v == math.Floor(v) }

// Restore undoes State, given the problem, which may have no rows. It returns
// the numbers that follow.
func Restore(p infer.Problem, state []float64) (b *Basis, rest []float64, err error) {
	_, cols := p.X.Dims()
	if len(state) < 3 || slices.ContainsFunc(state, notFinite) || !Whole(state[0], 1, math.MaxInt32) ||
		!Whole(state[1], 1, state[0]) || !Whole(state[2], 0, state[0]) || (state[1]+state[2])*float64(cols) > float64(len(state)-3) {
		return nil, nil, ErrState
	}
	s, m, settled, rest := Solver{Inducing: int(state[0])}, int(state[1]), int(state[2]), state[3:]
	if err := affordPoints(&p, max(m, settled)); err != nil {
		return nil, nil, err
	}
	take := func(count int) *mat.Dense {
		points := mat.FromSlice(count, cols, slices.Clone(rest[:count*cols]))
		rest = rest[count*cols:]
		return points
	}
	points := take(m)
	if settled > 0 {
		s.settled = take(settled)
	}
	b, err = s.newBasis(context.Background(), p, points)
	return b, rest, err
}

// RestoreSums checks that saved numbers could be sums on b.
func (b *Basis) RestoreSums(state []float64) (Sums, error) {
	if len(state) != scalars+triangle(b.size+b.targets) || !Whole(state[rowsAt], 0, 1<<53) || state[traceAt] < 0 {
		return nil, ErrState
	}
	return slices.Clone(state), nil
}

// Matches reports whether sums on b and on other can be added. Kernels are told
// apart by their parameters and their values, since a user's has no other name.
func (b *Basis) Matches(other *Basis) bool {
	ours, _ := b.points.Data()
	theirs, _ := other.points.Data()
	if b.size != other.size || b.targets != other.targets || !slices.Equal(ours, theirs) ||
		!slices.Equal(kernel.Params(b.kernel), kernel.Params(other.kernel)) {
		return false
	}
	some := rowsOf(b.points, 0, min(b.size, width))
	ours, _ = kernel.Matrix(nil, b.kernel, b.points, some).Data()
	theirs, _ = kernel.Matrix(nil, other.kernel, b.points, some).Data()
	return slices.Equal(ours, theirs)
}
