package fill

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/mat"
)

func TestFillsFollowTheConditionalDistribution(t *testing.T) {
	// The logarithm of column 1 has a correlation of 0.8 with column 0, and the
	// second category has a chance of 1/4.
	inputs := []table.Column{{Kind: table.Number}, {Kind: table.Number}, {Kind: table.Category, Categories: []string{"p", "q"}}}
	rng, x := rand.New(rand.NewPCG(1, 2)), mat.New(2000, 4)
	for i := range 2000 {
		a := rng.NormFloat64()
		rest := x.Row(i)
		for k, v := range []float64{a, math.Exp(0.8*a + 0.6*rng.NormFloat64()), float64(i % 4 / 3)} {
			if rng.IntN(4) == 0 {
				v = math.NaN()
			}
			rest = inputs[k].Encode(rest, v)
		}
	}
	f, err := New(inputs, x)
	if err != nil {
		t.Fatal(err)
	}
	fills, err := f.Fill([]float64{1, math.NaN(), math.NaN(), math.NaN()})
	if err != nil {
		t.Fatal(err)
	}
	var mean, square, second float64
	for d := range Draws {
		row := fills.Row(d)
		if row[0] != 1 || row[2]*row[3] != 0 || row[2]+row[3] != 1 {
			t.Errorf("fill %d is %v", d, row)
		}
		mean += math.Log(row[1]) / Draws
		square += math.Pow(math.Log(row[1]), 2) / Draws
		second += row[3] / Draws
	}
	sd := math.Sqrt(square - mean*mean)
	if !(math.Abs(mean-0.8) < 0.07 && math.Abs(sd-0.6) < 0.07 && math.Abs(second-0.25) < 0.07) {
		t.Errorf("the mean is %v, the deviation %v, and the second category's share %v", mean, sd, second)
	}
}
