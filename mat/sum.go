package mat

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/internal/alias"
	"github.com/krige-go/krige/internal/simd"
)

// Add sets dst to a + b.
func Add(dst, a, b *Dense) *Dense { return addSigned(dst, a, b, 1) }

// Sub sets dst to a - b.
func Sub(dst, a, b *Dense) *Dense { return addSigned(dst, a, b, -1) }

// Scale sets dst to s·a.
func Scale(dst *Dense, s float64, a *Dense) *Dense {
	dst = sized(dst, a.rows, a.cols)
	if overlapsShifted(dst, a) {
		a = Copy(dst, a)
	}
	if dst.gapless() && a.gapless() {
		scaleSlice(dst.data, s, a.data)
		return dst
	}
	for i := range dst.rows {
		scaleSlice(dst.Row(i), s, a.Row(i))
	}
	return dst
}

// addSigned sets dst to a + sign·b, where sign is 1 or -1.
func addSigned(dst, a, b *Dense, sign float64) *Dense {
	if a.rows != b.rows || a.cols != b.cols {
		panic(fmt.Sprintf("mat: cannot add or subtract %d×%d and %d×%d", a.rows, a.cols, b.rows, b.cols))
	}
	dst = sized(dst, a.rows, a.cols)
	switch {
	case overlapsShifted(dst, a) || overlapsShifted(dst, b):
		apart := borrowCopy(a)
		result := FromSlice(a.rows, a.cols, apart.Data)
		addRows(result, result, b, sign)
		Copy(dst, result)
		apart.Release()
	case dst.gapless() && a.gapless() && b.gapless():
		addSlices(dst.data, a.data, b.data, sign)
	default:
		addRows(dst, a, b, sign)
	}
	return dst
}

func addRows(dst, a, b *Dense, sign float64) {
	for i := range dst.rows {
		addSlices(dst.Row(i), a.Row(i), b.Row(i), sign)
	}
}

// overlapsShifted reports whether two matrices of one shape share memory, other
// than element for element. Writing dst could then change what is yet to be read.
func overlapsShifted(dst, a *Dense) bool {
	return alias.Overlap(dst.data, a.data) && (&dst.data[0] != &a.data[0] || dst.stride != a.stride)
}

// leastForVectors is the length from which the assembly repays its calls,
// as timed on Zen 3.
const leastForVectors = 5 * simd.Width

// negativeZero is the one number whose addition changes nothing: -0 + 0 is 0.
var negativeZero = math.Copysign(0, -1)

// vectorPart returns how many of n numbers to give to the assembly. It leaves
// out a last partial vector, for which a plain loop is quicker.
func vectorPart(n int) int {
	if n < leastForVectors {
		return 0
	}
	return n - n%simd.Width
}

// scaleSlice sets dst, which may be a, to s·a.
func scaleSlice(dst []float64, s float64, a []float64) {
	a = a[:len(dst)]
	done := vectorPart(len(dst))
	if done > 0 {
		simd.Affine(dst[:done], a, s, negativeZero)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = s * a[i]
	}
}

// addSlices sets dst, which may be a or b, to a + sign·b.
func addSlices(dst, a, b []float64, sign float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	done := vectorPart(len(dst))
	if done > 0 {
		simd.ScaledSum(dst[:done], b, a, sign)
	}
	for i := done; i < len(dst); i++ {
		dst[i] = a[i] + sign*b[i]
	}
}
