package mat

import (
	"fmt"

	"github.com/krige-go/krige/internal/alias"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
)

// Copy sets dst to a.
func Copy(dst, a *Dense) *Dense {
	dst = sized(dst, a.rows, a.cols)
	switch {
	case a.stride == a.cols && dst.stride == a.cols:
		copy(dst.data, a.data)
	case alias.Overlap(dst.data, a.data):
		apart := borrowCopy(a)
		defer apart.Release()
		simd.CopyMatrix(dst.data, dst.stride, apart.Data, a.cols, a.rows, a.cols)
	default:
		simd.CopyMatrix(dst.data, dst.stride, a.data, a.stride, a.rows, a.cols)
	}
	return dst
}

// Transpose sets dst to aᵀ.
func Transpose(dst, a *Dense) *Dense {
	dst = sized(dst, a.cols, a.rows)
	from, stride := a.data, a.stride
	if alias.Overlap(dst.data, a.data) {
		apart := borrowCopy(a)
		defer apart.Release()
		from, stride = apart.Data, a.cols
	}
	simd.Transpose(dst.data, dst.stride, from, stride, a.rows, a.cols)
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

// borrowCopy returns a's rows end to end, in memory that must be released.
func borrowCopy(a *Dense) *scratch.Buffer {
	buffer := scratch.Get(a.rows * a.cols)
	simd.CopyMatrix(buffer.Data, a.cols, a.data, a.stride, a.rows, a.cols)
	return buffer
}
