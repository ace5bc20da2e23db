package classify

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A posterior is a Gaussian over the latent functions: one for two classes, and
// otherwise one for each. With W for the likelihood's curvature at the mode, its
// mean at a point is k*ᵀa, and its covariance is k** - k*ᵀR·k*, for R = (K + W⁻¹)⁻¹.
//
// For two classes W is the diagonal D = p(1 - p), and R is E = (K + D⁻¹)⁻¹. For a
// softmax, each class has such an E with D = p, and block (c, d) of R is
// δ_cd·E_c - E_c·S⁻¹·E_d, for S = ΣE. So the cost is linear in the classes.
//
// A vector here holds a part for each function, padded with zeros to whole panels.
type posterior struct {
	rows, stride int
	weights      []float64      // a = K⁻¹f
	roots        []float64      // √D
	factors      []*chol.Factor // of each B = I + √D·K·√D, so that E = √D·B⁻¹·√D
	coupling     *chol.Factor   // of S; nil for two classes
}

func (p *posterior) vector() []float64 { return make([]float64, len(p.factors)*p.stride) }

func (p *posterior) part(v []float64, c int) []float64 { return v[c*p.stride:][:p.stride] }

// A laplace finds the posterior for one kernel after another, each from the
// mode of the last.
type laplace struct {
	posterior
	x       *mat.Dense
	classes []int // of each row, counted from 0
	workers int
	settled float64 // exact or rough

	kernel kernel.Kernel
	gram   triangle // K
	sum    triangle // S, until gradient takes it over

	sharpness []float64 // of each row's likelihood: 1, until Model.recenter
	mode      []float64 // f
	slope     []float64 // of log p(y|f)
	curvature []float64 // D
	objective float64   // log p(y|f) - aᵀf/2
	warm      bool      // mode is that of an earlier kernel
}

