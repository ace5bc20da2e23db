package mat

import (
	"fmt"

	"github.com/krige-go/krige/internal/alias"
	"github.com/krige-go/krige/internal/simd"
)

// Copy sets dst to a.
func Copy(dst, a *Dense) *Dense {
	dst = sized(dst, a.rows, a.cols)
	a = apart(a, dst)
	switch {
	case a.stride == a.cols && dst.stride == a.cols:
		copy(dst.data, a.data)
	case a.cols == simd.Width: // a panel: a call for each row would cost more than the copy
		simd.CopyPanel(dst.data, dst.stride, a.data, a.stride, a.rows)
	default:
		for i := range a.rows {
			copy(dst.Row(i), a.Row(i))
		}
	}
	return dst
}

// Transpose sets dst to aᵀ.
func Transpose(dst, a *Dense) *Dense {
	dst = sized(dst, a.cols, a.rows)
	a = apart(a, dst)
	simd.Transpose(dst.data, dst.stride, a.data, a.stride, a.rows, a.cols)
	return dst
}

// sized returns dst, or a new matrix if it is nil.
func sized(dst *Dense, rows, cols int) *Dense {
	if dst == nil {
		return New(rows, cols)
	}
	if dst.rows != rows || dst.cols != cols {
		panic(fmt.Sprintf("mat: the destination is %d×%d, but the result is %d×%d", dst.rows, dst.cols, rows, cols))
	}
	return dst
}

// apart returns a, or a copy if writing to dst could change it.
func apart(a, dst *Dense) *Dense {
	if alias.Overlap(a.data, dst.data) {
		return a.Clone()
	}
	return a
}
