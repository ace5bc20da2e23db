package panel

import (
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
)

// A Triangle is the lower half of a symmetric matrix. Each panel ends with the
// whole of its tile on the diagonal.
type Triangle [][]float64

// TriangleSize returns how many numbers a triangle of n rows takes.
func TriangleSize(n int) int { return Count(n) * (Count(n) + 1) / 2 * tile }

// NewTriangle returns n rows of zeros.
func NewTriangle(n int) Triangle { return TriangleIn(make([]float64, TriangleSize(n)), n) }

// TriangleIn returns the triangle of n rows that lies at the start of some memory.
func TriangleIn(memory []float64, n int) Triangle {
	t := make(Triangle, Count(n))
	for p := range t {
		size := (p + 1) * tile
		t[p], memory = memory[:size:size], memory[size:]
	}
	return t
}

// At returns the element in row i and column j, for j ≤ i.
func (t Triangle) At(i, j int) float64 { return t[i/Width][j*Width+i%Width] }

// Clear sets t to zero.
func (t Triangle) Clear() { Matrix(t).Clear() }

// MulVec sets dst to t·v. Both are padded to whole panels.
func (t Triangle) MulVec(dst, v []float64) {
	for p, panel := range t {
		row := p * Width
		var sum, negated Lanes
		simd.AddMulVec(&sum, panel, v[:row+Width])
		copy(dst[row:], sum[:])
		simd.Affine(negated[:], v[row:row+Width], -1, 0)
		simd.SubMulVec(dst[:row], panel, &negated)
	}
}

// Unfold sets dst to panel p of the whole matrix, on both sides of the diagonal.
func (t Triangle) Unfold(dst []float64, p int) {
	copy(dst, t[p])
	for q := p + 1; q < len(t); q++ {
		_, count := Span(q, len(dst)/Width)
		simd.Transpose(dst[q*tile:], Width, t[q][p*tile:], Width, Width, count)
	}
}

// blockHeight is the panels in a task of Blocks. One slice of them stays in the
// first-level cache, or nearly, while the other operand passes.
const blockHeight = 2 * simd.Group

// Blocks shares out the panels of a triangle of n rows, in runs from first to before
// end, the longest first. A positive limit caps the workers for so many operations.
func Blocks(ctx context.Context, limit int, flops float64, n int, task func(first, end int)) error {
	tasks := (Count(n) + blockHeight - 1) / blockHeight
	return par.For(ctx, par.Workers(limit, flops), tasks, func(i int) {
		end := Count(n) - i*blockHeight
		task(max(0, end-blockHeight), end)
	})
}

// SubGram takes a·aᵀ from t, summing over the first inner columns of a.
func (t Triangle) SubGram(ctx context.Context, a Matrix, inner, workers int) error {
	n := len(t) * Width
	flops := float64(n) * float64(n) * float64(inner)
	return Blocks(ctx, workers, flops, n, func(first, end int) {
		Matrix(t[first:end]).SubProduct(a[first:end], a[:end], inner)
	})
}
