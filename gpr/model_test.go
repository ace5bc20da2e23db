package gpr_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestOnePointHasItsClosedForm(t *testing.T) {
	m := must(gpr.New(column(0), []float64{1}, kernel.RBF(), 1))
	p := at(m, 0)
	samePrediction(t, "x = 0", p, gpr.Prediction{Mean: 0.5, Variance: 0.5, NoiseVariance: 1}, 1e-15)
	near(t, "likelihood", m.LogLikelihood(), -0.25-math.Log(4*math.Pi)/2, 1e-15)
	near(t, "density", p.LogDensity(2), -0.75-math.Log(3*math.Pi)/2, 1e-15)
	low, high := p.Interval(0.95)
	near(t, "low", low, 0.5-1.959963984540054*math.Sqrt(1.5), 1e-14)
	near(t, "high", high, 1-low, 1e-15)
	_, high = p.WithoutNoise().Interval(0.95)
	near(t, "high without noise", high, 0.5+1.959963984540054*math.Sqrt(0.5), 1e-14)
	c := must(m.ObservationCovariance(column(0, 0))) // noise goes by index, not by equal x
	near(t, "diagonal", c.At(1, 1), 1.5, 1e-15)
	near(t, "off the diagonal", c.At(0, 1), 0.5, 1e-15)
}

func TestTinyVariancesKeepTheirDigitsAndSign(t *testing.T) {
	x := tabulate(20, func(i float64) float64 { return i / 19 })
	m := must(gpr.New(column(x...), x, kernel.RBF(), 1e-10))
	near(t, "variance", at(m, 0.5).Variance, 2.4715e-11, 2e-15)
	near(t, "covariance", must(m.Covariance(column(0.5, 0.6))).At(0, 0), 2.4715e-11, 2e-15)
	near(t, "jitter", m.Report().Jitter, 0, 0)

	near(t, "at a noiseless point", at(must(gpr.New(column(1), x[:1], parse("3*rbf()"), 0)), 1).Variance, 5e-16, 5e-16)

	x = tabulate(12, func(i float64) float64 { return i + 1 })
	lowRank := parse("(1 + linear())*(1 + linear())")
	for _, p := range must(must(gpr.New(column(x...), x, lowRank, 1e-10)).Predict(column(x...))) {
		near(t, "low-rank variance", p.Variance, 1e-6, 1e-6)
	}
}

func TestRepeatedAndCrowdedInputs(t *testing.T) {
	m := must(gpr.New(column(1, 1), []float64{0, 2}, kernel.RBF(), 0.5))
	samePrediction(t, "repeated", at(m, 1), gpr.Prediction{Mean: 0.8, Variance: 0.2, NoiseVariance: 0.5}, 1e-15)
	grid := tabulate(20, func(i float64) float64 { return i / 19 })
	for _, s := range []float64{1e-12, 1, 2, 1e12} {
		for _, x := range [][]float64{grid, {0.5, 0.5}} {
			m := must(gpr.New(column(x...), x, kernel.Scale(s, kernel.RBF()), 0))
			near(t, "relative jitter", m.Report().Jitter/s, 1e-10, 1e-20)
			near(t, "mean", at(m, 0.5).Mean, 0.5, 1e-5)
		}
	}
}

func TestLargeOffsetsChangeNothing(t *testing.T) {
	for _, n := range []int{7, 130, 300} {
		x, far := tabulate(n, func(i float64) float64 { return i / 64 }), tabulate(n, func(i float64) float64 { return 1e8 + i/64 })
		a, b := must(gpr.New(column(x...), x, kernel.RBF(0.3), 0.01)), must(gpr.New(column(far...), x, kernel.RBF(0.3), 0.01))
		samePrediction(t, "offset", at(b, 1e8+0.25), at(a, 0.25), 0)
	}
}

