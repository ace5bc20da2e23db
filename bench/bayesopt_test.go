package bench_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/bayesopt"
)

var bayesoptCube = slices.Repeat([]bayesopt.Dimension{bayesopt.Real("x", 0, 1)}, 6)

// BenchmarkBayesoptMinimize is a whole run of n trials in six dimensions.
func BenchmarkBayesoptMinimize(b *testing.B) {
	f := func(x []float64) (sum float64, _ error) {
		for j, v := range x {
			sum += math.Sin(5*v + float64(j))
		}
		return sum, nil
	}
	sizes(b, []int{40, 80}, func(n int) (float64, func()) {
		return 0, func() { must(bayesopt.Minimize(context.Background(), f, bayesoptCube, n)) }
	})
}

// BenchmarkBayesoptAsk is the first suggestion after resuming from n trials, which learns the model afresh.
func BenchmarkBayesoptAsk(b *testing.B) {
	sizes(b, []int{20, 100, 500, 1000}, func(n int) (float64, func()) {
		x, y := table(n, len(bayesoptCube))
		trials := make([]bayesopt.Trial, n)
		for i := range trials {
			trials[i] = bayesopt.Trial{X: x.Row(i), Value: y[i]}
		}
		return 0, func() { must(must(bayesopt.New(bayesoptCube, bayesopt.WithTrials(trials))).Ask(context.Background())) }
	})
}
