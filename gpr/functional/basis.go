package functional

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A Basis turns a sampled curve f into the coefficients Vectors·(f - Center). The
// vectors are orthonormal, so the distance between two curves' coefficients is the
// Euclidean distance between their projections. It is plain data, to keep as JSON
// in a model's metadata, and must not change while a Model uses it.
type Basis struct {
	Center  []float64
	Vectors [][]float64
}

// mostValues is the most numbers that a basis may hold: 512 MiB of them.
const mostValues = 1 << 26

// BSplines returns a basis of size cubic B-splines, for curves sampled at these
// increasing times; fewer than four have a lower degree. The knots follow the
// times, so a basis as large as their number loses nothing.
func BSplines(times []float64, size int) (Basis, error) {
	if size < 1 || size > len(times) || size > mostValues/len(times) {
		return Basis{}, fmt.Errorf("functional: %d B-splines do not suit %d samples: there must be from 1 to that many, and at most %d values in all", size, len(times), mostValues)
	}
	for i, t := range times {
		if !infer.Finite(t-times[0]) || i > 0 && t <= times[i-1] {
			return Basis{}, fmt.Errorf("functional: times[%d] is %v: they must be finite and increasing", i, t)
		}
	}
	degree := min(3, size-1)
	knots, b := averagedKnots(times, size, degree), mat.New(size, len(times))
	for i, t := range times {
		t -= times[0]
		span, _ := slices.BinarySearch(knots, t)
		span = min(max(span-1, degree), size-1)
		for j, v := range deBoor(knots, span, degree, t) {
			b.Set(span-degree+j, i, v)
		}
	}
	gram, err := chol.Factorize(mat.MulT(nil, b, b))
	if err != nil {
		return Basis{}, fmt.Errorf("functional: the times are too uneven for %d B-splines: %w", size, err)
	}
	return newBasis(make([]float64, len(times)), gram.Forward(b, b)), nil
}

// averagedKnots puts each inner knot at the mean of degree successive sites, which
// are spread evenly through the samples. Each spline then has a sample of its own.
// The knots count from the first time.
func averagedKnots(times []float64, size, degree int) []float64 {
	last, knots := len(times)-1, make([]float64, size+degree+1)
	for j := degree + 1; j < size; j++ {
		for site := j - degree; site < j; site++ {
			knots[j] += (times[site*last/(size-1)] - times[0]) / float64(degree)
		}
	}
	for j := size; j < len(knots); j++ {
		knots[j] = times[last] - times[0]
	}
	return knots
}

// deBoor returns splines span-degree to span at t: the only ones not zero in that span.
func deBoor(knots []float64, span, degree int, t float64) []float64 {
	values := append(make([]float64, 0, degree+1), 1)
	for d := 1; d <= degree; d++ {
		carried := 0.0
		for j, v := range values {
			low, high := knots[span+1+j-d], knots[span+1+j]
			values[j], carried = carried+v*((high-t)/(high-low)), v*((t-low)/(high-low))
		}
		values = append(values, carried)
	}
	return values
}

func newBasis(center []float64, vectors *mat.Dense) Basis {
	b := Basis{Center: center}
	size, _ := vectors.Dims()
	for j := range size {
		b.Vectors = append(b.Vectors, vectors.Row(j))
	}
	return b
}

// PrincipalComponents returns the size directions in which the curves vary most,
// or all that there are if they span fewer. A size of 0 takes as many as hold
// 99.9% of the variance.
func PrincipalComponents(ctx context.Context, curves Curves, size int) (Basis, error) {
	if len(curves) == 0 || len(curves[0]) == 0 {
		return Basis{}, errors.New("functional: there are no curves, or the first is empty")
	}
	samples := len(curves[0])
	if size < 0 || size > samples {
		return Basis{}, fmt.Errorf("functional: %d components do not suit %d samples", size, samples)
	}
	if err := curves.check(samples); err != nil {
		return Basis{}, err
	}
	center, root, err := covarianceRoot(ctx, curves)
	if err != nil {
		return Basis{}, err
	}
	rank, _ := root.Dims()
	if rank == 0 { // the curves are all alike, so any direction serves
		first := mat.New(1, samples)
		first.Set(0, 0, 1)
		return newBasis(center, first), nil
	}
	// RᵀR and the smaller RRᵀ = VΛVᵀ have the same eigenvalues, and the vectors are Λ^-½·VᵀR.
	gram, err := infer.RowProducts(ctx, root)
	if err != nil {
		return Basis{}, err
	}
	values, vectors, err := mat.SymmetricEigen(ctx, gram)
	if err != nil {
		return Basis{}, fmt.Errorf("functional: %w", err)
	}
	if size == 0 {
		total, left := 0.0, 0.0
		for _, v := range values {
			total += v
		}
		for size = rank; left+values[size-1] < 1e-3*total; size-- {
			left += values[size-1]
		}
	}
	b := newBasis(center, mat.Mul(nil, mat.Transpose(nil, vectors.View(0, 0, rank, min(size, rank))), root))
	for _, v := range b.Vectors {
		simd.Affine(v, v, 1/math.Sqrt(simd.Dot(v, v)), 0)
	}
	return b, nil
}

// covarianceRoot returns the mean curve, and R with RᵀR in proportion to the
// covariance between samples. That is never stored, and R has only as many rows as
// its rank, so long curves cost little.
func covarianceRoot(ctx context.Context, curves Curves) (center []float64, root *mat.Dense, err error) {
	n, samples := len(curves), len(curves[0])
	center, gaps := slices.Clone(curves[0]), mat.New(samples, n)
	diagonal, largest := make([]float64, samples), 0.0
	for t := range center {
		row, mean := gaps.Row(t), 0.0
		for i, curve := range curves {
			row[i] = curve[t] - center[t]
			mean, largest = mean+row[i]/float64(n), max(largest, math.Abs(row[i]))
		}
		simd.Affine(row, row, 1, -mean)
		center[t] += mean
	}
	for t := range center { // in units that neither overflow nor vanish
		row := gaps.Row(t)
		simd.Affine(row, row, 1/max(largest, 1e-300), 0)
		diagonal[t] = simd.Dot(row, row)
	}
	column := func(dst []float64, t int) { mat.MulVec(dst, gaps, gaps.Row(t)) }
	l, _, err := chol.Pivoted(ctx, diagonal, column, n, 1e-12*slices.Max(diagonal))
	if err != nil {
		return nil, nil, fmt.Errorf("functional: the curves' covariance: %w", err)
	}
	return center, mat.Transpose(nil, l), nil
}
