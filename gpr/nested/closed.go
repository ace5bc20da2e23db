package nested

import (
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A closedForm integrates a model whose kernel is scale·RBF(lengths). With b for
// the kernel against the centres, the variance plus the squared mean is a quadratic
// in b, so it needs only E b and E bbᵀ.
type closedForm struct {
	scale   float64
	lengths []float64
	centers *mat.Dense
	weights []float64  // the last is the constant
	form    *mat.Dense // ααᵀ less the reduction, for the weights α on the centres
	doubt   float64    // a bound on the rounding error in a variance
}

// mostCenters bounds the O(n³) that the closed form takes at first use, which
// cannot be cancelled, to under a second.
const mostCenters = 2000

// centers returns how many rows or inducing points a prediction sums over.
func centers(m *gpr.Model) int {
	n, _ := m.Dims()
	if points := m.InducingPoints(); points != nil {
		n, _ = points.Dims()
	}
	return n
}

// newClosedForm returns nil if m has none.
func newClosedForm(m *gpr.Model) *closedForm {
	f := &closedForm{scale: 1}
	factors := []anatomy.Kernel{m.Kernel()}
	if top := anatomy.Of(m.Kernel()); top.Name == "product" {
		factors = top.Parts
	}
	for _, factor := range factors {
		form := anatomy.Of(factor)
		switch {
		case form.Name == "constant":
			f.scale *= form.Values[0][0]
		case form.Name == "rbf" && f.lengths == nil:
			f.lengths = form.Values[0]
		default:
			return nil
		}
	}
	if f.lengths == nil || centers(m) > mostCenters {
		return nil
	}
	e, err := m.Expansion()
	if err != nil { // a trend, a warp, or too little memory
		return nil
	}
	f.centers, f.weights, f.form = e.Centers, e.Weights, e.Reduction
	n := len(f.weights) - 1
	for i, weight := range f.weights {
		row := f.form.Row(i)
		simd.Affine(row, row, -1, 0)
		if i == n {
			break
		}
		simd.AddScaled(row[:n], f.weights[:n], weight)
		for _, v := range row[:n] {
			f.doubt += 0x1p-52 * f.scale * math.Abs(v) * f.scale
		}
	}
	return f
}

// predict reports false if rounding could reach the variance's fourth digit.
// With v for the variances, and g for the RBF of lengths √(ℓ² + 2v) at the mean,
// E b_i·b_j is in proportion to g_i·g_j times an RBF of lengths ℓ√(2 + ℓ²/v).
func (f *closedForm) predict(mean, variance []float64) (gpr.Prediction, bool) {
	const (
		endless    = 1e100 // a length, for a column that is known
		blockRows  = 64    // of the pairs, at a time
		fourDigits = 1e4
	)
	d, n := len(mean), len(f.weights)-1
	once, twice, between := make([]float64, d), make([]float64, d), make([]float64, d)
	first, second := f.scale, f.scale*f.scale
	for c, v := range variance {
		length := f.lengths[min(c, len(f.lengths)-1)]
		once[c], twice[c] = math.Hypot(length, math.Sqrt(v)), math.Hypot(length, math.Sqrt(2*v))
		between[c] = min(length*(twice[c]/math.Sqrt(v)), endless*max(length, 1))
		first *= length / once[c]
		second *= length / twice[c]
	}
	against := func(k kernel.Kernel) []float64 {
		values := make([]float64, n)
		kernel.Matrix(mat.Column(values), k, f.centers, mat.FromSlice(1, d, mean))
		return values
	}
	pairs := kernel.RBF(between...)
	if kernel.Validate(pairs, d) != nil || kernel.Validate(kernel.RBF(twice...), d) != nil {
		return gpr.Prediction{}, false
	}
	b, g := against(kernel.RBF(once...)), against(kernel.RBF(twice...))
	quadratic, block := 0.0, mat.New(min(n, blockRows), n)
	for top := 0; top < n; top += blockRows {
		count := min(blockRows, n-top)
		kernel.Matrix(block.View(0, 0, count, n), pairs, f.centers.View(top, 0, count, d), f.centers)
		for i := range count {
			simd.Mul(block.Row(i), block.Row(i), f.form.Row(top + i)[:n])
			quadratic += g[top+i] * simd.Dot(block.Row(i), g)
		}
	}
	shift := first * simd.Dot(b, f.weights[:n])
	last := f.form.Row(n)
	square := f.scale + second*quadratic + 2*first*simd.Dot(b, last[:n]) + last[n] // E (f - the constant)²
	p := gpr.Prediction{Mean: f.weights[n] + shift, Variance: square - shift*shift}
	return p, p.Variance > fourDigits*(f.doubt+0x1p-52*f.scale) && !math.IsInf(p.Variance, 0)
}
