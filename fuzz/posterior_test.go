package fuzz_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// profiles are radial kernels as functions of the scaled distance.
var profiles = []struct {
	name string
	at   func(r float64) float64
}{
	{"rbf", func(r float64) float64 { return math.Exp(-r * r / 2) }},
	{"matern12", func(r float64) float64 { return math.Exp(-r) }},
	{"matern32", func(r float64) float64 { return (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r) }},
	{"matern52", func(r float64) float64 { return (1 + math.Sqrt(5)*r + 5*r*r/3) * math.Exp(-math.Sqrt(5)*r) }},
	{"rq", func(r float64) float64 { return 1 / (1 + r*r/2) }},
}

// FuzzPosterior draws inputs from a grid, so that some repeat, at any offset.
// The noise is at least 1e-7 of the variance, so that no jitter is due.
func FuzzPosterior(f *testing.F) {
	for i, size := range []uint8{1, 2, 7, 8, 9, 23, 24, 25, 48, 49} {
		f.Add(uint64(i), size-1, uint8(i), uint8(3*i), int8(25*i), []int32{0, 1.7e9, -1000}[i%3])
	}
	f.Fuzz(func(t *testing.T, seed uint64, size, form, digits uint8, scale int8, offset int32) {
		random := seeded(seed)
		n, points, cols := 1+int(size%64), 1+random.IntN(26), 1+random.IntN(4)
		profile, length := profiles[int(form)%len(profiles)], math.Exp(random.NormFloat64())
		deviation := math.Ldexp(1, int(scale))
		variance := deviation * deviation
		noise := variance * math.Pow10(-int(digits%8))
		onGrid := func(_, _ int) float64 { return float64(offset) + float64(random.IntN(40))/10 }
		x, at := tabulate(n, cols, onGrid), tabulate(points, cols, onGrid)
		y := tabulate(1, n, func(_, _ int) float64 { return deviation * random.NormFloat64() })

		covariance := func(a *mat.Dense, rows int) exact {
			return exactly(tabulate(rows, n, func(i, j int) float64 {
				var r float64
				for d := range cols {
					r = math.Hypot(r, (a.At(i, d)-x.At(j, d))/length)
				}
				return variance * profile.at(r)
			}))
		}
		noisy := covariance(x, n)
		for i := range n {
			noisy[i][i].Add(noisy[i][i], number(noise))
		}
		l := noisy.cholesky()
		whiteY, whiteCross := l.forward(exactly(y))[0], l.forward(covariance(at, points))
		misfit := rounded(exactDot(whiteY, whiteY))
		likelihood := -(misfit + l.logDet() + float64(n)*math.Log(2*math.Pi)) / 2
		// Each side rounds the kernel's values its own way, which the condition number amplifies.
		tolerance := 32 * eps * (1 + float64(n)*variance/noise)

		k, err := kernel.Parse(fmt.Sprintf("%v*%s(%v)", variance, profile.name, length))
		if err != nil {
			t.Fatal(err)
		}
		onEachBackend(t, func(t *testing.T) {
			model, err := gpr.New(x, y.Row(0), k, noise)
			if err != nil {
				t.Fatal(err)
			}
			within(t, "the likelihood's error", math.Abs(model.LogLikelihood()-likelihood),
				tolerance*(misfit+float64(n)+math.Abs(likelihood)))
			predictions, err := model.Predict(at)
			if err != nil {
				t.Fatal(err)
			}
			for i, cross := range whiteCross {
				single, err := model.PredictAt(at.Row(i))
				if err != nil {
					t.Fatal(err)
				}
				mean, latent := rounded(exactDot(cross, whiteY)), rounded(remainder(number(variance), cross, cross))
				for _, p := range []gpr.Prediction{predictions[i], single} {
					within(t, "a mean's error", math.Abs(p.Mean-mean), tolerance*deviation*math.Sqrt(misfit))
					within(t, "a variance's error", math.Abs(p.Variance-latent), tolerance*variance)
				}
			}
		})
	})
}
