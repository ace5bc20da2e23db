package bench_test

import (
	"context"
	"testing"

	"github.com/krige-go/krige/gpr/robust"
)

// BenchmarkRobustFit has an outlier in every seventh row.
func BenchmarkRobustFit(b *testing.B) {
	sizes(b, []int{100, 500}, func(n int) (float64, func()) {
		x, y := table(n, 4)
		for i := 0; i < n; i += 7 {
			y[i] += float64(i%5) - 2.5
		}
		return 0, func() { must(robust.Fit(context.Background(), x, y)) }
	})
}
