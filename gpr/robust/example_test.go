package robust_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/robust"
	"github.com/krige-go/krige/mat"
)

func Example() {
	random := rand.New(rand.NewPCG(1, 1))
	hours, degrees := make([]float64, 72), make([]float64, 72)
	for i := range hours {
		hours[i] = float64(i)
		degrees[i] = 15 + 5*math.Sin(2*math.Pi*hours[i]/24) + 0.2*random.NormFloat64()
	}
	degrees[11], degrees[30], degrees[31] = 0, -999, 24 // the sensor slips

	m, err := robust.Fit(context.Background(), mat.Column(hours), degrees)
	if err != nil {
		panic(err)
	}
	p, err := m.Predict(mat.Column([]float64{30}))
	if err != nil {
		panic(err)
	}
	fmt.Printf("set aside %v; at hour 30 it was %.0f degrees\n", m.Outliers(), p[0].Mean)
	// Output: set aside [11 30 31]; at hour 30 it was 20 degrees
}
