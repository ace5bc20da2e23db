package likelihood

import (
	"math"
	"testing"

	"github.com/krige-go/krige/mat"
)

// expect integrates against a standard normal, with steps so fine that a knee does not matter.
func expect(step float64, f func(t float64) float64) (sum float64) {
	for t := -9.0; t <= 9; t += step {
		sum += f(t) * math.Exp(-t*t/2) * step / math.Sqrt(2*math.Pi)
	}
	return sum
}

func near(t *testing.T, what string, f Latent, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s at %+v: got %v, want %v", what, f, got, want)
	}
}

// Each latent is between the knees, across one or both, or far past one.
var latents = []Latent{{3, 0.01, 0.002}, {5.5, 0.3, 0.1}, {6, 1e-3, 1e-4}, {1, 2, 0.5}, {4, 25, 0.01}, {-3, 1e4, 1}, {40, 1, 0.3}}

var logLike = Likelihood{Warp: Warp{Center: 7, Width: 2}}.Over(Warp{Center: 7, Width: 2}.Undo([]float64{2, 5.3}))

func TestMomentsAcrossTheKneesMatchQuadrature(t *testing.T) {
	for _, f := range latents {
		y := func(t float64) float64 { return logLike.curve.Undo(f.Mean + t*math.Sqrt(f.Variance+f.Noise)) }
		p, mean := logLike.Observe(f), expect(2e-4, y)
		near(t, "mean", f, p.Mean, mean, 1e-6)
		near(t, "total variance", f, p.Variance+p.NoiseVariance, expect(2e-4, func(t float64) float64 { return math.Pow(y(t)-mean, 2) }), 1e-6)
		function := expect(0.01, func(t float64) float64 {
			return math.Pow(logLike.Observe(Latent{f.Mean + t*math.Sqrt(f.Variance), 0, f.Noise}).Mean-mean, 2)
		})
		near(t, "the function's variance", f, p.Variance, function, 2e-3)
		d := p.Distribution()
		near(t, "a quantile", f, d.Quantile(0.975), y(1.959963984540054), 1e-9)
		near(t, "its probability", f, d.CDF(y(1.959963984540054)), 0.975, 1e-9)
	}
}

func TestCovarianceAcrossTheKneesMatchesQuadrature(t *testing.T) {
	const correlation = 0.8
	for i, a := range latents[:5] {
		b := latents[i+1]
		b.Noise = a.Noise
		c := mat.New(2, 2)
		c.Set(1, 0, correlation*math.Sqrt(a.Variance*b.Variance))
		Covariance(&logLike, []Latent{a, b}, c)
		meanA, meanB := logLike.Observe(a).Mean, logLike.Observe(b).Mean
		want := expect(0.01, func(t float64) float64 {
			givenA := logLike.Observe(Latent{a.Mean + t*math.Sqrt(a.Variance), 0, a.Noise})
			givenB := logLike.Observe(Latent{b.Mean + correlation*t*math.Sqrt(b.Variance), (1 - correlation*correlation) * b.Variance, b.Noise})
			return (givenA.Mean - meanA) * (givenB.Mean - meanB)
		})
		near(t, "covariance", a, c.At(1, 0), want, 5e-3)
	}
}
