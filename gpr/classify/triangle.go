package classify

import (
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
)

const width, tile = simd.Width, simd.TileSize

// A triangle is a symmetric matrix in chol's panels, padded with zeros. Each
// panel ends with the whole of its tile on the diagonal.
type triangle [][]float64

func newTriangle(n int) triangle {
	t := make(triangle, simd.Panels(n))
	for p := range t {
		t[p] = make([]float64, (p+1)*tile)
	}
	return t
}

func (t triangle) diagonal(i int) float64 { return t[i/width][i*width+i%width] }

func (t triangle) clear() {
	for _, panel := range t {
		clear(panel)
	}
}

// mulVec sets dst to t·v. Both are padded to whole panels.
func (t triangle) mulVec(dst, v []float64) {
	for p, panel := range t {
		row := p * width
		var sum, negated simd.Lanes
		simd.AddMulVec(&sum, panel, v[:row+width])
		copy(dst[row:], sum[:])
		simd.Affine(negated[:], v[row:row+width], -1, 0)
		simd.SubMulVec(dst[:row], panel, &negated)
	}
}

// columns sets dst to the eight columns of t from col on, both triangles of them.
func (t triangle) columns(dst []float64, col int) {
	p := col / width
	copy(dst, t[p])
	for q := p + 1; q < len(t); q++ {
		simd.Transpose(dst[q*tile:], width, t[q][p*tile:], width, width, min(width, len(dst)/width-q*width))
	}
}

// subtractGram takes g·gᵀ from t, for a square g in panels, in n³ operations.
func (t triangle) subtractGram(ctx context.Context, g [][]float64, workers int) error {
	const height = 2 * simd.Group
	n, tasks := float64(len(t)*width), (len(t)+height-1)/height
	return par.For(ctx, par.Workers(workers, n*n*n), tasks, func(task int) {
		first := (tasks - 1 - task) * height // the longest first
		end := min(first+height, len(t))
		for k := 0; k < len(t); k += simd.Depth {
			for j := range end {
				top := max(first, j)
				simd.MulSub(t[top:end], j, g[top:end], k, g[j][k*tile:min(k+simd.Depth, len(t))*tile], nil)
			}
		}
	})
}

// outer sets panel to the part of u·vᵀ at this row. Both are padded to whole panels.
func outer(panel, u, v []float64, row int) {
	simd.Products(panel, simd.Pairs{X: u, Stride: 1, Y: v[row : row+width]}, origin)
}

var origin = []float64{0}
