package gpr_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

// sparseReadings returns one part of a long record: sin x on [0, 10), with a wobble of ±0.1.
func sparseReadings(part, rows int) (*mat.Dense, []float64) {
	x, y := make([]float64, rows), make([]float64, rows)
	for i := range rows {
		index := float64(part*rows + i)
		x[i] = 10 * math.Mod(index*math.Phi, 1)
		y[i] = math.Sin(x[i]) + 0.2*(math.Mod(index*math.Sqrt2, 1)-0.5)
	}
	return mat.Column(x), y
}

func ExampleSparse() {
	x, y := sparseReadings(0, 2000)
	model, err := gpr.Fit(context.Background(), x, y, gpr.WithSolver(gpr.Sparse(32)))
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.PredictAt([]float64{2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.2f, noise sd %.2f\n", p.Mean, math.Sqrt(p.NoiseVariance))
	// Output:
	// mean 0.91, noise sd 0.06
}

// A sample settles the parameters and the inducing points. Each shard then sums
// its own rows, and sends back a file whose size does not depend on them.
func ExampleSummary() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	x, y := sparseReadings(0, 300)
	pilot, err := gpr.Fit(ctx, x, y, gpr.WithSolver(gpr.Sparse(32)))
	check(err)
	total, err := gpr.NewSummary(pilot)
	check(err)
	var blank bytes.Buffer
	check(total.Save(&blank))

	// This could run on any machine.
	shard := func(number int) *bytes.Buffer {
		s, err := gpr.LoadSummary(bytes.NewReader(blank.Bytes()))
		check(err)
		for chunk := range 4 {
			x, y := sparseReadings(4*number+chunk, 1000)
			check(s.Add(ctx, x, y))
		}
		var file bytes.Buffer
		check(s.Save(&file))
		return &file
	}

	for number := range 3 {
		s, err := gpr.LoadSummary(shard(number))
		check(err)
		check(total.Merge(s))
	}
	model, err := total.Model()
	check(err)
	p, err := model.PredictAt([]float64{2})
	check(err)
	fmt.Printf("%d rows: mean %.2f, and sin 2 is %.2f\n", total.Rows(), p.Mean, math.Sin(2))
	// Output: 12000 rows: mean 0.91, and sin 2 is 0.91
}
