package sparse

import (
	"context"
	"math"
	"sync"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A posterior holds three triangles of side m. Its problem may have no rows.
type posterior struct {
	*basis
	problem solve.Problem
	sums    sums
	inner   *chol.Factor // of B, with one worker
	weights [][]float64  // L⁻ᵀB⁻¹V·D⁻¹ times each target
	gram    *mat.Dense
	gap     func() float64 // worked out once
}

// keptShare is the least of a sum that woodbury's subtraction may leave: nine digits.
const keptShare = 1e-7

// condition solves p from the sums over its rows, in m³/3 operations. It keeps them.
func (b *basis) condition(ctx context.Context, p solve.Problem, sums sums) (*posterior, error) {
	s := &posterior{basis: b, problem: p, sums: sums}
	s.gap = sync.OnceValue(s.newGap)
	var err error
	if s.inner, s.weights, s.gram, err = s.woodbury(ctx, 1); err != nil {
		return nil, err
	}
	cancelled := false
	for t, w := range s.weights {
		s.inner.BackwardVec(w, w)
		cancelled = cancelled || s.gram.At(t, t) < keptShare*sums.row(b.size + t)[b.size+t]
	}
	var whitened *mat.Dense
	if cancelled && p.Rows() > 0 {
		whitened = solve.Gram(nil, s.weights, s.weights)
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
func (s *posterior) woodbury(ctx context.Context, shift float64) (factor *chol.Factor, solved [][]float64, gram *mat.Dense, err error) {
	m := s.size
	factor = chol.New(chol.WithWorkers(1))
	err = factor.Fill(ctx, m, func(row int, view *mat.Dense) {
		_, count := view.Dims()
		values := panel.Of(view)
		for r := range count {
			for j, v := range s.sums.row(row + r) {
				values[j*width+r] = v
			}
			values[(row+r)*width+r] += shift
		}
	})
	if err != nil {
		return nil, nil, nil, solve.Explain(err, "with so little noise")
	}
	for t := range s.targets {
		solved = append(solved, factor.ForwardVec(nil, s.sums.row(m + t)[:m]))
	}
	gram = solve.Gram(nil, solved, solved)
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
func (s *posterior) regram(ctx context.Context, ofWeights *mat.Dense) error {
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

func (*posterior) Name() string { return name }

// Evidence counts the trace term as part of the log determinant.
func (s *posterior) Evidence() (*mat.Dense, float64) {
	return s.gram, s.sums[logNoiseAt] + s.inner.LogDet() + s.sums[traceAt]
}

// misfit is that of the best trend, or NaN if there is none.
func misfit(gram *mat.Dense) float64 {
	gls, _ := data.LeastSquares(gram)
	return gls.Misfit
}

// bound returns the bound, up to a constant.
func (s *posterior) bound() float64 {
	gram, logDet := s.Evidence()
	return -(misfit(gram) + logDet) / 2
}

func (s *posterior) Gap() float64 { return s.gap() }

// newGap returns how far the bound may be below the exact log likelihood, in m³/3
// operations. With τ for the trace term, Ky lies between VᵀV + D and
// VᵀV + (1+τ)D. The first limits its determinant, and the second its misfit.
func (s *posterior) newGap() float64 {
	trace := s.sums[traceAt]
	own := misfit(s.gram)
	scaled := own // 1+τ times the second's misfit is no less
	_, _, gram, err := s.woodbury(context.Background(), 1+trace)
	if err == nil && misfit(gram) > scaled {
		scaled = misfit(gram)
	}
	return (trace + max(0, own-scaled/(1+trace))) / 2
}

// Retarget keeps the points.
func (s *posterior) Retarget(ctx context.Context, p solve.Problem, _ float64) (solve.Posterior, error) {
	return s.solver.onPoints(ctx, p, s.points)
}
