package bench_test

import (
	"context"
	"math"
	"testing"

	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// latentSheet returns points in a square, and twelve noisy functions of them.
func latentSheet(n int) (points, rows *mat.Dense) {
	points, _ = table(n, 2)
	rows, _ = table(n, 12)
	for i := range n {
		for j, noise := range rows.Row(i) {
			sin, cos := math.Sincos(float64(j))
			rows.Set(i, j, math.Sin(3*(sin*points.At(i, 0)+cos*points.At(i, 1)))+0.1*noise)
		}
	}
	return points, rows
}

func BenchmarkLatentFit(b *testing.B) {
	sizes(b, []int{100, 300}, func(n int) (float64, func()) {
		_, rows := latentSheet(n)
		return 0, func() { must(latent.Fit(context.Background(), rows, 2)) }
	})
}

// eachLatent times work on a hundred rows or points.
func eachLatent(b *testing.B, work func(m *latent.Model, points, rows *mat.Dense)) {
	sizes(b, []int{200, 1000}, func(n int) (float64, func()) {
		points, rows := latentSheet(n)
		m := must(latent.New(rows, points, kernel.Matern52(1), 0.01))
		points, rows = latentSheet(100)
		return 0, func() { work(m, points, rows) }
	})
}

func BenchmarkLatentPlace(b *testing.B) {
	eachLatent(b, func(m *latent.Model, _, rows *mat.Dense) { must(m.Place(context.Background(), rows)) })
}

func BenchmarkLatentReconstruct(b *testing.B) {
	eachLatent(b, func(m *latent.Model, points, _ *mat.Dense) { must(m.Reconstruct(points)) })
}
