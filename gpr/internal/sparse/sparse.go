// Package sparse is Titsias's variational regression on m inducing points Z.
//
// With L·Lᵀ = K(Z, Z), each row x becomes v = L⁻¹K(Z, x). With V for those
// columns and D for the noise, the bound is the likelihood of VᵀV + D, less half
// the trace of D⁻¹(K - VᵀV). It needs only sums over the rows, and then the
// factor of B = I + V·D⁻¹Vᵀ.
package sparse

import (
	"cmp"
	"context"
	"fmt"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const name = "sparse"

// A Solver uses up to Inducing points.
type Solver struct {
	Inducing int
	learned  *mat.Dense // nil, or the points that a fit moved
}

func (Solver) Name() string { return name }

func (s Solver) Footprint(p *solve.Problem) (solve.Footprint, error) {
	if s.Inducing < 1 {
		return solve.Footprint{}, fmt.Errorf("Sparse(%d) needs at least one inducing point", s.Inducing)
	}
	return footprint(p, min(s.Inducing, p.Rows())), nil
}

func footprint(p *solve.Problem, m int) solve.Footprint {
	shared, each := memory(p, m)
	return solve.Footprint{Solver: name, Bytes: shared + each, Advice: fmt.Sprintf("use fewer than %d inducing points", m)}
}

// memory returns the bytes that m points take, and what each worker adds.
func memory(p *solve.Problem, m int) (shared, each float64) {
	side := float64(m + len(p.Targets) + width)
	square := 8 * side * side
	kept := 2 * square                                               // four triangles
	choosing := 2 * 8 * side * min(float64(p.Rows()), candidates(m)) // a pivoted factor, and its copy
	deriving := 6 * square
	batches := 4 * 8 * side * batch
	return kept + max(choosing, deriving), square/2 + batches
}

// Condition chooses points from the rows. Learned points take their place unless
// their bound is the lower: rows may have been added far from them.
func (s Solver) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	points, err := choose(ctx, &p, s.Inducing, false)
	if err != nil {
		return nil, err
	}
	return s.onBetter(ctx, p, points)
}

// onBetter solves p on these points or on the learned ones, whichever is better.
func (s Solver) onBetter(ctx context.Context, p solve.Problem, points *mat.Dense) (*posterior, error) {
	fresh, err := s.onPoints(ctx, p, points)
	if err != nil || s.learned == nil {
		return fresh, err
	}
	old, err := s.onPoints(ctx, p, s.learned)
	if err != nil || old.bound() > fresh.bound() {
		return old, err
	}
	return fresh, nil
}

func (s Solver) onPoints(ctx context.Context, p solve.Problem, points *mat.Dense) (*posterior, error) {
	b, err := s.newBasis(ctx, p, points)
	if err != nil {
		return nil, err
	}
	sums, err := b.sum(ctx, &p)
	if err != nil {
		return nil, err
	}
	return b.condition(ctx, p, sums)
}

func (s Solver) Train() solve.Run { return &run{Solver: s} }

// Still returns a run on up to so many of p's rows as points, which it does not move.
func Still(ctx context.Context, p solve.Problem, inducing int) (solve.Run, error) {
	points, err := choose(ctx, &p, inducing, false)
	return &run{Solver: Solver{inducing, points}, placed: true}, err
}

// A run places the points to suit its first kernel, and then holds them still.
type run struct {
	Solver
	placed bool
}

func (r *run) End() (solve.Solver, bool) { return r.Solver, true }

func (r *run) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	if !r.placed {
		points, err := r.place(ctx, p)
		if err != nil {
			return nil, err
		}
		r.learned = points
		r.placed = true
	}
	return r.onPoints(ctx, p, r.learned)
}

// nugget is the share of K(Z, Z)'s diagonal that is added to it, so that it has
// a factor however smooth the kernel. The inducing values are then slightly
// noisy, which lowers the bound but leaves it a bound.
const nugget = 1e-12

// A basis turns rows into their v. It never changes.
type basis struct {
	solver  Solver // that chose it
	kernel  kernel.Kernel
	points  *mat.Dense
	size    int          // m
	targets int          // how many
	factor  *chol.Factor // L, with one worker: rows are shared out instead
}

func (s Solver) newBasis(ctx context.Context, p solve.Problem, points *mat.Dense) (*basis, error) {
	m, _ := points.Dims()
	b := &basis{s, p.Kernel, points, m, len(p.Targets), chol.New(chol.WithWorkers(1))}
	err := b.factor.Fill(ctx, m, func(row int, view *mat.Dense) {
		solve.FillTriangle(row, view, p.Kernel, points)
		_, count := view.Dims()
		for r := range count {
			// Where the kernel vanishes, any pivot will do.
			view.Set(row+r, r, cmp.Or(view.At(row+r, r)*(1+nugget), 1))
		}
	})
	return b, solve.Explain(err, "among the inducing points")
}

// workers returns how many goroutines should share some rows, within p's limits.
func (b *basis) workers(p *solve.Problem, rows int) int {
	m := float64(b.size)
	shared, each := memory(p, b.size)
	wanted := par.Workers(p.Workers, float64(rows)*m*(2*m+solve.KernelFlops))
	return int(max(1, min(float64(wanted), (p.Bytes()-shared)/each)))
}
