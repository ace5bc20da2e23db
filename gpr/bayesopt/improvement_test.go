package bayesopt

import (
	"math"
	"testing"

	"github.com/krige-go/krige/gpr"
)

func TestLogHMatchesHighPrecisionValues(t *testing.T) {
	for z, want := range map[float64]float64{
		0: -0.918938533205, -1: -2.485121025713, -5: -16.744301162661, -10: -55.553122036122, -40: -808.298568356620,
	} {
		if got, _ := logH(z); !(math.Abs(got-want) < 2e-12) {
			t.Errorf("log h(%v) = %.13f, want %.12f", z, got, want)
		}
	}
}

func TestImprovementHasTheSlopesOfItsValue(t *testing.T) {
	value := func(mean, variance float64) float64 {
		v, _, _ := (&surrogate{}).improvement(gpr.Prediction{Mean: mean, Variance: variance})
		return v
	}
	const step = 1e-5
	for _, mean := range []float64{-3, 0, 1, 4.9, 5, 5.1, 40, 1e4} { // the formula changes at 5
		_, byMean, byVariance := (&surrogate{}).improvement(gpr.Prediction{Mean: mean, Variance: 1})
		wantMean := (value(mean+step, 1) - value(mean-step, 1)) / (2 * step)
		wantVariance := (value(mean, 1+step) - value(mean, 1-step)) / (2 * step)
		if !(math.Abs(byMean/wantMean-1) < 1e-6 && math.Abs(byVariance/wantVariance-1) < 1e-6) {
			t.Errorf("mean %v: slopes %v and %v, want %v and %v", mean, byMean, byVariance, wantMean, wantVariance)
		}
	}
}
