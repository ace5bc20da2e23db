package functional

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/pca"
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
		if !check.Finite(t-times[0]) || i > 0 && t <= times[i-1] {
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
	gram, err := chol.Factorize(mat.Workers(1).MulT(nil, b, b), chol.WithWorkers(1))
	if err != nil {
		return Basis{}, fmt.Errorf("functional: the times are too uneven for %d B-splines: %w", size, err)
	}
	return Basis{make([]float64, len(times)), data.RowsOf(gram.Forward(b, b))}, nil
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
			values[j] = carried + v*((high-t)/(high-low))
			carried = v * ((t - low) / (high - low))
		}
		values = append(values, carried)
	}
	return values
}

// keptShare of the variance is held by the components that are kept by default.
const keptShare = 0.999

// PrincipalComponents returns the size directions in which the curves vary most,
// or all that there are if they span fewer. A size of 0 takes as many as hold
// 99.9% of the variance. It takes gpr.WithWorkers.
func PrincipalComponents(ctx context.Context, curves Curves, size int, opts ...gpr.Option) (Basis, error) {
	set, err := option.Collect(opts, []string{"WithWorkers"})
	if err != nil {
		return Basis{}, check.From("functional.PrincipalComponents", err)
	}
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
	found, err := pca.Of(ctx, curves, set.Workers)
	if err != nil {
		return Basis{}, fmt.Errorf("functional: the curves' covariance: %w", err)
	}
	if len(found.Shares) == 0 { // the curves are all alike, so any direction serves
		first := make([]float64, samples)
		first[0] = 1
		return Basis{found.Center, [][]float64{first}}, nil
	}
	if size == 0 {
		for held := 0.0; held <= keptShare && size < len(found.Shares); size++ {
			held += found.Shares[size]
		}
	}
	kept := data.Slice(found.Directions, 0, min(size, len(found.Shares)))
	return Basis{found.Center, data.RowsOf(kept.Clone())}, nil
}
