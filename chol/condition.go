package chol

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// Condition estimates ‖A‖·‖A⁻¹‖ in the 1-norm, in O(n²). The estimate is a
// lower bound, and rarely under a third of the truth. A solve loses about as
// many digits as it has.
func (f *Factor) Condition() float64 {
	if f.n == 0 {
		return 1
	}
	// Dividing A by its first element keeps both norms in range.
	scale := f.At(0, 0)
	norm := estimateNorm(f.n, func(x []float64) {
		simd.Affine(x, x, 1/scale, 0)
		f.multiply(x)
		simd.Affine(x, x, 1/scale, 0)
	})
	return norm * estimateNorm(f.n, func(x []float64) {
		simd.Affine(x, x, scale, 0)
		f.SolveVec(x, x)
		simd.Affine(x, x, scale, 0)
	})
}

// multiply sets x to A·x.
func (f *Factor) multiply(x []float64) {
	negated := make([]float64, len(f.panels)*width) // -Lᵀx
	for p, panel := range f.panels {
		var v simd.Lanes
		copy(v[:], x[p*width:])
		simd.SubMulVec(negated[:(p+1)*width], panel, &v)
	}
	for p, panel := range f.panels {
		var sum simd.Lanes
		simd.AddMulVec(&sum, panel, negated[:(p+1)*width])
		copy(x[p*width:], sum[:])
	}
	simd.Affine(x, x, -1, 0)
}

// estimateNorm climbs towards the largest column of a symmetric operator, by
// Hager's method with Higham's extra trial.
func estimateNorm(n int, apply func(x []float64)) float64 {
	x, best := make([]float64, n), 0.0
	try := func(element func(i int) float64) (improved bool) {
		var before, after float64
		for i := range x {
			x[i] = element(i)
			before += math.Abs(x[i])
		}
		apply(x)
		for _, v := range x {
			after += math.Abs(v)
		}
		if math.IsNaN(after) { // Inf - Inf
			after = math.Inf(1)
		}
		improved = after/before > best
		best = max(best, after/before)
		return improved
	}
	try(func(int) float64 { return 1 })
	for step := range 5 {
		for i, v := range x {
			x[i] = math.Copysign(1, v)
		}
		apply(x)
		steepest := 0
		for i, v := range x {
			if math.Abs(v) > math.Abs(x[steepest]) {
				steepest = i
			}
		}
		clear(x)
		x[steepest] = 1
		if !try(func(i int) float64 { return x[i] }) && step > 0 {
			break
		}
	}
	try(func(i int) float64 { return float64(1-i%2*2) * (1 + float64(i)/float64(n)) })
	return best
}
