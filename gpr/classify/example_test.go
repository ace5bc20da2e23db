package classify_test

import (
	"context"
	"fmt"

	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/mat"
)

// The state of water, from its temperature in kelvins.
func Example() {
	const ice, liquid, steam = 1, 2, 3
	x, labels := mat.New(40, 1), make([]int, 40)
	for i := range labels {
		kelvins := 200 + 6*float64(i)
		x.Set(i, 0, kelvins)
		switch {
		case kelvins < 273:
			labels[i] = ice
		case kelvins < 373:
			labels[i] = liquid
		default:
			labels[i] = steam
		}
	}
	model, err := classify.Fit(context.Background(), x, labels)
	if err != nil {
		panic(err)
	}
	p, err := model.Probabilities(mat.Column([]float64{230, 320, 410}))
	if err != nil {
		panic(err)
	}
	fmt.Println(model.Classes())
	for i := range 3 {
		fmt.Printf("%.1f\n", p.Row(i))
	}
	// Output:
	// [1 2 3]
	// [1.0 0.0 0.0]
	// [0.0 1.0 0.0]
	// [0.0 0.0 1.0]
}
