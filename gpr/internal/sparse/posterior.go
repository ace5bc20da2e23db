package sparse

import (
	"context"
	"errors"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Posterior holds three triangles of side m. Its problem may have no rows.
type Posterior struct {
	*Basis
	problem infer.Problem
	sums    Sums
	inner   *chol.Factor // of B, with one worker
	weights [][]float64  // L⁻ᵀB⁻¹V·D⁻¹ times each target
	gram    *mat.Dense
}

// Posterior solves p from the sums over its rows, in m³/3 operations. It keeps them.
func (b *Basis) Posterior(ctx context.Context, p infer.Problem, sums Sums) (*Posterior, error) {
	s := &Posterior{Basis: b, problem: p, sums: sums}
	var err error
	if s.inner, s.weights, s.gram, err = s.woodbury(ctx, 1); err != nil {
		return nil, err
	}
	cancelled := false // if woodbury's subtraction took over 7 digits
	for t, w := range s.weights {
		s.inner.BackwardVec(w, w)
		cancelled = cancelled || s.gram.At(t, t) < 1e-7*sums.row(b.size + t)[b.size+t]
	}
	var whitened *mat.Dense
	if cancelled && p.Rows() > 0 {
		whitened = infer.Gram(s.weights, s.weights)
	}
	for _, w := range s.weights {
		b.factor.BackwardVec(w, w)
	}
	if whitened != nil {
		err = s.regram(ctx, whitened)
	}
	return s, err
}

// woodbury returns the factor R of shift·I + V·D⁻¹Vᵀ, R⁻¹V·D⁻¹T, and
// shift·Tᵀ(VᵀV + shift·D)⁻¹T.
func (s *Posterior) woodbury(ctx context.Context, shift float64) (factor *chol.Factor, solved [][]float64, gram *mat.Dense, err error) {
	m := s.size
	factor = chol.New(chol.WithWorkers(1))
	err = factor.Fill(ctx, m, func(row int, panel *mat.Dense) {
		_, count := panel.Dims()
		data := infer.Whole(panel)
		for r := range count {
			for j, v := range s.sums.row(row + r) {
				data[j*width+r] = v
			}
			data[(row+r)*width+r] += shift
		}
	})
	if err != nil {
		return nil, nil, nil, explain(err, "with so little noise")
	}
	for t := range s.targets {
		solved = append(solved, factor.ForwardVec(nil, s.sums.row(m + t)[:m]))
	}
	gram = infer.Gram(solved, solved)
	for t := range s.targets {
		for u, v := range s.sums.row(m + t)[m:] {
			gram.Set(t, u, v-gram.At(t, u))
			gram.Set(u, t, gram.At(t, u))
		}
	}
	return factor, solved, gram, nil
}

// regram replaces a gram that lost its digits in woodbury's subtraction, as
// happens with little noise. It is also the weights' gram plus that of the
// weighted residuals, in which nothing cancels.
func (s *Posterior) regram(ctx context.Context, ofWeights *mat.Dense) error {
	p := &s.problem
	s.gram = ofWeights
	total, _ := s.gram.Data()
	return s.sweep(ctx, p, p.X, s.weights, total, func(in *block, share []float64) step {
		return func() error {
			for i := range in.count {
				residuals := in.means[i*s.targets:][:s.targets]
				for t, target := range p.Targets {
					residuals[t] = (target[in.first+i] - residuals[t]) / math.Sqrt(p.NoiseAt(in.first+i))
				}
				for t, r := range residuals {
					simd.AddScaled(share[t*s.targets:][:s.targets], residuals, r)
				}
			}
			return nil
		}
	})
}

func (*Posterior) Name() string { return Name }

// Evidence counts the trace term as part of the log determinant.
func (s *Posterior) Evidence() (*mat.Dense, float64) {
	return s.gram, s.sums[logNoiseAt] + s.inner.LogDet() + s.sums[traceAt]
}

// profile is infer.Profile in new memory.
func profile(gram *mat.Dense) (mix []float64, misfit float64, trend *chol.Factor) {
	trend = chol.New()
	mix, misfit, _ = infer.Profile(nil, trend, gram)
	return mix, misfit, trend
}

// bound returns the bound, up to a constant.
func (s *Posterior) bound() float64 {
	gram, logDet := s.Evidence()
	_, misfit, _ := profile(gram)
	return -(misfit + logDet) / 2
}

// Gap returns how far the bound may be below the exact log likelihood, in m³/3
// operations. With τ for the trace term, Ky lies between VᵀV + D and
// VᵀV + (1+τ)D. The first limits its determinant, and the second its misfit.
func (s *Posterior) Gap() float64 {
	trace := s.sums[traceAt]
	_, misfit, _ := profile(s.gram)
	scaled := misfit // 1+τ times the second's misfit is no less
	if _, _, gram, err := s.woodbury(context.Background(), 1+trace); err == nil {
		if _, v, _ := profile(gram); v > scaled {
			scaled = v
		}
	}
	return (trace + max(0, misfit-scaled/(1+trace))) / 2
}

// uncertain sets dst to vᵀB⁻¹v for each row of a block.
func (s *Posterior) uncertain(dst []float64, in *block) error {
	return s.inner.ForwardPanels(context.Background(), in.count,
		func(i int, panel *mat.Dense) { copy(infer.Whole(panel), in.v[i/width]) },
		func(i int, panel *mat.Dense) {
			sum := squares(infer.Whole(panel))
			copy(dst[i:in.count], sum[:])
		})
}

// Predict takes the variance as k(x, x) - |v|² + vᵀB⁻¹v, in 2m² operations.
func (s *Posterior) Predict(means, variances []float64, x *mat.Dense) error {
	if variances == nil {
		infer.Means(means, s.kernel, s.points, s.weights, x, s.problem.Workers)
		return nil
	}
	if len(variances) == 1 {
		kernel.Diagonal(variances, s.kernel, x)
		b := infer.MeansAt(means, s.kernel, s.points, s.weights, x)
		defer b.Release()
		variances[0] -= simd.Dot(s.factor.ForwardVec(b.Data, b.Data), b.Data)
		variances[0] += simd.Dot(s.inner.ForwardVec(b.Data, b.Data), b.Data)
		return nil
	}
	return s.sweep(context.Background(), &s.problem, x, s.weights, nil, func(in *block, _ []float64) step {
		return func() error {
			copy(means[in.first*s.targets:], in.means[:in.count*s.targets])
			own := variances[in.first:][:in.count]
			err := s.uncertain(own, in)
			simd.AddScaled(own, in.left[:in.count], 1)
			return err
		}
	})
}

func (s *Posterior) Expansion() (*mat.Dense, [][]float64, error) { return s.points, s.weights, nil }

// Solve applies L⁻ᵀ(I - B⁻¹)L⁻¹.
func (s *Posterior) Solve(b *mat.Dense) (*mat.Dense, error) {
	v := s.factor.Forward(nil, b)
	kept, _ := v.Data()
	lost, _ := s.inner.Solve(nil, v).Data()
	simd.AddScaled(kept, lost, -1)
	return s.factor.Backward(v, v), nil
}

// LeaveOneOut keeps the inducing points. It applies Woodbury's identity to
// VᵀV + D, and then scales each row's results so that the closed form has the
// same mean, and a variance that includes what the points do not explain.
func (s *Posterior) LeaveOneOut() (weights [][]float64, precision []float64, err error) {
	p := &s.problem
	if p.Rows() == 0 {
		return nil, nil, errors.New("gpr: LeaveOneOut needs the model's rows, and a model from a Summary keeps none")
	}
	for range s.targets {
		weights = append(weights, make([]float64, p.Rows()))
	}
	precision = make([]float64, p.Rows())
	mix, _, trend := profile(s.gram)
	err = s.sweep(context.Background(), p, p.X, s.weights, nil, func(in *block, _ []float64) step {
		whitened := make([]float64, s.targets-1)
		return func() error {
			err := s.uncertain(precision[in.first:], in)
			for i := range in.count {
				row, alpha := in.first+i, in.means[i*s.targets:][:s.targets]
				d := p.NoiseAt(row)
				for t, target := range p.Targets {
					alpha[t] = (target[row] - alpha[t]) / d
				}
				own := (1 - precision[row]/d) / d
				trend.ForwardVec(whitened, alpha[1:])
				shrink := 1 / (1 + max(0, in.left[i])*max(0, own-simd.Dot(whitened, whitened)))
				precision[row], weights[0][row] = shrink*own, shrink*simd.Dot(mix, alpha)
				for t := 1; t < s.targets; t++ {
					weights[t][row] = math.Sqrt(shrink) * alpha[t]
					weights[0][row] -= mix[t] * weights[t][row]
				}
			}
			return err
		}
	})
	return weights, precision, err
}
