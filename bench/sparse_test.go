package bench_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
)

const sparsePoints = 512

// sparseSizes times some work on a sparse model, given its operations for each row in units of m².
func sparseSizes(b *testing.B, ns []int, cost float64, setup func(m *gpr.Model) func()) {
	sizes(b, ns, func(n int) (float64, func()) {
		x, y := table(n, 8)
		return cost * float64(n) * power(sparsePoints, 2), setup(must(gpr.New(x, y, kernel.Matern52(1, 1, 1, 1, 1, 1, 1, 1), 0.01, gpr.WithSolver(gpr.Sparse(sparsePoints)))))
	})
}

func BenchmarkSparseNew(b *testing.B) {
	sparseSizes(b, []int{3600, 36000}, 2, func(m *gpr.Model) func() {
		x, y := m.Data()
		return func() { must(gpr.New(x, y, m.Kernel(), m.NoiseVariance(), gpr.WithSolver(gpr.Sparse(sparsePoints)))) }
	})
}

func BenchmarkSparseGradient(b *testing.B) {
	sparseSizes(b, []int{3600, 36000}, 3, func(m *gpr.Model) func() {
		return func() { must(m.LogLikelihoodGradient()) }
	})
}

func BenchmarkSparsePredict(b *testing.B) {
	sparseSizes(b, []int{3600}, 2, func(m *gpr.Model) func() {
		x, _ := m.Data()
		return func() { must(m.Predict(x)) }
	})
}

func BenchmarkSparsePredictAt(b *testing.B) {
	sparseSizes(b, []int{3600}, 0, func(m *gpr.Model) func() {
		x, _ := m.Data()
		return func() { must(m.PredictAt(x.Row(0))) }
	})
}

func BenchmarkSummaryAdd(b *testing.B) {
	sparseSizes(b, []int{3600, 36000}, 2, func(m *gpr.Model) func() {
		x, y := m.Data()
		s := must(gpr.NewSummary(m))
		return func() { must(s, s.Add(context.Background(), x, y)) }
	})
}

// BenchmarkSummaryStream passes ten million rows through 32 points, and reports
// the most heap that was in use after a chunk.
func BenchmarkSummaryStream(b *testing.B) {
	const chunk, chunks = 10_000, 1000
	x, y := table(chunk, 2)
	m := must(gpr.New(x, y, kernel.Matern52(), 0.01, gpr.WithSolver(gpr.Sparse(32))))
	var peak uint64
	var memory runtime.MemStats
	for range b.N {
		s := must(gpr.NewSummary(m))
		for range chunks {
			must(s, s.Add(context.Background(), x, y))
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapInuse)
		}
		must(s.Model())
	}
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}
