package bayesopt

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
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

func TestLogCDFMatchesErfc(t *testing.T) {
	for z := -30.0; z < 9; z += 0.37 {
		value, slope := logCDF(z)
		below := math.Erfc(-z/math.Sqrt2) / 2
		near(t, "log Φ", value, math.Log(below), 1e-13)
		near(t, "φ/Φ", slope, math.Exp(-z*z/2)/math.Sqrt(2*math.Pi)/below, 1e-12)
	}
}

func TestImprovementHasTheSlopesOfItsValue(t *testing.T) {
	for _, mean := range []float64{-3, 0, 1, 4.9, 5, 5.1, 40, 1e4} { // the formula changes at 5
		for _, low := range []float64{math.Inf(-1), -0.5} {
			checkGradient(t, func(x, grad []float64) float64 {
				s := logSide(low, 0, x[0], x[1])
				grad[0], grad[1] = s.byMean, s.byDeviation
				return s.value
			}, []float64{mean, 1}, indices(2))
		}
	}
}

// A point below the reference adds to the hypervolume if an outcome dominates it and the front
// does not. So the expected gain is the integral of a product of normal CDFs over such points.
func TestBoxesGiveTheExpectedHypervolume(t *testing.T) {
	const cells, floor, deviation = 40, -1.0, 0.2 // the front lies on the grid's lines
	random := rand.New(rand.NewPCG(1, 2))
	for objectives := 1; objectives <= 3; objectives++ {
		var all []contender
		for range 12 {
			values := make([]float64, objectives)
			for k := range values {
				values[k] = float64(4+random.IntN(16)) / 20
			}
			all = append(all, contender{values: values})
		}
		mean := []float64{0.3, 0.5, 0.4}[:objectives]
		got := 0.0
		for _, b := range undominated(paretoFront(all), make([]float64, objectives), slices.Repeat([]float64{1}, objectives)) {
			volume := 1.0
			for k := range mean {
				volume *= math.Exp(logSide(b.low[k], b.high[k], mean[k], deviation).value)
			}
			got += volume
		}
		want, point := 0.0, make([]float64, objectives)
		for cell := range int(math.Pow(cells, float64(objectives))) {
			mass := 1.0
			for k := range point {
				point[k] = floor + (float64(cell%cells)+0.5)*(1-floor)/cells
				mass *= math.Erfc((mean[k]-point[k])/deviation/math.Sqrt2) / 2 * (1 - floor) / cells
				cell /= cells
			}
			if !slices.ContainsFunc(all, func(c contender) bool { return covers(c.values, point) }) {
				want += mass
			}
		}
		near(t, "the ratio to the midpoint rule", got/want, 1, 5e-3)
	}
}
