package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/kernel"
)

// One draw must itself hold the rare high frequencies: its third differences at a
// thousandth of the length have 1e-13 of the variance. That is 132·(√5·h)⁵/45 for
// a small step h, from the profile's term -s⁵/45.
func TestOneDrawIsAsRoughAsItsKernel(t *testing.T) {
	const h, points = 1e-3, 400
	f, square := kernel.Draw(kernel.Matern52(), []float64{1.7e9}, rand.New(rand.NewPCG(1, 2))), 0.0
	step := math.Exp2(math.Round(math.Log2(h))) // exact beside the origin
	for i := range points {
		at := func(j float64) float64 { return f([]float64{1.7e9 + float64(i)/4 + j*step}) }
		square += math.Pow(at(3)-3*at(2)+3*at(1)-at(0), 2) / points
	}
	near(t, "ratio of variances", square/(132*math.Pow(math.Sqrt(5)*step, 5)/45), 1, 0.3)
}

func TestDrawIsNilWithoutFeatures(t *testing.T) {
	for _, text := range []string{"spherical()", "rbf() + relu()", "2*warp(cauchy())"} {
		if kernel.Draw(parse(t, text), []float64{0}, rand.New(rand.NewPCG(1, 2))) != nil {
			t.Errorf("%s has a draw", text)
		}
	}
}

func TestTermsAddUpToTheKernel(t *testing.T) {
	x, y := []float64{0.3, -0.5}, []float64{0.1, 0.2}
	for _, text := range slices.Concat(anyWidth, twoColumns, withUsers) {
		k := parse(t, text)
		near(t, text, kernel.Sum(kernel.Terms(k)...).Eval(x, y), k.Eval(x, y), 1e-14)
	}
	got := fmt.Sprint(kernel.Terms(parse(t, "2*(3*rbf() + linear()) + columns(1 + cosine(), 1)")))
	if want := "[2*3*rbf() 2*linear() columns(1, 1) columns(cosine(), 1)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
