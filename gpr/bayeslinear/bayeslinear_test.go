package bayeslinear_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayeslinear"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tol)
	}
}

func TestEqualsTheProcessWithTheMatchingKernel(t *testing.T) {
	// (1 + xy)² = 1 + 2xy + x²y²
	basis := bayeslinear.Basis{Size: 3, At: func(dst, x []float64) { dst[0], dst[1], dst[2] = 1, math.Sqrt2*x[0], x[0]*x[0] }}
	rng, at := rand.New(rand.NewPCG(1, 2)), mat.Column([]float64{-2, 0.3})
	for _, n := range []int{1, 2, 256, 300, 800} {
		x, y := make([]float64, n), make([]float64, n)
		for i := range x {
			x[i] = rng.NormFloat64()
			y[i] = math.Sin(x[i]) + 0.3*rng.NormFloat64()
		}
		m := must(bayeslinear.New(mat.Column(x), y, basis, 2.5, 0.1))
		process := must(gpr.New(mat.Column(x), y, kernel.Scale(2.5, kernel.Polynomial(2, 1)), 0.1))
		near(t, "likelihood", m.LogLikelihood(), process.LogLikelihood(), 1e-8)
		want := must(process.Predict(at))
		for i, p := range must(m.Predict(at)) {
			near(t, "mean", p.Mean, want[i].Mean, 1e-9)
			near(t, "variance", p.Variance, want[i].Variance, 1e-9)
			near(t, "noise", p.NoiseVariance, 0.1, 0)
		}
	}
}

func TestWeightsMatchTheNormalEquations(t *testing.T) {
	// ΦᵀΦ/0.5 + I/2 = [6.5 6; 6 10.5], and Φᵀy/0.5 = [18, 26].
	m := must(bayeslinear.New(mat.Column([]float64{0, 1, 2}), []float64{1, 3, 5}, bayeslinear.Basis{}, 2, 0.5))
	const det = 6.5*10.5 - 36
	for i, row := range [][]float64{{10.5 / det, -6 / det}, {-6 / det, 6.5 / det}} {
		near(t, "weight", m.Weights()[i], 18*row[0]+26*row[1], 1e-14)
		for j, want := range row {
			near(t, "covariance", m.WeightCovariance().At(i, j), want, 1e-14)
		}
	}
}

func TestTimestampsKeepTheirDigits(t *testing.T) {
	x, y := make([]float64, 101), make([]float64, 101)
	for i := range x {
		x[i], y[i] = 1.7e9+float64(i), 2*float64(i)
	}
	m := must(bayeslinear.New(mat.Column(x), y, bayeslinear.Basis{}, 1e40, 1))
	near(t, "slope", m.Weights()[1], 2, 1e-7)
	near(t, "variance at the middle", must(m.Predict(mat.Column(x[50:51])))[0].Variance, 1.0/101, 1e-9)
}

func TestBadInputIsNamed(t *testing.T) {
	x, y := mat.Column([]float64{1, -1}), []float64{1, 2}
	root := bayeslinear.Basis{Size: 1, At: func(dst, x []float64) { dst[0] = math.Sqrt(x[0]) }}
	failure := func(_ *bayeslinear.Model, err error) error { return err }
	_, wide := must(bayeslinear.New(x, y, bayeslinear.Basis{}, 1, 1)).Predict(mat.New(1, 2))
	for want, err := range map[string]error{
		"function 0 is NaN at x[1]": failure(bayeslinear.New(x, y, root, 1, 1)),
		"its size is 1000000":       failure(bayeslinear.New(x, y, bayeslinear.Basis{Size: 1e6, At: root.At}, 1, 1)),
		"noise variance 0":          failure(bayeslinear.New(x, y, bayeslinear.Basis{}, 1, 0)),
		"prior variance is -1":      failure(bayeslinear.New(x, y, bayeslinear.Basis{}, -1, -1)),
		"y has 1 values":            failure(bayeslinear.New(x, y[:1], bayeslinear.Basis{}, 1, 1)),
		"not finite":                failure(bayeslinear.New(x, []float64{1e300, 0}, bayeslinear.Basis{}, 1, 1)),
		"x has 2 columns":           wide,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func Example() {
	x, y := mat.Column([]float64{0, 1, 2, 3, 4}), []float64{1.1, 2.9, 5.2, 6.8, 9.1}
	m, err := bayeslinear.New(x, y, bayeslinear.Basis{}, 100, 0.04)
	if err != nil {
		panic(err)
	}
	fmt.Printf("slope %.2f ± %.2f\n", m.Weights()[1], math.Sqrt(m.WeightCovariance().At(1, 1)))
	// Output: slope 1.99 ± 0.06
}
