package kernel

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFeaturesHaveTheKernelsCovariance(t *testing.T) {
	const rounds, count = 4, 4 * featureCount
	rng, x := rand.New(rand.NewPCG(1, 2)), [][]float64{{0.3, -0.5}, {0.5, -0.5}, {-0.4, 0.2}}
	for _, text := range []string{
		"3*rbf(0.5, 2)", "matern12(0.8)", "matern32(0.8)", "matern52(0.5, 2)", "rq(0.7, alpha=0.5)", "rq(0.7, alpha=1e5)", "rq(0.1, alpha=1e-4)",
		"periodic(0.8, 2, period=[1.1, 0.6])", "spectral(1, 2, period=[0.7, 3])", "categorical(0.5, 2)", "0.5 + 2*linear(center=1)",
		"polynomial(degree=2, offset=0.5)", "columns(rbf(0.5), 1)*columns(cosine(), 0)", "warp(globe(rbf(150)), 2, 0.5)",
		"rotate(matern32(0.3, 2), angle=30)",
	} {
		k, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		values := [3][count]float64{}
		for round := range rounds {
			var f features
			atPoint(x[2], 2, func(origin tile) { f = asNode(k).features(origin, rng) })
			for i := range x {
				atPoint(x[i], 2, func(point tile) { f(values[i][round*featureCount:][:featureCount], point) })
			}
		}
		// The variances of φ(x_0), and of its differences from the others, to five standard errors.
		for i := range x {
			other := math.Min(float64(i), 1)
			want := k.Eval(x[0], x[0]) + other*(k.Eval(x[i], x[i])-2*k.Eval(x[0], x[i]))
			var second, fourth float64
			for j, v := range values[0] {
				v -= other * values[i][j]
				second, fourth = second+v*v/count, fourth+v*v*v*v/count
			}
			if limit := 5 * math.Sqrt((fourth-second*second)/count); !(math.Abs(second-want) <= limit) {
				t.Errorf("%s at point %d: got %v, want %v ± %.3g", text, i, second, want, limit)
			}
		}
	}
}
