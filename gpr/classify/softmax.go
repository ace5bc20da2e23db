package classify

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const width = panel.Width

// A posterior is a Gaussian over the latent functions of three classes or more. With W for the
// likelihood's curvature at the mode, its mean at a point is k*ᵀa, and its covariance is
// k** - k*ᵀR·k*, for R = (K + W⁻¹)⁻¹.
//
// A softmax couples a row's functions, so no site can stand for it. But each class has an
// E = (K + D⁻¹)⁻¹ with D = p, and block (c, d) of R is δ_cd·E_c - E_c·S⁻¹·E_d, for S = ΣE.
// So the cost is linear in the classes.
//
// A vector here holds a part for each function, padded with zeros to whole panels.
type posterior struct {
	rows, stride int
	weights      []float64      // a = K⁻¹f
	roots        []float64      // √D
	factors      []*chol.Factor // of each B = I + √D·K·√D, so that E = √D·B⁻¹·√D
	coupling     *chol.Factor   // of S
}

func (p *posterior) vector() []float64 { return make([]float64, len(p.factors)*p.stride) }

func (p *posterior) part(v []float64, c int) []float64 { return v[c*p.stride:][:p.stride] }

// A laplace finds the posterior for one kernel after another, each from the
// mode of the last.
type laplace struct {
	posterior
	x         *mat.Dense
	classes   []int // of each row, counted from 0
	workers   int
	tolerance float64 // exact or rough

	normals *mat.Dense // see lattice

	kernel kernel.Kernel
	gram   panel.Triangle // K
	sum    panel.Triangle // S, until gradient takes it over

	sharpness []float64 // of each row's likelihood: 1, until recenter
	mode      []float64 // f
	slope     []float64 // of log p(y|f)
	curvature []float64 // D
	objective float64   // log p(y|f) - aᵀf/2
	warm      bool      // mode is that of an earlier kernel
}

func newLaplace(x *mat.Dense, classes []int, count, workers int) *laplace {
	n := len(classes)
	l := &laplace{
		posterior: posterior{rows: n, stride: panel.Count(n) * width},
		x:         x, classes: classes, workers: workers, gram: panel.NewTriangle(n),
	}
	for range count {
		l.factors = append(l.factors, chol.New(chol.WithWorkers(workers)))
	}
	l.coupling = chol.New(chol.WithWorkers(workers))
	l.sum = panel.NewTriangle(n)
	l.normals = lattice(count - 1)
	l.weights, l.roots, l.mode, l.slope, l.curvature = l.vector(), l.vector(), l.vector(), l.vector(), l.vector()
	l.sharpness = slices.Repeat([]float64{1}, n)
	return l
}

// The mode is found when the Newton decrement is under one of these. The error
// that it leaves in the log determinant is about its square root.
const exact, rough = 1e-14, 1e-7

const (
	// Under nearMode, a decrement that no longer halves is all rounding.
	nearMode = 1e-8
	// mostRounds is far more than Newton's method takes, unless rounding defeats it.
	mostRounds = 100
	// quickly is the factor by which a step with old factors must cut the decrement.
	quickly = 8
	// A step may lose lossShare of the objective to rounding, and shrink to shortestStep.
	lossShare, shortestStep = 1e-10, 1e-9
)

func (l *laplace) solve(ctx context.Context, k kernel.Kernel, how effort) (float64, error) {
	l.tolerance = exact
	if how == roughly {
		l.tolerance = rough
	}
	warm := l.warm && how != afresh
	l.warm = false // until this succeeds
	if err := l.setKernel(ctx, k); err != nil {
		return 0, err
	}
	if err := l.start(ctx, warm); err != nil {
		return 0, err
	}
	if err := l.findMode(ctx); err != nil {
		return 0, err
	}
	l.warm = true
	return l.objective - l.logDet()/2, nil
}

// findMode takes Newton steps to the mode, and leaves the factors there.
func (l *laplace) findMode(ctx context.Context) error {
	before := math.Inf(1)
	for range mostRounds {
		if err := l.factorize(ctx); err != nil {
			return err
		}
		da, df, decrement := l.direction(l.residual())
		if math.Abs(decrement) < l.tolerance || math.Abs(decrement) < nearMode && decrement > before/2 {
			return nil
		}
		before = decrement
		if !l.advance(da, df) {
			break
		}
		l.cheapSteps(decrement)
	}
	return errRounding
}

var errRounding = fmt.Errorf("%w to working precision: lower the kernel's variance, or check it with kerneltest", check.ErrSingular)

func (l *laplace) setKernel(ctx context.Context, k kernel.Kernel) error {
	l.kernel = k
	return l.eachPanel(ctx, l.gram, func(row int, view *mat.Dense) { solve.FillTriangle(row, view, k, l.x) })
}

// eachPanel shows visit the panels of t as chol would, for work on the kernel.
func (l *laplace) eachPanel(ctx context.Context, t panel.Triangle, visit func(row int, view *mat.Dense)) error {
	return eachPanel(ctx, l.rows, l.workers, func(p, row, count int) { visit(row, panel.View(t[p], row+count, count)) })
}

// eachPanel shares out the panels of a triangle of so many rows, each with its first row and their count.
func eachPanel(ctx context.Context, rows, workers int, visit func(p, row, count int)) error {
	n, panels := float64(rows), panel.Count(rows)
	return par.For(ctx, par.Workers(workers, solve.KernelFlops*n*n/2), panels, func(task int) {
		p := panels - 1 - task // the longest first
		row, count := panel.Span(p, rows)
		visit(p, row, count)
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
		l.center(target)
		simd.AddScaled(target, l.slope, 1)
		da, df, _ = l.direction(target)
	}
	clear(l.weights)
	clear(l.mode)
	l.evaluate()
	if warm && l.advance(da, df) {
		l.cheapSteps(math.Inf(1))
	}
	return nil
}

// cheapSteps takes more steps with the factors at hand, in O(n²) each, for as long
// as they converge quickly.
func (l *laplace) cheapSteps(before float64) {
	for {
		da, df, decrement := l.direction(l.residual())
		if !(decrement > l.tolerance/quickly && decrement < before/quickly) || !l.advance(da, df) {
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

// advance takes a step, and halves it until the objective has not fallen. It
// reports false, and stays, if none will do.
func (l *laplace) advance(da, df []float64) bool {
	least := l.objective - lossShare*(1-l.objective)
	weights, mode := l.weights, l.mode
	l.weights, l.mode = l.vector(), l.vector()
	for step := 1.0; step > shortestStep; step /= 2 {
		copy(l.weights, weights)
		copy(l.mode, mode)
		simd.AddScaled(l.weights, da, step)
		simd.AddScaled(l.mode, df, step)
		l.evaluate()
		if l.objective >= least {
			return true
		}
	}
	l.weights, l.mode = weights, mode
	l.evaluate()
	return false
}
