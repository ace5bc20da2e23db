// Package sparse is Titsias's variational regression on m inducing points Z.
//
// With L·Lᵀ = K(Z, Z), each row x becomes v = L⁻¹K(Z, x). With V for those
// columns and D for the noise, the bound is the likelihood of VᵀV + D, less half
// the trace of D⁻¹(K - VᵀV). It needs only sums over the rows, and then the
// factor of B = I + V·D⁻¹Vᵀ.
package sparse

import (
	"context"
	"errors"
	"fmt"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Name is the solver's name.
const Name = "sparse"

// A Solver uses up to Inducing points.
type Solver struct {
	Inducing int
	settled  *mat.Dense // nil, or the points that Settle found
}

func (Solver) Name() string { return Name }

// Condition chooses points from the rows. Settled points take their place while
// p is learning, which keeps the objective smooth, and otherwise if their bound
// is the higher: rows may have been added far from them.
func (s Solver) Condition(ctx context.Context, p infer.Problem, _ infer.Posterior) (infer.Posterior, error) {
	if err := s.afford(&p); err != nil {
		return nil, err
	}
	if s.settled != nil && p.Learning {
		return s.solve(ctx, p, s.settled)
	}
	points, err := choose(ctx, &p, s.Inducing, false)
	if err != nil {
		return nil, err
	}
	return s.better(ctx, p, points)
}

// better solves p on these points or on the settled ones, whichever is better.
func (s Solver) better(ctx context.Context, p infer.Problem, points *mat.Dense) (*Posterior, error) {
	fresh, err := s.solve(ctx, p, points)
	if err != nil || s.settled == nil {
		return fresh, err
	}
	old, err := s.solve(ctx, p, s.settled)
	if err != nil || old.bound() > fresh.bound() {
		return old, err
	}
	return fresh, nil
}

func (s Solver) solve(ctx context.Context, p infer.Problem, points *mat.Dense) (*Posterior, error) {
	b, err := s.newBasis(ctx, p, points)
	if err != nil {
		return nil, err
	}
	return b.Condition(ctx, p)
}

// Condition solves p on b's points.
func (b *Basis) Condition(ctx context.Context, p infer.Problem) (*Posterior, error) {
	sums, err := b.Sum(ctx, &p)
	if err != nil {
		return nil, err
	}
	return b.Posterior(ctx, p, sums)
}

func (s Solver) afford(p *infer.Problem) error {
	if s.Inducing < 1 {
		return fmt.Errorf("gpr: Sparse(%d) needs at least one inducing point", s.Inducing)
	}
	return affordPoints(p, min(s.Inducing, p.Rows()))
}

func affordPoints(p *infer.Problem, m int) error {
	shared, each := footprint(p, m)
	return p.Afford(shared+each, Name, fmt.Sprintf("use fewer than %d inducing points", m))
}

// footprint returns the bytes that m points take, and what each worker adds.
// The most is held while they are chosen, or in the gradient.
func footprint(p *infer.Problem, m int) (shared, each float64) {
	size := float64(m + len(p.Targets) + simd.Width)
	choosing := 2 * size * min(float64(p.Rows()), candidates(m))
	return 8 * (2*size*size + max(choosing, 6*size*size)), 8 * size * (size/2 + 4*batch)
}

// nugget is the share of K(Z, Z)'s diagonal that is added to it, so that it has
// a factor however smooth the kernel. The inducing values are then slightly
// noisy, which lowers the bound but leaves it a bound.
const nugget = 1e-12

// A Basis turns rows into their v. It never changes.
type Basis struct {
	Solver  Solver // that chose it
	kernel  kernel.Kernel
	points  *mat.Dense
	size    int          // m
	targets int          // how many
	factor  *chol.Factor // L, with one worker: rows are shared out instead
}

func (s Solver) newBasis(ctx context.Context, p infer.Problem, points *mat.Dense) (*Basis, error) {
	m, _ := points.Dims()
	b := &Basis{s, p.Kernel, points, m, len(p.Targets), chol.New(chol.WithWorkers(1))}
	err := b.factor.Fill(ctx, m, func(row int, panel *mat.Dense) {
		end, count := panel.Dims()
		kernel.Matrix(panel, p.Kernel, rowsOf(points, 0, end), rowsOf(points, row, count))
		for r := range count {
			if v := panel.At(row+r, r); v != 0 {
				panel.Set(row+r, r, v*(1+nugget))
			} else { // the kernel vanishes at this point, so any pivot will do
				panel.Set(row+r, r, 1)
			}
		}
	})
	return b, explain(err, "among the inducing points")
}

// Points returns a copy of the inducing points.
func (b *Basis) Points() *mat.Dense { return b.points.Clone() }

// explain restates a failed factorisation in the terms of package infer.
func explain(err error, where string) error {
	var pivot *chol.PivotError
	switch {
	case !errors.As(err, &pivot):
		return err
	case infer.Finite(pivot.Value):
		return fmt.Errorf("gpr: %w %s", infer.ErrSingular, where)
	}
	return fmt.Errorf("gpr: the kernel is %w %s", infer.ErrNotFinite, where)
}

func rowsOf(x *mat.Dense, first, count int) *mat.Dense {
	_, cols := x.Dims()
	return x.View(first, 0, count, cols)
}

// workers returns how many goroutines should share some rows, within p's limits.
func (b *Basis) workers(p *infer.Problem, rows int) int {
	m := float64(b.size)
	shared, each := footprint(p, b.size)
	wanted := par.Workers(p.Workers, float64(rows)*m*(2*m+infer.KernelFlops))
	return int(max(1, min(float64(wanted), (float64(p.Memory)-shared)/each)))
}
