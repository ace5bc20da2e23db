package chol

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/mat"
)

// rounding is the correlation that may stand above the diagonal opposite a 0, as in
// a product that is symmetric only in exact arithmetic. It is half the digits,
// which allows for cancellation.
const rounding = 0x1p-26

// checkTriangle refuses the last rows of a symmetric matrix, or all of them, if
// only their upper triangle is filled: they would pass for a diagonal matrix.
// Using that triangle instead would be a guess, since it may be left over from
// another matrix. NaN and Inf there can only mark memory as unused.
func checkTriangle(rows *mat.Dense) error {
	if zeroAbove(rows) || !zeroBelow(rows) {
		return nil
	}
	count, size := rows.Dims()
	first := size - count
	for i := first; i < size; i++ {
		row := rows.Row(i - first)
		for j := i + 1; j < size; j++ {
			limit := rounding * math.Sqrt(row[i]) * math.Sqrt(rows.At(j-first, j))
			if math.Abs(row[j]) > limit && !math.IsInf(row[j], 0) {
				return fmt.Errorf("chol: element (%d, %d) is %v, but all below the diagonal are 0: "+
					"fill the lower triangle, as mat.FromMatrix does for a gonum SymDense, or clear the upper one", i, j, row[j])
			}
		}
	}
	return nil
}

// zeroAbove reports whether a matrix's last rows hold only zeros right of its diagonal.
func zeroAbove(rows *mat.Dense) bool {
	count, size := rows.Dims()
	for i := range count - 1 {
		if !allZero(rows.Row(i)[size-count+i+1:]) {
			return false
		}
	}
	return true
}

// zeroBelow is zeroAbove for the left of the diagonal.
func zeroBelow(rows *mat.Dense) bool {
	count, size := rows.Dims()
	for i := range count {
		if !allZero(rows.Row(i)[:size-count+i]) {
			return false
		}
	}
	return true
}

// allZero joins the numbers' bits, which is several times quicker than comparing each.
func allZero(x []float64) bool {
	var bits uint64
	for ; len(x) >= 4; x = x[4:] {
		bits |= math.Float64bits(x[0]) | math.Float64bits(x[1]) | math.Float64bits(x[2]) | math.Float64bits(x[3])
	}
	for _, v := range x {
		bits |= math.Float64bits(v)
	}
	return bits<<1 == 0 // without the sign, for -0
}
