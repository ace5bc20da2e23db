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

// series returns uneven, ascending times about 0.1 apart, and two waves with noise.
func series(n int) (*mat.Dense, []float64) {
	rng, times, y, now := rand.New(rand.NewPCG(1, 2)), make([]float64, n), make([]float64, n), 0.0
	for i := range n {
		now += 0.1 * rng.ExpFloat64()
		times[i], y[i] = now, math.Sin(now)+math.Sin(now/7.3)+0.1*rng.NormFloat64()
	}
	return mat.Column(times), y
}

var seriesKernels = []struct {
	name, text string
	rows       int
}{
	{"Matern32", "matern32(2)", 1_000_000},
	{"Sum", "matern52(9) + matern32(2)", 100_000},
	{"Periodic", "matern32(9) + periodic(1, period=6)", 10_000},
	{"Seasonal", "matern52(9) + matern32(50)*periodic(1, period=6)", 10_000},
}

func BenchmarkSeries(b *testing.B) {
	for _, c := range seriesKernels {
		k := must(kernel.Parse(c.text))
		run := func(name string, op func(build func() *gpr.Model, m *gpr.Model)) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				sizes(b, []int{c.rows}, func(n int) (float64, func()) {
					x, y := series(n)
					build := func() *gpr.Model { return must(gpr.New(x, y, k, 0.01)) }
					m := build()
					op(build, m) // the first prediction builds an index
					return 0, func() { op(build, m) }
				})
			})
		}
		run("New", func(build func() *gpr.Model, _ *gpr.Model) { build() })
		run("NewAndLeaveOneOut", func(build func() *gpr.Model, _ *gpr.Model) { must(build().LeaveOneOut()) })
		run("NewAndPredictAt", func(build func() *gpr.Model, _ *gpr.Model) { must(build().PredictAt([]float64{500})) })
		run("Gradient", func(_ func() *gpr.Model, m *gpr.Model) { must(m.LogLikelihoodGradient()) })
		run("PredictAt", func(_ func() *gpr.Model, m *gpr.Model) { must(m.PredictAt([]float64{500})) })
	}
}

func BenchmarkSeriesFit(b *testing.B) {
	run := func(name string, data func(n int) (*mat.Dense, []float64)) {
		b.Run(name, func(b *testing.B) {
			sizes(b, []int{10_000, 1_000_000}, func(n int) (float64, func()) {
				x, y := data(n)
				return 0, func() { must(gpr.Fit(context.Background(), x, y)) }
			})
		})
	}
	run("Sorted", series)
	run("Unsorted", func(n int) (*mat.Dense, []float64) { return table(n, 1) })
}

// BenchmarkSeriesCrossover gives the costs by which the default solver chooses.
func BenchmarkSeriesCrossover(b *testing.B) {
	for _, c := range seriesKernels {
		k := must(kernel.Parse(c.text))
		run := func(name string, solver gpr.Solver) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				sizes(b, []int{64, 256, 1024, 3072}, func(n int) (float64, func()) {
					x, y := series(n)
					return 0, func() { must(gpr.New(x, y, k, 0.01, gpr.WithSolver(solver))) }
				})
			})
		}
		run("Dense", gpr.Dense())
		run("StateSpace", gpr.StateSpace())
	}
}
