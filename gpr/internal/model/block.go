package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Block returns the posterior of Σ weight·E[y|f] over the rows of x. Nil weights give their mean.
func (f *Function) Block(x *mat.Dense, weights []float64) (likelihood.Prediction, error) {
	if err := cmp.Or(check.Filled("x", x), f.check(x)); err != nil {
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
	add := f.sumOfCovariances
	if _, expands := f.process.(solve.Expander); expands && f.likelihood.Plain() {
		add = f.sumOfKernels
	}
	sum, err := add(x, weights)
	if err == nil && !sum.Finite() {
		return likelihood.Prediction{}, fmt.Errorf("the weighted sum is %w: a weight, the kernel or the mean overflows", check.ErrNotFinite)
	}
	return sum, err
}

func (f *Function) sumOfCovariances(x *mat.Dense, weights []float64) (sum likelihood.Prediction, err error) {
	z, means, c, err := f.moments(x, false)
	if err != nil {
		return sum, err
	}
	sum.Mean = simd.Dot(weights, means)
	for i, row := range data.RowsOf(c) {
		sum.Variance += weights[i] * (2*simd.Dot(weights[:i], row[:i]) + weights[i]*row[i])
	}
	sum.Variance = max(sum.Variance, 0)
	return f.likelihood.Shaped(sum, z, weights), nil
}

// sumOfKernels is for a sum that is linear in the process. That is like one point, whose kernel and
// trend are the weighted sums of theirs, and so takes one solve.
func (f *Function) sumOfKernels(x *mat.Dense, weights []float64) (sum likelihood.Prediction, err error) {
	expander := f.process.(solve.Expander)
	e := expander.Expansion()
	across := f.kernelTimes(e.Centers, x, weights)
	reduced := slices.Clone(across)
	if err := expander.Reduce(context.Background(), mat.Column(reduced)); err != nil {
		return sum, err
	}
	var means []float64
	for _, ofTarget := range e.Weights {
		means = append(means, simd.Dot(across, ofTarget))
	}
	known, basis, work := 0.0, make([]float64, f.trend.Size()), make([]float64, f.trend.Terms)
	for i, weight := range weights {
		knownHere, basisHere := f.trend.At(work, x.Row(i))
		known += weight * knownHere
		simd.AddScaled(basis, basisHere, weight)
	}
	prior := simd.Dot(weights, f.kernelTimes(x, x, weights))
	sum.Mean = f.gls.Mean(known, basis, means)
	sum.Variance = max(prior-simd.Dot(across, reduced), 0) + f.gls.Variance(basis)
	return sum, nil
}

// kernelTimes returns the kernel's matrix between two sets of points, times some weights. It stores no matrix.
func (f *Function) kernelTimes(a, b *mat.Dense, weights []float64) []float64 {
	const batch = 256 // rows of a, whose panel stays in the first-level cache
	rows, _ := a.Dims()
	product := make([]float64, rows)
	workers := par.Workers(f.limits.Workers, solve.KernelFlops*float64(rows)*float64(len(weights)))
	_ = par.For(context.Background(), workers, (rows+batch-1)/batch, func(task int) {
		sums := product[task*batch : min((task+1)*batch, rows)]
		buffer := scratch.Get(batch * (panel.Width + 1))
		defer buffer.Release()
		for j := 0; j < len(weights); j += panel.Width {
			count := min(panel.Width, len(weights)-j)
			view := kernel.Matrix(panel.View(buffer.Data, len(sums), count), f.kernel, data.Slice(a, task*batch, len(sums)), data.Slice(b, j, count))
			simd.AddScaled(sums, mat.MulVec(buffer.Data[batch*panel.Width:][:len(sums)], view, weights[j:j+count]), 1)
		}
	})
	return product
}
