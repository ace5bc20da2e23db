package panel

import (
	"slices"

	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A Matrix is its panels, from the top.
type Matrix [][]float64

// New returns a matrix of zeros.
func New(rows, cols int) Matrix {
	return scratch.Split(make(Matrix, Count(rows)), make([]float64, Count(rows)*Count(cols)*tile))
}

// Borrow returns a matrix that holds anything, in memory that must be released.
func Borrow(rows, cols int) (Matrix, *scratch.Buffer) {
	buffer := scratch.Get(Count(rows) * Count(cols) * tile)
	return scratch.Split(make(Matrix, Count(rows)), buffer.Data), buffer
}

// Pack returns a copy of a.
func Pack(a *mat.Dense) Matrix {
	m := New(a.Dims())
	m.Set(a)
	return m
}

// Set sets the top left of m to a.
func (m Matrix) Set(a *mat.Dense) {
	rows, cols := a.Dims()
	for p, panel := range m {
		first, count := Span(p, rows)
		mat.Transpose(View(panel, cols, count), a.View(first, 0, count, cols))
	}
}

// Unpack sets dst to the top left of m.
func (m Matrix) Unpack(dst *mat.Dense) {
	rows, cols := dst.Dims()
	for p, panel := range m {
		first, count := Span(p, rows)
		mat.Transpose(dst.View(first, 0, count, cols), View(panel, cols, count))
	}
}

// Clear sets m to zero.
func (m Matrix) Clear() {
	for _, panel := range m {
		simd.Clear(panel)
	}
}

// Row returns a copy of the first columns of row i.
func (m Matrix) Row(i, cols int) []float64 {
	row := make([]float64, cols)
	for j := range row {
		row[j] = m[i/Width][j*Width+i%Width]
	}
	return row
}

// SetRow sets the first columns of row i.
func (m Matrix) SetRow(i int, values []float64) {
	for j, v := range values {
		m[i/Width][j*Width+i%Width] = v
	}
}

// SetPanel sets panel p to a view, and the rest of its columns to zero.
func (m Matrix) SetPanel(p int, view *mat.Dense) {
	filled := copy(m[p], Of(view))
	clear(m[p][filled:])
}

// Columns returns the columns from first, a multiple of Width, to the tile that
// holds end. They share m's memory.
func (m Matrix) Columns(first, end int) Matrix {
	part := slices.Clone(m)
	for p, panel := range part {
		part[p] = panel[first*Width : Count(end)*tile]
	}
	return part
}

// Transpose sets the first columns of m to srcᵀ.
func (m Matrix) Transpose(src Matrix) {
	for i, from := range src {
		for j, to := range m {
			simd.Transpose(to[i*tile:], Width, from[j*tile:], Width, Width, Width)
		}
	}
}

// SubProduct takes a·bᵀ from m, summing over the first columns of a and b, as far
// as the tile that holds inner. The panels of m may grow longer downwards, as
// those of a Triangle do, and each gets as much of the product as it holds.
func (m Matrix) SubProduct(a, b Matrix, inner int) {
	tiles := Count(inner)
	for from := 0; from < tiles; from += simd.Depth {
		to := min(from+simd.Depth, tiles)
		top := 0
		for j, panel := range b {
			for len(m[top]) <= j*tile {
				top++
			}
			next := b[min(j+1, len(b)-1)]
			simd.MulSub(m[top:], j, a[top:], from, panel[from*tile:to*tile], next[from*tile:])
		}
	}
}

// Depth is the most rows of b in SubPlainProduct: what one pass sums over.
const Depth = simd.Depth * Width

// SubPlainProduct takes a·b from m, with nothing transposed.
func (m Matrix) SubPlainProduct(a, b Matrix) {
	for j := range len(b[0]) / tile {
		simd.MulSubDown(m, j, a, 0, b)
	}
}
