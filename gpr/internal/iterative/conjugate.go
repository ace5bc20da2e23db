package iterative

import (
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
)

// maxSteps bounds a solve. Tens are usual.
const maxSteps = 2000

// A run is the course of conjugate gradients on one column b.
type run struct {
	size, residual float64   // Σ v²/noise, for v = b and v = b - Ky·x
	energy         float64   // bᵀx, which rises to bᵀKy⁻¹b
	steps          []float64 // the step lengths
	norms          []float64 // rᵀP⁻¹r before each step
	done           bool
}

// solve returns Ky⁻¹·b, by preconditioned conjugate gradients on all columns at
// once. It leaves the residuals in b. A column stops once enough says so.
func (s *posterior) solve(ctx context.Context, b vectors, enough func(column int, r *run) bool) (vectors, []run, error) {
	n, count := s.Rows(), len(b)*width
	x, direction, work, runs := newVectors(n, count), newVectors(n, count), newVectors(n, count), make([]run, count)
	workers := par.Workers(s.Workers, float64(n)*float64(count*neighbours)*16)
	for step := 0; ; step++ {
		var active []int // panels
		var out, in vectors
		for p := range b {
			wanted := false
			for lane, residual := range s.weighed(b[p]) {
				r := &runs[p*width+lane]
				if r.residual = residual; step == 0 {
					r.size = residual
				}
				r.done = r.done || residual == 0 || enough(p*width+lane, r)
				wanted = wanted || !r.done
				if !r.done && step == maxSteps {
					return nil, nil, fmt.Errorf("gpr: the iterative solver did not converge: after %d steps its residual is %.2g of the start; add noise, or use another solver",
						step, math.Sqrt(r.residual/r.size))
				}
			}
			if wanted {
				active, out, in = append(active, p), append(out, work[p]), append(in, direction[p])
			}
		}
		if active == nil {
			return x, runs, nil
		}
		if err := par.For(ctx, workers, len(active), func(i int) {
			p := active[i]
			s.preconditioner.solve(work[p], b[p])
			var norms, keep simd.Lanes
			simd.AddDots(&norms, work[p], b[p])
			for lane, norm := range norms {
				if r := &runs[p*width+lane]; !r.done {
					if r.norms = append(r.norms, norm); step > 0 {
						keep[lane] = norm / r.norms[step-1]
					}
				}
			}
			addLanes(work[p], direction[p], &keep)
			copy(direction[p], work[p])
			clear(work[p])
		}); err != nil {
			return nil, nil, err
		}
		if err := subProduct(ctx, &s.Problem, out, in); err != nil {
			return nil, nil, err
		}
		for _, p := range active {
			var curvatures, lengths simd.Lanes
			simd.AddDots(&curvatures, work[p], direction[p])
			for lane, negated := range curvatures {
				r := &runs[p*width+lane]
				if r.done {
					continue
				}
				if lengths[lane] = -r.norms[step] / negated; !infer.Finite(lengths[lane]) {
					return nil, nil, fmt.Errorf("gpr: the iterative solve is %w: the kernel or y overflows or is NaN", infer.ErrNotFinite)
				} else if lengths[lane] <= 0 {
					return nil, nil, fmt.Errorf("gpr: %w in the iterative solver", infer.ErrSingular)
				}
				r.steps, r.energy = append(r.steps, lengths[lane]), r.energy+lengths[lane]*r.norms[step]
			}
			addLanes(x[p], direction[p], &lengths)
			addLanes(b[p], work[p], &lengths)
		}
	}
}

// weighed returns Σ v²/noise for each column of a panel.
func (s *posterior) weighed(panel []float64) (sums simd.Lanes) {
	for i := range s.Rows() {
		precision := 1 / s.NoiseAt(i)
		for lane, v := range (*simd.Lanes)(panel[i*width:]) {
			sums[lane] += v * precision * v
		}
	}
	return sums
}

// addLanes adds to each column of the panel dst its factor times that column of v.
func addLanes(dst, v []float64, factors *simd.Lanes) {
	for i, x := range v {
		dst[i] += factors[i%width] * x
	}
}

// logForm returns zᵀlog(P^-½·Ky·P^-½)·z for the run's whitened start z, by Lanczos
// quadrature. With T for the run's tridiagonal matrix that is |z|²·log(T)₁₁, and
// log T = ∫ 1/(1+t) - (T+t)⁻¹ dt, which the trapezoid rule in log t gets to rounding.
func (r *run) logForm() float64 {
	const step = 0.5
	sum := 0.0
	for u := -50.0; u < 50; u += step {
		t, tail := math.Exp(u), 0.0 // a continued fraction gives (T+t)⁻¹₁₁
		for j := len(r.steps) - 1; j > 0; j-- {
			link := r.norms[j] / r.norms[j-1] / r.steps[j-1]
			tail = link / r.steps[j-1] / (1/r.steps[j] + link + t - tail)
		}
		corner := 1/r.steps[0] - tail
		sum += step * t * (corner - 1) / ((1 + t) * (corner + t))
	}
	return r.norms[0] * sum
}
