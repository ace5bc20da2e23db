package bayesopt

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// hyperparameters are those of one process. The noise and the main effects are ratios to
// the signal, whose own variance has a closed form.
type hyperparameters []float64

const (
	logNoise     = iota // a variance
	logAmplitude        // of the main effects
	logWidth            // of the scale
	firstInput
)

func logLengthOf(input int) int { return firstInput + 2*input }
func warpOf(input int) int      { return firstInput + 2*input + 1 }

// A prior is a density on a hyperparameter, within bounds.
type prior struct {
	mode, spread, low, high float64
	heavy                   bool // Cauchy's, and not the normal
}

// cost returns the negative log density, up to a constant, and its slope.
func (p prior) cost(v float64) (value, slope float64) {
	z := (v - p.mode) / p.spread
	if p.heavy {
		return math.Log1p(z * z), 2 * z / (1 + z*z) / p.spread
	}
	return z * z / 2, z / p.spread
}

// priors returns that of each hyperparameter. Their numbers were chosen by regret, on the
// half of the optimise suite in bench/peers that is for tuning.
func priors(dimensions int, s *scale, exact bool) []prior {
	noise := prior{mode: -6, spread: 5, low: math.Log(leastNoise), high: 5}
	if exact { // or else a narrow dip would be taken for a wild measurement
		noise.high = noise.mode
	}
	// With a width below the nearest few gaps, the likelihood grows without limit.
	// With one far above them all, the scale is straight already.
	width := prior{mode: s.logQuantile(0.75), spread: 4, low: s.logQuantile(0.1), high: min(s.logQuantile(1)+4, logWidest)}
	all := []prior{logNoise: noise, logAmplitude: {mode: -1, spread: 1.5, low: -6, high: 4}, logWidth: width}
	// Points lie further apart in more dimensions, so each length scale is longer.
	length := prior{mode: math.Log(0.6) + math.Log(float64(dimensions))/4, spread: 1, low: -5, high: 5}
	// Most inputs need no warp, but a few need a strong one.
	warp := prior{mode: 0, spread: 0.6, low: -8, high: 8, heavy: true}
	for range dimensions {
		all = append(all, length, warp)
	}
	return all
}

// An evidence is the negative log posterior of a process's hyperparameters.
type evidence struct {
	*process
	priors  []prior
	workers mat.Workers

	byFeatures features
	byK, pulls *mat.Dense
}

func newEvidence(p *process, exact bool, workers int) *evidence {
	n := len(p.points)
	return &evidence{
		process:    p,
		priors:     priors(len(p.inputs), p.scale, exact),
		workers:    mat.Workers(workers),
		byFeatures: p.newFeatures(n),
		byK:        mat.New(n, n),
		pulls:      mat.New(n, n),
	}
}

// minimize goes on from an earlier result, or starts at the priors' modes if that is empty.
// From there, quick changes may be taken for noise. So if it ends with much noise, it
// also tries a start with short length scales.
func (e *evidence) minimize(ctx context.Context, from lbfgs.Result, evaluations int) (lbfgs.Result, error) {
	const (
		muchNoise = -4 // as a log ratio to the signal
		shorter   = 2  // by a factor of e to this power
	)
	if from.X != nil {
		return e.descend(ctx, from, evaluations)
	}
	var start hyperparameters
	for _, p := range e.priors {
		start = append(start, p.mode)
	}
	first, err := e.descend(ctx, lbfgs.Result{X: start}, evaluations)
	if err != nil || first.X[logNoise] < muchNoise {
		return first, err
	}
	for i := range e.inputs {
		start[logLengthOf(i)] -= shorter
	}
	second, err := e.descend(ctx, lbfgs.Result{X: start}, evaluations)
	if err != nil || second.Value < first.Value {
		return second, err
	}
	return first, nil
}

func (e *evidence) descend(ctx context.Context, from lbfgs.Result, evaluations int) (lbfgs.Result, error) {
	const (
		tolerance   = 0.05 // in log probability: far less than the data can tell apart
		longestStep = 2    // a factor of 7
	)
	if e.scale.flat() {
		return from, nil
	}
	settings := lbfgs.Settings{Tolerance: tolerance, MaxStep: longestStep, Evaluations: evaluations, Memory: from.Memory}
	for _, p := range e.priors {
		settings.Low = append(settings.Low, p.low)
		settings.High = append(settings.High, p.high)
	}
	return lbfgs.Minimize(func(h, grad []float64) (float64, error) { return e.evaluate(ctx, h, grad) }, from.X, settings)
}

// evaluate returns the value and sets its gradient. With a signal variance of s², the value
// is (n log s² + log|K|)/2, less the logs of the scale's Jacobian and of the priors. With
// α = K⁻¹y, its derivative in y is α/s², and that in K is half of K⁻¹ - ααᵀ/s².
func (e *evidence) evaluate(ctx context.Context, h, grad hyperparameters) (float64, error) {
	if err := e.fit(ctx, h); err != nil {
		return 0, err
	}
	jacobian, jacobianSlope := e.scale.logJacobian()
	value := (float64(len(e.points))*math.Log(e.signal)+e.factor.LogDet())/2 - jacobian

	clear(grad)
	targetSlopes := e.scale.signed(e.scale.slopes)
	center(targetSlopes)
	grad[logWidth] = simd.Dot(e.weights, targetSlopes)/e.signal - jacobianSlope
	e.factor.Inverse(e.byK)
	for i, weight := range e.weights {
		simd.AddScaled(e.byK.Row(i), e.weights, -weight/e.signal)
		grad[logNoise] += e.nuggets[i] * e.byK.At(i, i) / 2
	}
	e.differentiateFeatures()
	e.addGradient(grad, e.points, e.rows, e.byFeatures)

	for i, p := range e.priors {
		cost, slope := p.cost(h[i])
		value += cost
		grad[i] += slope
	}
	return value, nil
}

// differentiateFeatures sets byFeatures to the derivatives of Σ byK·K/2. As matrix
// products, they take under half the time of kernel.AddInputGradient.
func (e *evidence) differentiateFeatures() {
	e.workers.Mul(e.byFeatures.effects, e.byK, e.rows.effects)
	kernel.Matrix(e.pulls, maternSlope, e.rows.scaled, e.rows.scaled)
	simd.Mul(elements(e.pulls), elements(e.pulls), elements(e.byK))
	e.workers.Mul(e.byFeatures.scaled, e.pulls, e.rows.scaled)
	ones := slices.Repeat([]float64{1}, len(e.points))
	for i, total := range mat.MulVec(nil, e.pulls, ones) {
		simd.AddScaled(e.byFeatures.scaled.Row(i), e.rows.scaled.Row(i), -total)
	}
}
