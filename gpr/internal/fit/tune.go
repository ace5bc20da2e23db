package fit

import (
	"cmp"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
)

// tune returns a likelihood whose Params predict the rows better from their cavities, and the
// gain in log probability. It takes a few steps of Fisher scoring, in the logs of those, with
// the scatter of the rows' scores for the information. The noise stays above the rounding of the
// targets' variance.
func tune(rows likelihood.Observed, l likelihood.Likelihood, cavities []likelihood.Latent, variance float64) (likelihood.Likelihood, float64) {
	const (
		mostSteps  = 4
		enough     = 0.02 // a gain after which there is little left
		leastNoise = 1e-12
	)
	if _, tunable := l.Law.(likelihood.Tunable); !tunable {
		return l, 0
	}
	first := data.Sum(l.LogProbabilities(rows, cavities))
	best := first
	for range mostSteps {
		params := l.Params()
		step, promised := scoringStep(l, l.Scores(rows, cavities))
		if !(promised > enough) {
			break
		}
		for _, share := range [...]float64{1, 0.25} {
			values := make([]float64, len(params))
			for j, p := range params {
				values[j] = min(max(p.Value*math.Exp(share*step[j]), cmp.Or(p.Min, leastNoise*variance)), cmp.Or(p.Max, math.Inf(1)))
			}
			next := l.With(values)
			if total := data.Sum(next.LogProbabilities(rows, cavities)); total > best {
				l, best = next, total
				break
			}
		}
	}
	return l, best - first
}

// scoringStep returns the step, and the gain that it promises. A parameter that presses
// on its bound stays there.
func scoringStep(l likelihood.Likelihood, scores [][]float64) (step []float64, promised float64) {
	const (
		longest = 1.5  // in logs
		ridge   = 0.05 // the information of a prior with an sd of 4.5, which keeps a flat direction still
	)
	slopes := make([]float64, len(scores))
	for j, p := range l.Params() {
		slopes[j] = data.Sum(scores[j])
		if slopes[j] < 0 && p.Value <= p.Min || slopes[j] > 0 && p.Max > 0 && p.Value >= p.Max {
			slopes[j] = 0
			clear(scores[j])
		}
	}
	information := solve.Gram(nil, scores, scores)
	for j := range scores {
		information.Row(j)[j] += ridge
	}
	factor, err := chol.Factorize(information)
	if err != nil {
		return nil, 0
	}
	step = factor.SolveVec(nil, slopes)
	if length := math.Sqrt(simd.Dot(step, step)); length > longest {
		simd.Affine(step, step, longest/length, 0)
	}
	return step, simd.Dot(step, slopes) / 2
}
