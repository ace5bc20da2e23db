package gpr_test

import (
	"testing"

	"github.com/krige-go/krige/gpr"
)

func TestStateSpaceMatchesDenseForEverySmallState(t *testing.T) {
	times, y := seriesData(40)
	for _, text := range []string{
		"2", "matern12(2) + 0.4*matern12(30)", "matern12(3)*cosine(period=2)", "0.5*matern32(2)*matern12(3)",
		"matern12(2) + matern32(3)", "matern32(3) + 0.5", "matern12(1) + cosine(period=2)", "cosine(period=2) + matern12(1)",
		"matern12(1) + matern12(2) + matern12(4)", "matern52(2)*matern12(3)",
	} {
		t.Run(text, func(t *testing.T) { seriesMatchesDense(t, times, y, text, 0.1, 1e-9) })
	}
}

func TestStateSpaceKeepsTheVarianceFarBeforeTheData(t *testing.T) {
	times, y := seriesData(90)
	for _, text := range []string{"0.5 + matern52(100) + matern32(100)*cosine(period=100)", "matern52(9) + periodic(1, period=6)"} {
		build := func(solver gpr.Option) *gpr.Model {
			return must(gpr.New(column(times...), y, parse(text), 1e-8, solver))
		}
		got, want := build(byStateSpace), build(byDense)
		for _, time := range []float64{-200, -50, -10, -1} {
			near(t, text, at(got, time).Variance, at(want, time).Variance, 1e-9)
		}
	}
}
