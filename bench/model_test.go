package bench_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var matern = kernel.Scale(1.5, kernel.Matern52(0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2))

// model conditions on n points in 8 columns.
func model(n int) *gpr.Model {
	x, y := table(n, 8)
	return must(gpr.New(x, y, matern, 0.01))
}

func BenchmarkNew(b *testing.B) {
	sizes(b, smallAndLarge, func(n int) (float64, func()) {
		x, y := table(n, 8)
		return power(n, 3) / 3, func() { must(gpr.New(x, y, matern, 0.01)) }
	})
}

func BenchmarkModel(b *testing.B) {
	points, _ := table(2001, 8)
	means := make([]float64, 2001)
	run := func(name string, flops func(n int) float64, op func(m *gpr.Model)) {
		b.Run(name, func(b *testing.B) {
			sizes(b, smallAndLarge, func(n int) (float64, func()) {
				m := model(n)
				return flops(n), func() { op(m) }
			})
		})
	}
	cost := func(times float64, exponent int) func(int) float64 {
		return func(n int) float64 { return times * power(n, exponent) }
	}
	run("Gradient", cost(2.0/3, 3), func(m *gpr.Model) { must(m.LogLikelihoodGradient()) })
	run("LeaveOneOut", cost(1.0/3, 3), func(m *gpr.Model) { must(m.LeaveOneOut()) })
	run("Predict2001", cost(2001, 2), func(m *gpr.Model) { must(m.Predict(points)) })
	run("PredictAt", cost(1, 2), func(m *gpr.Model) { must(m.PredictAt(points.Row(0))) })
	run("Mean2001", cost(0, 0), func(m *gpr.Model) { must(m.Mean(means, points)) })
	run("Covariance500", cost(0, 0), func(m *gpr.Model) { must(m.Covariance(points.View(0, 0, 500, 8))) })
}

func BenchmarkFit(b *testing.B) {
	sizes(b, []int{50, 203, 1000}, func(n int) (float64, func()) {
		x, y := table(n, 8)
		return 0, func() { must(gpr.Fit(context.Background(), x, y)) }
	})
}

// BenchmarkLengthScale shows that values which decay towards the subnormal
// numbers cost no more than others.
func BenchmarkLengthScale(b *testing.B) {
	for _, workers := range []int{1, 0} {
		for _, length := range []float64{1, 3, 500} {
			b.Run(fmt.Sprintf("workers=%d/length=%g", workers, length), func(b *testing.B) {
				sizes(b, []int{2000}, func(n int) (float64, func()) {
					x := make([]float64, n)
					for i := range x {
						x[i] = float64(i)
					}
					return power(n, 3), func() {
						must(must(gpr.New(mat.Column(x), x, kernel.RBF(length), 0.01, gpr.WithWorkers(workers))).LogLikelihoodGradient())
					}
				})
			})
		}
	}
}
