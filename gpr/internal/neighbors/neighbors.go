// Package neighbors is Vecchia's approximation. The rows are put in an order and cut into
// blocks, and each block is conditioned only on some earlier rows nearby:
//
//	log p(y) ≈ Σ log p(block, neighbours) - log p(neighbours)
//
// One small factor L gives both terms. With G for the block's rows of L⁻¹, the
// approximation of Ky⁻¹ is Σ GᵀG. A prediction is that of the dense solver on the rows
// nearest to it.
package neighbors

import (
	"cmp"
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
)

const name = "neighbors"

// A Solver conditions on Count neighbours, or if that is 0 on as many as suit the problem.
type Solver struct {
	Count int
	// Guide is nil, or the kernel that says what is near during a run.
	Guide kernel.Kernel
}

func (Solver) Name() string { return name }

func (s Solver) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	solved, err := (&run{Solver: s}).condition(ctx, p)
	if err != nil {
		return nil, err
	}
	if solved.predictor, err = s.newPredictor(ctx, p); err != nil {
		return nil, err
	}
	solved.surroundings = func(ctx context.Context) ([]nearest.Block, error) {
		return surroundings(ctx, &p, solved.sizes.leftOut, p.Rows())
	}
	return solved, nil
}

func (s Solver) Train() solve.Run { return &run{Solver: s} }

// ForSites is a run, which conditions a row that is left out on no more rows than its likelihood does.
func (s Solver) ForSites() solve.Solver { return s.Train() }

// A run keeps the blocks that suit its first kernel. Its posteriors do not predict.
type run struct {
	Solver
	blocks, around []nearest.Block // in order, and for leaving rows out
}

func (r *run) ForSites() solve.Solver { return r }

func (r *run) End() (solve.Solver, bool) { return Solver{Count: r.Count}, true }

func (r *run) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	return r.condition(ctx, p)
}

func (r *run) condition(ctx context.Context, p solve.Problem) (_ *posterior, err error) {
	size := r.sizesFor(&p).ordered
	if r.blocks == nil {
		points := nearest.NewMetric(cmp.Or(r.Guide, p.Kernel), p.X).PlaceAll(p.X)
		if r.blocks, err = nearest.Blocks(ctx, points, size.block, size.count, p.Workers); err != nil {
			return nil, err
		}
	}
	solved := &posterior{problem: p, count: r.Count, blocks: r.blocks}
	solved.surroundings = func(ctx context.Context) (_ []nearest.Block, err error) {
		if r.around == nil {
			r.around, err = surroundings(ctx, &p, size, p.Rows())
		}
		return r.around, err
	}
	return solved, solved.sumEvidence(ctx)
}

// State is the count.
func (s *posterior) State() []float64 { return []float64{float64(min(s.count, math.MaxInt32))} }

// fromState undoes State, and admits p.
func fromState(p *solve.Problem, state []float64) (Solver, error) {
	if len(state) != 1 || !check.Whole(state[0], 0, math.MaxInt32) {
		return Solver{}, format.Damaged("its number of neighbours is malformed")
	}
	s := Solver{Count: int(state[0])}
	return s, solve.Admit(s, p)
}

// Restore finds the neighbours again.
func (Solver) Restore(ctx context.Context, p solve.Problem, state []float64) (solve.Solver, solve.Posterior, error) {
	s, err := fromState(&p, state)
	if err != nil {
		return nil, nil, err
	}
	posterior, err := s.Condition(ctx, p)
	return s, posterior, err
}

func (Solver) RestorePredictor(ctx context.Context, p solve.Problem, state []float64) (solve.Predictor, error) {
	s, err := fromState(&p, state)
	if err != nil {
		return nil, err
	}
	return s.newPredictor(ctx, p)
}
