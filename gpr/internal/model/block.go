package model

import (
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Block returns the posterior of Σ weight·E[y|f] over the rows of x. Nil weights give their mean.
func (f *Function) Block(x *mat.Dense, weights []float64) (likelihood.Prediction, error) {
	if err := check.Filled("x", x); err != nil {
		return likelihood.Prediction{}, err
	}
	rows, _ := x.Dims()
	if weights == nil {
		weights = slices.Repeat([]float64{1 / float64(rows)}, rows)
	}
	if len(weights) != rows {
		return likelihood.Prediction{}, fmt.Errorf("x has %d rows, but there are %d weights", rows, len(weights))
	}
	if err := check.Values("weights", weights); err != nil {
		return likelihood.Prediction{}, err
	}
	z, means, c, err := f.moments(x, false)
	if err != nil {
		return likelihood.Prediction{}, err
	}
	sum := likelihood.Prediction{Mean: simd.Dot(weights, means)}
	for i, row := range data.RowsOf(c) {
		sum.Variance += weights[i] * (2*simd.Dot(weights[:i], row[:i]) + weights[i]*row[i])
	}
	sum.Variance = max(sum.Variance, 0)
	if !sum.Finite() {
		return likelihood.Prediction{}, fmt.Errorf("the weighted sum is %w: use smaller weights", check.ErrNotFinite)
	}
	return f.likelihood.Shaped(sum, z, weights), nil
}
