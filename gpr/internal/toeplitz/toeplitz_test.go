package toeplitz

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestEveryAnswerIsTheDenseSolvers(t *testing.T) {
	ctx := context.Background()
	k, _ := kernel.Parse("200*matern52(300) + 0.5*matern12(40)*periodic(0.3, period=3.5) + 0.1*matern12(2)")
	for _, n := range []int{2, 7, 93} { // the last has gaps
		x, y := make([]float64, n+2), make([]float64, n+2)
		for i := range x {
			x[i], y[i] = 1000+float64(i+i/20+i/47*3)/2, math.Sin(float64(i*i))
		}
		p := solve.Problem{X: mat.Column(x[:n]), Targets: [][]float64{y[:n], x[:n]}, Kernel: k, Noise: 0.05, Limits: check.Limits{Memory: 1 << 30}}
		answers := func(s solve.Solver) []float64 {
			solved, err := solve.Condition(ctx, s, &p)
			if err != nil {
				t.Fatal(err)
			}
			gram, logDet := solved.Evidence()
			g, _ := solved.Gradient(ctx, []float64{1, 1e-3}, nil)
			weights, precision, _ := solve.Invert(ctx, solved)
			q := solve.Query{X: mat.Column(x[n:]), Means: make([]float64, 4)}
			_ = solved.Predict(ctx, q)
			return slices.Concat(q.Means, gram.Row(1), []float64{logDet, g.Noise}, g.Params, weights[0], precision)
		}
		s, even := New(mat.Column(x), 0, 0.48)
		if !even {
			t.Fatal("the rows are even")
		}
		want := answers(dense.Solver{})
		for i, got := range answers(s) {
			if !(math.Abs(got-want[i]) < 1e-7*(1+math.Abs(want[i]))) {
				t.Errorf("%d rows, answer %d: got %v, want %v", n, i, got, want[i])
			}
		}
	}
	if _, even := New(mat.Column([]float64{0, 1, 2.3, 3}), 0, 1); even {
		t.Error("rows off the grid count as even")
	}
}
