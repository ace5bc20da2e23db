package gpr_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

// Fit takes raw data, and answers in its units.
func Example() {
	random := rand.New(rand.NewPCG(1, 2))
	x, yield := mat.New(80, 2), make([]float64, 80)
	for i := range yield {
		kelvin, pascals := 300+200*random.Float64(), 1e5+4e5*random.Float64()
		copy(x.Row(i), []float64{kelvin, pascals})
		yield[i] = 60 + 20*math.Sin(kelvin/40) + 0.5*random.NormFloat64()
	}

	model, err := gpr.Fit(context.Background(), x, yield)
	if err != nil {
		panic(err)
	}
	p, err := model.PredictAt([]float64{400, 2e5})
	if err != nil {
		panic(err)
	}
	low, high := p.Interval(0.95)
	fmt.Printf("yield %.0f, from %.0f to %.0f\n", p.Mean, low, high)
	fmt.Printf("noise sd %.1f, relevance %.2f\n", math.Sqrt(model.NoiseVariance()), model.Report().Relevance)
	// Output:
	// yield 49, from 48 to 50
	// noise sd 0.5, relevance [1.00 0.00]
}

// Search finds a weekly cycle in daily sales, and carries it forward.
func ExampleSearch() {
	random := rand.New(rand.NewPCG(1, 2))
	week := []float64{20, 22, 21, 25, 34, 41, 30}
	days, sales := make([]float64, 70), make([]float64, 70)
	for day := range days {
		days[day], sales[day] = float64(day), week[day%7]+0.2*float64(day)+0.3*random.NormFloat64()
	}

	model, err := gpr.Search(context.Background(), mat.Column(days), sales)
	if err != nil {
		panic(err)
	}
	forecast, err := model.Mean(nil, mat.Column([]float64{70, 75}))
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.0f\n", forecast)
	// Output: [34 56]
}

func ExampleScore() {
	x, y := mat.New(100, 1), make([]float64, 100)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range y {
		x.Set(i, 0, float64(i))
		y[i] = math.Sin(float64(i)/10) + 0.1*random.NormFloat64()
	}
	model, err := gpr.Fit(context.Background(), x, y)
	if err != nil {
		panic(err)
	}
	predictions, err := model.LeaveOneOut()
	if err != nil {
		panic(err)
	}
	scores, err := gpr.Score(predictions, y)
	if err != nil {
		panic(err)
	}
	fmt.Printf("RMSE %.1f, coverage %.2f\n", scores.RMSE, scores.Coverage)
	// Output: RMSE 0.1, coverage 0.95
}
