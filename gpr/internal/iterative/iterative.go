// Package iterative solves by preconditioned conjugate gradients, from products
// with a kernel matrix that is never stored.
//
// Its tolerances bound errors in the predictions themselves. Write |v|² for
// Σ v²/noise. A residual r in the solve for y moves a mean by at most |r|
// standard deviations, and one in the solve for a point's k* raises its variance
// by at most |r|².
package iterative

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	tolerance = 0.01 // of a mean in standard deviations, and of a variance in itself

	// These bound a residual's share of its right-hand side.
	solveTolerance = 1e-5
	probeTolerance = 1e-3 // the probes' own scatter is far larger
	roundingFloor  = 1e-12

	leastProbes = 14 // with y and a constant, two panels
	batch       = 48 // columns solved together
)

// A Solver chooses its preconditioner's pattern for each problem, unless it is settled.
type Solver struct{ pattern pattern }

func (Solver) Name() string { return "iterative" }

// Settle fixes the pattern, so that the likelihood is smooth in the parameters.
func (Solver) Settle(ctx context.Context, p infer.Problem) (infer.Solver, error) {
	if err := afford(&p); err != nil {
		return nil, err
	}
	shape, err := newPattern(ctx, &p)
	return Solver{shape}, err
}

func afford(p *infer.Problem) error {
	perRow := 12*(neighbours+8) + 4*8*max(batch, len(p.Targets)+leastProbes+width) + 2*8*leastProbes
	return p.Afford(float64(perRow)*float64(p.Rows()), "iterative", "use WithSolver(Sparse(m))")
}

type posterior struct {
	infer.Problem
	preconditioner *preconditioner
	weights        [][]float64
	gram           *mat.Dense
	logDet         float64
	probes         [2][][]float64 // Ky⁻¹z and P⁻¹z, for each probe z
}

func (solver Solver) Condition(ctx context.Context, p infer.Problem, _ infer.Posterior) (_ infer.Posterior, err error) {
	if err := afford(&p); err != nil {
		return nil, err
	}
	n := p.Rows()
	for i := range n {
		if p.NoiseAt(i) == 0 { // the tolerances are in units of the noise
			return nil, &infer.RowError{Row: i, Err: infer.ErrSingular}
		}
	}
	if !p.Learning || len(solver.pattern) != n { // a finished model is what Load would make
		if solver.pattern, err = newPattern(ctx, &p); err != nil {
			return nil, err
		}
	}
	s := &posterior{Problem: p}
	if s.preconditioner, err = newPreconditioner(ctx, &p, solver.pattern); err != nil {
		return nil, err
	}

	targets := len(p.Targets)
	b, random := newVectors(n, targets+leastProbes), rand.New(rand.NewPCG(2, 2))
	count, whitened := len(b)*width, newVectors(n, targets+leastProbes)
	for c := range count {
		if c < targets {
			b.setColumn(c, p.Targets[c])
		} else {
			b.setColumn(c, s.preconditioner.probe(random))
		}
	}
	for i := range b {
		s.preconditioner.solve(whitened[i], b[i])
	}
	// The trend's basis is solved as closely as y, since it is mixed into y.
	share := max(min(solveTolerance*solveTolerance, tolerance*tolerance/s.weighed(b[0])[0]), roundingFloor*roundingFloor)
	x, runs, err := s.solve(ctx, b, func(c int, r *run) bool {
		if c < targets {
			return r.residual <= share/2*r.size
		}
		return r.residual <= probeTolerance*probeTolerance*r.size
	})
	if err != nil {
		return nil, err
	}
	s.logDet = s.preconditioner.logDet()
	for c := targets; c < count; c++ {
		s.logDet += runs[c].logForm() / float64(count-targets)
		s.probes[0], s.probes[1] = append(s.probes[0], x.column(n, c)), append(s.probes[1], whitened.column(n, c))
	}

	// The running residual can fall below the true one, so compute that.
	b = newVectors(n, targets)
	for c, target := range p.Targets {
		b.setColumn(c, target)
	}
	if err := subProduct(ctx, &p, b, x); err != nil {
		return nil, err
	}
	var residuals [][]float64
	for c := range targets {
		if !(s.weighed(b[c/width])[c%width] <= share*runs[c].size) {
			return nil, fmt.Errorf("gpr: %w to the iterative solver's tolerance", infer.ErrSingular)
		}
		s.weights, residuals = append(s.weights, x.column(n, c)), append(residuals, b.column(n, c))
	}
	s.gram = infer.Gram(p.Targets, s.weights)
	for i, w := range s.weights { // this makes the error second order
		for j := range i + 1 {
			s.gram.Set(i, j, s.gram.At(i, j)+simd.Dot(w, residuals[j]))
			s.gram.Set(j, i, s.gram.At(i, j))
		}
	}
	return s, nil
}

