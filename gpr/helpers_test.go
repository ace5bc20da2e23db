package gpr_test

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var background = context.Background()

// must returns v, and panics at an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) kernel.Kernel { return must(kernel.Parse(text)) }

func column(v ...float64) *mat.Dense { return mat.Column(v) }

// tabulate returns f(0) to f(n-1).
func tabulate(n int, f func(i float64) float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = f(float64(i))
	}
	return v
}

// table returns points in the unit cube, and a smooth function of them with noise of sd 0.05.
func table(seed uint64, rows, cols int) (*mat.Dense, []float64) {
	rng, x, y := rand.New(rand.NewPCG(seed, 0)), mat.New(rows, cols), make([]float64, rows)
	for i := range rows {
		for j := range cols {
			x.Set(i, j, rng.Float64())
			y[i] += math.Sin(5 * x.At(i, j) / float64(j+1))
		}
		y[i] += 0.05 * rng.NormFloat64()
	}
	return x, y
}

func at(m *gpr.Model, x ...float64) gpr.Prediction { return must(m.PredictAt(x)) }

func near(t testing.TB, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tol)
	}
}

func samePrediction(t testing.TB, what string, got, want gpr.Prediction, tol float64) {
	t.Helper()
	near(t, what+": mean", got.Mean, want.Mean, tol)
	near(t, what+": variance", got.Variance, want.Variance, tol)
	near(t, what+": noise", got.NoiseVariance, want.NoiseVariance, tol)
}

// failure returns the error of a call with two results.
func failure[T any](_ T, err error) error { return err }

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// evalOnly is a user's kernel with nothing but Eval.
type evalOnly func(x, y []float64) float64

func (f evalOnly) Eval(x, y []float64) float64 { return f(x, y) }

// large marks a test of thousands of rows or of many fits, which would take minutes in an emulator.
func large(t *testing.T) {
	if testing.Short() {
		t.Skip("too large for -short")
	}
}
