package gpr_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var (
	byStateSpace = gpr.WithSolver(gpr.StateSpace())
	byDense      = gpr.WithSolver(gpr.Dense())
)

// seriesData returns uneven, ascending times about 0.1 apart, and a noisy wave.
func seriesData(n int) (times, y []float64) {
	rng, now := rand.New(rand.NewPCG(7, 0)), 0.0
	times = tabulate(n, func(float64) float64 { now += 0.02 + 0.08*rng.ExpFloat64(); return now })
	return times, tabulate(n, func(i float64) float64 { return math.Sin(times[int(i)]) + 0.1*rng.NormFloat64() })
}

// seriesProbes returns points before, on, between and after the times.
func seriesProbes(times []float64) *mat.Dense {
	s := slices.Sorted(slices.Values(times))
	first, last := s[0], s[len(s)-1]
	probes := []float64{last + 1e3, last + 0.3, last, first - 50, first - 0.2, first - 1e-6}
	for i := 0; i < len(s); i += 1 + len(s)/10 {
		probes = append(probes, s[i], (s[i]+s[min(i+1, len(s)-1)])/2)
	}
	return column(probes...)
}

// seriesAgree compares all that two models can say, relative to 1 plus its size.
func seriesAgree(t *testing.T, got, want *gpr.Model, probes *mat.Dense, tol float64) {
	t.Helper()
	moments := func(predictions []gpr.Prediction, err error) (v []float64) {
		for _, p := range must(predictions, err) {
			v = append(v, p.Mean, p.Variance, p.NoiseVariance)
		}
		return v
	}
	for what, answer := range map[string]func(m *gpr.Model) []float64{
		"likelihood":    func(m *gpr.Model) []float64 { return []float64{m.LogLikelihood()} },
		"gradient":      func(m *gpr.Model) []float64 { return must(m.LogLikelihoodGradient()) },
		"predictions":   func(m *gpr.Model) []float64 { return moments(m.Predict(probes)) },
		"means":         func(m *gpr.Model) []float64 { return must(m.Mean(nil, probes)) },
		"leave one out": func(m *gpr.Model) []float64 { return moments(m.LeaveOneOut()) },
		"covariance":    func(m *gpr.Model) []float64 { v, _ := must(m.Covariance(probes)).Data(); return v },
		"slopes": func(m *gpr.Model) []float64 {
			_, g, err := m.GradientAt(probes.Row(1))
			return must(slices.Concat(g.Mean, g.Variance), err)
		},
	} {
		ours, worst := answer(got), 0.0
		for i, v := range answer(want) {
			worst = max(worst, math.Abs(ours[i]-v)/(1+math.Abs(v)))
		}
		near(t, what, worst, 0, tol)
	}
	near(t, "jitter", got.Report().Jitter, want.Report().Jitter, 0)
}

func seriesMatchesDense(t *testing.T, times, y []float64, text string, noise, tol float64, opts ...gpr.Option) {
	t.Helper()
	build := func(solver gpr.Option) *gpr.Model {
		return must(gpr.New(column(times...), y, parse(text), noise, append(opts, solver)...))
	}
	seriesAgree(t, build(byStateSpace), build(byDense), seriesProbes(times), tol)
}

func TestStateSpaceMatchesDenseForEveryKernel(t *testing.T) {
	times, y := seriesData(60)
	for _, text := range []string{
		"matern12()", "2*matern12(0.7)", "2*matern32(0.7)", "2*matern52(0.7)", "0.5", "cosine(period=3)",
		"fixed(2)*matern52(3) + 0.3*matern32(fixed(0.4)) + matern12(9) + 0.5",
		"matern32(2)*matern52(3)*1.5", "2*(matern12(2) + 0.5)*(matern32(1) + cosine(period=2))", "cosine(period=2)*cosine(period=0.7)*matern32(4)",
		"1.5*periodic(1.3, period=2)", "periodic(0.3, period=1.1)", "periodic(1e4, period=2)",
		"matern52(5) + 0.5*periodic(2, period=1.7)*matern32(6)", "periodic(12, period=1)*periodic(15, period=3)",
	} {
		t.Run(text, func(t *testing.T) { seriesMatchesDense(t, times, y, text, 0.02, 1e-9) })
	}
}

