package bench_test

import (
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

var (
	smallAndLarge = []int{50, 203, 2000}
	factorSizes   = []int{32, 64, 100, 128, 203, 256, 333, 512, 1000, 2000, 4001}
)

// definite returns a matrix whose lower triangle is that of a positive definite one.
func definite(n int) *mat.Dense {
	a, _ := table(n, n)
	for i := range n {
		a.Set(i, i, float64(n))
	}
	return a
}

// BenchmarkPeak is the arithmetic limit of all cores.
func BenchmarkPeak(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			simd.Peak(10_000)
		}
	})
	b.ReportMetric(float64(simd.Peak(10_000))*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}

func BenchmarkMatrix(b *testing.B) {
	run := func(name string, exponent int, op func(dst, a *mat.Dense)) {
		b.Run(name, func(b *testing.B) {
			sizes(b, smallAndLarge, func(n int) (float64, func()) {
				a, dst := definite(n), mat.New(n, n)
				return float64(min(exponent, 2)) * power(n, exponent), func() { op(dst, a) }
			})
		})
	}
	run("Mul", 3, func(dst, a *mat.Dense) { mat.Mul(dst, a, a) })
	run("MulT", 3, func(dst, a *mat.Dense) { mat.MulT(dst, a, a) })
	run("MulVec", 2, func(dst, a *mat.Dense) { mat.MulVec(dst.Row(0), a, a.Row(0)) })
	run("Transpose", 0, func(dst, a *mat.Dense) { mat.Transpose(dst, a) })
	run("Copy", 0, func(dst, a *mat.Dense) { mat.Copy(dst, a) })
}

func BenchmarkFactorize(b *testing.B) {
	sizes(b, factorSizes, func(n int) (float64, func()) {
		a := definite(n)
		return power(n, 3) / 3, func() { must(chol.Factorize(a)) }
	})
}

func BenchmarkRefactorize(b *testing.B) {
	sizes(b, factorSizes, func(n int) (float64, func()) {
		a := definite(n)
		f := must(chol.Factorize(a))
		return power(n, 3) / 3, func() { must(f, f.Refactorize(a)) }
	})
}

func BenchmarkFactor(b *testing.B) {
	run := func(name string, times float64, exponent int, op func(f *chol.Factor, dst, b *mat.Dense)) {
		b.Run(name, func(b *testing.B) {
			sizes(b, smallAndLarge, func(n int) (float64, func()) {
				a, dst := definite(n), mat.New(n, n)
				f := must(chol.Factorize(a))
				return times * power(n, exponent), func() { op(f, dst, a) }
			})
		})
	}
	run("Solve", 2, 3, func(f *chol.Factor, dst, b *mat.Dense) { f.Solve(dst, b) })
	run("Forward", 1, 3, func(f *chol.Factor, dst, b *mat.Dense) { f.Forward(dst, b) })
	run("Backward", 1, 3, func(f *chol.Factor, dst, b *mat.Dense) { f.Backward(dst, b) })
	run("SolveVec", 2, 2, func(f *chol.Factor, dst, b *mat.Dense) { f.SolveVec(dst.Row(0), b.Row(0)) })
	run("ForwardVec", 1, 2, func(f *chol.Factor, dst, b *mat.Dense) { f.ForwardVec(dst.Row(0), b.Row(0)) })
	run("BackwardVec", 1, 2, func(f *chol.Factor, dst, b *mat.Dense) { f.BackwardVec(dst.Row(0), b.Row(0)) })
	run("Inverse", 2.0/3, 3, func(f *chol.Factor, dst, _ *mat.Dense) { f.Inverse(dst) })
	run("InverseDiagonal", 1.0/3, 3, func(f *chol.Factor, _, _ *mat.Dense) { f.InverseDiagonal() })
	run("L", 0, 0, func(f *chol.Factor, _, _ *mat.Dense) { f.L() })
	run("LogDet", 0, 0, func(f *chol.Factor, _, _ *mat.Dense) { f.LogDet() })
	run("Condition", 0, 0, func(f *chol.Factor, _, _ *mat.Dense) { f.Condition() })
}

// BenchmarkCrowded asks for more than the cores can give, in three ways.
func BenchmarkCrowded(b *testing.B) {
	a := definite(1000)
	run := func(name string, threads, callers int, opts ...chol.Option) {
		b.Run(name, func(b *testing.B) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads * runtime.NumCPU()))
			var started atomic.Int64
			done := make(chan bool)
			for range callers {
				go func() {
					for f := chol.New(opts...); started.Add(1) <= int64(b.N); {
						must(f, f.Refactorize(a))
					}
					done <- true
				}()
			}
			for range callers {
				<-done
			}
			b.ReportMetric(power(1000, 3)/3*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
	run("alone", 1, 1)
	run("64 workers", 1, 1, chol.WithWorkers(64))
	run("16 callers", 1, 16)
	run("8 threads a core", 8, 1)
}

// BenchmarkCollectorWait reports how long the garbage collector waits to stop a
// large factorisation.
func BenchmarkCollectorWait(b *testing.B) {
	a, f := definite(4000), chol.New()
	read := func() *metrics.Float64Histogram {
		sample := []metrics.Sample{{Name: "/sched/pauses/stopping/gc:seconds"}}
		metrics.Read(sample)
		return sample[0].Value.Float64Histogram()
	}
	must(f, f.Refactorize(a))
	var stop atomic.Bool
	before, done := read(), make(chan bool)
	go func() {
		for !stop.Load() {
			runtime.GC()
		}
		done <- true
	}()
	for range b.N {
		must(f, f.Refactorize(a))
	}
	stop.Store(true)
	<-done
	after, worst, stops := read(), 0.0, uint64(0)
	for i, count := range after.Counts {
		if count > before.Counts[i] {
			worst, stops = after.Buckets[i+1], stops+count-before.Counts[i]
		}
	}
	b.ReportMetric(worst*1e6, "worst-µs")
	b.ReportMetric(float64(stops), "stops")
}
