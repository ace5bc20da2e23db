package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Means returns the latent mean as an expansion of one column, to add to SettledTrend.
func (m *Model) Means() (solve.Expansion, error) {
	expander, err := solve.Expand(m.Posterior, "LoadMeans")
	if err != nil {
		return solve.Expansion{}, err
	}
	e := expander.Expansion()
	e.Weights = [][]float64{solve.Mix(e.Weights, m.Function.gls.Mix)}
	return e, nil
}

// denseExpander solves p with the dense solver.
func denseExpander(p solve.Problem) (solve.Expander, error) {
	posterior, err := solve.Condition(context.Background(), dense.Solver{}, &p)
	if err != nil {
		return nil, err
	}
	return solve.Expand(posterior, "")
}

// WrittenOut returns the fields of a gpr.Expansion.
func (m *Model) WrittenOut() (centers *mat.Dense, weights []float64, reduction *mat.Dense, err error) {
	if !m.Likelihood.Identity() {
		return nil, nil, nil, check.Unsupported("Expansion does not combine with %s", m.Likelihood.Transform())
	}
	if !m.Mean.Flat() {
		return nil, nil, nil, check.Unsupported("Expansion does not combine with a mean function that varies")
	}
	f := m.Function
	n, _ := f.anchors.Dims()
	const squares = 4 // the result, the identity that becomes its corner, and the solver's work
	if err := m.Limits.Claim(squares*8*float64(n)*float64(n), fmt.Sprintf("the products of %d centres", n), "expand a sparse model"); err != nil {
		return nil, nil, nil, err
	}
	var expander solve.Expander
	if solve.InducingPoints(m.Posterior) != nil {
		expander, err = solve.Expand(m.Posterior, "Expansion")
	} else { // all of Ky⁻¹ is wanted, and no solver has a better way to that
		expander, err = denseExpander(m.Problem(m.Hyper))
	}
	if err != nil {
		return nil, nil, nil, err
	}
	corner := mat.New(n, n)
	for i := range n {
		corner.Set(i, i, 1)
	}
	if err := expander.Reduce(context.Background(), corner); err != nil {
		return nil, nil, nil, err
	}
	reduction = mat.New(n+1, n+1)
	mat.Copy(reduction.View(0, 0, n, n), corner)

	e := expander.Expansion()
	known, basis := m.SettledTrend().At(make([]float64, m.Trend.Terms), e.Centers.Row(0))
	if len(basis) > 0 { // the constant's uncertainty adds (u·b)² times its variance
		u := append(slices.Clip(e.Weights[1]), -basis[0])
		variance := f.gls.Variance([]float64{1})
		for i, v := range u {
			simd.AddScaled(reduction.Row(i), u, -variance*v)
		}
	}
	return e.Centers.Clone(), append(solve.Mix(e.Weights, f.gls.Mix), known), reduction, nil
}
