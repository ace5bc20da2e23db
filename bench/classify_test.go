package bench_test

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// eachClassCount times work on a table whose target is cut into classes of equal size.
func eachClassCount(b *testing.B, setup func(x *mat.Dense, labels []int) (work func())) {
	for _, classes := range []int{2, 4} {
		b.Run(fmt.Sprint("classes=", classes), func(b *testing.B) {
			sizes(b, []int{200, 1000}, func(n int) (float64, func()) {
				x, y := table(n, 8)
				sorted, labels := slices.Sorted(slices.Values(y)), make([]int, n)
				for i, v := range y {
					rank, _ := slices.BinarySearch(sorted, v)
					labels[i] = rank * classes / n
				}
				return 0, setup(x, labels)
			})
		})
	}
}

func classifier(x *mat.Dense, labels []int) *classify.Model {
	return must(classify.New(x, labels, kernel.Scale(30, kernel.Matern52(1))))
}

func BenchmarkClassifyFit(b *testing.B) {
	eachClassCount(b, func(x *mat.Dense, labels []int) func() {
		return func() { must(classify.Fit(context.Background(), x, labels)) }
	})
}

func BenchmarkClassifyNew(b *testing.B) {
	eachClassCount(b, func(x *mat.Dense, labels []int) func() { return func() { classifier(x, labels) } })
}

func BenchmarkClassifyProbabilities(b *testing.B) {
	eachClassCount(b, func(x *mat.Dense, labels []int) func() {
		m := classifier(x, labels)
		return func() { must(m.Probabilities(x)) }
	})
}

func BenchmarkClassifySaveAndLoad(b *testing.B) {
	eachClassCount(b, func(x *mat.Dense, labels []int) func() {
		m := classifier(x, labels)
		return func() {
			var file bytes.Buffer
			must(classify.Load(must(&file, m.Save(&file))))
		}
	})
}
