package bench_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// seasonal returns an unevenly spaced series: a trend, a cycle of 50 and noise.
func seasonal(rows int) (*mat.Dense, []float64) {
	random, x, y := rand.New(rand.NewPCG(1, 1)), make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i] = float64(i) + random.Float64()
		y[i] = 3*x[i]/float64(rows) + math.Sin(2*math.Pi*x[i]/50) + 0.1*random.NormFloat64()
	}
	return mat.Column(x), y
}

func BenchmarkSearch(b *testing.B) {
	sizes(b, []int{100, 400}, func(n int) (float64, func()) {
		x, y := table(n, 6)
		return 0, func() { must(gpr.Search(context.Background(), x, y)) }
	})
}

func BenchmarkSearchSeries(b *testing.B) {
	sizes(b, []int{400, 4000}, func(n int) (float64, func()) {
		x, y := seasonal(n)
		return 0, func() { must(gpr.Search(context.Background(), x, y)) }
	})
}

// BenchmarkFitOneMoreRow is the step of an optimisation loop.
func BenchmarkFitOneMoreRow(b *testing.B) {
	sizes(b, []int{30, 100}, func(n int) (float64, func()) {
		x, y := table(n, 6)
		warm := gpr.WithWarmStart(must(gpr.Fit(context.Background(), x.View(0, 0, n-1, 6), y[:n-1])))
		return 0, func() { must(gpr.Fit(context.Background(), x, y, warm)) }
	})
}

func BenchmarkFitFromSample(b *testing.B) {
	sizes(b, []int{1e5, 1e6}, func(n int) (float64, func()) {
		x, y := seasonal(n)
		return 0, func() { must(gpr.Fit(context.Background(), x, y)) }
	})
}

func BenchmarkFitUnknownPeriod(b *testing.B) {
	sizes(b, []int{400}, func(n int) (float64, func()) {
		x, y := seasonal(n)
		k := gpr.WithKernel(kernel.Sum(kernel.Matern52(), kernel.Periodic(0)))
		return 0, func() { must(gpr.Fit(context.Background(), x, y, k)) }
	})
}

func BenchmarkReport(b *testing.B) {
	sizes(b, []int{400}, func(n int) (float64, func()) {
		x, y := table(n, 6)
		m := must(gpr.Fit(context.Background(), x, y))
		return 0, func() { m.Report() }
	})
}
