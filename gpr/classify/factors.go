package classify

import (
	"context"
	"errors"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// This file is the linear algebra of one Newton step.

// direction returns df = (K⁻¹ + W)⁻¹r, da = K⁻¹df = r - R·K·r, and rᵀdf.
func (l *laplace) direction(r []float64) (da, df []float64, decrement float64) {
	da, df = l.vector(), l.vector()
	l.applyKernel(df, r)
	l.applyE(da, df)
	shared := make([]float64, l.stride)
	for c := range l.factors {
		simd.AddScaled(shared, l.part(da, c), 1)
	}
	l.coupling.SolveVec(shared[:l.rows], shared[:l.rows])
	for c := range l.factors {
		simd.AddScaled(l.part(df, c), shared, -1)
	}
	l.applyE(da, df)
	simd.Affine(da, da, -1, 0)
	simd.AddScaled(da, r, 1)
	l.applyKernel(df, da)
	return da, df, simd.Dot(r, df)
}

func (l *laplace) applyKernel(dst, v []float64) {
	for c := range l.factors {
		l.gram.MulVec(l.part(dst, c), l.part(v, c))
	}
}

func (l *laplace) applyE(dst, v []float64) {
	simd.Mul(dst, v, l.roots)
	for c, factor := range l.factors {
		own := l.part(dst, c)[:l.rows]
		factor.SolveVec(own, own)
	}
	simd.Mul(dst, dst, l.roots)
}

// factorize makes the factors those of the curvature at hand.
func (l *laplace) factorize(ctx context.Context) error {
	simd.Sqrt(l.roots, l.curvature)
	l.sum.Clear()
	for c, factor := range l.factors {
		roots := l.part(l.roots, c)
		err := factor.Fill(ctx, l.rows, func(row int, view *mat.Dense) {
			b := panel.Of(view)
			panel.Outer(b, roots[row:], roots)
			simd.Mul(b, b, l.gram[row/width][:len(b)])
			for i := row; i < len(b)/width; i++ {
				b[i*width+i-row]++
			}
		})
		if err == nil {
			err = l.addE(ctx, l.sum, c)
		}
		if err != nil {
			return explain(err)
		}
	}
	return explain(l.coupling.Fill(ctx, l.rows, func(row int, view *mat.Dense) { copy(panel.Of(view), l.sum[row/width]) }))
}

// explain puts a failed factorisation in the terms of the kernel.
func explain(err error) error {
	err = solve.FromPivot(err)
	if errors.Is(err, check.ErrSingular) {
		return errRounding
	}
	return err
}

// addE adds class c's E to t.
func (l *laplace) addE(ctx context.Context, t panel.Triangle, c int) error {
	roots := l.part(l.roots, c)
	return l.factors[c].InversePanels(ctx, func(row int, view *mat.Dense) {
		inverse := panel.Of(view)
		scales := scratch.Get(len(inverse))
		defer scales.Release()
		panel.Outer(scales.Data, roots[row:], roots)
		simd.AddMul(t[row/width][:len(inverse)], scales.Data, inverse)
	})
}

// logDet returns log|I + K·W|, which is Σ log|B| + log|S|.
func (p *posterior) logDet() (sum float64) {
	for _, factor := range p.factors {
		sum += factor.LogDet()
	}
	return sum + p.coupling.LogDet()
}
