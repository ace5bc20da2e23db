package gpr

import (
	"errors"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// An Expansion is a posterior written out, to integrate or to export. Let b hold
// the kernel between each centre and x, and then a 1. The mean at x is Weights·b,
// and the variance is k(x, x) - bᵀ·Reduction·b. That loses as many digits as the
// condition number has, so Predict is the better way to a variance.
type Expansion struct {
	Centers   *mat.Dense // the rows, or the inducing points
	Weights   []float64
	Reduction *mat.Dense
}

// Expansion returns the model written out, in O(n³) for n centres. The mean
// function must be constant, and y must have no warp.
func (m *Model) Expansion() (*Expansion, error) {
	if m.warp.width != 0 {
		return nil, errors.New("gpr: Expansion does not combine with a warp of y")
	}
	if m.trend.Known != nil || m.trend.Trend > infer.Constant {
		return nil, errors.New("gpr: Expansion does not combine with a mean function that varies")
	}
	centers, weights, err := m.posterior.Expansion()
	if err != nil {
		return nil, err
	}
	n, _ := centers.Dims()
	if err := m.problem.Afford(32*float64(n)*float64(n), m.posterior.Name(), "expand a sparse model"); err != nil {
		return nil, err
	}
	reduction := mat.New(n+1, n+1)
	corner := reduction.View(0, 0, n, n)
	for i := range n {
		corner.Set(i, i, 1)
	}
	solved, err := m.posterior.Solve(corner.Clone())
	if err != nil {
		return nil, err
	}
	mat.Copy(corner, solved)
	known, basis := m.trend.at(make([]float64, m.trend.terms), centers.Row(0))
	if len(basis) > 0 { // the constant's uncertainty adds (u·b)² times its variance
		u, variance := append(slices.Clip(weights[1]), -basis[0]), m.gls.variance([]float64{1})
		for i, v := range u {
			simd.AddScaled(reduction.Row(i), u, -variance*v)
		}
	}
	return &Expansion{centers.Clone(), append(infer.Mix(weights, m.gls.mix), known-simd.Dot(m.gls.mix[1:], basis)), reduction}, nil
}
