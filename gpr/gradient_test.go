package gpr_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// askKernels and askMeans are for two columns.
var (
	askKernels = map[string]kernel.Kernel{
		"matern":    parse("2*matern52(0.5, 0.8)"),
		"composite": parse("0.5*rbf(0.6)*periodic(1.5, period=2) + 0.3*polynomial(degree=2) + columns(rq(0.4, alpha=2), 1)"),
		"user's": evalOnly(func(x, y []float64) float64 {
			return (1 + x[0]*y[0]) / (1 + 4*(x[0]-y[0])*(x[0]-y[0]) + 4*(x[1]-y[1])*(x[1]-y[1]))
		}),
	}
	askMeans = map[string]gpr.Mean{
		"zero":     {},
		"function": gpr.FuncMean("wave", func(x []float64) float64 { return math.Sin(2*x[0]) * x[1] }),
		"constant": gpr.ConstantMean(),
		"linear":   gpr.LinearMean(),
		"basis":    gpr.BasisMean("bowl", 3, func(dst, x []float64) { dst[0], dst[1], dst[2] = 1, x[0]*x[0], math.Exp(x[1]) }),
	}
)

// askModels runs test on a model of each kernel with each mean.
func askModels(t *testing.T, test func(t *testing.T, m *gpr.Model)) {
	x, y := table(1, 25, 2)
	for kernelName, k := range askKernels {
		for meanName, mean := range askMeans {
			t.Run(kernelName+"/"+meanName, func(t *testing.T) { test(t, must(gpr.New(x, y, k, 0.01, gpr.WithMean(mean)))) })
		}
	}
}

func askCheckGradient(t *testing.T, m *gpr.Model, x ...float64) {
	t.Helper()
	p, g, err := m.GradientAt(x)
	if err != nil {
		t.Fatal(err)
	}
	samePrediction(t, "prediction", p, at(m, x...), 0)
	for c := range x {
		const h = 1e-5
		above, below := slices.Clone(x), slices.Clone(x)
		above[c], below[c] = x[c]+h, x[c]-h
		a, b := at(m, above...), at(m, below...)
		near(t, fmt.Sprint("mean in column ", c, " at ", x), g.Mean[c], (a.Mean-b.Mean)/(2*h), 1e-6*(1+math.Abs(g.Mean[c])))
		near(t, fmt.Sprint("variance in column ", c, " at ", x), g.Variance[c], (a.Variance-b.Variance)/(2*h), 1e-6*(1+math.Abs(g.Variance[c])))
	}
}

func TestGradientMatchesDifferencesOfPredictions(t *testing.T) {
	x, _ := table(1, 25, 2)
	askModels(t, func(t *testing.T, m *gpr.Model) {
		askCheckGradient(t, m, 0.3, 0.6)
		askCheckGradient(t, m, 1.4, -0.3)
		askCheckGradient(t, m, 1e-13, 0)
		askCheckGradient(t, m, x.Row(3)...)
	})
}

func TestGradientIsFlatAtALoneObservation(t *testing.T) {
	for _, text := range []string{"matern12()", "matern32()", "matern52()", "rbf()", "spherical()", "rq()"} {
		m := must(gpr.New(mat.FromSlice(1, 2, []float64{1, 2}), []float64{3}, parse(text), 0))
		for _, x := range [][]float64{{1, 2}, {1e160, 2}} {
			_, g, err := m.GradientAt(x)
			if err != nil {
				t.Fatal(text, err)
			}
			for _, v := range append(g.Mean, g.Variance...) {
				near(t, fmt.Sprint(text, " at ", x), v, 0, 1e-100)
			}
		}
	}
}

func TestGradientIsInTheCallersUnits(t *testing.T) {
	line := must(gpr.Fit(background, column(tabulate(10, func(i float64) float64 { return i })...), tabulate(10, func(i float64) float64 { return 500*i + 7 })))
	_, g, _ := line.GradientAt([]float64{4.5})
	near(t, "slope", g.Mean[0], 500, 0.5)

	// Seconds since 1970 with y in the billions, against small numbers.
	wave := func(origin, unit, offset, size float64) gpr.Gradient {
		x, y := tabulate(12, func(i float64) float64 { return origin + unit*i }), tabulate(12, func(i float64) float64 { return offset + size*math.Sin(i) })
		m := must(gpr.New(column(x...), y, kernel.Scale(size*size, kernel.RBF(unit)), 0.01*size*size, gpr.WithMean(gpr.LinearMean())))
		_, g, err := m.GradientAt([]float64{origin + 12.25*unit})
		if err != nil {
			t.Fatal(err)
		}
		return gpr.Gradient{Mean: []float64{g.Mean[0] * unit / size}, Variance: []float64{g.Variance[0] * unit / size / size}}
	}
	got, want := wave(1.7e9, 60, 4e9, -1000), wave(0, 1, 0, 1)
	near(t, "mean", got.Mean[0], want.Mean[0], 1e-8)
	near(t, "variance", got.Variance[0], want.Variance[0], 1e-8)
}

func TestGradientAtTheEdgeOfAMeansDomain(t *testing.T) {
	mean := gpr.FuncMean("edge", func(x []float64) float64 { return 3*x[0] + 0*math.Sqrt(x[0]) })
	m := must(gpr.New(column(1, 2), []float64{3, 6}, kernel.RBF(), 0.1, gpr.WithMean(mean)))
	_, g, err := m.GradientAt([]float64{0})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "slope", g.Mean[0], 3, 1e-9)
}

func TestGradientRefusesBadPoints(t *testing.T) {
	m := must(gpr.New(column(1, 2), []float64{3, 6}, kernel.RBF(), 0.1))
	_, _, err := m.GradientAt([]float64{1, 2})
	wantError(t, err, "x has 2 columns, but the model has 1")
	_, _, err = m.GradientAt([]float64{math.NaN()})
	wantError(t, err, "x[0][0] is NaN")
}
