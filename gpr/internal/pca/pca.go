// Package pca finds principal components.
package pca

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Components are the directions in which some rows vary, the most first.
type Components struct {
	Center     []float64  // the mean row
	Directions *mat.Dense // orthonormal rows, as many as the data spans
	Shares     []float64  // of the variance, along each
}

// negligible is the share of the largest variance that is taken for rounding.
const negligible = 1e-12

// Of returns the components of some finite rows of equal length. Their covariance is
// never stored, so long rows cost little.
func Of(ctx context.Context, rows [][]float64, workers int) (Components, error) {
	center, gaps := centered(rows)
	diagonal := make([]float64, len(center))
	for c := range diagonal {
		diagonal[c] = simd.Dot(gaps.Row(c), gaps.Row(c))
	}
	column := func(dst []float64, c int) { mat.MulVec(dst, gaps, gaps.Row(c)) }
	l, _, err := chol.Pivoted(ctx, diagonal, column, len(rows), negligible*slices.Max(diagonal))
	if err != nil {
		return Components{}, err
	}

	// The covariance RᵀR and the smaller RRᵀ = VΛVᵀ have the same eigenvalues, and
	// the directions are Λ^-½·VᵀR.
	root := mat.Transpose(nil, l)
	gram, err := dense.RowProducts(ctx, root, workers)
	if err != nil {
		return Components{}, err
	}
	values, vectors, err := mat.SymmetricEigen(ctx, gram)
	if err != nil {
		return Components{}, err
	}
	directions := mat.Workers(workers).Mul(nil, mat.Transpose(nil, vectors), root)
	total := 0.0
	for i, direction := range data.RowsOf(directions) {
		simd.Affine(direction, direction, 1/math.Sqrt(simd.Dot(direction, direction)), 0)
		total += values[i]
	}
	simd.Affine(values, values, 1/total, 0)
	return Components{center, directions, values}, nil
}

// centered returns the mean row, and each column less its mean, as a row, in a common
// unit that neither overflows nor vanishes.
func centered(rows [][]float64) (center []float64, gaps *mat.Dense) {
	center = slices.Clone(rows[0])
	gaps = mat.New(len(center), len(rows))
	largest := 1e-300
	for c, gap := range data.RowsOf(gaps) {
		mean := 0.0
		for i, row := range rows {
			gap[i] = row[c] - center[c]
			mean += gap[i] / float64(len(rows))
			largest = max(largest, math.Abs(gap[i]))
		}
		simd.Affine(gap, gap, 1, -mean)
		center[c] += mean
	}
	values, _ := gaps.Data()
	simd.Affine(values, values, 1/largest, 0)
	return center, gaps
}
