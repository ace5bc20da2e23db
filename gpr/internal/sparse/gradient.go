package sparse

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Gradient holds the inducing points still. It takes 3m² operations a row.
func (s *Posterior) Gradient(ctx context.Context, mix []float64) ([]float64, error) {
	grad, _, err := s.derive(ctx, mix, false)
	return grad, err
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
func (s *Posterior) derive(ctx context.Context, mix []float64, withPlaces bool) (grad, places []float64, err error) {
	p, m := &s.problem, s.size
	_, cols := s.points.Dims()
	params, u := len(kernel.Params(s.kernel)), infer.Mix(s.weights, mix)
	total := make([]float64, params+1+m*cols)
	split := func(all []float64) (params []float64, noise *float64, places *mat.Dense) {
		at := len(all) - m*cols
		return all[:at-1], &all[at-1], mat.FromSlice(m, cols, all[at:])
	}

	pull, among, explained := s.adjoints(u)
	byParam, byNoise, byPlace := split(total)
	kernel.AddGradient(byParam, s.kernel, among, s.points, s.points)
	if withPlaces {
		kernel.AddInputGradient(byPlace, s.kernel, among, s.points, s.points)
		simd.Affine(total[params+1:], total[params+1:], 2, 0) // a point is in a row and in a column
	}
	if p.PointNoise == nil { // then Σ vᵀB⁻¹v/d is the trace of S
		*byNoise = explained / p.NoiseAt(0)
	}

	err = s.sweep(ctx, p, p.X, [][]float64{u}, total, func(in *block, share []float64) step {
		byParam, byNoise, byPlace := split(share)
		all, flipped := in.panels(batch/width, len(pull)), in.panels(len(pull), batch/width)
		uncertain, diagonal := make([]float64, batch), make([]float64, tile)
		return func() (err error) {
			if p.PointNoise != nil {
				err = s.uncertain(uncertain, in)
			}
			w := all[:len(in.v)]
			for i, panel := range w { // the residual times u
				var residuals simd.Lanes
				for r := range min(width, in.count-i*width) {
					at := i*width + r
					residuals[r] = -in.means[at]
					for t, target := range p.Targets {
						residuals[r] += mix[t] * target[in.first+at]
					}
					d := p.NoiseAt(in.first + at)
					*byNoise += ((residuals[r]*residuals[r]+max(0, in.left[at])+uncertain[at])/d - 1) / d
				}
				simd.Products(panel[:m*width], simd.Pairs{X: u, Stride: 1, Y: residuals[:]}, origin)
				clear(panel[m*width:])
			}
			subtractProduct(w, in.v, pull)
			for i, panel := range w {
				var precisions simd.Lanes
				rows := in.rows(i)
				count, _ := rows.Dims()
				for r := range count {
					precisions[r] = 1 / p.NoiseAt(in.first+i*width+r)
					diagonal[r*width+r] = -precisions[r] / 2
				}
				scaleRows(panel, &precisions)
				kernel.AddGradient(byParam, s.kernel, in.matrix(panel, m, count), s.points, rows)
				kernel.AddGradient(byParam, s.kernel, in.matrix(diagonal, count, count), rows, rows)
			}
			if withPlaces {
				transpose(flipped, w)
				for j, panel := range flipped {
					count := min(width, m-j*width)
					kernel.AddInputGradient(rowsOf(byPlace, j*width, count), s.kernel, in.matrix(panel, in.count, count), &in.x, rowsOf(s.points, j*width, count))
				}
			}
			return err
		}
	})
	*byNoise *= p.Noise / 2
	return total[: params+1 : params+1], total[params+1:], err
}

var origin = []float64{0}

// adjoints returns -L⁻ᵀS in panels, the derivatives in K(Z, Z), and the trace of S.
func (s *Posterior) adjoints(u []float64) (pull [][]float64, among *mat.Dense, trace float64) {
	m := s.size
	negated, among := s.inner.Inverse(nil), mat.New(m, m)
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
	data, _ := s.factor.Backward(negated, negated).Data()
	for i := 0; i < m; i += width {
		panel := make([]float64, simd.Panels(m)*tile)
		simd.Transpose(panel, width, data[i*m:], m, min(width, m-i), m)
		pull = append(pull, panel)
	}
	return pull, among, trace
}

// subtractProduct takes a·bᵀ from c, for a square b.
func subtractProduct(c, a, b [][]float64) {
	for k := 0; k < len(b); k += simd.Depth {
		end := min(k+simd.Depth, len(b))
		for j, panel := range b {
			simd.MulSub(c, j, a, k, panel[k*tile:end*tile], b[min(j+1, len(b)-1)][k*tile:])
		}
	}
}
