package sparse

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var background = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// problem has two columns in [0, 1), a third of codes, and a constant trend.
func problem(n int) solve.Problem {
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.New(n, 3), make([]float64, n)
	for i := range n {
		copy(x.Row(i), []float64{rng.Float64(), rng.Float64(), float64(rng.IntN(3))})
		y[i] = math.Sin(6*x.At(i, 0)) + x.At(i, 1)*x.At(i, 2)
	}
	return solve.Problem{X: x, Targets: [][]float64{y, slices.Repeat([]float64{1}, n)},
		Kernel: kernel.Scale(2, kernel.Matern52(0.4, 0.8, 2)), Noise: 0.05, Limits: check.Limits{Memory: 1 << 30}}
}

func TestPlaceDerivativesMatchDifferences(t *testing.T) {
	const h = 1e-6
	p, s := problem(203), Solver{Inducing: 11}
	points := must(choose(background, &p, 11, true))
	posterior := must(s.onPoints(background, p, points))
	mix := must(data.LeastSquares(posterior.gram)).Mix
	_, slopes, err := posterior.derive(background, mix, nil, true)
	if err != nil || len(slopes) != 33 {
		t.Fatal(len(slopes), err)
	}
	for i, slope := range slopes {
		bound := func(step float64) float64 {
			moved := points.Clone()
			moved.Row(i / 3)[i%3] += step
			return must(s.onPoints(background, p, moved)).bound()
		}
		if want := (bound(h) - bound(-h)) / (2 * h); !(math.Abs(slope-want) < 1e-4) {
			t.Errorf("coordinate %d: got %v, want %v", i, slope, want)
		}
	}
}

func TestPlacedPointsStayInRangeAndKeepTheirCodes(t *testing.T) {
	p := problem(120)
	points := must(Solver{Inducing: 9}.place(background, p))
	if points.String() == must(choose(background, &p, 9, true)).String() {
		t.Error("no point moved")
	}
	for i := range 9 {
		if z := points.Row(i); !(min(z[0], z[1]) >= 0 && max(z[0], z[1]) < 1 && check.Whole(z[2], 0, 2)) {
			t.Errorf("point %d is %v", i, z)
		}
	}
}

func TestChoiceCoversAnOutlyingRowAmongMany(t *testing.T) {
	p := problem(20000)
	p.X.Set(12345, 1, 50)
	if places, _ := must(choose(background, &p, 4, false)).Data(); !slices.Contains(places, 50) {
		t.Errorf("the points are %v", places)
	}
}

func TestMalformedStateIsRefused(t *testing.T) {
	p := problem(30)
	posterior := must(Solver{Inducing: 4}.Condition(background, p)).(*posterior)
	state := slices.Concat(posterior.State(), posterior.sums)
	restore := func(state []float64) error {
		_, err := Solver{}.RestoreSummary(background, p, state)
		return err
	}
	if err := restore(state); err != nil {
		t.Fatal(err)
	}
	for end := range state {
		if restore(state[:end]) == nil {
			t.Errorf("the first %d numbers were accepted", end)
		}
	}
	for _, bad := range []float64{-1, 0.5, 1e18, math.NaN()} {
		for i := range 3 {
			if restore(slices.Replace(slices.Clone(state), i, i+1, bad)) == nil {
				t.Errorf("%v was accepted as number %d", bad, i)
			}
		}
	}
}