func TestStateSpaceMatchesDenseAtEverySize(t *testing.T) {
	for _, n := range []int{1, 2, 3, 4, 5, 255, 256, 257, 515} {
		times, y := seriesData(n)
		for _, text := range []string{"2*matern52(0.7)", "matern32(2) + matern12(5)*cosine(period=3)"} {
			t.Run(fmt.Sprint(n, text), func(t *testing.T) { seriesMatchesDense(t, times, y, text, 0.02, 1e-9) })
		}
	}
}

func TestStateSpaceMatchesDenseOnHardData(t *testing.T) {
	const n = 90
	same := func(_ int, time float64) float64 { return time }
	for _, c := range []struct {
		name               string
		move               func(i int, time float64) float64
		length, noise, tol float64
		opts               []gpr.Option
	}{
		{"unsorted", func(i int, time float64) float64 { return math.Mod(37*time, 9) }, 1, 0.01, 1e-9, nil},
		{"repeated", func(i int, _ float64) float64 { return float64(i * 7 % 20) }, 3, 0.01, 1e-9, nil},
		{"all equal", func(int, float64) float64 { return 4 }, 1, 0.01, 1e-9, nil},
		{"tiny gaps", func(i int, _ float64) float64 { return float64(i/3)/4 + 1e-9*float64(i%3) }, 1, 0.01, 1e-9, nil},
		{"vast gaps", func(i int, time float64) float64 { return time + 1e9*float64(i/30) }, 1, 0.01, 1e-9, nil},
		{"timestamps", func(_ int, time float64) float64 { return 1.7e9 + 600*time }, 900, 0.01, 1e-9, nil},
		{"long length", same, 1e7, 0.01, 1e-9, nil},
		{"endless length", same, 1e200, 0.01, 1e-9, nil},
		{"short length", same, 1e-12, 0.01, 1e-9, nil},
		{"no noise", same, 0.2, 0, 1e-9, nil},
		{"tiny noise", same, 0.2, 1e-13, 1e-9, nil},
		{"point noise", func(_ int, time float64) float64 { return -time }, 0.5, 0, 1e-9,
			[]gpr.Option{gpr.WithPointNoise(tabulate(n, func(i float64) float64 { return math.Mod(i, 4) / 20 }))}},
		{"trend", func(_ int, time float64) float64 { return 1e6 - time }, 1, 0.01, 1e-9, []gpr.Option{gpr.WithMean(gpr.LinearMean())}},
	} {
		times, y := seriesData(n)
		for i, time := range times {
			times[i] = c.move(i, time)
		}
		for _, text := range []string{"matern12(%g)", "matern32(%g)", "2*matern52(%g)", "0.5 + matern52(%g) + matern32(%[1]g)*cosine(period=%[1]g)"} {
			text = fmt.Sprintf(text, c.length)
			t.Run(c.name+"/"+text, func(t *testing.T) { seriesMatchesDense(t, times, y, text, c.noise, c.tol, c.opts...) })
		}
	}
}

func TestStateSpaceAddsJitterAsDenseDoes(t *testing.T) {
	times := tabulate(40, func(i float64) float64 { return math.Floor(i / 2) })
	y := tabulate(40, func(i float64) float64 { return math.Sin(times[int(i)]) })
	for _, text := range []string{"3*matern52(2)", "matern32(2) + 2"} {
		m := must(gpr.New(column(times...), y, parse(text), 0, byStateSpace))
		near(t, "jitter", m.Report().Jitter, 3e-10, 1e-20)
		seriesMatchesDense(t, times, y, text, 0, 1e-5)
	}
}

func TestStateSpaceNeedsNoJitterForTheSizeOfALongSeries(t *testing.T) {
	times := tabulate(33_000, func(i float64) float64 { return i })
	y := tabulate(len(times), func(i float64) float64 { return math.Sin(i / 1e3) })
	m := must(gpr.New(column(times...), y, kernel.Matern52(1e4), 1e-13))
	near(t, "jitter", m.Report().Jitter, 0, 0)
	near(t, "mean", at(m, 5000.5).Mean, math.Sin(5.0005), 1e-10)
}

