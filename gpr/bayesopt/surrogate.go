package bayesopt

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

// widestStep caps the step from one value to the next on the log scale, so that a
// penalty such as 1e300 is not a cliff that dwarfs all else.
const widestStep = 2

// A surrogate models a rising function of the objective, on encoded points.
type surrogate struct {
	model  *gpr.Model
	best   float64   // the lowest mean at any trial
	center []float64 // where that is
}

// newSurrogate returns nil until two trials have different values.
func newSurrogate(ctx context.Context, s space, trials []Trial, limits []gpr.Option) (*surrogate, error) {
	var points, values []float64
	for _, t := range trials {
		if check.Finite(t.Value) {
			points = append(points, s.encode(t.X)...)
			values = append(values, t.Value)
		}
	}
	opts := append([]gpr.Option{gpr.WithKernel(s.kernel()), option.Surrogate}, limits...)
	model, y, err := fitBestScale(ctx, mat.FromSlice(len(values), len(s), points), values, opts)
	if model == nil {
		return nil, err
	}
	// The other trials count as exact values, so that none looks worth repeating.
	// A pending one gets what the model expects. A failed one gets a poor value
	// that is still plausible: a cliff would spoil the fit around it.
	noise, lowest := slices.Repeat([]float64{model.NoiseVariance()}, len(y)), slices.Min(y)
	for _, t := range trials {
		if check.Finite(t.Value) {
			continue
		}
		u := s.encode(t.X)
		p, err := model.PredictAt(u)
		if err != nil {
			return nil, err
		}
		if !t.Pending {
			p.Mean = max(p.Mean, lowest) + math.Sqrt(p.Variance)
		}
		points = append(points, u...)
		y = append(y, p.Mean)
		noise = append(noise, 0)
	}
	x := mat.FromSlice(len(y), len(s), points)
	if len(y) > len(values) {
		opts := append([]gpr.Option{gpr.WithPointNoise(noise), gpr.WithMean(gpr.ConstantMean())}, limits...)
		if model, err = gpr.NewContext(ctx, x, y, model.Kernel(), 0, opts...); err != nil {
			return nil, err
		}
	}
	means, err := model.Mean(nil, x)
	if err != nil {
		return nil, err
	}
	best := slices.Min(means)
	return &surrogate{model, best, x.Row(slices.Index(means, best))}, nil
}

// fitBestScale fits the values on two scales, and returns the likelier model with
// its targets, which run from 0 to 1, or nil if no two values differ. One scale is
// straight. The other is log(knee + gap), for the gap above the lowest value,
// which keeps a few huge values from flattening the rest. The knee is the lower
// quartile of the gaps.
func fitBestScale(ctx context.Context, x *mat.Dense, values []float64, opts []gpr.Option) (best *gpr.Model, targets []float64, err error) {
	if len(values) == 0 {
		return nil, nil, nil
	}
	lowest, gaps := slices.Min(values), make([]float64, len(values))
	for i, v := range values {
		gaps[i] = v/4 - lowest/4 // so that a sum of two cannot overflow
	}
	levels := slices.Compact(slices.Sorted(slices.Values(gaps)))
	if len(levels) < 2 {
		return nil, nil, nil
	}
	widest, knee := levels[len(levels)-1], levels[max(1, (len(levels)-1)/4)]
	logs := make([]float64, len(levels))
	for i := 1; i < len(levels); i++ {
		logs[i] = logs[i-1] + min(math.Log((knee+levels[i])/(knee+levels[i-1])), widestStep)
	}
	span := logs[len(logs)-1]
	scales := []func(gap float64) (y, logSlope float64){
		func(gap float64) (float64, float64) { return gap / widest, -math.Log(widest) },
		func(gap float64) (float64, float64) {
			level, _ := slices.BinarySearch(levels, gap)
			return logs[level] / span, -math.Log(knee+gap) - math.Log(span)
		},
	}
	bestEvidence := math.Inf(-1)
	for _, scale := range scales {
		y, evidence := make([]float64, len(gaps)), 0.0
		for i, gap := range gaps {
			var logSlope float64
			y[i], logSlope = scale(gap)
			evidence += logSlope
		}
		model, err := gpr.Fit(ctx, x, y, opts...)
		if err != nil {
			return nil, nil, err
		}
		evidence += model.LogLikelihood()
		if evidence > bestEvidence {
			best, targets, bestEvidence = model, y, evidence
		}
	}
	return best, targets, nil
}

// improvement returns the log of the expected improvement on s.best, and its
// derivatives in p's mean and variance.
func (s *surrogate) improvement(p gpr.Prediction) (value, byMean, byVariance float64) {
	variance := max(p.Variance, 1e-20) // below rounding, for targets from 0 to 1
	sd := math.Sqrt(variance)
	z := (s.best - p.Mean) / sd
	value, slope := logH(z)
	if variance == p.Variance {
		byVariance = (1 - z*slope) / (2 * variance)
	}
	return value + math.Log(sd), -slope / sd, byVariance
}

// logH returns the log of h(z) = φ(z) + zΦ(z), and its derivative Φ/h.
func logH(z float64) (value, slope float64) {
	logDensity := -(z*z + math.Log(2*math.Pi)) / 2
	const cancels, depth = -5, 24.0 // from there, a fraction of that depth is exact to rounding
	if z > cancels {
		below := math.Erfc(-z/math.Sqrt2) / 2
		h := math.Exp(logDensity) + z*below
		return math.Log(h), below / h
	}
	// Here the sum cancels, and then underflows. With t = -z, Laplace's continued
	// fraction is Φ/φ = 1/(t + 1/c) for c = t + 2/(t + 3/(t + …)), so h = φ/(tc + 1).
	c := -z
	for k := depth; k >= 2; k-- {
		c = k/c - z
	}
	return logDensity - math.Log(1-z*c), c
}
