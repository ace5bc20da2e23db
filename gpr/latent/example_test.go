package latent_test

import (
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/mat"
)

// Three sensors follow one hidden quantity. One number a row describes them all.
func Example() {
	sensors := func(hidden float64) []float64 {
		return []float64{20 + 10*hidden, 100 * math.Exp(hidden), math.Sin(2 * hidden)}
	}
	table := mat.New(25, 3)
	for i := range 25 {
		copy(table.Row(i), sensors(float64(i)/24))
	}
	ctx := context.Background()
	model, err := latent.Fit(ctx, table, 1)
	if err != nil {
		panic(err)
	}

	row := sensors(0.4)
	point, err := model.Place(ctx, mat.FromSlice(1, 3, row))
	if err != nil {
		panic(err)
	}
	back, err := model.Reconstruct(point)
	if err != nil {
		panic(err)
	}
	fmt.Printf("new row       %.3g\nreconstructed %.3g\n", row, back.Row(0))
	// Output:
	// new row       [24 149 0.717]
	// reconstructed [24 149 0.717]
}
