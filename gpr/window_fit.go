package gpr

import (
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A windowFit is what a Window works out at each push: the results of newTrend and
// newGLS, in memory that it keeps. Of a Posterior it has only Predict, for one row.
type windowFit struct {
	infer.Posterior
	window  *Window
	trend   trend
	gls     gls
	targets [][]float64 // as in a Problem, and after whiten times L⁻¹

	columns, steps *mat.Dense // the memory of targets, and of the trend's steps
	work           []float64
}

func newWindowFit(w *Window, like *trend) *windowFit {
	terms := like.terms
	f := &windowFit{
		window: w, targets: make([][]float64, 1+terms), gls: gls{mix: make([]float64, 1+terms), factor: chol.New()},
		columns: mat.New(1+terms, w.capacity), steps: mat.New(terms, terms), work: make([]float64, terms),
		trend: trend{Mean: like.Mean, terms: terms, kept: make([]int, terms), steps: make([][]float64, terms), offsets: make([]float64, terms)},
	}
	f.gls.factor.Grow(terms)
	return f
}

// restate sets the trend and the targets for the window's rows from first on, and
// reports whether newTrend would accept them.
func (f *windowFit) restate(first int) bool {
	t, x, z := &f.trend, f.window.x(first), f.window.latent[first:]
	residual := f.columns.Row(0)[:len(z)]
	for i := range z {
		residual[i] = z[i] - t.At(f.work, x.Row(i))
		for j, v := range f.work {
			f.columns.Set(1+j, i, v)
		}
	}
	// project takes from v its part along the basis so far, twice for the rounding.
	project := func(v, taken []float64) []float64 {
		clear(taken)
		for i := range 2 * len(taken) {
			column, part := f.targets[1+i%len(taken)], &taken[i%len(taken)]
			before := *part
			*part += simd.Dot(v, column) / float64(len(v))
			simd.AddScaled(v, column, before-*part)
		}
		return taken
	}
	t.kept, t.steps, f.targets = t.kept[:0], t.steps[:0], append(f.targets[:0], residual)
	for j := range t.terms {
		h, count := f.columns.Row(1 + j)[:len(z)], len(t.kept)
		if t.Trend == infer.Linear && j > 0 && slices.Equal(h[1:], h[:len(h)-1]) {
			continue
		}
		before := quickRootMeanSquare(h)
		step := project(h, f.steps.Row(count)[:count])
		after := quickRootMeanSquare(h)
		if !(after > 1e-14*before) || count == len(z) {
			return false
		}
		simd.Affine(h, h, 1/after, 0)
		t.kept, t.steps, f.targets = append(t.kept, j), append(t.steps, append(step, after)), append(f.targets, h)
	}
	t.offsets = project(residual, t.offsets[:len(t.kept)])
	return true
}

// quickRootMeanSquare looks for extreme values only if the plain sum shows some.
func quickRootMeanSquare(v []float64) float64 {
	if sum := simd.Dot(v, v); sum > 1e-180 && sum < 1e180 {
		return math.Sqrt(sum / float64(len(v)))
	}
	return rootMeanSquare(v)
}

// whiten solves for the targets, and reports whether newGLS would accept them.
func (f *windowFit) whiten(factor *chol.Factor) bool {
	factor.ForwardVecs(f.targets...)
	g, residual, basis := &f.gls, f.targets[0], f.targets[1:]
	for g.factor.Size() > 0 {
		g.factor.Delete(g.factor.Size() - 1)
	}
	g.mix = append(g.mix[:0], 1)
	for i, h := range basis {
		for j, earlier := range basis[:i+1] {
			f.work[j] = simd.Dot(h, earlier)
		}
		if g.factor.Extend(mat.FromSlice(1, i+1, f.work[:i+1])) != nil {
			return false
		}
		g.mix = append(g.mix, -simd.Dot(h, residual))
	}
	g.factor.SolveVec(g.mix[1:], g.mix[1:])
	return infer.Finite(simd.Dot(residual, residual))
}

// Predict needs no backward solve: with v = L⁻¹k*, a mean is v·L⁻¹t.
func (f *windowFit) Predict(means, variances []float64, x *mat.Dense) error {
	w, k := f.window, f.window.model.Kernel()
	buffer := scratch.Get(w.Len())
	defer buffer.Release()
	kernel.Matrix(mat.Column(buffer.Data), k, w.x(0), x)
	v := w.factor.ForwardVec(buffer.Data, buffer.Data)
	for t, target := range f.targets {
		means[t] = simd.Dot(v, target)
	}
	kernel.Diagonal(variances, k, x)[0] -= simd.Dot(v, v)
	return nil
}