// Without noise, Matérn 1/2 is an autoregression, whose likelihood has a closed form.
func TestStateSpaceKeepsTheDigitsOfShortGaps(t *testing.T) {
	const n, gap = 2000, 0x1p-33
	times, y := tabulate(n, func(i float64) float64 { return i * gap }), tabulate(n, func(i float64) float64 { return 1e-5 * math.Sin(i) })
	want, variance := -n*math.Log(2*math.Pi)/2, -math.Expm1(-2*gap)
	for i := 1; i < n; i++ {
		want -= (math.Pow(y[i]-math.Exp(-gap)*y[i-1], 2)/variance + math.Log(variance)) / 2
	}
	near(t, "likelihood", must(gpr.New(column(times...), y, kernel.Matern12(), 0)).LogLikelihood(), want, 1e-8)
}

// With a condition number of 1e10 the dense gradient keeps as few as three digits,
// so these values come from a Cholesky factor in 60 digits. The variance is just
// before the first point, where the smoother is at its weakest.
func TestStateSpaceKeepsItsDigitsWhenIllConditioned(t *testing.T) {
	times, y := seriesData(90)
	for _, c := range []struct {
		text                      string
		tol, likelihood, variance float64
		gradient                  []float64
	}{
		{"0.5*matern52(100)", 1e-11, -150452770.85584533, 3.3120782569734827e-09,
			[]float64{86302244.24057423, -427391149.51855856, 64151200.17936695}},
		{"0.5 + matern52(100) + matern32(100)*cosine(period=100)", 1e-6, -31466876.085206565, 9.7306742218525e-09,
			[]float64{163.05794602264248, -1202.7603675777316, -18272331.84477653, -18419.473583852683, 25375135.92194963}},
	} {
		m := must(gpr.New(column(times...), y, parse(c.text), 1e-8, byStateSpace))
		near(t, "likelihood", m.LogLikelihood()/c.likelihood, 1, c.tol)
		near(t, "variance", at(m, times[0]-1e-6).Variance, c.variance, 1e-15)
		for i, slope := range must(m.LogLikelihoodGradient()) {
			near(t, "gradient", slope/c.gradient[i], 1, c.tol)
		}
	}
}

func TestStateSpacePredictAtAllocatesNothing(t *testing.T) {
	times, y := seriesData(50)
	for _, text := range []string{"matern52()", "matern32() + cosine()"} {
		m, least := must(gpr.New(column(times...), y, parse(text), 0.01, byStateSpace)), math.Inf(1)
		for range 50 { // the race detector empties pools at random
			least = min(least, testing.AllocsPerRun(1, func() { at(m, 2) }))
		}
		near(t, "allocations", least, 0, 0)
	}
}

func TestStateSpaceReadsOneColumnOfMany(t *testing.T) {
	x, y := table(1, 50, 3)
	k := kernel.Sum(kernel.Columns(kernel.Matern32(0.3), 2), kernel.Columns(kernel.Columns(kernel.Matern12(2), 0), 2, 1))
	probes, _ := table(2, 9, 3)
	seriesAgree(t, must(gpr.New(x, y, k, 0.1, byStateSpace)), must(gpr.New(x, y, k, 0.1, byDense)), probes, 1e-9)
}

