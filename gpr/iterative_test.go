package gpr_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
)

func TestIterativeIsWithinItsTolerancesOfDense(t *testing.T) {
	points, _ := table(2, 51, 4)
	for _, c := range []struct {
		rows   int
		kernel string
		noise  float64
		mean   gpr.Mean
	}{
		{1, "rbf()", 0.1, gpr.Mean{}},
		{100, "3*matern12(0.5)", 0.01, gpr.KnownMean(2)},
		{603, "2*matern52(0.3, 0.6, 0.9, 1.2) + linear()", 0.003, gpr.LinearMean()},
	} {
		x, y := table(1, c.rows, 4)
		own := gpr.WithPointNoise(tabulate(c.rows, func(i float64) float64 { return math.Mod(i, 3) / 500 }))
		want := must(gpr.New(x, y, parse(c.kernel), c.noise, own, gpr.WithMean(c.mean)))
		got := must(gpr.New(x, y, parse(c.kernel), c.noise, own, gpr.WithMean(c.mean), gpr.WithSolver(gpr.Iterative())))
		for i, p := range must(got.Predict(points)) {
			exact := at(want, points.Row(i)...)
			near(t, "mean", p.Mean, exact.Mean, 0.01*math.Sqrt(exact.Variance))
			near(t, "variance", p.Variance, exact.Variance, 0.01*exact.Variance)
		}
		few := points.View(0, 0, 3, 4)
		near(t, "covariance", must(got.Covariance(few)).At(2, 1), must(want.Covariance(few)).At(2, 1), 1e-7)

		// These are estimates. A slope's scatter is about √(rows/probes).
		near(t, "likelihood", got.LogLikelihood(), want.LogLikelihood(), 1e-3*float64(c.rows))
		slopes := must(want.LogLikelihoodGradient())
		for i, slope := range must(got.LogLikelihoodGradient()) {
			near(t, got.Params()[i].Name, slope, slopes[i], 3*math.Sqrt(float64(c.rows-1)/14)+1e-9)
		}
	}
}

func TestIterativeLearnsWhatDenseDoes(t *testing.T) {
	large(t)
	x, y := table(3, 300, 2)
	want, got := must(gpr.Fit(background, x, y)), must(gpr.Fit(background, x, y, gpr.WithSolver(gpr.Iterative())))
	exact := must(gpr.New(x, y, got.Kernel(), got.NoiseVariance(), gpr.WithMean(gpr.ConstantMean())))
	near(t, "likelihood at the learned parameters", exact.LogLikelihood(), want.LogLikelihood(), 1)
}

func TestIterativeBitsDoNotDependOnWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	x, y := table(4, 800, 2)
	means := func(workers int) []float64 {
		m := must(gpr.New(x, y, kernel.Matern12(0.1), 0.01, gpr.WithSolver(gpr.Iterative()), gpr.WithWorkers(workers)))
		return append(must(m.Mean(nil, x)), m.LogLikelihood())
	}
	if !slices.Equal(means(1), means(4)) {
		t.Error("the results differ")
	}
}

func TestIterativeSaysWhatItCannotDo(t *testing.T) {
	x, y := table(5, 40, 1)
	iterative := gpr.WithSolver(gpr.Iterative())
	m := must(gpr.New(x, y, kernel.Matern12(), 0, iterative))
	near(t, "jitter", m.Report().Jitter, 1e-10, 1e-20)
	near(t, "interpolation", at(m, x.At(7, 0)).Mean, y[7], 1e-6)
	wantError(t, failure(m.LeaveOneOut()), "iterative solver cannot do LeaveOneOut")
	wantError(t, failure(gpr.New(x, y, kernel.RBF(), 0.1, iterative, gpr.WithMemoryLimit(1000))), "with the iterative solver")
	broken := evalOnly(func(a, b []float64) float64 { return 1 + 0*math.Log(a[0]+b[0]) })
	wantError(t, failure(gpr.New(column(5, 6, -1), y[:3], broken, 0.1, iterative)), "not finite at x[2]")
}
