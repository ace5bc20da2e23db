package iterative

import (
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
)

// maxSteps bounds a solve. Tens are usual.
const maxSteps = 2000

// A course is the progress of conjugate gradients on one vector b.
type course struct {
	size, residual float64   // Σ v²/noise, for v = b and v = b - Ky·x
	energy         float64   // bᵀx, which rises to bᵀKy⁻¹b
	steps          []float64 // the step lengths
	norms          []float64 // rᵀP⁻¹r before each step
	done           bool
}

// conjugate returns Ky⁻¹ times each row of b, by preconditioned conjugate gradients on
// all at once. It leaves the residuals in b. A vector stops once enough says so.
func (s *posterior) conjugate(ctx context.Context, b panel.Matrix, enough func(vector int, r *course) bool) (panel.Matrix, []course, error) {
	n, count := s.Rows(), len(b)*width
	x, direction, work := panel.New(count, n), panel.New(count, n), panel.New(count, n)
	courses := make([]course, count)
	of := func(p int) []course { return courses[p*width:][:width] }
	const entryFlops = 16 // of the preconditioner, which is used twice and waits on memory
	workers := par.Workers(s.Workers, entryFlops*float64(n)*float64(count*neighbours))
	for step := 0; ; step++ {
		var active []int // panels
		var out, in panel.Matrix
		for p := range b {
			wanted := false
			for lane, residual := range s.weighed(b[p]) {
				r := &of(p)[lane]
				r.residual = residual
				if step == 0 {
					r.size = residual
				}
				r.done = r.done || residual == 0 || enough(p*width+lane, r)
				wanted = wanted || !r.done
				if !r.done && step == maxSteps {
					return nil, nil, fmt.Errorf("the iterative solver did not converge: after %d steps its residual is %.2g of the start; add noise, or use another solver",
						step, math.Sqrt(r.residual/r.size))
				}
			}
			if wanted {
				active = append(active, p)
				out, in = append(out, work[p]), append(in, direction[p])
			}
		}
		if active == nil {
			return x, courses, nil
		}
		err := par.For(ctx, workers, len(active), func(i int) {
			p := active[i]
			s.turn(of(p), direction[p], b[p], work[p])
		})
		if err != nil {
			return nil, nil, err
		}
		if err := subProduct(ctx, &s.Problem, out, in); err != nil {
			return nil, nil, err
		}
		for _, p := range active {
			lengths, err := stepLengths(of(p), panel.Dots(work[p], direction[p]))
			if err != nil {
				return nil, nil, err
			}
			panel.AddScaled(x[p], direction[p], &lengths)
			panel.AddScaled(b[p], work[p], &lengths)
		}
	}
}

// turn gives a panel its next directions, and leaves work clear.
func (s *posterior) turn(courses []course, direction, residuals, work []float64) {
	s.preconditioner.solve(work, residuals)
	var keep panel.Lanes // of the last direction
	for lane, norm := range panel.Dots(work, residuals) {
		r := &courses[lane]
		if r.done {
			continue
		}
		if len(r.norms) > 0 {
			keep[lane] = norm / r.norms[len(r.norms)-1]
		}
		r.norms = append(r.norms, norm)
	}
	panel.AddScaled(work, direction, &keep)
	copy(direction, work)
	clear(work)
}

// stepLengths returns and records how far to go along each direction d, given -dᵀKy·d.
func stepLengths(courses []course, negatedCurvatures panel.Lanes) (lengths panel.Lanes, err error) {
	for lane, negated := range negatedCurvatures {
		r := &courses[lane]
		if r.done {
			continue
		}
		norm := r.norms[len(r.norms)-1]
		length := -norm / negated
		if !check.Finite(length) {
			return lengths, fmt.Errorf("the iterative solve is %w: the kernel or y overflows or is NaN", check.ErrNotFinite)
		}
		if length <= 0 {
			return lengths, fmt.Errorf("%w in the iterative solver", check.ErrSingular)
		}
		lengths[lane] = length
		r.steps = append(r.steps, length)
		r.energy += length * norm
	}
	return lengths, nil
}

// weighed returns Σ v²/noise for each vector of a panel.
func (s *posterior) weighed(vectors []float64) (sums panel.Lanes) {
	for i := range s.Rows() {
		precision := 1 / s.NoiseAt(i)
		for lane, v := range (*panel.Lanes)(vectors[i*width:]) {
			sums[lane] += v * precision * v
		}
	}
	return sums
}

// logForm returns zᵀlog(P^-½·Ky·P^-½)·z for the course's whitened start z, by Lanczos
// quadrature. With T for the course's tridiagonal matrix that is |z|²·log(T)₁₁, and
// log T = ∫ 1/(1+t) - (T+t)⁻¹ dt, which the trapezoid rule in log t gets to rounding.
func (r *course) logForm() float64 {
	const step, reach = 0.5, 50.0 // in log t: the integrand falls as exp(-|log t|)
	sum := 0.0
	for u := -reach; u < reach; u += step {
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
