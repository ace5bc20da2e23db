package infer

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestManyTargetsAreSolvedAsEachIsAlone(t *testing.T) {
	const rows, targets = 21, 200
	random, all := rand.New(rand.NewPCG(1, 1)), mat.New(targets, rows)
	for i := range rows * targets {
		all.Set(i/rows, i%rows, random.NormFloat64())
	}
	p := Problem{X: mat.Column(all.Row(0)), Targets: Rows(all), Kernel: kernel.RBF(), Noise: 0.1, Memory: 1 << 20}
	posterior, err := Dense{}.Condition(context.Background(), p, nil)
	if err != nil {
		t.Fatal(err)
	}
	got := posterior.(*DensePosterior)
	want := FromFactor(p, got.Factor)
	for i := range targets {
		for j := range targets {
			if !(math.Abs(got.gram.At(i, j)-want.gram.At(i, j))+math.Abs(got.weights[i][j%rows]-want.weights[i][j%rows]) < 1e-10) {
				t.Fatalf("the results differ at (%d, %d)", i, j)
			}
		}
	}
}
