package gpr_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func ExampleModel_GradientAt() {
	x, y := mat.Column([]float64{0, 1, 2, 3, 4}), []float64{0, 1, 4, 9, 16}
	m, _ := gpr.New(x, y, kernel.Polynomial(2, 1), 1e-6)
	p, slope, _ := m.GradientAt([]float64{2.5})
	fmt.Printf("value %.2f, slope %.2f\n", p.Mean, slope.Mean[0])
	// Output: value 6.25, slope 5.00
}

func ExampleModel_Sample() {
	m, _ := gpr.New(mat.Column([]float64{0, 2}), []float64{1, 1}, kernel.RBF(), 0.01)
	draws, _ := m.Sample(rand.NewPCG(1, 2), mat.Column([]float64{0.5, 1.5}), 10000)
	rises := 0.0
	for s := range 10000 {
		if draws.At(s, 1) > draws.At(s, 0) {
			rises++
		}
	}
	fmt.Printf("the chance of a rise is %.1f\n", rises/10000)
	// Output: the chance of a rise is 0.5
}

func ExampleSamplePrior() {
	draws, _ := gpr.SamplePrior(rand.NewPCG(1, 2), kernel.Periodic(7), mat.Column([]float64{1, 3, 8}), 1)
	fmt.Println("a week later it repeats:", math.Abs(draws.At(0, 2)-draws.At(0, 0)) < 1e-6)
	// Output: a week later it repeats: true
}

func ExampleModel_SampleFunc() {
	m, _ := gpr.New(mat.Column([]float64{0, 2}), []float64{1, 3}, kernel.Matern52(), 0)
	f, _ := m.SampleFunc(rand.NewPCG(1, 2))
	between, _ := f([]float64{0.7})
	known, _ := f([]float64{2})
	again, _ := f([]float64{0.7})
	fmt.Printf("%.3f at the data, and repeatable: %v\n", known, between == again)
	// Output: 3.000 at the data, and repeatable: true
}

func ExampleModel_Term() {
	var years, y []float64
	for month := range 60 {
		t := float64(month) / 12
		years, y = append(years, t), append(y, 10+2*t+3*math.Sin(2*math.Pi*t))
	}
	k, _ := kernel.Parse("100*rbf(20) + 9*cosine(period=1)")
	m, _ := gpr.New(mat.Column(years), y, k, 1e-4, gpr.WithMean(gpr.ConstantMean()))
	trend, _ := m.Term(gpr.MeanTerm, 0)
	season, _ := m.Term(1)
	a, _ := trend.Predict(mat.Column([]float64{2.25}))
	b, _ := season.Predict(mat.Column([]float64{2.25}))
	fmt.Printf("trend %.1f, season %.1f\n", a[0].Mean, b[0].Mean)
	// Output: trend 14.5, season 3.0
}

func ExampleModel_WithTargets() {
	x, metres, millimetres := mat.New(12, 1), make([]float64, 12), make([]float64, 12)
	for i := range 12 {
		x.Set(i, 0, float64(i))
		metres[i], millimetres[i] = math.Sin(float64(i)), 1000*math.Sin(float64(i))
	}
	m, _ := gpr.Fit(context.Background(), x, metres)
	other, _ := m.WithTargets(millimetres)
	a, _ := m.PredictAt([]float64{13})
	b, _ := other.PredictAt([]float64{13})
	fmt.Printf("the deviation is %.0f times as large\n", math.Sqrt(b.Variance/a.Variance))
	// Output: the deviation is 1000 times as large
}

func ExampleWithPointNoise() {
	// Two readings at one place: the second has three times the variance.
	m, _ := gpr.New(mat.Column([]float64{0, 0}), []float64{10, 14}, kernel.RBF(), 0,
		gpr.WithMean(gpr.ConstantMean()), gpr.WithPointNoise([]float64{1, 3}))
	p, _ := m.PredictAt([]float64{0})
	fmt.Printf("mean %.2f, variance %.2f\n", p.Mean, p.Variance)
	// Output: mean 11.00, variance 0.75
}

func ExampleWithMean() {
	x, y := mat.Column([]float64{0, 10, 20}), []float64{1, 3, 5}
	for _, mean := range []gpr.Mean{
		gpr.KnownMean(2),
		gpr.FuncMean("root", func(x []float64) float64 { return math.Sqrt(x[0]) }),
		gpr.ConstantMean(),
		gpr.LinearMean(),
		gpr.BasisMean("proportional", 1, func(dst, x []float64) { dst[0] = x[0] }),
	} {
		m, _ := gpr.New(x, y, kernel.RBF(), 0, gpr.WithMean(mean))
		far, _ := m.PredictAt([]float64{100})
		fmt.Printf("mean %.1f, variance %.2f\n", far.Mean, far.Variance)
	}
	// Output:
	// mean 2.0, variance 1.00
	// mean 10.0, variance 1.00
	// mean 3.0, variance 1.33
	// mean 21.0, variance 41.83
	// mean 26.0, variance 21.00
}
