package solve

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// An Expander is a Posterior that is one sum over centres, wherever it is asked.
// FromExpansion then answers any query that the solver has no faster way to.
type Expander interface {
	Expansion() Expansion

	// Reduce sets b to P·b, where bᵀP·b is what the data takes from the prior
	// covariance, if b is the kernel between the centres and some points. For an
	// exact solver, P is Ky⁻¹.
	Reduce(ctx context.Context, b *mat.Dense) error
}

// Expand returns p as an Expander, for the named call. There is no fallback.
func Expand(p Posterior, call string) (Expander, error) {
	if expander, ok := p.(Expander); ok {
		return expander, nil
	}
	return nil, check.Unsupported("the %s solver cannot do %s", p.Name(), call)
}

// An Expansion gives means. With b for the kernel between the centres and a point,
// target t's mean there is b·Weights[t].
type Expansion struct {
	Kernel  kernel.Kernel
	Centers *mat.Dense
	Weights [][]float64
	Workers int
}

// For returns the expansion of the term that q asks about.
func (e Expansion) For(q *Query) Expansion {
	if q.Term != nil {
		e.Kernel = q.Term
	}
	return e
}

const (
	// meanRows is how many centres a mean sums at a time, so that their panel of the
	// kernel fits the first-level cache.
	meanRows = 512
	// meanBatch is the points in a task.
	meanBatch = 8 * panel.Width
)

// Predict gives only the means.
func (e Expansion) Predict(ctx context.Context, q Query) error {
	return e.For(&q).Means(ctx, q.Means, q.X)
}

// Means sets a Query's means.
func (e Expansion) Means(ctx context.Context, means []float64, x *mat.Dense) error {
	points, _ := x.Dims()
	if points == 1 {
		e.MeansAt(means, x).Release()
		return nil
	}
	clear(means)
	n, _ := e.Centers.Dims()
	k, centers, weights := e.Kernel, e.Centers, e.Weights // so that e stays on the stack
	workers := par.Workers(e.Workers, KernelFlops*float64(n)*float64(points))
	return par.For(ctx, workers, (points+meanBatch-1)/meanBatch, func(task int) {
		buffer := scratch.Get(meanRows * panel.Width)
		defer buffer.Release()
		clear(buffer.Data)
		for i := task * meanBatch; i < min((task+1)*meanBatch, points); i += panel.Width {
			count := min(panel.Width, points-i)
			for j := 0; j < n; j += meanRows {
				size := min(meanRows, n-j)
				block := panel.View(buffer.Data, size, count)
				kernel.Matrix(block, k, data.Slice(centers, j, size), data.Slice(x, i, count))
				AddMeans(means[i*len(weights):], block, weights, j)
			}
		}
	})
}

// MeansAt is Means for one point. It lends the kernel between it and the centres.
func (e Expansion) MeansAt(means []float64, x *mat.Dense) *scratch.Buffer {
	n, _ := e.Centers.Dims()
	b := scratch.Get(n)
	kernel.Matrix(mat.Column(b.Data), e.Kernel, e.Centers, x)
	for t, w := range e.Weights {
		means[t] = simd.Dot(b.Data, w)
	}
	return b
}

// AddMeans adds to means the share of a view of the kernel, between the centres
// from first on and up to eight points.
func AddMeans(means []float64, view *mat.Dense, weights [][]float64, first int) {
	rows, count := view.Dims()
	for t, w := range weights {
		for i := 0; i < rows; i += meanRows {
			var sum panel.Lanes
			simd.AddMulVec(&sum, panel.Of(view)[i*panel.Width:], w[first+i:first+min(i+meanRows, rows)])
			for r, s := range sum[:count] {
				means[r*len(weights)+t] += s
			}
		}
	}
}
