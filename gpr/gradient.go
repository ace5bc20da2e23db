package gpr

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Gradient holds the derivatives of a Prediction's Mean and Variance in each
// column of its input.
type Gradient struct{ Mean, Variance []float64 }

// GradientAt is PredictAt with its gradient. A cusp, as Matérn 1/2 has at each
// row of the data, counts as flat. The caller's own mean functions, and kernels
// that are no [kernel.InputGradientAdder], take central differences.
func (m *Model) GradientAt(x []float64) (Prediction, Gradient, error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.point = append(append(w.point[:0], x...), x...) // once for the mean, once for the variance
	w.x = *mat.FromSlice(1, len(x), w.point[:len(x)])
	if err := infer.CheckPoints(&w.x, m.columns); err != nil {
		return Prediction{}, Gradient{}, err
	}
	var z latent
	var trend []float64
	if err := m.eachIn(w, &w.x, true, func(_ int, at latent, whitened []float64) { z, trend = at, whitened }); err != nil {
		return Prediction{}, Gradient{}, err
	}
	if m.gls.factor != nil {
		m.gls.factor.BackwardVec(trend, trend)
	}
	centers, weights, err := m.posterior.Expansion()
	if err != nil {
		return Prediction{}, Gradient{}, err
	}
	slopes := make([]float64, 2*m.columns)
	g := Gradient{slopes[:m.columns:m.columns], slopes[m.columns:]}
	if err := m.addKernelSlopes(slopes, centers, weights, w.point, trend); err != nil {
		return Prediction{}, Gradient{}, err
	}
	m.addTrendSlopes(g, centers, w.point[:m.columns], trend)
	m.warp.chain(g, z)
	if i := slices.IndexFunc(slopes, func(v float64) bool { return !infer.Finite(v) }); i >= 0 {
		return Prediction{}, Gradient{}, fmt.Errorf("gpr: the gradient in column %d is %w: the kernel or the mean has no slope there", i%m.columns, infer.ErrNotFinite)
	}
	return m.warp.predict(z), g, nil
}

// addKernelSlopes adds what comes through b, the kernel between the centres and
// the point: α·∂b for the mean, and ∂k(x, x) - 2(Pb + Wc)·∂b for the variance. W
// holds the weights of the trend's basis, and c is β's covariance times what they
// leave unexplained of it. Slopes and twice each hold two rows.
func (m *Model) addKernelSlopes(slopes []float64, centers *mat.Dense, weights [][]float64, twice, c []float64) error {
	n, d := centers.Dims()
	buffer := scratch.Get(4*n + 3*d + 3)
	defer buffer.Release()
	clear(buffer.Data)
	alpha, b, both, rest := buffer.Data[:n], buffer.Data[n:2*n], buffer.Data[2*n:4*n], buffer.Data[4*n:]
	point := mat.FromSlice(1, d, twice[:d])
	kernel.Matrix(mat.Column(b), m.Kernel(), centers, point)
	if err := solveInPlace(m.posterior, b); err != nil {
		return err
	}
	for t, w := range weights {
		if simd.AddScaled(alpha, w, m.gls.mix[t]); t > 0 {
			simd.AddScaled(b, w, c[t-1])
		}
	}
	for i := range n {
		both[2*i], both[2*i+1] = alpha[i], -2*b[i]
	}
	kernel.AddInputGradient(mat.FromSlice(2, d, slopes), m.Kernel(), mat.FromSlice(n, 2, both), centers, mat.FromSlice(2, d, twice))

	// By symmetry ∂k(x, x) is twice the slope in one argument. Two centres of no
	// weight show a user's kernel how large a finite difference should be.
	rest[0] = 2
	rows := append(append(append(rest[3:3], twice[:d]...), centers.Row(0)...), centers.Row(n-1)...)
	kernel.AddInputGradient(mat.FromSlice(1, d, slopes[d:]), m.Kernel(), mat.Column(rest[:3]), mat.FromSlice(3, d, rows), point)
	return nil
}

// solveInPlace is Posterior.Solve for one column.
func solveInPlace(p infer.Posterior, b []float64) error {
	if dense, ok := p.(*infer.DensePosterior); ok { // this allocates nothing
		dense.Factor.SolveVec(b, b)
		return nil
	}
	solved, err := p.Solve(mat.Column(b))
	for i := 0; err == nil && i < len(b); i++ {
		b[i] = solved.At(i, 0)
	}
	return err
}

// addTrendSlopes adds what comes through the mean function and its basis h:
// β·∂h for the mean, and 2c·∂h for the variance.
func (m *Model) addTrendSlopes(g Gradient, centers *mat.Dense, x, c []float64) {
	if m.trend.Known == nil && m.trend.Trend <= infer.Constant {
		return
	}
	// Making the basis orthogonal is linear, so it applies to the slopes too.
	raw, work, derived := make([]float64, m.trend.terms), make([]float64, m.trend.terms), *m.trend
	derived.Mean = infer.Mean{Trend: infer.Custom, Basis: func(dst, _ []float64) { copy(dst, raw) }}
	for column := range x {
		derived.Value = meanSlope(raw, work, &m.trend.Mean, x, column, differenceStep(centers, x, column))
		known, basis := derived.at(work, nil)
		g.Mean[column] += known - simd.Dot(m.gls.mix[1:], basis)
		g.Variance[column] += 2 * simd.Dot(c, basis)
	}
}

// differenceStep follows the spread of a column, so that neither its unit nor its
// origin matters.
func differenceStep(centers *mat.Dense, x []float64, column int) float64 {
	n, _ := centers.Dims()
	spread := 0.0
	for i := range n {
		spread = max(spread, math.Abs(centers.At(i, column)-x[column]))
	}
	return max(1e-6*cmp.Or(spread, math.Abs(x[column]), 1), 1e-15*math.Abs(x[column]))
}

// meanSlope is Mean.At for the slopes in one column of x. At the edge of the
// mean's domain its differences are one-sided.
func meanSlope(basis, work []float64, mean *infer.Mean, x []float64, column int, step float64) float64 {
	origin := x[column]
	defer func() { x[column] = origin }()
	moved := func(dst []float64, by float64) (position, known float64) {
		x[column] = origin + by
		if known = mean.At(dst, x); math.IsNaN(known) || slices.ContainsFunc(dst, math.IsNaN) {
			x[column] = origin
			known = mean.At(dst, x)
		}
		return x[column], known
	}
	high, above := moved(basis, step)
	low, below := moved(work, -step)
	for j := range basis {
		basis[j] = (basis[j] - work[j]) / (high - low)
	}
	return (above - below) / (high - low)
}

// chain turns the gradient of z into that of w.predict(z).
func (w warp) chain(g Gradient, z latent) {
	if w.width == 0 {
		return
	}
	gain, v := w.width*math.Exp((z.variance+z.noise)/2), z.variance
	for c, dMean := range g.Mean {
		dVariance := g.Variance[c]
		g.Mean[c] = gain * (math.Cosh(z.mean)*dMean + math.Sinh(z.mean)*dVariance/2)
		g.Variance[c] = gain * gain * (math.Expm1(v)*math.Sinh(2*z.mean)*dMean + ((2*math.Exp(v)-1)*math.Cosh(2*z.mean)+1)*dVariance/2)
	}
}
