// Package panel is matrices in the layout of chol's factor, with their blocked products.
//
// A panel is 8 rows of a matrix, with each column's 8 values adjacent. It is padded
// with zeros to whole tiles of 8 columns. Seen as a mat.Dense, by View, it is the
// transpose of those rows.
package panel

import (
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const (
	Width = simd.Width // rows in a panel
	tile  = simd.TileSize
)

// Lanes is one column of a panel: a number for each of its rows.
type Lanes = simd.Lanes

// Count returns how many panels hold n rows, or how many tiles hold n columns.
func Count(n int) int { return simd.Panels(n) }

// Span returns the first row of panel p, and how many of n rows it holds.
func Span(p, n int) (first, count int) { return p * Width, min(Width, n-p*Width) }

// View returns the first columns of a panel's first rows, transposed.
func View(panel []float64, cols, rows int) *mat.Dense {
	v := view(panel, cols, rows) // apart, so that View inlines and need not allocate
	return &v
}

func view(panel []float64, cols, rows int) mat.Dense {
	return *mat.FromSlice(cols, Width, panel[:cols*Width]).View(0, 0, cols, rows)
}

// Of undoes View. It returns all eight lanes, even if the view has fewer.
func Of(view *mat.Dense) []float64 {
	cols, _ := view.Dims()
	data, _ := view.Data()
	return data[:cols*Width]
}

// Dots returns the dot product of each row of a with that row of b.
func Dots(a, b []float64) (sums Lanes) {
	simd.AddDots(&sums, a, b)
	return sums
}

// Scale multiplies each row of a panel by its factor.
func Scale(panel []float64, factors *Lanes) {
	var repeated [4 * tile]float64 // long enough to repay a call
	for filled := copy(repeated[:], factors[:]); filled < len(repeated); filled *= 2 {
		copy(repeated[filled:], repeated[:filled])
	}
	for len(panel) > 0 {
		part := panel[:min(len(panel), len(repeated))]
		simd.Mul(part, part, repeated[:len(part)])
		panel = panel[len(part):]
	}
}

// AddScaled adds to each row of dst its factor times that row of src.
func AddScaled(dst, src []float64, factors *Lanes) {
	for i, v := range src {
		dst[i] += factors[i%Width] * v
	}
}

// origin is the centre of a product that needs none.
var origin = []float64{0}

// Outer sets element (r, j) of a panel to rows[r]·cols[j]. There must be Width rows.
func Outer(panel, rows, cols []float64) {
	simd.Products(panel, simd.Pairs{X: cols, Stride: 1, Y: rows[:Width]}, origin)
}

// AddOuter adds Outer to a panel.
func AddOuter(panel, rows, cols []float64) {
	product := scratch.Get(len(panel))
	defer product.Release()
	Outer(product.Data, rows, cols)
	simd.AddScaled(panel, product.Data, 1)
}

// Product sets a panel to a·bᵀ, for the panel a. The rows of b are the panel's columns.
func Product(panel, a []float64, b *mat.Dense) {
	data, stride := b.Data()
	simd.Products(panel, simd.Pairs{X: data, Stride: stride, Y: a}, make([]float64, len(a)/Width))
}
