// Package infer is the narrow interface between a model and its solvers, and
// the dense solver. A solver knows nothing of means, units or learning. With Ky
// for the kernel's matrix plus the noise, it applies Ky⁻¹ to some target columns.
package infer

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Problem is checked data with its covariance. Nothing changes its slices.
type Problem struct {
	X *mat.Dense // contiguous
	// Targets are y less its known mean, and then each basis function of its trend.
	Targets    [][]float64
	Kernel     kernel.Kernel
	Noise      float64   // shared by all rows
	PointNoise []float64 // nil, or more for each row
	Jitter     float64   // more for all rows, set by Condition

	Workers  int
	Memory   int64 // the most bytes that a solver may hold
	Learning bool  // Gradient will be called
}

// Rows returns the number of observations.
func (p *Problem) Rows() int { return len(p.Targets[0]) }

// NoiseAt returns what Ky adds to the kernel's diagonal in row i.
func (p *Problem) NoiseAt(i int) float64 {
	if p.PointNoise != nil {
		return p.Noise + p.Jitter + p.PointNoise[i]
	}
	return p.Noise + p.Jitter
}

// Afford returns an error if what a solver needs is over the memory limit.
func (p *Problem) Afford(bytes float64, solver, advice string) error {
	if fits(p.Memory, bytes) {
		return nil
	}
	return Afford(p.Memory, bytes, fmt.Sprintf("with the %s solver, %d points", solver, p.Rows()), advice)
}

// Afford returns an error if what some things need is over a limit.
func Afford(limit int64, bytes float64, things, advice string) error {
	if fits(limit, bytes) {
		return nil
	}
	raise := ", or raise it with WithMemoryLimit"
	if limit >= addressable {
		limit, raise = addressable, " (on this platform, WithMemoryLimit can raise it no further)"
	}
	return fmt.Errorf("gpr: %s need %s, over the %s limit: %s%s", things, size(bytes), size(float64(limit)), advice, raise)
}

// addressable is the most that one problem may take on a 32-bit system, where it
// shares under 4 GiB with its own garbage.
const addressable = math.MaxInt / 2

func fits(limit int64, bytes float64) bool { return bytes <= float64(min(limit, addressable)) }

func size(bytes float64) string {
	unit := 0
	for ; bytes >= 1000 && unit < 4; unit++ {
		bytes /= 1024
	}
	return fmt.Sprintf("%.3g %s", bytes, [...]string{"bytes", "KiB", "MiB", "GiB", "TiB"}[unit])
}

// A Solver is a method of inference.
type Solver interface {
	// Name is how a saved model asks for it.
	Name() string

	// Condition solves p. It may take over the storage of spare, which is nil
	// or a posterior that is no longer needed. If more noise could mend a
	// failure, the error wraps ErrSingular.
	Condition(ctx context.Context, p Problem, spare Posterior) (Posterior, error)
}

// A Posterior is a solved Problem. It is safe for concurrent use.
type Posterior interface {
	// Name says which solver made it.
	Name() string

	// Evidence returns TᵀKy⁻¹T for the targets T, and log|Ky|.
	Evidence() (gram *mat.Dense, logDet float64)

	// Gradient differentiates -(tᵀKy⁻¹t + log|Ky|)/2, where t = T·mix, in the
	// logs of all the kernel's parameters and then of the shared noise.
	Gradient(ctx context.Context, mix []float64) ([]float64, error)

	// Predict sets means[i*len(Targets)+t] to target t's mean at row i of x, and
	// variances, unless it is nil, to the function's variances. For one row it
	// should not allocate.
	Predict(means, variances []float64, x *mat.Dense) error

	// Expansion returns the posterior as a sum over centres: with b for the kernel
	// between them and a point, target t's mean there is b·weights[t].
	Expansion() (centers *mat.Dense, weights [][]float64, err error)

	// Solve returns P·b, where bᵀP·b is what the data takes from the prior
	// covariance. For an exact solver, P is Ky⁻¹.
	Solve(b *mat.Dense) (*mat.Dense, error)

	// LeaveOneOut returns Ky⁻¹ times each target, and the diagonal of Ky⁻¹.
	LeaveOneOut() (weights [][]float64, precision []float64, err error)
}

var (
	// ErrSingular marks a covariance that is not positive definite to working precision.
	ErrSingular = errors.New("the covariance is not positive definite")
	// ErrNotFinite marks a number that overflowed, or a kernel that gave NaN.
	ErrNotFinite = errors.New("not finite")
)

// jitters are tried in turn, as shares of the kernel's mean diagonal. The first
// clears the rounding error of the largest dense factor. Past the last, the
// fault is the kernel's.
var jitters = [...]float64{1e-10, 1e-8, 1e-6}

// Condition solves p. If p is singular, it raises p.Jitter until it is not.
func Condition(ctx context.Context, s Solver, p *Problem, spare Posterior) (Posterior, error) {
	posterior, err := s.Condition(ctx, *p, spare)
	if !errors.Is(err, ErrSingular) {
		return posterior, err
	}
	mean := 0.0
	for _, v := range kernel.Diagonal(nil, p.Kernel, p.X) {
		mean += v / float64(p.Rows())
	}
	for _, share := range jitters {
		if share*mean > p.Jitter {
			p.Jitter = share * mean
			if posterior, err = s.Condition(ctx, *p, spare); !errors.Is(err, ErrSingular) {
				return posterior, err
			}
		}
	}
	return nil, fmt.Errorf("%w, even with jitter %.3g: add noise, or check the kernel with kerneltest", err, p.Jitter)
}

// Mix returns Σ mix[t]·columns[t].
func Mix(columns [][]float64, mix []float64) []float64 {
	sum := make([]float64, len(columns[0]))
	for t, column := range columns {
		simd.AddScaled(sum, column, mix[t])
	}
	return sum
}

// Profile is generalised least squares. It returns the mix of the targets that
// starts with 1 and has the least mixᵀ·gram·mix, in the memory of dst, and that
// misfit. It makes trend, which one target does not need, the factor of the gram's
// other rows. If they have none, the misfit is NaN.
func Profile(dst []float64, trend *chol.Factor, gram *mat.Dense) (mix []float64, misfit float64, ok bool) {
	mix = append(dst[:0], gram.Row(0)...)
	if mix[0] = 1; len(mix) > 1 {
		for trend.Size() > 0 { // which, unlike Refactorize, allocates nothing
			trend.Delete(trend.Size() - 1)
		}
		for i := 1; i < len(mix); i++ {
			if trend.Extend(gram.View(i, 1, 1, i)) != nil {
				clear(mix[1:])
				return mix, math.NaN(), false
			}
		}
		simd.Affine(mix[1:], trend.SolveVec(mix[1:], mix[1:]), -1, 0)
	}
	return mix, simd.Dot(mix, gram.Row(0)), true
}

// Gram returns the dot product of each of a with each of b, for a symmetric result.
func Gram(a, b [][]float64) *mat.Dense {
	gram := mat.New(len(a), len(a))
	SetGram(gram, a, b)
	return gram
}

// SetGram is Gram in a given matrix.
func SetGram(gram *mat.Dense, a, b [][]float64) {
	for i := range a {
		for j := range i + 1 {
			gram.Set(i, j, simd.Dot(a[i], b[j]))
			gram.Set(j, i, gram.At(i, j))
		}
	}
}
