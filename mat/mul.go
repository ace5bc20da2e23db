package mat

import (
	"fmt"

	"github.com/krige-go/krige/internal/alias"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
)

// Mul sets dst to a·b.
func Mul(dst, a, b *Dense) *Dense { return Workers(0).Mul(dst, a, b) }

// MulT sets dst to a·bᵀ.
func MulT(dst, a, b *Dense) *Dense { return Workers(0).MulT(dst, a, b) }

// TMul sets dst to aᵀ·b.
func TMul(dst, a, b *Dense) *Dense { return Workers(0).TMul(dst, a, b) }

// Workers limits the goroutines of a product, as in Workers(1).Mul(dst, a, b). The
// default, and the meaning of a number below 1, is one for each CPU.
type Workers int

// Mul sets dst to a·b.
func (w Workers) Mul(dst, a, b *Dense) *Dense {
	if a.cols != b.rows {
		panic(fmt.Sprintf("mat: cannot multiply %d×%d by %d×%d", a.rows, a.cols, b.rows, b.cols))
	}
	dst = sized(dst, a.rows, b.cols)
	w.multiply(dst, a, b, false)
	return dst
}

// MulT sets dst to a·bᵀ.
func (w Workers) MulT(dst, a, b *Dense) *Dense {
	if a.cols != b.cols {
		panic(fmt.Sprintf("mat: cannot multiply %d×%d by the transpose of %d×%d", a.rows, a.cols, b.rows, b.cols))
	}
	dst = sized(dst, a.rows, b.rows)
	w.multiply(dst, a, b, true)
	return dst
}

// TMul sets dst to aᵀ·b.
func (w Workers) TMul(dst, a, b *Dense) *Dense {
	if a.rows != b.rows {
		panic(fmt.Sprintf("mat: cannot multiply the transpose of %d×%d by %d×%d", a.rows, a.cols, b.rows, b.cols))
	}
	dst = sized(dst, a.cols, b.cols)
	size := float64(dst.rows) * float64(dst.cols) * float64(a.rows)
	if size <= mostPlain && !alias.Overlap(dst.data, a.data) && !alias.Overlap(dst.data, b.data) {
		multiplyColumnsPlainly(dst, a, b)
		return dst
	}
	buffer := scratch.Get(a.rows * a.cols)
	defer buffer.Release()
	transposed := Transpose(FromSlice(a.cols, a.rows, buffer.Data), a)
	w.multiply(dst, transposed, b, false)
	return dst
}

// MulVec sets dst to a·x.
func MulVec(dst []float64, a *Dense, x []float64) []float64 {
	if dst == nil {
		dst = make([]float64, a.rows)
	}
	if len(dst) == a.rows && len(x) == a.cols && len(a.data) > 0 && !alias.Overlap(dst, a.data) && !alias.Overlap(dst, x) {
		simd.RowDots(dst, a.data, a.stride, x)
		return dst
	}
	Mul(Column(dst), a, Column(x))
	return dst
}

// These sizes, in multiplications, are where each method is overtaken by the next.
const (
	mostPlain    = 5 * 5 * 5
	mostInStrips = 24 * 24 * 24
)

// multiply sets dst to a·b, or a·bᵀ if b is turned.
func (w Workers) multiply(dst, a, b *Dense, turned bool) {
	if len(dst.data) == 0 {
		return
	}
	if alias.Overlap(dst.data, a.data) || alias.Overlap(dst.data, b.data) {
		apart := scratch.Get(dst.rows * dst.cols)
		defer apart.Release()
		result := FromSlice(dst.rows, dst.cols, apart.Data)
		w.multiply(result, a, b, turned)
		Copy(dst, result)
		return
	}
	size := float64(dst.rows) * float64(dst.cols) * float64(a.cols)
	switch {
	case size <= mostPlain:
		multiplyPlainly(dst, a, b, turned)
	case len(dst.data) == a.rows && len(b.data) == a.cols:
		simd.RowDots(dst.data, a.data, a.stride, b.data)
	case size <= mostInStrips && a.cols <= len(origin):
		multiplyInStrips(dst, a, b, turned)
	default:
		multiplyInBlocks(dst, a, b, turned, par.Workers(int(w), 2*size))
	}
}

func multiplyPlainly(dst, a, b *Dense, turned bool) {
	down, across := b.stride, 1
	if turned {
		down, across = across, down
	}
	right := b.data
	for i := range dst.rows {
		left, out := a.Row(i), dst.Row(i)
		for j := range out {
			sum, at := 0.0, j*across
			for _, v := range left {
				sum += v * right[at]
				at += down
			}
			out[j] = sum
		}
	}
}

// multiplyColumnsPlainly sets dst to aᵀ·b.
func multiplyColumnsPlainly(dst, a, b *Dense) {
	left, right := a.data, b.data
	for i := range dst.rows {
		out := dst.Row(i)
		for j := range out {
			sum := 0.0
			for k := range a.rows {
				sum += left[k*a.stride+i] * right[k*b.stride+j]
			}
			out[j] = sum
		}
	}
}

// origin is the centre for simd.Products. It is never written to.
var origin [depth]float64

// multiplyInStrips makes 8 columns at a time, and reads a where it lies.
func multiplyInStrips(dst, a, b *Dense, turned bool) {
	const width = simd.Width
	size, panels := a.cols*width, simd.Panels(dst.cols)
	buffer := scratch.Get(size*panels + a.rows*width)
	defer buffer.Release()
	packed, strip := buffer.Data[:size*panels], buffer.Data[size*panels:]
	packRight(packed, b, turned, 0, panels)
	for p := range panels {
		simd.Products(strip, simd.Pairs{X: a.data, Stride: a.stride, Y: packed[p*size:][:size]}, origin[:])
		simd.CopyMatrix(dst.data[p*width:], dst.stride, strip, width, a.rows, min(width, dst.cols-p*width))
	}
}
