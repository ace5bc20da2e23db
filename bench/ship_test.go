package bench_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var streamSizes = []int{500, 2000}

func succeed(err error) { must(0, err) }

func BenchmarkShip(b *testing.B) {
	points, values := table(101, 8)
	run := func(name string, setup func(m *gpr.Model, file []byte) func()) {
		b.Run(name, func(b *testing.B) {
			sizes(b, streamSizes, func(n int) (float64, func()) {
				m, file := model(n), new(bytes.Buffer)
				succeed(m.Save(file))
				return 0, setup(m, file.Bytes())
			})
		})
	}
	run("Save", func(m *gpr.Model, _ []byte) func() { return func() { succeed(m.Save(io.Discard)) } })
	run("Load", func(_ *gpr.Model, file []byte) func() { return func() { must(gpr.Load(bytes.NewReader(file))) } })
	run("LoadMeans", func(_ *gpr.Model, file []byte) func() { return func() { must(gpr.LoadMeans(bytes.NewReader(file))) } })
	run("LoadedMean", func(_ *gpr.Model, file []byte) func() {
		means, dst, point := must(gpr.LoadMeans(bytes.NewReader(file))), make([]float64, 1), points.View(0, 0, 1, 8)
		return func() { must(means.Mean(dst, point)) }
	})
	for _, k := range []int{1, 100} {
		run(fmt.Sprint("Append", k), func(m *gpr.Model, _ []byte) func() {
			return func() { must(m.Append(points.View(0, 0, k, 8), values[:k])) }
		})
	}
}

// BenchmarkWindow sets Push beside the fresh model that it replaces.
func BenchmarkWindow(b *testing.B) {
	for _, c := range []struct {
		name string
		mean gpr.Mean
	}{{"zero", gpr.Mean{}}, {"constant", gpr.ConstantMean()}, {"linear", gpr.LinearMean()}} {
		for _, op := range []string{"New", "Push", "PredictAt"} {
			b.Run(c.name+"/"+op, func(b *testing.B) {
				sizes(b, streamSizes, func(n int) (float64, func()) {
					x, y := table(2*n, 8)
					fresh := func() *gpr.Model { return must(gpr.New(x.View(n, 0, n, 8), y[n:], matern, 0.01, gpr.WithMean(c.mean))) }
					w, i := must(gpr.NewWindow(fresh(), n)), 0
					return 0, map[string]func(){
						"New":       func() { fresh() },
						"Push":      func() { succeed(w.Push(x.Row(i), y[i])); i = (i + 1) % len(y) },
						"PredictAt": func() { must(w.PredictAt(x.Row(0))) },
					}[op]
				})
			})
		}
	}
}

// BenchmarkWindowLengthScale shows that a series whose factor decays towards the
// subnormal numbers costs no more than others.
func BenchmarkWindowLengthScale(b *testing.B) {
	for _, length := range []float64{1, 3, 500} {
		b.Run(fmt.Sprint("length=", length), func(b *testing.B) {
			sizes(b, []int{1000}, func(n int) (float64, func()) {
				now := []float64{0}
				w := must(gpr.NewWindow(must(gpr.New(mat.Column(now), now, kernel.RBF(length), 0.01)), n))
				push := func() { now[0]++; succeed(w.Push(now, 1)) }
				for range 2 * n {
					push()
				}
				return 0, push
			})
		})
	}
}

func BenchmarkFactorChanges(b *testing.B) {
	for _, op := range []string{"DeleteAndExtend", "UpdateAndDowndate"} {
		b.Run(op, func(b *testing.B) {
			sizes(b, streamSizes, func(n int) (float64, func()) {
				a := mat.New(n, n) // 1 everywhere and 2 on the diagonal, so its last row always fits again
				for i := range n * n {
					a.Set(i/n, i%n, 1)
					a.Set(i/n, i/n, 2)
				}
				f := must(chol.Factorize(a))
				if op == "DeleteAndExtend" {
					return 4 * power(n, 2), func() { f.Delete(0); succeed(f.Extend(a.View(n-1, 0, 1, n))) }
				}
				return 7 * power(n, 2), func() { succeed(f.Update(a.Row(0))); succeed(f.Downdate(a.Row(0))) }
			})
		})
	}
}