func TestEveryWayToPredictAgrees(t *testing.T) {
	x, y := table(1, 531, 3)
	points, _ := table(2, 77, 5)
	points = points.View(0, 1, 77, 3)
	k := parse("2*matern32(0.4, 1, 2) + 0.1*linear()")
	for _, mean := range []gpr.Mean{{}, gpr.KnownMean(3), gpr.LinearMean()} {
		m := must(gpr.New(x, y, k, 0.01, gpr.WithMean(mean)))
		user := must(gpr.New(x.View(0, 0, 531, 3), y, evalOnly(k.Eval), 0.01, gpr.WithMean(mean)))
		all, means, c := must(m.Predict(points)), must(m.Mean(nil, points)), must(m.Covariance(points))
		for i, p := range must(user.Predict(points)) {
			samePrediction(t, "a user's kernel", p, all[i], 1e-10)
			samePrediction(t, "PredictAt", at(m, points.Row(i)...), all[i], 1e-11)
			near(t, "Mean", means[i], all[i].Mean, 1e-11)
			near(t, "diagonal", c.At(i, i), all[i].Variance, 0)
		}
		if !reflect.DeepEqual(c, mat.Transpose(nil, c)) {
			t.Error("the covariance is not symmetric")
		}
	}
}

// An unknown trend is the limit of a kernel with a huge variance on its basis.
func TestUnknownTrendIsAVaguePrior(t *testing.T) {
	x, y := table(3, 30, 2)
	points := mat.FromSlice(2, 2, []float64{0.5, 0.5, 2, -1})
	m := must(gpr.New(x, y, kernel.RBF(0.3), 0.1, gpr.WithMean(gpr.LinearMean())))
	vague := must(gpr.New(x, y, parse("rbf(0.3) + 1e7 + 1e7*linear()"), 0.1))
	samePrediction(t, "far away", at(m, 2, -1), at(vague, 2, -1), 1e-5)
	near(t, "covariance", must(m.Covariance(points)).At(0, 1), must(vague.Covariance(points)).At(0, 1), 1e-5)

	for i := range y { // timestamps, and a huge level
		x.Row(i)[0] += 1.7e9
		y[i] += 1e9
	}
	moved := at(must(gpr.New(x, y, kernel.RBF(0.3), 0.1, gpr.WithMean(gpr.LinearMean()))), 1.7e9+2, -1)
	moved.Mean -= 1e9
	samePrediction(t, "moved", moved, at(m, 2, -1), 1e-4)
}

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	x, y := table(4, 27, 2)
	noise := tabulate(27, func(i float64) float64 { return i / 100 })
	for _, mean := range []gpr.Mean{gpr.KnownMean(1), gpr.LinearMean()} {
		build := func(from, to int) *gpr.Model {
			return must(gpr.New(x.View(from, 0, to-from, 2), y[from:to], kernel.Matern52(0.5), 0.02, gpr.WithMean(mean), gpr.WithPointNoise(noise[from:to])))
		}
		got, last := must(build(0, 27).LeaveOneOut()), at(build(0, 26), x.Row(26)...)
		last.NoiseVariance += noise[26]
		samePrediction(t, "first", got[0], at(build(1, 27), x.Row(0)...), 1e-11)
		samePrediction(t, "last", got[26], last, 1e-11)
	}
}

func TestGradientMatchesDifferences(t *testing.T) {
	k := parse("2*matern52(0.4, fixed(1)) + 0.3*rq(0.7, alpha=2)*periodic(1.3, period=0.8)").(kernel.Tunable)
	for _, n := range []int{5, 16, 141} {
		x, y := table(5, n, 2)
		copy(x.Row(1), x.Row(0))
		build := func(name string, factor float64) *gpr.Model {
			var values []float64
			for _, p := range append(k.Params(), kernel.Param{Name: "noise", Value: 0.05}) {
				if p.Name == name {
					p.Value *= factor
				}
				values = append(values, p.Value)
			}
			last := len(values) - 1
			return must(gpr.New(x, y, k.WithParams(values[:last]), values[last], gpr.WithMean(gpr.ConstantMean())))
		}
		m := build("", 1)
		grad := must(m.LogLikelihoodGradient())
		if len(grad) != 8 || len(m.Params()) != 8 {
			t.Fatalf("%d slopes for %v", len(grad), m.Params())
		}
		for i, p := range m.Params() {
			want := (build(p.Name, math.Exp(1e-5)).LogLikelihood() - build(p.Name, math.Exp(-1e-5)).LogLikelihood()) / 2e-5
			near(t, p.Name, grad[i], want, 1e-6*(1+math.Abs(want)))
		}
	}
}

