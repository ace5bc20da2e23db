package nested

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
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

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tol)
	}
}

// model returns one of a smooth function on the unit cube.
func model(columns int, text string, noise float64, opts ...gpr.Option) *gpr.Model {
	rng, x, y := rand.New(rand.NewPCG(1, 2)), mat.New(30, columns), make([]float64, 30)
	for i := range y {
		for c := range columns {
			x.Set(i, c, rng.Float64())
			y[i] += 3 + math.Sin(5*x.At(i, c)/float64(c+1))
		}
	}
	return must(gpr.New(x, y, must(kernel.Parse(text)), noise, opts...))
}

func repeat(v float64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = v
	}
	return values
}

func TestAgreesWithMonteCarlo(t *testing.T) {
	const draws = 20_000
	constant := gpr.WithMean(gpr.ConstantMean())
	for name, c := range map[string]struct {
		m        *gpr.Model
		variance []float64
	}{
		"closed form":       {model(3, "2*rbf(0.4, 0.8, 1)", 0.01, constant), []float64{0.04, 0, 0.3}},
		"sparse":            {model(2, "2*rbf(0.5)", 0.01, constant, gpr.WithSolver(gpr.Sparse(8))), []float64{0.04, 0.1}},
		"no noise":          {model(1, "rbf(0.5)", 0, constant), []float64{1e-6}},
		"trend":             {model(2, "rbf(0.5)", 0.01, gpr.WithMean(gpr.LinearMean())), []float64{0.04, 0.3}},
		"wide and rough":    {model(1, "matern12(0.05)", 0.01), []float64{4}},
		"three columns":     {model(3, "matern52(0.6)", 0.01, constant), repeat(0.05, 3)},
		"too many for grid": {model(7, "matern52(1.5)", 0.01, constant), repeat(0.05, 7)},
	} {
		mean, rng := repeat(0.45, len(c.variance)), rand.New(rand.NewPCG(3, 4))
		got, x := must(must(NewUncertain(c.m)).PredictAt(background, mean, c.variance)), mat.New(draws, len(mean))
		for i := range draws {
			for j, v := range c.variance {
				x.Set(i, j, mean[j]+math.Sqrt(v)*rng.NormFloat64())
			}
		}
		var first, second, fourth float64
		for _, p := range must(c.m.Predict(x)) {
			gap := p.Mean + math.Sqrt(p.Variance)*rng.NormFloat64() - got.Mean
			first, second, fourth = first+gap/draws, second+gap*gap/draws, fourth+gap*gap*gap*gap/draws
		}
		near(t, name+": mean", first, 0, 4*math.Sqrt(second/draws))
		near(t, name+": variance", got.Variance, second, 4*math.Sqrt((fourth-second*second)/draws))
		near(t, name+": noise", got.NoiseVariance, c.m.NoiseVariance(), 1e-15)
	}
}

func TestClosedFormAgreesWithQuadrature(t *testing.T) {
	for dims, tol := range map[int]float64{1: 1e-9, 2: 1e-7, 3: 1e-5, 4: 5e-3, 6: 5e-3} {
		m := model(6, "2*rbf(0.5, 0.8, 1, 1, 2, 2)", 0.01, gpr.WithMean(gpr.ConstantMean()))
		input, variance := gaussian{repeat(0.45, 6), []int{0, 1, 2, 3, 4, 5}[:dims], repeat(0.2, dims)}, make([]float64, 6)
		copy(variance, repeat(0.04, dims))
		want, ok := newClosedForm(m).predict(input.mean, variance)
		if !ok {
			t.Fatal("the closed form was refused")
		}
		got := must(input.integrate(background, m))
		near(t, fmt.Sprint(dims, " columns: mean"), got.Mean, want.Mean, tol*math.Sqrt(want.Variance))
		near(t, fmt.Sprint(dims, " columns: variance"), got.Variance, want.Variance, tol*want.Variance)
	}
}

func TestKnownInputIsThePlainPrediction(t *testing.T) {
	m := model(1, "rbf(0.5)", 0.01)
	if got, want := must(must(NewUncertain(m)).PredictAt(background, []float64{0.3}, []float64{0})), must(m.PredictAt([]float64{0.3})); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// runs returns evenly spread inputs, and the outputs of two codes in a row.
func runs(n int) (x *mat.Dense, inner, outer []float64) {
	x = mat.New(n, 1)
	for i := range n {
		x.Set(i, 0, float64(i)/float64(n-1))
		w := 3 * math.Sin(9*x.At(i, 0))
		inner, outer = append(inner, w), append(outer, math.Cos(2.5*w)+w/3)
	}
	return x, inner, outer
}

func TestChainBeatsOneModelOfTheWhole(t *testing.T) {
	x, inner, outer := runs(25)
	test, _, truth := runs(101)
	chain := must(Fit(background, x, [][]float64{inner, outer}))
	chained := must(gpr.Score(must(must(NewChain(chain.Stages()...)).Predict(background, test)), truth))
	single := must(gpr.Score(must(must(gpr.Fit(background, x, outer)).Predict(test)), truth))
	t.Logf("chain %+v, single %+v", chained, single)
	if !(chained.RMSE < single.RMSE/5 && chained.Coverage > 0.9) {
		t.Errorf("the chain scores %+v, and one model %+v", chained, single)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	m := model(1, "matern52()", 0.01)
	u, one := must(NewUncertain(m)), []float64{1}
	predict := func(_ gpr.Prediction, err error) error { return err }
	chain := func(_ *Chain, err error) error { return err }
	for want, err := range map[string]error{
		"variance of column 0 is -1":       predict(u.PredictAt(background, one, []float64{-1})),
		"there are 0 variances":            predict(u.PredictAt(background, one, nil)),
		"x[0][0] is NaN":                   predict(u.PredictAt(background, []float64{math.NaN()}, one)),
		"at least one stage":               chain(NewChain()),
		"model is nil or empty in stage 0": chain(NewChain(Stage{})),
		"stage 0 has 2 inputs":             chain(NewChain(Stage{m, []int{0, 1}})),
		"stage 0 takes column -2":          chain(NewChain(Stage{m, []int{-2}})),
		"stage 0 takes Previous 1 times":   chain(NewChain(Stage{m, []int{Previous}})),
		"stage 1 takes Previous 0 times":   chain(NewChain(Stage{m, []int{0}}, Stage{m, []int{0}})),
		"stage 1: gpr: x has 1 rows":       chain(Fit(background, mat.Column(one), [][]float64{one, nil})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(background)
	cancel()
	if _, err := must(NewChain(Stage{m, []int{0}})).Predict(ctx, mat.Column(one)); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v after cancelling", err)
	}
}