func TestStateSpaceIsChosenWhereItPays(t *testing.T) {
	for _, c := range []struct {
		rows, cols   int
		text, solver string
		memory       int64
	}{
		{200, 1, "matern52()", "dense", 1 << 30},
		{200, 1, "matern52()", "statespace", 100_000},
		{300, 1, "matern52()", "statespace", 1 << 30},
		{300, 2, "matern52()", "dense", 1 << 30},
		{300, 1, "matern52() + rbf()", "dense", 1 << 30},
		{300, 1, "matern52()*periodic(1, period=1)", "dense", 1 << 30},
	} {
		x, y := table(1, c.rows, c.cols)
		if got := must(gpr.New(x, y, parse(c.text), 0.1, gpr.WithMemoryLimit(c.memory))).Report().Solver; got != c.solver {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestStateSpaceNamesWhatItCannotTake(t *testing.T) {
	refuse := func(cols int, k kernel.Kernel, text string, opts ...gpr.Option) {
		t.Helper()
		x, y := table(1, 20, cols)
		wantError(t, failure(gpr.New(x, y, k, 0.1, append(opts, byStateSpace)...)), text)
	}
	refuse(1, parse("matern32() + 2*rbf(3)"), "rbf(3) has no state-space form")
	refuse(1, kernel.Scale(2, evalOnly(kernel.RBF().Eval)), "evalOnly has no state-space form")
	refuse(2, parse("matern32(4)"), "matern32(4) reads 2 columns")
	refuse(2, kernel.Sum(kernel.Columns(kernel.Matern12(), 0), kernel.Columns(kernel.Matern32(), 1)), "matern32() reads column 1")
	refuse(1, parse("periodic(1e-200, period=1)"), "256 states for the harmonics of periodic")
	refuse(1, parse("periodic(0.064, period=1)"), "256 states for the harmonics of periodic")
	refuse(1, parse("periodic(1, period=1)*periodic(1, period=7)"), "256 states once it takes in periodic(1, period=7)")
	refuse(1, parse("matern32()"), "with the state-space solver, 20 points need", gpr.WithMemoryLimit(1000))
}

func TestStateSpaceFitsAsDenseDoes(t *testing.T) {
	times, y := seriesData(270)
	slices.Reverse(times)
	got, want := must(gpr.Fit(background, column(times...), y)), must(gpr.Fit(background, column(times...), y, byDense))
	near(t, "likelihood", got.LogLikelihood(), want.LogLikelihood(), 1e-6)
	samePrediction(t, "prediction", at(got, 3), at(want, 3), 1e-6)

	ctx, cancel := context.WithCancel(background)
	cancel()
	if _, err := gpr.Fit(ctx, column(times...), y, byStateSpace); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}

func TestStateSpaceSurvivesSaving(t *testing.T) {
	times, y := seriesData(300)
	for _, opts := range [][]gpr.Option{nil, {byStateSpace}} {
		m, file := must(gpr.New(column(times...), y, kernel.Matern32(), 0.01, opts...)), new(bytes.Buffer)
		if err := m.Save(file); err != nil {
			t.Fatal(err)
		}
		loaded := must(gpr.Load(file))
		if solver := loaded.Report().Solver; solver != "statespace" {
			t.Errorf("the loaded model has the %s solver", solver)
		}
		seriesAgree(t, loaded, m, seriesProbes(times), 0)
	}
}

func TestStateSpacePredictsAlikeInLittleMemoryAndFromManyGoroutines(t *testing.T) {
	times, y := seriesData(2000)
	k := parse("matern52(2) + matern32(9) + matern12(30)")
	want := must(gpr.New(column(times...), y, k, 0.01))
	got := must(gpr.New(column(times...), y, k, 0.01, gpr.WithMemoryLimit(400_000)))
	var group sync.WaitGroup
	for _, time := range []float64{-1, 77.7, times[1024], times[1999] + 1} {
		group.Add(1)
		go func() {
			defer group.Done()
			samePrediction(t, fmt.Sprint("at ", time), at(got, time), at(want, time), 1e-12)
		}()
	}
	group.Wait()
}

// A series of a hundred thousand points would take 37 GiB with the dense solver.
func ExampleStateSpace() {
	rng := rand.New(rand.NewPCG(1, 2))
	hours, level := make([]float64, 100_000), make([]float64, 100_000)
	for i := range hours {
		hours[i] = float64(i) / 60
		level[i] = math.Sin(hours[i]/2) + 0.1*rng.NormFloat64()
	}
	// The default would choose this solver too. Naming it makes any other kernel an error.
	model, err := gpr.New(mat.Column(hours), level, kernel.Matern52(8), 0.01, gpr.WithSolver(gpr.StateSpace()))
	if err != nil {
		panic(err)
	}
	p, err := model.PredictAt([]float64{1000})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.2f ± %.2f, and the truth is %.2f\n", p.Mean, 2*math.Sqrt(p.Variance), math.Sin(500))
	// Output: -0.47 ± 0.02, and the truth is -0.47
}

func TestAConstantColumnLeavesASeriesToTheStateSpaceSolver(t *testing.T) {
	const rows = 400
	times, y := table(1, rows, 1)
	x := mat.New(rows, 3)
	for i := range rows {
		copy(x.Row(i), []float64{7, times.At(i, 0), -1})
	}
	fitted := must(gpr.Fit(background, x, y))
	if solver := fitted.Report().Solver; solver != "statespace" {
		t.Errorf("Fit used the %s solver", solver)
	}
	samePrediction(t, "fitted", at(fitted, 8, 0.4, 3), at(must(gpr.Fit(background, times, y)), 0.4), 1e-6)

	k := parse("matern32(2, 0.3, 5)*periodic(2, period=[3, 0.7, 4]) + columns(matern12(3), 0)")
	got := must(gpr.New(x, y, k, 0.01, gpr.WithSolver(gpr.StateSpace())))
	want := must(gpr.New(x, y, k, 0.01, gpr.WithSolver(gpr.Dense())))
	samePrediction(t, "at the constants", at(got, 7, 0.4, -1), at(want, 7, 0.4, -1), 1e-8)
	samePrediction(t, "away from them", at(got, 7.5, 0.4, 0), at(want, 7.5, 0.4, 0), 1e-8)
	sameNumbers(t, "gradient", must(got.LogLikelihoodGradient()), must(want.LogLikelihoodGradient()), 1e-7)
}

// With more points than draws, a series is sampled with no covariance.
func TestStateSpaceSamplesHaveTheDenseCovariance(t *testing.T) {
	const points, each, calls = 80, 18, 150
	times, y := seriesData(40)
	slices.Reverse(times)
	at := tabulate(points, func(i float64) float64 { return math.Mod(0.37*i, 7) - 1 })
	at[1], at[2], at[3] = times[5], at[0], at[0]+1e-9
	for _, text := range []string{"2*matern12(0.7)", "2*matern52(0.7)", "matern32(2) + 0.5*matern12(9)*cosine(period=2) + 0.3"} {
		noises := gpr.WithPointNoise(tabulate(len(y), func(i float64) float64 { return 0.1 * math.Mod(i, 3) }))
		build := func(solver gpr.Option) *gpr.Model {
			return must(gpr.New(column(times...), y, parse(text), 0.02, solver, noises, gpr.WithMean(gpr.LinearMean())))
		}
		series, dense := build(byStateSpace), build(byDense)
		means, want := must(dense.Mean(nil, column(at...))), must(dense.Covariance(column(at...)))
		got, source := mat.New(points, points), rand.NewPCG(1, 2)
		for range calls {
			draws := must(series.Sample(source, column(at...), each))
			for d := range each {
				draw := draws.Row(d)
				near(t, "a draw at two close points", draw[3], draw[0], 1e-3)
				for i := range points * points {
					got.Row(i / points)[i%points] += (draw[i/points] - means[i/points]) * (draw[i%points] - means[i%points]) / (each * calls)
				}
			}
		}
		for i := range points {
			for j := range points {
				standardError := math.Sqrt((want.At(i, i)*want.At(j, j) + want.At(i, j)*want.At(i, j)) / (each * calls))
				near(t, text, got.At(i, j), want.At(i, j), 4.5*standardError)
			}
		}
	}
}

func TestALongSeriesIsSampledAtMorePointsThanACovarianceHolds(t *testing.T) {
	times, y := seriesData(2000)
	m := must(gpr.New(column(times...), y, parse("matern52(2)"), 0.01, gpr.WithMemoryLimit(8<<20)))
	at := column(tabulate(10_000, func(i float64) float64 { return i / 50 })...)
	draw, squares := must(m.Sample(rand.NewPCG(1, 2), at, 1)).Row(0), 0.0
	for i, p := range must(m.Predict(at)) {
		squares += (draw[i] - p.Mean) * (draw[i] - p.Mean) / p.Variance / 10_000
	}
	near(t, "mean square of the standardised draw", squares, 1, 0.3)
}
