package bench_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/mat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// table returns points in the unit cube, and a smooth function of them with noise.
func table(rows, cols int) (*mat.Dense, []float64) {
	rng, x, y := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), mat.New(rows, cols), make([]float64, rows)
	for i := range rows {
		for j := range cols {
			x.Set(i, j, rng.Float64())
			y[i] += math.Sin(5 * x.At(i, j) / float64(j+1))
		}
		y[i] += 0.05 * rng.NormFloat64()
	}
	return x, y
}

// sizes times, at each size, the work that setup returns. Flops may be 0.
func sizes(b *testing.B, ns []int, setup func(n int) (flops float64, work func())) {
	for _, n := range ns {
		var flops float64
		var work func()
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			if work == nil {
				flops, work = setup(n)
			}
			b.ReportAllocs()
			b.ResetTimer()
			for range b.N {
				work()
			}
			if flops > 0 {
				b.ReportMetric(flops*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			}
		})
	}
}

func power(n, k int) float64 { return math.Pow(float64(n), float64(k)) }
