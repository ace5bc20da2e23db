package chol

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Pivoted returns an n×rank matrix L with A ≈ L·Lᵀ, for a positive
// semi-definite A that need never be stored. It is given A's diagonal, and calls
// column to set dst to column j. Each step takes the row with the most diagonal
// left, and pivots lists them. It stops at maxRank, or when no row has more than
// tolerance left. It takes n·rank² operations.
func Pivoted(ctx context.Context, diagonal []float64, column func(dst []float64, j int), maxRank int, tolerance float64) (l *mat.Dense, pivots []int, err error) {
	n := len(diagonal)
	left, panels := slices.Clone(diagonal), make([][]float64, simd.Panels(n))
	next, squares, own := make([]float64, len(panels)*width), make([]float64, n), []float64(nil)
	for len(pivots) < min(maxRank, n) {
		if err := par.Err(ctx); err != nil {
			return nil, nil, err
		}
		j, most := 0, math.Inf(-1)
		for i, d := range left {
			if !(math.Abs(d) <= math.MaxFloat64) {
				return nil, nil, &PivotError{i, d}
			} else if d > most {
				j, most = i, d
			}
		}
		if left[j] <= max(tolerance, 0) {
			break
		}
		own = own[:0]
		for k := range pivots {
			own = append(own, -panels[j/width][k*width+j%width])
		}
		column(next[:n], j)
		for p, panel := range panels {
			simd.AddMulVec((*simd.Lanes)(next[p*width:]), panel, own)
		}
		root := math.Sqrt(left[j])
		for _, done := range pivots {
			next[done] = 0
		}
		simd.Affine(next, next, 1/root, 0)
		simd.MulQuadratic(squares, next, next, 0, -1, 0)
		simd.AddScaled(left, squares, 1)
		next[j], left[j], pivots = root, 0, append(pivots, j)
		for p, panel := range panels {
			if len(panel) == cap(panel) { // grow fourfold, but never past maxRank
				panel = append(make([]float64, 0, min(4*len(pivots)+28, maxRank, n)*width), panel...)
			}
			panels[p] = append(panel, next[p*width:][:width]...)
		}
	}
	l = mat.New(n, len(pivots))
	data, stride := l.Data()
	for p, panel := range panels {
		row, rows := span(p, n)
		simd.Transpose(data[row*stride:], stride, panel, width, stride, rows)
	}
	return l, pivots, nil
}
