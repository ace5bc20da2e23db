package bench_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayeslinear"
	"github.com/krige-go/krige/gpr/functional"
	"github.com/krige-go/krige/gpr/nested"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// askModel has n rows of 4 columns, and a constant mean.
func askModel(n int, text string) *gpr.Model {
	x, y := table(n, 4)
	return must(gpr.New(x, y, must(kernel.Parse(text)), 0.01, gpr.WithMean(gpr.ConstantMean())))
}

var askPoint = []float64{0.2, 0.4, 0.6, 0.8}

func BenchmarkGradientAt(b *testing.B) {
	sizes(b, []int{50, 200, 2000}, func(n int) (float64, func()) {
		m := askModel(n, "matern52()")
		return 0, func() {
			if _, _, err := m.GradientAt(askPoint); err != nil {
				panic(err)
			}
		}
	})
}

// BenchmarkSample makes 10 draws at n points. The smooth kernel's covariance is singular.
func BenchmarkSample(b *testing.B) {
	for _, text := range []string{"matern52()", "rbf(3)"} {
		b.Run(text, func(b *testing.B) {
			sizes(b, []int{200, 2000}, func(n int) (float64, func()) {
				m, source := askModel(201, text), rand.NewPCG(1, 2)
				x, _ := table(n, 4)
				return 0, func() { must(m.Sample(source, x, 10)) }
			})
		})
	}
}

func BenchmarkSamplePrior(b *testing.B) {
	sizes(b, []int{200, 2000}, func(n int) (float64, func()) {
		x, _ := table(n, 4)
		return 0, func() { must(gpr.SamplePrior(rand.NewPCG(1, 2), kernel.Matern52(), x, 10)) }
	})
}

// BenchmarkSampleFunc draws a function and calls it n times. The network kernel has no random features.
func BenchmarkSampleFunc(b *testing.B) {
	for _, text := range []string{"matern52()", "relu()"} {
		b.Run(text, func(b *testing.B) {
			sizes(b, []int{1, 2000}, func(n int) (float64, func()) {
				m := askModel(201, text)
				x, _ := table(n, 4)
				return 0, func() {
					f := must(m.SampleFunc(rand.NewPCG(1, 2)))
					for i := range n {
						must(f(x.Row(i)))
					}
				}
			})
		})
	}
}

func BenchmarkTerm(b *testing.B) {
	x, _ := table(1000, 4)
	sizes(b, []int{200, 2000}, func(n int) (float64, func()) {
		m := askModel(n, "rbf(2) + 0.1*matern32(0.3)")
		return 1000 * power(n, 2), func() { must(must(m.Term(0)).Predict(x)) }
	})
}

func BenchmarkWithTargets(b *testing.B) {
	sizes(b, []int{200, 2000}, func(n int) (float64, func()) {
		m := askModel(n, "matern52()")
		_, y := table(n, 1)
		return 0, func() { must(m.WithTargets(y)) }
	})
}

// BenchmarkBayesLinear has 50 basis functions.
func BenchmarkBayesLinear(b *testing.B) {
	sizes(b, []int{1000, 100_000}, func(n int) (float64, func()) {
		x, y := table(n, 49)
		return 2 * 50 * 50 * float64(n), func() { must(bayeslinear.New(x, y, bayeslinear.Basis{}, 1, 0.01)) }
	})
}

// BenchmarkUncertainInput has n uncertain columns. The RBF kernel has a closed form.
func BenchmarkUncertainInput(b *testing.B) {
	for _, text := range []string{"rbf(0.5)", "matern52()"} {
		b.Run(text, func(b *testing.B) {
			sizes(b, []int{1, 4}, func(n int) (float64, func()) {
				m, variance := must(nested.NewUncertain(askModel(200, text))), make([]float64, 4)
				copy(variance, []float64{0.01, 0.01, 0.01, 0.01}[:n])
				return 0, func() { must(m.PredictAt(context.Background(), askPoint, variance)) }
			})
		})
	}
}

func BenchmarkNestedFit(b *testing.B) {
	sizes(b, []int{200}, func(n int) (float64, func()) {
		x, inner := table(n, 2)
		outer := make([]float64, n)
		for i, w := range inner {
			outer[i] = math.Cos(3 * w)
		}
		return 0, func() { must(nested.Fit(context.Background(), x, [][]float64{inner, outer})) }
	})
}

// BenchmarkFunctionalFit has 200 curves of n samples, each a mix of 5 waves.
func BenchmarkFunctionalFit(b *testing.B) {
	sizes(b, []int{50, 5000}, func(n int) (float64, func()) {
		x, y := table(200, 5)
		waves, curves := mat.New(n, 5), make(functional.Curves, len(y))
		for t := range n {
			for j := range 5 {
				waves.Set(t, j, math.Cos(math.Pi*float64(j*t)/float64(n)))
			}
		}
		for i := range curves {
			curves[i] = mat.MulVec(nil, waves, x.Row(i))
		}
		return 0, func() {
			must(functional.Fit(context.Background(), functional.Inputs{Curves: []functional.Curves{curves}}, y))
		}
	})
}