func (s *posterior) Name() string { return "iterative" }

func (s *posterior) Evidence() (*mat.Dense, float64) { return s.gram, s.logDet }

func (s *posterior) Expansion() (*mat.Dense, [][]float64, error) { return s.X, s.weights, nil }

func (s *posterior) LeaveOneOut() ([][]float64, []float64, error) {
	return nil, nil, errors.New("gpr: the iterative solver cannot do LeaveOneOut, which would take a solve for every row: hold some rows out instead")
}

// Gradient estimates Ky⁻¹ as the mean of Ky⁻¹z·(P⁻¹z)ᵀ over the probes, so W is
// a short sum of outer products.
func (s *posterior) Gradient(ctx context.Context, mix []float64) ([]float64, error) {
	n, probes := s.Rows(), len(s.probes[0])
	terms := 1 + 2*probes
	left := mat.New(n, terms)
	for i, alpha := range infer.Mix(s.weights, mix) {
		row := left.Row(i)
		row[0] = alpha
		for c := range probes {
			row[1+2*c], row[2+2*c] = s.probes[0][c][i], s.probes[1][c][i]
		}
	}
	data, _ := left.Data()
	sum, origin := infer.NewContraction(s.Kernel, s.X), make([]float64, terms)
	workers := par.Workers(s.Workers, infer.KernelFlops*float64(n)*float64(n))
	err := par.For(ctx, workers, simd.Panels(n), func(task int) {
		row := task * width
		end, right := min(row+width, n), make([]float64, terms*width)
		for r := range end - row {
			own := left.Row(row + r)
			right[r] = own[0] / 2
			for c := 1; c < terms; c += 2 {
				right[c*width+r], right[(c+1)*width+r] = -own[c+1]/float64(4*probes), -own[c]/float64(4*probes)
			}
		}
		w := scratch.Get(end * width)
		defer w.Release()
		simd.Products(w.Data, simd.Pairs{X: data, Stride: terms, Y: right}, origin)
		sum.Add(row, mat.FromSlice(end, width, w.Data).View(0, 0, end, end-row))
	})
	grad, trace := sum.Sum()
	return append(grad, s.Noise*trace), err
}

func (s *posterior) Predict(means, variances []float64, x *mat.Dense) error {
	infer.Means(means, s.Kernel, s.X, s.weights, x, s.Workers)
	if variances == nil {
		return nil
	}
	kernel.Diagonal(variances, s.Kernel, x)
	_, cols := x.Dims()
	for first := 0; first < len(variances); first += batch {
		priors := variances[first:min(first+batch, len(variances))]
		b := s.panels(len(priors), func(c int, panel *mat.Dense) {
			kernel.Matrix(panel, s.Kernel, s.X, x.View(first+c, 0, min(width, len(priors)-c), cols))
		})
		_, runs, err := s.solve(context.Background(), b, func(c int, r *run) bool {
			return r.residual <= max(tolerance*(priors[c]-r.energy-r.residual), 0x1p-52*priors[c])
		})
		if err != nil {
			return err
		}
		for c := range priors {
			priors[c] -= runs[c].energy
		}
	}
	return nil
}

func (s *posterior) Solve(b *mat.Dense) (*mat.Dense, error) {
	// Callers subtract bᵀx from a prior variance, which costs digits.
	const share = solveTolerance / 1000
	n, cols := b.Dims()
	out := mat.New(n, cols)
	for first := 0; first < cols; first += batch {
		count := min(batch, cols-first)
		x, _, err := s.solve(context.Background(), s.panels(count, func(c int, panel *mat.Dense) {
			mat.Copy(panel, b.View(0, first+c, n, min(width, count-c)))
		}), func(_ int, r *run) bool { return r.residual <= share*share*r.size })
		if err != nil {
			return nil, err
		}
		for c := range count {
			mat.Copy(out.View(0, first+c, n, 1), mat.Column(x.column(n, c)))
		}
	}
	return out, nil
}

// panels returns count columns, which fill sets eight at a time.
func (s *posterior) panels(count int, fill func(first int, panel *mat.Dense)) vectors {
	v := newVectors(s.Rows(), count)
	for p, panel := range v {
		fill(p*width, mat.FromSlice(len(panel)/width, width, panel).View(0, 0, s.Rows(), min(width, count-p*width)))
	}
	return v
}
