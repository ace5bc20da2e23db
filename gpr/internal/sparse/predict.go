package sparse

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

// uncertain sets dst to vᵀB⁻¹v for each row of a block.
func (s *posterior) uncertain(dst []float64, in *block) error {
	fill := func(i int, view *mat.Dense) { copy(panel.Of(view), in.v[i/width]) }
	square := func(i int, view *mat.Dense) {
		squares := panel.Dots(panel.Of(view), panel.Of(view))
		copy(dst[i:in.count], squares[:])
	}
	return s.inner.ForwardPanels(context.Background(), in.count, fill, square)
}

// Predict takes the variance as k(x, x) - |v|² + vᵀB⁻¹v, in 2m² operations.
func (s *posterior) Predict(ctx context.Context, q solve.Query) error {
	if q.Variances == nil || q.Term != nil || !q.Pointwise() {
		return solve.FromExpansion(ctx, s, q)
	}
	means, variances := q.Means, q.Variances
	if len(variances) == 1 {
		kernel.Diagonal(variances, s.kernel, q.X)
		b := s.Expansion().MeansAt(means, q.X)
		defer b.Release()
		v := s.factor.ForwardVec(b.Data, b.Data)
		variances[0] -= simd.Dot(v, v)
		s.inner.ForwardVec(v, v)
		variances[0] += simd.Dot(v, v)
		return nil
	}
	return s.sweep(ctx, &s.problem, q.X, s.weights, nil, func(in *block, _ []float64) step {
		return func() error {
			copy(means[in.first*s.targets:], in.means[:in.count*s.targets])
			own := variances[in.first:][:in.count]
			err := s.uncertain(own, in)
			simd.AddScaled(own, in.left[:in.count], 1)
			return err
		}
	})
}

func (s *posterior) Expansion() solve.Expansion {
	return solve.Expansion{Kernel: s.kernel, Centers: s.points, Weights: s.weights, Workers: s.problem.Workers}
}

// Reduce applies L⁻ᵀ(I - B⁻¹)L⁻¹.
func (s *posterior) Reduce(_ context.Context, b *mat.Dense) error {
	s.factor.Forward(b, b)
	for i, lost := range data.RowsOf(s.inner.Solve(nil, b)) {
		simd.AddScaled(b.Row(i), lost, -1)
	}
	s.factor.Backward(b, b)
	return nil
}

// Invert keeps the inducing points. It applies Woodbury's identity to VᵀV + D, and
// then scales each row's results so that the closed form for leaving it out has the
// same mean, and a variance that includes what the points do not explain.
func (s *posterior) Invert(ctx context.Context) (weights [][]float64, precision []float64, err error) {
	p := &s.problem
	gls, err := data.LeastSquares(s.gram)
	if err != nil {
		return nil, nil, err
	}
	weights = data.RowsOf(mat.New(s.targets, p.Rows()))
	precision = make([]float64, p.Rows())
	err = s.sweep(ctx, p, p.X, s.weights, nil, func(in *block, _ []float64) step {
		uncertain, basis := make([]float64, batch), make([]float64, s.targets-1)
		return func() error {
			err := s.uncertain(uncertain, in)
			for i := range in.count {
				row := in.first + i
				d := p.NoiseAt(row)
				alpha := in.means[i*s.targets:][:s.targets]
				for t, target := range p.Targets {
					alpha[t] = (target[row] - alpha[t]) / d
				}
				own := (1 - uncertain[i]/d) / d
				copy(basis, alpha[1:])
				shrink := 1 / (1 + max(0, in.left[i])*max(0, own-gls.Variance(basis)))
				precision[row] = shrink * own
				weights[0][row] = shrink * simd.Dot(gls.Mix, alpha)
				for t := 1; t < s.targets; t++ {
					weights[t][row] = math.Sqrt(shrink) * alpha[t]
					weights[0][row] -= gls.Mix[t] * weights[t][row]
				}
			}
			return err
		}
	})
	return weights, precision, err
}