// functions returns how many latent functions this many classes take.
func functions(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

func newLaplace(x *mat.Dense, classes []int, count, workers int) *laplace {
	n := len(classes)
	l := &laplace{posterior: posterior{rows: n, stride: simd.Panels(n) * width}, x: x, classes: classes, workers: workers, settled: exact, gram: newTriangle(n)}
	for range functions(count) {
		l.factors = append(l.factors, chol.New(chol.WithWorkers(workers)))
	}
	if count > 2 {
		l.coupling, l.sum = chol.New(chol.WithWorkers(workers)), newTriangle(n)
	}
	l.weights, l.roots, l.mode, l.slope, l.curvature = l.vector(), l.vector(), l.vector(), l.vector(), l.vector()
	l.sharpness = slices.Repeat([]float64{1}, n)
	return l
}

// The mode is found when the Newton decrement is under one of these. The error
// that it leaves in the log determinant is about its square root.
const exact, rough = 1e-14, 1e-7

// solve finds the mode under k, and returns the approximate log marginal likelihood.
func (l *laplace) solve(ctx context.Context, k kernel.Kernel) (float64, error) {
	warm := l.warm
	l.warm = false // until this succeeds
	if err := l.setKernel(ctx, k); err != nil {
		return 0, err
	}
	if err := l.start(ctx, warm); err != nil {
		return 0, err
	}
	if err := l.climb(ctx); err != nil {
		return 0, err
	}
	l.warm = true
	return l.objective - l.logDet()/2, nil
}

// climb takes Newton steps to the mode, and leaves the factors there.
func (l *laplace) climb(ctx context.Context) error {
	for round, before := 0, math.Inf(1); round < 100; round++ {
		if err := l.factorize(ctx); err != nil {
			return err
		}
		da, df, decrement := l.direction(l.residual())
		if math.Abs(decrement) < l.settled || math.Abs(decrement) < 1e-8 && decrement > before/2 { // or rounding has the rest
			return nil
		}
		if before = decrement; !l.advance(da, df) {
			break
		}
		l.coast(decrement)
	}
	return errRounding
}

var errRounding = fmt.Errorf("classify: %w to working precision: lower the kernel's variance, or check it with kerneltest", infer.ErrSingular)

func (l *laplace) setKernel(ctx context.Context, k kernel.Kernel) error {
	_, cols := l.x.Dims()
	l.kernel = k
	return l.eachPanel(ctx, l.gram, func(row int, panel *mat.Dense) {
		end, count := panel.Dims()
		kernel.Matrix(panel, k, l.x.View(0, 0, end, cols), l.x.View(row, 0, count, cols))
	})
}

// eachPanel shows visit the panels of t as chol would, for work on the kernel.
func (l *laplace) eachPanel(ctx context.Context, t triangle, visit func(row int, panel *mat.Dense)) error {
	n := float64(l.rows)
	return par.For(ctx, par.Workers(l.workers, infer.KernelFlops*n*n/2), len(t), func(task int) {
		row := (len(t) - 1 - task) * width // the longest first
		end := min(row+width, l.rows)
		visit(row, mat.FromSlice(row+width, width, t[row/width]).View(0, 0, end, end-row))
	})
}

// start takes the first step from zero. If warm, it aims at the mode under the
// likelihood's quadratic at the old mode, which is near the new one even when a
// changes greatly.
func (l *laplace) start(ctx context.Context, warm bool) error {
	var da, df []float64
	if warm {
		if err := l.factorize(ctx); err != nil {
			return err
		}
		target := l.vector() // W·f + slope
		simd.Mul(target, l.curvature, l.mode)
		if l.coupling != nil {
			l.center(target)
		}
		simd.AddScaled(target, l.slope, 1)
		da, df, _ = l.direction(target)
	}
	clear(l.weights)
	clear(l.mode)
	l.evaluate()
	if warm && l.advance(da, df) {
		l.coast(math.Inf(1))
	}
	return nil
}

// coast takes more steps with the factors at hand, in O(n²) each, for as long
// as they converge quickly.
func (l *laplace) coast(before float64) {
	for {
		da, df, decrement := l.direction(l.residual())
		if !(decrement > l.settled/10 && decrement < before/8) || !l.advance(da, df) {
			return
		}
		before = decrement
	}
}

// residual returns the objective's gradient in f.
func (l *laplace) residual() []float64 {
	r := l.vector()
	copy(r, l.slope)
	simd.AddScaled(r, l.weights, -1)
	return r
}

// direction returns df = (K⁻¹ + W)⁻¹r, da = K⁻¹df = r - R·K·r, and rᵀdf.
func (l *laplace) direction(r []float64) (da, df []float64, decrement float64) {
	da, df = l.vector(), l.vector()
	l.applyKernel(df, r)
	l.applyE(da, df)
	if l.coupling != nil {
		shared := make([]float64, l.stride)
		for c := range l.factors {
			simd.AddScaled(shared, l.part(da, c), 1)
		}
		l.coupling.SolveVec(shared[:l.rows], shared[:l.rows])
		for c := range l.factors {
			simd.AddScaled(l.part(df, c), shared, -1)
		}
		l.applyE(da, df)
	}
	simd.Affine(da, da, -1, 0)
	simd.AddScaled(da, r, 1)
	l.applyKernel(df, da)
	return da, df, simd.Dot(r, df)
}

func (l *laplace) applyKernel(dst, v []float64) {
	for c := range l.factors {
		l.gram.mulVec(l.part(dst, c), l.part(v, c))
	}
}

func (l *laplace) applyE(dst, v []float64) {
	simd.Mul(dst, v, l.roots)
	for c, factor := range l.factors {
		own := l.part(dst, c)[:l.rows]
		factor.SolveVec(own, own)
	}
	simd.Mul(dst, dst, l.roots)
}

// advance takes a step, and halves it until the objective has not fallen. It
// reports false, and stays, if none will do.
func (l *laplace) advance(da, df []float64) bool {
	least := l.objective - 1e-10*(1-l.objective)
	weights, mode := l.weights, l.mode
	l.weights, l.mode = l.vector(), l.vector()
	for step := 1.0; step > 1e-9; step /= 2 {
		copy(l.weights, weights)
		copy(l.mode, mode)
		simd.AddScaled(l.weights, da, step)
		simd.AddScaled(l.mode, df, step)
		if l.evaluate(); l.objective >= least {
			return true
		}
	}
	l.weights, l.mode = weights, mode
	l.evaluate()
	return false
}

// factorize makes the factors those of the curvature at hand.
func (l *laplace) factorize(ctx context.Context) error {
	simd.Sqrt(l.roots, l.curvature)
	if l.coupling != nil {
		l.sum.clear()
	}
	for c, factor := range l.factors {
		roots := l.part(l.roots, c)
		err := factor.Fill(ctx, l.rows, func(row int, panel *mat.Dense) {
			data := infer.Whole(panel)
			outer(data, roots, roots, row)
			simd.Mul(data, data, l.gram[row/width][:len(data)])
			for i := row; i < len(data)/width; i++ {
				data[i*width+i-row]++
			}
		})
		if err == nil && l.coupling != nil {
			err = l.addE(ctx, l.sum, c)
		}
		if err != nil {
			return explain(err)
		}
	}
	if l.coupling == nil {
		return nil
	}
	return explain(l.coupling.Fill(ctx, l.rows, func(row int, panel *mat.Dense) { copy(infer.Whole(panel), l.sum[row/width]) }))
}

// explain puts a failed factorisation in the terms of the kernel.
func explain(err error) error {
	var pivot *chol.PivotError
	switch {
	case !errors.As(err, &pivot):
		return err
	case infer.Finite(pivot.Value):
		return errRounding
	}
	return fmt.Errorf("classify: the kernel is %w at x[%d]", infer.ErrNotFinite, pivot.Index)
}

// addE adds class c's E to t.
func (l *laplace) addE(ctx context.Context, t triangle, c int) error {
	roots := l.part(l.roots, c)
	return l.factors[c].InversePanels(ctx, func(row int, panel *mat.Dense) {
		inverse := infer.Whole(panel)
		scales := scratch.Get(len(inverse))
		defer scales.Release()
		outer(scales.Data, roots, roots, row)
		simd.AddMul(t[row/width][:len(inverse)], scales.Data, inverse)
	})
}

// logDet returns log|I + K·W|, which is Σ log|B| + log|S|.
func (p *posterior) logDet() (sum float64) {
	for _, factor := range p.factors {
		sum += factor.LogDet()
	}
	if p.coupling != nil {
		sum += p.coupling.LogDet()
	}
	return sum
}
