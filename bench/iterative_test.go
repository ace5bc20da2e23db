package bench_test

import (
	"context"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func BenchmarkIterative(b *testing.B) {
	points, _ := table(32, 8)
	build := func(n int) *gpr.Model {
		x, y := table(n, 8)
		return must(gpr.New(x, y, matern, 0.01, gpr.WithSolver(gpr.Iterative())))
	}
	run := func(name string, op func(m *gpr.Model, n int)) {
		b.Run(name, func(b *testing.B) {
			sizes(b, []int{500, 5000}, func(n int) (float64, func()) {
				m := build(n)
				return 0, func() { op(m, n) }
			})
		})
	}
	run("New", func(_ *gpr.Model, n int) { build(n) })
	run("Gradient", func(m *gpr.Model, _ int) { must(m.LogLikelihoodGradient()) })
	run("Predict32", func(m *gpr.Model, _ int) { must(m.Predict(points)) })
}

func BenchmarkSymmetricEigen(b *testing.B) {
	sizes(b, []int{20, 300}, func(n int) (float64, func()) {
		a := definite(n)
		return 9 * power(n, 3), func() {
			_, vectors, err := mat.SymmetricEigen(context.Background(), a)
			must(vectors, err)
		}
	})
}

// BenchmarkLowRank builds a factor of rank 100 in four batches, and solves with it.
func BenchmarkLowRank(b *testing.B) {
	sizes(b, []int{200, 4000}, func(n int) (float64, func()) {
		x, y := table(n, 8)
		a := kernel.Matrix(nil, matern, x, x)
		return 0, func() {
			f := chol.NewLowRank(100, 1)
			for i := 0; i < n; i += n / 4 {
				must(f, f.Extend(a.View(i, 0, n/4, i+n/4)))
			}
			f.Solve(nil, mat.Column(y), 0.1)
		}
	})
}

func BenchmarkPivoted(b *testing.B) {
	sizes(b, []int{203, 4000}, func(n int) (float64, func()) {
		x, _ := table(n, 8)
		a, diagonal := kernel.Matrix(nil, matern, x, x), kernel.Diagonal(nil, matern, x)
		return float64(n) * 200 * 200, func() {
			l, _, err := chol.Pivoted(context.Background(), diagonal, func(dst []float64, j int) { copy(dst, a.Row(j)) }, 200, 0)
			must(l, err)
		}
	})
}
