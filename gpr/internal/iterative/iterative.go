// Package iterative solves by preconditioned conjugate gradients, from products
// with a kernel matrix that is never stored. Its vectors are the rows of a
// panel.Matrix, so that eight share each pass.
//
// Its tolerances bound errors in the predictions themselves. Write |v|² for
// Σ v²/noise. A residual r in the solve for y moves a mean by at most |r|
// standard deviations, and one in the solve for a point's k* raises its variance
// by at most |r|².
package iterative

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const (
	name = "iterative"

	tolerance = 0.01 // of a mean in standard deviations, and of a variance in itself

	// These bound a residual's share of its right-hand side.
	solveTolerance  = 1e-5
	probeTolerance  = 1e-3 // the probes' own scatter is far larger
	reduceTolerance = 1e-8 // callers subtract bᵀx from a prior variance, which costs digits
	roundingFloor   = 1e-12

	leastProbes = 14 // with y and a constant, two panels
	batch       = 48 // vectors solved together
)

// Solver is the iterative solver.
type Solver struct{}

func (Solver) Name() string { return name }

func (Solver) Footprint(p *solve.Problem) (solve.Footprint, error) {
	const preconditioner = (4 + 8) * (neighbours + 8)               // an index and a weight, and the slices' headers
	vectors := 4 * 8 * max(batch, len(p.Targets)+leastProbes+width) // x, its residual, a direction and a product
	const probes = 2 * 8 * leastProbes
	bytes := float64(preconditioner+vectors+probes) * float64(p.Rows())
	return solve.Footprint{Solver: name, Bytes: bytes, Advice: "use WithSolver(Sparse(m))"}, nil
}

func (Solver) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	return new(run).Condition(ctx, p)
}

func (Solver) Train() solve.Run { return new(run) }

// ForSites asks the nearest rows, since leaving rows out would take a solve for each.
func (Solver) ForSites() solve.Solver { return neighbors.Solver{}.ForSites() }

// A run keeps the preconditioner's first pattern.
type run struct {
	Solver
	pattern pattern
}

func (*run) End() (solve.Solver, bool) { return Solver{}, true }

func (r *run) Condition(ctx context.Context, p solve.Problem) (_ solve.Posterior, err error) {
	for i := range p.Rows() {
		if p.NoiseAt(i) == 0 { // the tolerances are in units of the noise
			return nil, &check.RowError{Row: i, Err: check.ErrSingular}
		}
	}
	if r.pattern == nil {
		if r.pattern, err = newPattern(ctx, &p); err != nil {
			return nil, err
		}
	}
	s := &posterior{Problem: p}
	if s.preconditioner, err = newPreconditioner(ctx, &p, r.pattern); err != nil {
		return nil, err
	}
	if err := s.solveTargets(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

type posterior struct {
	solve.Problem
	preconditioner *preconditioner
	weights        [][]float64
	gram           *mat.Dense
	logDet         float64
	probes         []probe
}

// A probe is a random z whose covariance is the preconditioner P.
type probe struct{ solved, whitened []float64 } // Ky⁻¹z and P⁻¹z

// solveTargets solves for the targets and for the probes, which fill up the panels.
func (s *posterior) solveTargets(ctx context.Context) error {
	n, targets := s.Rows(), len(s.Targets)
	b := s.targetsIn(targets + leastProbes)
	count := len(b) * width
	random := rand.New(rand.NewPCG(2, 2))
	for c := targets; c < count; c++ {
		b.SetRow(c, s.preconditioner.probe(random))
	}
	whitened := panel.New(count, n)
	for p := range b {
		s.preconditioner.solve(whitened[p], b[p])
	}

	// The trend's basis is solved as closely as y, since it is mixed into y.
	share := min(solveTolerance*solveTolerance, tolerance*tolerance/s.weighed(b[0])[0])
	share = max(share, roundingFloor*roundingFloor)
	x, courses, err := s.conjugate(ctx, b, func(c int, r *course) bool {
		if c < targets {
			return r.residual <= share/2*r.size
		}
		return r.residual <= probeTolerance*probeTolerance*r.size
	})
	if err != nil {
		return err
	}
	s.logDet = s.preconditioner.logDet()
	for c := targets; c < count; c++ {
		s.logDet += courses[c].logForm() / float64(count-targets)
		s.probes = append(s.probes, probe{x.Row(c, n), whitened.Row(c, n)})
	}

	// The running residual can fall below the true one, so compute that.
	left := s.targetsIn(targets)
	if err := subProduct(ctx, &s.Problem, left, x); err != nil {
		return err
	}
	var residuals [][]float64
	for c := range targets {
		if !(s.weighed(left[c/width])[c%width] <= share*courses[c].size) {
			return fmt.Errorf("%w to the iterative solver's tolerance", check.ErrSingular)
		}
		s.weights = append(s.weights, x.Row(c, n))
		residuals = append(residuals, left.Row(c, n))
	}
	s.gram = solve.Gram(nil, s.Targets, s.weights)
	correction := solve.Gram(nil, s.weights, residuals) // which makes the error second order
	for c := range targets {
		simd.AddScaled(s.gram.Row(c), correction.Row(c), 1)
	}
	return nil
}

// targetsIn returns the targets as the first of so many vectors.
func (s *posterior) targetsIn(count int) panel.Matrix {
	b := panel.New(count, s.Rows())
	for c, target := range s.Targets {
		b.SetRow(c, target)
	}
	return b
}

func (s *posterior) Name() string { return name }

func (s *posterior) Evidence() (*mat.Dense, float64) { return s.gram, s.logDet }

// Gradient estimates Ky⁻¹ as the mean of Ky⁻¹z·(P⁻¹z)ᵀ over the probes, made
// symmetric. Then W = (ααᵀ - Ky⁻¹)/2 is the product of two narrow matrices.
func (s *posterior) Gradient(ctx context.Context, mix, byRow []float64) (solve.Gradient, error) {
	n, terms := s.Rows(), 1+2*len(s.probes)
	left := mat.New(n, terms)
	for i, alpha := range solve.Mix(s.weights, mix) {
		row := append(left.Row(i)[:0], alpha)
		for _, z := range s.probes {
			row = append(row, z.solved[i], z.whitened[i])
		}
	}
	share := -1 / float64(4*len(s.probes))
	sum := solve.NewContraction(s.Kernel, s.X, byRow)
	workers := par.Workers(s.Workers, solve.KernelFlops*float64(n)*float64(n))
	err := par.For(ctx, workers, panel.Count(n), func(p int) {
		row, count := panel.Span(p, n)
		right := make([]float64, terms*width)
		for r := range count {
			own := left.Row(row + r)
			right[r] = own[0] / 2
			for c := 1; c < terms; c += 2 {
				right[c*width+r] = share * own[c+1]
				right[(c+1)*width+r] = share * own[c]
			}
		}
		w := scratch.Get((row + count) * width)
		defer w.Release()
		panel.Product(w.Data, right, left)
		sum.Add(row, panel.View(w.Data, row+count, count))
	})
	return sum.Sum(), err
}
