package sparse

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Gradient holds the inducing points still. It takes 3m² operations a row.
func (s *posterior) Gradient(ctx context.Context, mix, byRow []float64) (solve.Gradient, error) {
	g, _, err := s.derive(ctx, mix, byRow, false)
	return g, err
}

// slopes are sums of derivatives, which lie end to end in some memory.
type slopes struct {
	params []float64
	noise  *float64
	places *mat.Dense // of the points
}

func (s *posterior) slopesIn(memory []float64) slopes {
	_, cols := s.points.Dims()
	at := len(memory) - s.size*cols
	return slopes{memory[: at-1 : at-1], &memory[at-1], mat.FromSlice(s.size, cols, memory[at:])}
}

// derive returns Gradient and, if asked, the derivatives in the points' places.
// With u for the mixed weights, α for a row's residual over its noise d, and
// S = I - B⁻¹, the bound's derivatives are
//
//	in K(Z, x):  α·u + L⁻ᵀS·v/d
//	in K(Z, Z):  -(u·uᵀ + L⁻ᵀ(B - I - S)L⁻¹)/2
//	in k(x, x):  -1/2d
//	in d:        (α² - 1/d + (k(x, x) - |v|² + vᵀB⁻¹v)/d²)/2
//
// To apply L⁻ᵀS·L⁻¹ to K(Z, x) would save a solve, but lose the digits of a smooth kernel.
func (s *posterior) derive(ctx context.Context, mix, byRow []float64, withPlaces bool) (g solve.Gradient, places []float64, err error) {
	p, m := &s.problem, s.size
	_, cols := s.points.Dims()
	u := solve.Mix(s.weights, mix)
	memory := make([]float64, len(kernel.Params(s.kernel))+1+m*cols)
	total := s.slopesIn(memory)
	places, _ = total.places.Data()

	pull, among, explained := s.adjoints(u)
	kernel.AddGradient(total.params, s.kernel, among, s.points, s.points)
	if withPlaces {
		kernel.AddInputGradient(total.places, s.kernel, among, s.points, s.points)
		simd.Affine(places, places, 2, 0) // a point is in a row and in a column
	}
	eachRow := p.RowNoise != nil || byRow != nil
	if !eachRow { // then Σ vᵀB⁻¹v/d is the trace of S, which saves a solve for each row
		*total.noise = explained / p.NoiseAt(0) / 2
	}

	err = s.sweep(ctx, p, p.X, [][]float64{u}, memory, func(in *block, share []float64) step {
		sum := s.slopesIn(share)
		all, flipped := in.borrow(batch, m), in.borrow(m, batch)
		uncertain, residuals := make([]float64, batch), make([]float64, batch)
		return func() error {
			if eachRow {
				if err := s.uncertain(uncertain, in); err != nil {
					return err
				}
			}
			clear(residuals)
			for i := range in.count {
				row := in.first + i
				residuals[i] = -in.means[i]
				for t, target := range p.Targets {
					residuals[i] += mix[t] * target[row]
				}
				d := p.NoiseAt(row)
				slope := ((residuals[i]*residuals[i]+max(0, in.left[i])+uncertain[i])/d - 1) / d / 2
				*sum.noise += slope
				if byRow != nil {
					byRow[row] = slope
				}
			}
			w := all[:len(in.v)] // becomes the derivatives in K(x, Z)
			for i := range w {
				panel.Outer(w[i][:m*width], residuals[i*width:], u)
				clear(w[i][m*width:])
			}
			w.SubProduct(in.v, pull, m)
			in.addParamSlopes(sum.params, p, w)
			if withPlaces {
				flipped.Transpose(w)
				in.addPlaceSlopes(sum.places, flipped)
			}
			return nil
		}
	})
	return solve.Gradient{Params: total.params, Noise: *total.noise}, places, err
}

// addParamSlopes divides each row of w by its noise, and adds what comes through
// K(x, Z) and k(x, x).
func (b *block) addParamSlopes(sum []float64, p *solve.Problem, w panel.Matrix) {
	var diagonal simd.Tile
	for i := range w {
		first, count := panel.Span(i, b.count)
		var precisions panel.Lanes
		for r := range count {
			precisions[r] = 1 / p.NoiseAt(b.first+first+r)
			diagonal[r*width+r] = -precisions[r] / 2
		}
		panel.Scale(w[i], &precisions)
		rows := data.Slice(&b.x, first, count)
		kernel.AddGradient(sum, b.kernel, panel.View(w[i], b.size, count), b.points, rows)
		kernel.AddGradient(sum, b.kernel, panel.View(diagonal[:], count, count), rows, rows)
	}
}

// addPlaceSlopes adds what comes through K(Z, x), given the derivatives in that.
func (b *block) addPlaceSlopes(sum *mat.Dense, w panel.Matrix) {
	for j := range w {
		first, count := panel.Span(j, b.size)
		kernel.AddInputGradient(data.Slice(sum, first, count), b.kernel, panel.View(w[j], b.count, count), &b.x, data.Slice(b.points, first, count))
	}
}

// adjoints returns -L⁻ᵀS, the derivatives in K(Z, Z), and the trace of S.
func (s *posterior) adjoints(u []float64) (pull panel.Matrix, among *mat.Dense, trace float64) {
	m := s.size
	negated := s.inner.Inverse(nil) // becomes -S
	among = mat.New(m, m)
	for i := range m {
		row := negated.Row(i)
		row[i]--
		trace -= row[i]
		for j, v := range s.sums.row(i) {
			among.Row(i)[j], among.Row(j)[i] = v+row[j], v+row[j]
		}
	}
	among = mat.Transpose(nil, s.factor.Backward(among, among))
	s.factor.Backward(among, among)
	for i := range m {
		row := among.Row(i)
		simd.AddScaled(row, u, u[i])
		simd.Affine(row, row, -0.5, 0)
		row[i] *= 1 + nugget
	}
	return panel.Pack(s.factor.Backward(negated, negated)), among, trace
}
