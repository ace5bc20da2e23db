package classify

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// gradient contracts ∂K with Σ_c (a_c + 2u_c)·a_cᵀ/2 - R_cc/2, symmetrised.
// The term in u is through the mode: u = (I - R·K)·s, for s = -∂logDet/∂f / 2.
func (l *laplace) gradient(ctx context.Context) ([]float64, error) {
	t := l.vector()
	if err := l.blocks(ctx, t); err != nil {
		return nil, err
	}
	v, _, _ := l.direction(t) // -2u
	simd.AddScaled(v, l.weights, -1)
	simd.Affine(v, v, -0.25, 0) // (a + 2u)/4

	contraction := solve.NewContraction(l.kernel, l.x, nil)
	err := l.eachPanel(ctx, l.sum, func(row int, view *mat.Dense) {
		w := panel.Of(view)
		simd.Affine(w, w, -0.5, 0)
		for c := range l.factors {
			panel.AddOuter(w, l.part(l.weights, c)[row:], l.part(v, c))
			panel.AddOuter(w, l.part(v, c)[row:], l.part(l.weights, c))
		}
		contraction.Add(row, view)
	})
	return contraction.Sum().Params, err
}

// blocks turns the S in l.sum into ΣR_cc. Each R_cc is E_c - GᵀG, where G
// is E_c whitened by S's factor. It sets t to ∂logDet/∂f = q_c - p_c·Σq, where
// q = 1 - diag(R)/D.
func (l *laplace) blocks(ctx context.Context, t []float64) error {
	own := scratch.Get(panel.TriangleSize(l.rows))
	defer own.Release()
	e := panel.TriangleIn(own.Data, l.rows)
	g, memory := panel.Borrow(l.rows, l.rows)
	defer memory.Release()
	for c := range l.factors {
		e.Clear()
		if err := l.addE(ctx, e, c); err != nil {
			return err
		}
		fill := func(col int, view *mat.Dense) { e.Unfold(panel.Of(view), col/width) }
		keep := func(col int, view *mat.Dense) {
			p := col / width
			g.SetPanel(p, view)
			squares := panel.Dots(g[p], g[p])
			for r, square := range squares[:min(width, l.rows-col)] {
				i := c*l.stride + col + r
				t[i] = 1 - (e.At(col+r, col+r)-square)/l.curvature[i]
			}
		}
		if err := l.coupling.ForwardPanels(ctx, l.rows, fill, keep); err != nil {
			return err
		}
		if err := l.sum.SubGram(ctx, g, l.rows, l.workers); err != nil {
			return err
		}
	}
	l.center(t)
	return nil
}
