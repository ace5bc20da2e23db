package nested_test

import (
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/nested"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func ExampleFit() {
	var x, inner, outer []float64
	for i := range 25 {
		w := 3 * math.Sin(9*float64(i)/24)
		x, inner, outer = append(x, float64(i)/24), append(inner, w), append(outer, math.Cos(2.5*w))
	}
	ctx := context.Background()
	chain, err := nested.Fit(ctx, mat.Column(x), [][]float64{inner, outer})
	if err != nil {
		panic(err)
	}
	p, err := chain.Predict(ctx, mat.Column([]float64{0.4}))
	if err != nil {
		panic(err)
	}
	fmt.Printf("predicted %.1f, true %.1f\n", p[0].Mean, math.Cos(7.5*math.Sin(3.6)))
	// Output: predicted -1.0, true -1.0
}

func ExampleUncertain_PredictAt() {
	m, err := gpr.New(mat.Column([]float64{-2, -1, 0, 1, 2}), []float64{4, 1, 0, 1, 4}, kernel.Polynomial(2, 1), 1e-8)
	if err != nil {
		panic(err)
	}
	uncertain, _ := nested.NewUncertain(m)
	p, err := uncertain.PredictAt(context.Background(), []float64{0}, []float64{1})
	if err != nil {
		panic(err)
	}
	fmt.Printf("the square of a standard normal has mean %.3f and variance %.3f\n", p.Mean, p.Variance)
	// Output: the square of a standard normal has mean 1.000 and variance 2.000
}