func TestBitsDoNotDependOnWorkersOrCallers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	x, y := table(6, 260, 2)
	first := must(gpr.Fit(background, x, y, gpr.WithWorkers(1)))
	m := must(gpr.Fit(background, x, y, gpr.WithWorkers(7)))
	if !slices.Equal(m.Params(), first.Params()) {
		t.Errorf("learned %v and %v", first.Params(), m.Params())
	}
	want, wantGrad := must(first.Predict(x)), must(first.LogLikelihoodGradient())
	var wg sync.WaitGroup
	for range 8 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if !slices.Equal(must(m.Predict(x)), want) || !slices.Equal(must(m.LogLikelihoodGradient()), wantGrad) || at(m, 0, 1) != at(first, 0, 1) {
				t.Error("a concurrent call differs")
			}
		}()
	}
	wg.Wait()
}

func TestModelOwnsItsData(t *testing.T) {
	x, y := table(7, 10, 1)
	m := must(gpr.New(x, y, evalOnly(func(a, b []float64) float64 { return min(a[0], b[0]) }), 0.1))
	points, before, loo := column(0.2, 0.7), at(m, 0.5), must(m.LeaveOneOut())
	x.Set(3, 0, 9)
	clear(y)
	must(m.Covariance(points))
	if at(m, 0.5) != before || !slices.Equal(must(m.LeaveOneOut()), loo) || points.At(1, 0) != 0.7 {
		t.Error("the model and its caller share memory")
	}
}

func TestBadInputNamesItsCauseAndPlace(t *testing.T) {
	x, y := table(8, 5, 3)
	bad, k, nan := x.Clone(), kernel.RBF(), math.NaN()
	bad.Set(4, 2, nan)
	m := must(gpr.New(x, y, k, 0.1))
	broken := evalOnly(func(a, b []float64) float64 { return k.Eval(a, b) + 0*math.Log(a[0]+b[0]) })
	twice := gpr.BasisMean("twice", 2, func(dst, x []float64) { dst[0], dst[1] = x[0], 2*x[0] })
	many := make([]float64, 120_000)
	for text, err := range map[string]error{
		"x[4][2] is NaN":                 failure(gpr.New(bad, y, k, 0.1)),
		"y[1] is +Inf":                   failure(gpr.Fit(background, column(1, 2), []float64{0, math.Inf(1)})),
		"5 rows, but y has 4":            failure(gpr.New(x, y[:4], k, 0.1)),
		"empty":                          failure(gpr.Fit(background, mat.New(0, 2), nil)),
		"x is nil":                       failure(gpr.New(nil, y, k, 0.1)),
		"nil":                            failure(gpr.New(x, y, nil, 0.1)),
		"noise variance is -1":           failure(gpr.New(x, y, k, -1)),
		"length":                         failure(gpr.New(x, y, kernel.RBF(-1), 0.1)),
		"3 columns":                      failure(gpr.New(x, y, kernel.RBF(1, 2), 0.1)),
		"WithKernel does not apply":      failure(gpr.New(x, y, k, 0.1, gpr.WithKernel(k))),
		"row 1: the noise":               failure(gpr.New(x, y, k, 0.1, gpr.WithPointNoise([]float64{1, nan}))),
		"basis function 1":               failure(gpr.New(x, y, k, 0.1, gpr.WithMean(twice))),
		"not finite at x[1]":             failure(gpr.New(column(1, -2), y[:2], broken, 0.1)),
		"even with jitter":               failure(gpr.New(x, y, evalOnly(func(a, b []float64) float64 { return 1 + math.Abs(a[0]-b[0]) }), 0)),
		"y is too large":                 failure(gpr.New(column(1), []float64{1e200}, k, 0.1)),
		"53.6 GiB":                       failure(gpr.New(column(many...), many, k, 0.1, gpr.WithSolver(gpr.Dense()))),
		"[4][2] is NaN":                  failure(m.Predict(bad)),
		"2 columns, but the model has 3": failure(m.PredictAt([]float64{1, 2})),
		"room for 2":                     failure(m.Mean(make([]float64, 2), x)),
		"prediction at x[1]":             failure(must(gpr.New(x, y, broken, 0.1)).Predict(mat.FromSlice(2, 3, []float64{1, 1, 1, -9, 1, 1}))),
		"covariances of 40000":           failure(m.Covariance(mat.FromSlice(40_000, 3, many))),
	} {
		wantError(t, err, text)
	}
}

func TestFitReturnsTheContextsError(t *testing.T) {
	x, y := table(9, 50, 1)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	k := evalOnly(func(a, b []float64) float64 { cancel(); return math.Exp(-math.Abs(a[0] - b[0])) })
	if _, err := gpr.Fit(ctx, x, y, gpr.WithKernel(k)); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}
