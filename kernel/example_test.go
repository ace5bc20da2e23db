package kernel_test

import (
	"fmt"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func Example() {
	season := kernel.Fix(kernel.Periodic(12, 1.3), "periodic.period")
	k := kernel.Sum(kernel.Scale(2.5, kernel.RBF(60)), season)
	fmt.Println(k)
	months := mat.Column([]float64{0, 6, 12})
	fmt.Printf("%.3f\n", kernel.Matrix(nil, k, months, months).Row(0))
	// Output:
	// 2.5*rbf(60) + periodic(1.3, period=fixed(12))
	// [3.500 2.794 3.450]
}

func ExampleParse() {
	k, _ := kernel.Parse("2*columns(matern52(bounded(3, 1, 10)), 0)*columns(categorical(), 1)")
	for _, p := range kernel.Params(k) {
		fmt.Printf("%+v\n", p)
	}
	_, err := kernel.Parse("rbf(0.3, -1)")
	fmt.Println(err)
	// Output:
	// {Name:variance Value:2 Min:0 Max:0 Fixed:false}
	// {Name:matern52.length Value:3 Min:1 Max:10 Fixed:false}
	// {Name:categorical.length Value:0 Min:0 Max:0 Fixed:false}
	// kernel: position 10: -1 is not positive; write _ to leave a number out
}

type brownian struct{}

func (brownian) Eval(x, y []float64) float64 { return min(x[0], y[0]) }

func ExampleNamed() {
	text, _ := kernel.Text(kernel.Scale(0.5, kernel.Named("brownian", brownian{})))
	k, _ := kernel.ParseWith(text, map[string]kernel.Kernel{"brownian": brownian{}})
	fmt.Println(text, k.Eval([]float64{3}, []float64{7}))
	// Output: 0.5*brownian() 1.5
}

func ExampleGlobe() {
	k := kernel.Globe(kernel.Matern32(500)) // kilometres
	fmt.Printf("%.3f\n", k.Eval([]float64{0, 179.5}, []float64{0, -179.5}))
	// Output: 0.942
}

func ExampleAdapt() {
	x := mat.FromSlice(2, 2, []float64{0, 100, 2, 400})
	k, roles := kernel.Adapt(kernel.Matern52(), x)
	fmt.Println(k, roles[1].Scale, roles[2].Scale)
	// Output: _*matern52(_, _) 2 300
}
