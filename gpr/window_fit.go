package gpr

import (
	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A windowFit is what a Window works out at each push, in memory that it keeps. Of
// a Posterior it has only Predict, for one row.
type windowFit struct {
	infer.Posterior
	window  *Window
	trend   trend
	gls     gls
	targets [][]float64 // as in a Problem, and after whiten times L⁻¹

	memory []float64 // of the trend and the targets
	gram   *mat.Dense
}

func newWindowFit(w *Window, like *trend) *windowFit {
	terms := like.terms
	f := &windowFit{
		window: w, targets: make([][]float64, 1+terms), gls: gls{mix: make([]float64, 1+terms), factor: chol.New()},
		trend:  trend{Mean: like.Mean, terms: terms, kept: make([]int, terms), steps: make([][]float64, terms)},
		memory: make([]float64, like.room(w.capacity)), gram: mat.New(1+terms, 1+terms),
	}
	f.gls.factor.Grow(terms)
	return f
}

// restate sets the trend and the targets for the window's rows from first on.
func (f *windowFit) restate(first int) error {
	targets, err := f.trend.restate(f.targets[:0], f.memory, f.window.x(first), f.window.latent[first:])
	if err == nil {
		f.targets = targets
	}
	return err
}

// whiten solves for the targets, and then for the trend's coefficients.
func (f *windowFit) whiten(factor *chol.Factor) error {
	factor.ForwardVecs(f.targets...)
	gram := f.gram.View(0, 0, len(f.targets), len(f.targets))
	infer.SetGram(gram, f.targets, f.targets)
	return f.gls.estimate(gram)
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
