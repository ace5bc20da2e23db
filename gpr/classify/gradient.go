package classify

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// gradient differentiates the last solve's result in the logs of the kernel's
// parameters. It contracts ∂K with Σ_c (a_c + 2u_c)·a_cᵀ/2 - R_cc/2, symmetrised.
// The term in u is through the mode: u = (I - R·K)·s, for s = -∂logDet/∂f / 2.
func (l *laplace) gradient(ctx context.Context) ([]float64, error) {
	t, blocks := l.vector(), l.logisticBlock
	if l.coupling != nil {
		blocks = l.softmaxBlocks
	}
	if err := blocks(ctx, t); err != nil {
		return nil, err
	}
	v, _, _ := l.direction(t) // -2u
	simd.AddScaled(v, l.weights, -1)
	simd.Affine(v, v, -0.25, 0) // (a + 2u)/4

	contraction := infer.NewContraction(l.kernel, l.x)
	err := l.eachPanel(ctx, l.sum, func(row int, panel *mat.Dense) {
		w := infer.Whole(panel)
		term := scratch.Get(len(w))
		defer term.Release()
		simd.Affine(w, w, -0.5, 0)
		for c := range l.factors {
			outer(term.Data, l.part(v, c), l.part(l.weights, c), row)
			simd.AddScaled(w, term.Data, 1)
			outer(term.Data, l.part(l.weights, c), l.part(v, c), row)
			simd.AddScaled(w, term.Data, 1)
		}
		contraction.Add(row, panel)
	})
	grad, _ := contraction.Sum()
	return grad, err
}

// logisticBlock leaves R in l.sum, and sets t to ∂logDet/∂f = (1 - diag(R)/D)·(1 - 2p).
func (l *laplace) logisticBlock(ctx context.Context, t []float64) error {
	if l.sum == nil {
		l.sum = newTriangle(l.rows)
	}
	l.sum.clear()
	err := l.addE(ctx, l.sum, 0)
	for i, class := range l.classes {
		t[i] = (1 - l.sum.diagonal(i)/l.curvature[i]) * (1 - 2*(float64(class)-l.slope[i]))
	}
	return err
}

// softmaxBlocks turns the S in l.sum into ΣR_cc. Each R_cc is E_c - GᵀG, where G
// is E_c whitened by S's factor. It sets t to ∂logDet/∂f = q_c - p_c·Σq, where
// q = 1 - diag(R)/D.
func (l *laplace) softmaxBlocks(ctx context.Context, t []float64) error {
	e, buffer := newTriangle(l.rows), scratch.Get(l.stride*l.stride)
	defer buffer.Release()
	clear(buffer.Data)
	g := scratch.Split(make([][]float64, len(e)), buffer.Data)
	for c := range l.factors {
		e.clear()
		if err := l.addE(ctx, e, c); err != nil {
			return err
		}
		err := l.coupling.ForwardPanels(ctx, l.rows, func(col int, panel *mat.Dense) {
			e.columns(infer.Whole(panel), col)
		}, func(col int, panel *mat.Dense) {
			own := g[col/width]
			copy(own, infer.Whole(panel))
			var squares simd.Lanes
			simd.AddDots(&squares, own, own)
			for r, square := range squares[:min(width, l.rows-col)] {
				i := c*l.stride + col + r
				t[i] = 1 - (e.diagonal(col+r)-square)/l.curvature[i]
			}
		})
		if err == nil {
			err = l.sum.subtractGram(ctx, g, l.workers)
		}
		if err != nil {
			return err
		}
	}
	l.center(t)
	return nil
}
