package solve

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// FromExpansion answers any query from an Expander's two methods.
func FromExpansion(ctx context.Context, from Expander, q Query) error {
	e := from.Expansion().For(&q)
	if q.Means != nil {
		if err := e.Means(ctx, q.Means, q.X); err != nil {
			return err
		}
	}
	if q.Variances != nil {
		if err := variances(ctx, from, e, q.Variances, q.X); err != nil {
			return err
		}
	}
	if q.Covariance != nil {
		if err := covariance(ctx, from, e, q.Covariance, q.X); err != nil {
			return err
		}
	}
	if q.Slopes != nil {
		return slopes(ctx, from, e, q.Slopes, q.X)
	}
	return nil
}

const (
	// reducedTogether is enough points to share each pass of a solve.
	reducedTogether = 48
	// reducedValues limits them to 64 MiB of the kernel.
	reducedValues = 1 << 23
)

// eachReduced shows visit some points at a time. Row i of reduced is P·b for the
// point first+i.
func eachReduced(ctx context.Context, from Expander, e Expansion, x *mat.Dense, visit func(first int, reduced *mat.Dense) error) error {
	n, _ := e.Centers.Dims()
	points, _ := x.Dims()
	chunk := max(1, min(reducedTogether, reducedValues/n))
	for first := 0; first < points; first += chunk {
		b := kernel.Matrix(nil, e.Kernel, e.Centers, data.Slice(x, first, min(chunk, points-first)))
		if err := from.Reduce(ctx, b); err != nil {
			return err
		}
		if err := visit(first, mat.Transpose(nil, b)); err != nil {
			return err
		}
	}
	return nil
}

func variances(ctx context.Context, from Expander, e Expansion, dst []float64, x *mat.Dense) error {
	kernel.Diagonal(dst, e.Kernel, x)
	return eachReduced(ctx, from, e, x, func(first int, reduced *mat.Dense) error {
		for i, weights := range data.RowsOf(reduced) {
			var explained [1]float64
			e.Weights = [][]float64{weights}
			e.MeansAt(explained[:], data.Slice(x, first+i, 1)).Release()
			dst[first+i] -= explained[0]
		}
		return nil
	})
}

func covariance(ctx context.Context, from Expander, e Expansion, dst, x *mat.Dense) error {
	points, _ := x.Dims()
	kernel.Matrix(dst, e.Kernel, x, x)
	return eachReduced(ctx, from, e, x, func(first int, reduced *mat.Dense) error {
		e.Weights = data.RowsOf(reduced)
		count := len(e.Weights)
		explained := make([]float64, (points-first)*count)
		err := e.Means(ctx, explained, data.Slice(x, first, points-first))
		for i := first; i < points; i++ {
			simd.AddScaled(dst.Row(i)[first:first+count], explained[(i-first)*count:], -1)
		}
		return err
	})
}

// slopes takes a mean's as Weights·∂b, and the variance's as ∂k(x, x) - 2(P·b)·∂b.
func slopes(ctx context.Context, from Expander, e Expansion, dst, point *mat.Dense) error {
	n, cols := e.Centers.Dims()
	targets := len(e.Weights)
	count := targets + 1
	buffer := scratch.Get(n + count*(n+cols))
	defer buffer.Release()
	reduced := buffer.Data[:n]
	weights := mat.FromSlice(n, count, buffer.Data[n:][:n*count])
	copies := mat.FromSlice(count, cols, buffer.Data[n+n*count:])

	kernel.Matrix(mat.Column(reduced), e.Kernel, e.Centers, point)
	if err := from.Reduce(ctx, mat.Column(reduced)); err != nil {
		return err
	}
	for i := range n {
		row := weights.Row(i)
		for t, w := range e.Weights {
			row[t] = w[i]
		}
		row[targets] = -2 * reduced[i]
	}
	for t := range count {
		copy(copies.Row(t), point.Row(0))
		clear(dst.Row(t))
	}
	kernel.AddInputGradient(dst, e.Kernel, weights, e.Centers, copies)
	AddPriorSlope(dst.Row(targets), e.Kernel, point, e.Centers)
	return nil
}

// AddPriorSlope adds ∂k(x, x) to dst, which by symmetry is twice the slope in one
// argument. Two other points, of no weight, show a user's kernel how large a finite
// difference should be.
func AddPriorSlope(dst []float64, k kernel.Kernel, point, others *mat.Dense) {
	n, cols := others.Dims()
	buffer := scratch.Get(3 * cols)
	defer buffer.Release()
	three := mat.FromSlice(3, cols, buffer.Data)
	copy(three.Row(0), point.Row(0))
	copy(three.Row(1), others.Row(0))
	copy(three.Row(2), others.Row(n-1))
	kernel.AddInputGradient(mat.FromSlice(1, cols, dst), k, onlyFirstTwice, three, point)
}

var onlyFirstTwice = mat.Column([]float64{2, 0, 0})
