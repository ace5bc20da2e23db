package infer

import (
	"context"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Contraction sums W_ij ∂k(x_i, x_j)/∂log θ for each of a kernel's parameters,
// one panel of the symmetric W at a time, so no matrix is stored for any.
type Contraction struct {
	kernel kernel.Kernel
	x      *mat.Dense
	parts  *mat.Dense // a row for each panel, to be added in a fixed order
}

// NewContraction returns an empty sum.
func NewContraction(k kernel.Kernel, x *mat.Dense) *Contraction {
	n, _ := x.Dims()
	return &Contraction{k, x, mat.New(simd.Panels(n), len(kernel.Params(k))+1)}
}

// Add takes a panel as chol.Factor.InversePanels gives it, and changes it.
// Different panels may be added at once.
func (c *Contraction) Add(row int, panel *mat.Dense) {
	end, count := panel.Dims()
	_, cols := c.x.Dims()
	part := c.parts.Row(row / simd.Width)
	last := len(part) - 1
	for r := range count {
		part[last] += panel.At(row+r, r)
	}
	mirrored := Whole(panel)[:row*simd.Width] // these stand for the upper triangle too
	simd.Affine(mirrored, mirrored, 2, 0)
	kernel.AddGradient(part[:last], c.kernel, panel, c.x.View(0, 0, end, cols), c.x.View(row, 0, count, cols))
}

// Sum returns the gradient, and the trace of W.
func (c *Contraction) Sum() (grad []float64, trace float64) {
	panels, size := c.parts.Dims()
	sum := make([]float64, size)
	for p := range panels {
		simd.AddScaled(sum, c.parts.Row(p), 1)
	}
	return sum[:size-1], sum[size-1]
}

// Contract is the Contraction of the W that weigh makes from each panel of f's inverse.
func Contract(ctx context.Context, f *chol.Factor, k kernel.Kernel, x *mat.Dense, weigh func(row int, panel *mat.Dense)) (grad []float64, trace float64, err error) {
	c := NewContraction(k, x)
	err = f.InversePanels(ctx, func(row int, panel *mat.Dense) {
		weigh(row, panel)
		c.Add(row, panel)
	})
	grad, trace = c.Sum()
	return grad, trace, err
}
