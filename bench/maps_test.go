package bench_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/multi"
	"github.com/krige-go/krige/mat"
)

// skewedMap returns a model that warps y.
func skewedMap(n int) *gpr.Model {
	x, y := table(n, 2)
	for i, v := range y {
		y[i] = math.Exp(2 * v)
	}
	return must(gpr.Search(context.Background(), x, y, gpr.WithLikelihood(gpr.Gaussian())))
}

func BenchmarkWarpedMap(b *testing.B) {
	m := skewedMap(150)
	points, _ := table(100_000, 2)
	mat.Scale(points, 3, points) // so that most are far from the sites
	b.Run("Predict", func(b *testing.B) {
		sizes(b, []int{100, 100_000}, func(n int) (float64, func()) {
			return 0, func() { must(m.Predict(points.View(0, 0, n, 2))) }
		})
	})
	b.Run("Block", func(b *testing.B) {
		sizes(b, []int{16, 2000}, func(n int) (float64, func()) {
			return 0, func() { must(m.Block(points.View(0, 0, n, 2), nil)) }
		})
	})
	b.Run("Sample", func(b *testing.B) {
		sizes(b, []int{1000}, func(n int) (float64, func()) {
			return 0, func() { must(m.Sample(rand.NewPCG(1, 1), points.View(0, 0, n, 2), 100)) }
		})
	})
}

func BenchmarkMultiFit(b *testing.B) {
	for _, c := range []struct{ rows, columns, outputs, gaps int }{{100, 2, 3, 0}, {100, 2, 3, 20}, {500, 4, 100, 0}, {5000, 1, 4, 500}} {
		x, first := table(c.rows, c.columns)
		y, random := mat.New(c.rows, c.outputs), rand.New(rand.NewPCG(1, 1))
		for i, v := range first {
			for j := range c.outputs {
				y.Set(i, j, math.Cos(float64(j))*v+math.Sin(float64(j)*x.At(i, 0))/4+random.NormFloat64()/20)
			}
			if i < c.gaps {
				y.Set(i, 0, math.NaN())
			}
		}
		b.Run(fmt.Sprintf("%+v", c), func(b *testing.B) {
			for range b.N {
				must(multi.Fit(context.Background(), x, y))
			}
		})
	}
}
