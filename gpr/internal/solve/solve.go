// Package solve is the interface between a model and its solvers. A solver knows
// nothing of means, units, likelihoods or learning. With Ky for the kernel's matrix
// plus the noise, it conditions on some target columns.
//
// A solver needs only Solver and Posterior. Each further ability is optional, and has
// a function here that falls back on those two, or wraps errors.ErrUnsupported.
package solve

import (
	"context"
	"errors"
	"fmt"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Problem is checked data with its covariance. Nothing changes its slices.
type Problem struct {
	X *mat.Dense // contiguous
	// Targets are y less its known mean, and then each basis function of its trend.
	Targets  [][]float64
	Kernel   kernel.Kernel
	Noise    float64   // shared by all rows
	RowNoise []float64 // nil, or more for each row
	Jitter   float64   // more for all rows: see WithJitter

	check.Limits
}

// Rows returns the number of observations.
func (p *Problem) Rows() int {
	rows, _ := p.X.Dims()
	return rows
}

// NoiseAt returns what Ky adds to the kernel's diagonal in row i.
func (p *Problem) NoiseAt(i int) float64 {
	if p.RowNoise != nil {
		return p.Noise + p.Jitter + p.RowNoise[i]
	}
	return p.Noise + p.Jitter
}

// A Solver is a method of inference.
type Solver interface {
	// Name is how a saved model asks for it.
	Name() string

	// Footprint returns the memory that p takes, or why the solver refuses p.
	Footprint(p *Problem) (Footprint, error)

	// Condition solves p, whose footprint is within its limit. If more noise could
	// mend a failure, the error wraps check.ErrSingular.
	Condition(ctx context.Context, p Problem) (Posterior, error)
}

// A Footprint is the most memory that a solver holds at once.
type Footprint struct {
	Solver string
	Bytes  float64
	Advice string // if that is too much
}

// A Posterior is a solved Problem. It is safe for concurrent use.
type Posterior interface {
	Predictor

	// Name says which solver made it.
	Name() string

	// Evidence returns TᵀKy⁻¹T for the targets T, and log|Ky|.
	Evidence() (gram *mat.Dense, logDet float64)

	// Gradient differentiates -(tᵀKy⁻¹t + log|Ky|)/2, where t = T·mix. Unless byRow
	// is nil, it sets that to the derivative in each row's noise.
	Gradient(ctx context.Context, mix, byRow []float64) (Gradient, error)
}

// A Gradient holds the derivatives of a log likelihood.
type Gradient struct {
	Params []float64 // in the logs of all the kernel's parameters
	Noise  float64   // in the shared noise itself: the sum of those in each row's
}

// A Predictor answers queries. For one point's means and variance it should not allocate.
type Predictor interface {
	Predict(ctx context.Context, q Query) error
}

// A Query asks about the process at some points. A result that is nil is not wanted.
type Query struct {
	X    *mat.Dense
	Term kernel.Kernel // nil, or some terms of the kernel, to be predicted alone

	Means      []float64  // target t's mean at row i goes in i*len(Targets)+t
	Variances  []float64  // only with Means
	Covariance *mat.Dense // of which the lower triangle is set
	Slopes     *mat.Dense // at one point: a row for each target's mean, and then the variance's
}

// Pointwise reports whether q asks for no more than means and variances.
func (q *Query) Pointwise() bool { return q.Covariance == nil && q.Slopes == nil }

// Claim returns an error if a footprint is over p's limit, and otherwise makes room for it.
func (p *Problem) Claim(f Footprint) error {
	if f.Bytes <= p.Bytes() { // which saves the message
		p.MakeRoom(f.Bytes)
		return nil
	}
	return p.Limits.Claim(f.Bytes, fmt.Sprintf("with the %s solver, %d points", f.Solver, p.Rows()), f.Advice)
}

// Admit returns the error with which s would refuse p at once.
func Admit(s Solver, p *Problem) error {
	f, err := s.Footprint(p)
	if err != nil {
		return err
	}
	return p.Claim(f)
}

// Condition solves p, with as much jitter as that takes.
func Condition(ctx context.Context, s Solver, p *Problem) (posterior Posterior, err error) {
	err = WithJitter(p, func() error {
		if err := Admit(s, p); err != nil {
			return err
		}
		posterior, err = s.Condition(ctx, *p)
		return err
	})
	return posterior, err
}

// jitters are tried in turn, as shares of the kernel's mean diagonal. The first
// clears the rounding error of the largest dense factor. Past the last, the
// fault is the kernel's.
var jitters = [...]float64{1e-10, 1e-8, 1e-6}

// WithJitter calls attempt, and raises p.Jitter for as long as that finds p singular.
func WithJitter(p *Problem, attempt func() error) error {
	err := attempt()
	if !errors.Is(err, check.ErrSingular) {
		return err
	}
	mean := 0.0
	for _, v := range kernel.Diagonal(nil, p.Kernel, p.X) {
		mean += v / float64(p.Rows())
	}
	for _, share := range jitters {
		if !(share*mean > p.Jitter) {
			continue
		}
		p.Jitter = share * mean
		err = attempt()
		if !errors.Is(err, check.ErrSingular) {
			return err
		}
	}
	return fmt.Errorf("%w, even with jitter %.3g: add noise, or check the kernel with kerneltest", err, p.Jitter)
}
