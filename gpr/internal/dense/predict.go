package dense

import (
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func (d *Posterior) Expansion() solve.Expansion {
	return solve.Expansion{Kernel: d.Kernel, Centers: d.X, Weights: d.weights, Workers: d.Workers}
}

func (d *Posterior) Reduce(_ context.Context, b *mat.Dense) error {
	if values, _ := b.Data(); len(values) == d.Rows() { // one column, which this way allocates nothing
		d.factor.SolveVec(values, values)
	} else {
		d.factor.Solve(b, b)
	}
	d.unscale(b)
	return nil
}

// Predict takes a variance as k** - |L⁻¹k*|²: an inverse would lose its digits.
func (d *Posterior) Predict(ctx context.Context, q solve.Query) error {
	e := d.Expansion().For(&q)
	points, _ := q.X.Dims()
	if bytes := 8 * float64(points) * float64(points+d.Rows()); q.Covariance != nil && bytes <= d.Bytes() {
		if err := d.covariance(ctx, q.Covariance, e.Kernel, q.X); err != nil {
			return err
		}
		q.Covariance = nil
	}
	if q.Variances == nil || !q.Pointwise() {
		return solve.FromExpansion(ctx, d, q)
	}
	kernel.Diagonal(q.Variances, e.Kernel, q.X)
	if points > 1 {
		return d.predictMany(ctx, q.Means, q.Variances, e.Kernel, q.X)
	}
	b := e.MeansAt(q.Means, q.X)
	defer b.Release()
	d.factor.ForwardVec(b.Data, b.Data)
	q.Variances[0] -= simd.Dot(b.Data, b.Data) / d.scale
	return nil
}

// predictMany sets the means, and reduces the prior variances.
func (d *Posterior) predictMany(ctx context.Context, means, variances []float64, k kernel.Kernel, x *mat.Dense) error {
	clear(means)
	fill := func(i int, view *mat.Dense) {
		_, count := view.Dims()
		kernel.Matrix(view, k, d.X, data.Slice(x, i, count))
		solve.AddMeans(means[i*len(d.weights):], view, d.weights, 0)
	}
	reduce := func(i int, view *mat.Dense) { d.subSquares(variances[i:], view) }
	return d.factor.ForwardPanels(ctx, len(variances), fill, reduce)
}

// subSquares takes from each variance what a view of L⁻¹K* explains of it.
func (d *Posterior) subSquares(variances []float64, view *mat.Dense) {
	_, count := view.Dims()
	squares := panel.Dots(panel.Of(view), panel.Of(view))
	for r, s := range squares[:count] {
		variances[r] -= s / d.scale
	}
}

// covariance sets dst to K** - VᵀV for V = L⁻¹K*, with Predict's own diagonal.
func (d *Posterior) covariance(ctx context.Context, dst *mat.Dense, k kernel.Kernel, x *mat.Dense) error {
	points, _ := x.Dims()
	v, memory := panel.Borrow(points, d.Rows())
	defer memory.Release()
	variances := kernel.Diagonal(nil, k, x)
	fill := func(i int, view *mat.Dense) {
		_, count := view.Dims()
		kernel.Matrix(view, k, d.X, data.Slice(x, i, count))
	}
	keep := func(i int, view *mat.Dense) {
		d.subSquares(variances[i:], view)
		p := i / panel.Width
		v.SetPanel(p, view)
		simd.Affine(v[p], v[p], 1/math.Sqrt(d.scale), 0)
	}
	if err := d.factor.ForwardPanels(ctx, points, fill, keep); err != nil {
		return err
	}
	flops := float64(points) * float64(points) * float64(d.Rows()+solve.KernelFlops)
	err := panel.Blocks(ctx, d.Workers, flops, points, func(first, end int) {
		top, bottom := first*panel.Width, min(end*panel.Width, points)
		block, memory := panel.Borrow(bottom-top, points) // all of one size, so that few are ever made
		defer memory.Release()
		block = block.Columns(0, bottom)
		block.Clear()
		for p := range block {
			row, count := panel.Span(first+p, points)
			kernel.Matrix(panel.View(block[p], bottom, count), k, data.Slice(x, 0, bottom), data.Slice(x, row, count))
		}
		block.SubProduct(v[first:end], v[:end], d.Rows())
		block.Unpack(dst.View(top, 0, bottom-top, bottom))
	})
	for i, variance := range variances {
		dst.Set(i, i, variance)
	}
	return err
}
