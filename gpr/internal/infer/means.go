package infer

import (
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// KernelFlops is about how many operations take as long as one kernel value.
const KernelFlops = 100

// meanRows is how many centres a mean sums at a time, so that their panel of the
// kernel fits the first-level cache.
const meanRows = 512

// Means does the work of Posterior.Predict for an expansion's means.
func Means(means []float64, k kernel.Kernel, centers *mat.Dense, weights [][]float64, x *mat.Dense, workers int) {
	n, _ := centers.Dims()
	m, cols := x.Dims()
	if m == 1 {
		MeansAt(means, k, centers, weights, x).Release()
		return
	}
	const rows, batch = meanRows, 8 * simd.Width
	clear(means)
	workers = par.Workers(workers, KernelFlops*float64(n)*float64(m))
	_ = par.For(context.Background(), workers, (m+batch-1)/batch, func(task int) {
		buffer := scratch.Get(rows * simd.Width)
		defer buffer.Release()
		clear(buffer.Data)
		for i := task * batch; i < min((task+1)*batch, m); i += simd.Width {
			count := min(simd.Width, m-i)
			points := x.View(i, 0, count, cols)
			for j := 0; j < n; j += rows {
				part := centers.View(j, 0, min(rows, n-j), cols)
				block := mat.FromSlice(rows, simd.Width, buffer.Data).View(0, 0, min(rows, n-j), count)
				AddMeans(means[i*len(weights):], kernel.Matrix(block, k, part, points), weights, j)
			}
		}
	})
}

// MeansAt is Means for one point. It lends the kernel between it and the centres.
func MeansAt(means []float64, k kernel.Kernel, centers *mat.Dense, weights [][]float64, x *mat.Dense) *scratch.Buffer {
	n, _ := centers.Dims()
	b := scratch.Get(n)
	kernel.Matrix(mat.Column(b.Data), k, centers, x)
	for t, w := range weights {
		means[t] = simd.Dot(b.Data, w)
	}
	return b
}

// AddMeans adds to means the share of a panel of the kernel, whose rows are the
// centres from first on.
func AddMeans(means []float64, panel *mat.Dense, weights [][]float64, first int) {
	rows, count := panel.Dims()
	for t, w := range weights {
		for i := 0; i < rows; i += meanRows {
			var sum simd.Lanes
			simd.AddMulVec(&sum, Whole(panel)[i*simd.Width:], w[first+i:first+min(i+meanRows, rows)])
			for r, s := range sum[:count] {
				means[r*len(weights)+t] += s
			}
		}
	}
}

// Whole returns all eight lanes of a panel, even if it has fewer columns.
func Whole(panel *mat.Dense) []float64 {
	rows, _ := panel.Dims()
	data, _ := panel.Data()
	return data[:rows*simd.Width]
}
