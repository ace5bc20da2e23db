package dense

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestManyTargetsAreSolvedAsEachIsAlone(t *testing.T) {
	const rows, targets = 21, 200
	random, all := rand.New(rand.NewPCG(1, 1)), mat.New(targets, rows)
	for i := range rows * targets {
		all.Set(i/rows, i%rows, random.NormFloat64())
	}
	p := solve.Problem{X: mat.Column(all.Row(0)), Targets: data.RowsOf(all), Kernel: kernel.RBF(), Noise: 0.1}
	posterior, err := Solver{}.Condition(context.Background(), p)
	if err != nil {
		t.Fatal(err)
	}
	got := posterior.(*Posterior)
	for i := range targets {
		alone := got.factor.SolveVec(nil, all.Row(i))
		for j := range targets {
			if !(math.Abs(got.gram.At(i, j)-simd.Dot(alone, all.Row(j)))+math.Abs(got.weights[i][j%rows]-alone[j%rows]) < 1e-10) {
				t.Fatalf("the results differ at (%d, %d)", i, j)
			}
		}
	}
}
