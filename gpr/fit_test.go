package gpr_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

type learnCall func(context.Context, *mat.Dense, []float64, ...gpr.Option) (*gpr.Model, error)

var learnCalls = map[string]learnCall{"Fit": gpr.Fit, "Search": gpr.Search}

// learnCurve returns f at the given places, with noise of this sd.
func learnCurve(places []float64, sd float64, f func(x float64) float64) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(7, 7))
	return mat.Column(places), tabulate(len(places), func(i float64) float64 { return f(places[int(i)]) + sd*rng.NormFloat64() })
}

// learnedNoise is the noise before the allowance for uncertain hyperparameters.
func learnedNoise(m *gpr.Model) float64 { return m.NoiseVariance() / m.Report().Allowance }

func learnGrid(n int) []float64 {
	return tabulate(n, func(i float64) float64 { return i / float64(n-1) })
}

func learnParam(t *testing.T, m *gpr.Model, name string) float64 {
	t.Helper()
	i := slices.IndexFunc(m.Params(), func(p kernel.Param) bool { return p.Name == name })
	if i < 0 {
		t.Fatalf("no %s in %v", name, m.Kernel())
	}
	return m.Params()[i].Value
}

func TestLearningChangesOnlyUnitsWithTheData(t *testing.T) {
	x, y := table(1, 50, 2)
	const a, b = -3e7, 1e9
	move := func(u, v float64) []float64 { return []float64{1.7e9 + 1e6*u, 1e-8 * (v - 3)} }
	movedX, movedY := mat.New(50, 2), make([]float64, 50)
	for i := range y {
		y[i] = math.Exp(y[i])
		copy(movedX.Row(i), move(x.At(i, 0), x.At(i, 1)))
		movedY[i] = a*y[i] + b
	}
	for name, learn := range learnCalls {
		plain, moved := must(learn(background, x, y)), must(learn(background, movedX, movedY))
		want, got := at(plain, 0.3, 0.6), at(moved, move(0.3, 0.6)...)
		near(t, name+": mean", (got.Mean-b)/a, want.Mean, 1e-5)
		near(t, name+": variance", got.Variance/a/a/want.Variance, 1, 1e-4)
		near(t, name+": noise", got.NoiseVariance/a/a/want.NoiseVariance, 1, 1e-4)
		near(t, name+": density", got.LogDensity(a*4+b), want.LogDensity(4)-math.Log(-a), 1e-3)
		near(t, name+": likelihood", moved.LogLikelihood(), plain.LogLikelihood()-50*math.Log(-a), 1e-3)
		near(t, name+": relevance", moved.Report().Relevance[0], plain.Report().Relevance[0], 1e-4)
	}
}

func TestLearningGivesTheSameBitsForAnyWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	x, y := table(2, 220, 2) // enough rows that each step starts several workers
	for name, learn := range learnCalls {
		if testing.Short() && name == "Search" {
			continue
		}
		one := must(learn(background, x, y, gpr.WithWorkers(1), gpr.WithRestarts(2, 5)))
		many := must(learn(background, x, y, gpr.WithWorkers(4), gpr.WithRestarts(2, 5)))
		if fmt.Sprint(one.Kernel(), one.Report()) != fmt.Sprint(many.Kernel(), many.Report()) {
			t.Errorf("%s: %v, and then %v", name, one, many)
		}
	}
}

func TestLearningFromDegenerateData(t *testing.T) {
	for name, learn := range learnCalls {
		base := at(must(learn(background, column(1, 2, 3), []float64{0, 0, 0})), 2.5)
		for _, c := range []float64{5, 0.1, -1e20, 1e-30} {
			p := at(must(learn(background, column(1, 2, 3), []float64{c, c, c})), 2.5)
			near(t, name+": constant y", p.Mean, c, 1e-15*math.Abs(c))
			near(t, name+": its variance", p.Variance+p.NoiseVariance, base.Variance+base.NoiseVariance, 1e-12)
		}
		if p := at(must(learn(background, column(2), []float64{7})), 2); p.Mean != 7 || !(p.NoiseVariance > 0 && p.Variance < 1) {
			t.Errorf("%s: one row gives %v", name, p)
		}
		onePlace := must(learn(background, column(4, 4, 4, 4), []float64{1, 2, 3, 6}))
		p := at(onePlace, 4)
		near(t, name+": one place", p.Mean, 3, 1e-6)
		near(t, name+": its noise", learnedNoise(onePlace), 3.5, 1.5)

		x, y := table(3, 30, 1)
		padded := mat.New(30, 2)
		for i := range y {
			copy(padded.Row(i), []float64{x.At(i, 0), 3})
		}
		samePrediction(t, name+": constant column", at(must(learn(background, padded, y)), 0.4, 3), at(must(learn(background, x, y)), 0.4), 1e-6)
		wantError(t, failure(learn(background, mat.New(0, 1), nil)), "empty")
	}
}

func TestLearningNoiseIgnoresCopiesButNotReplicates(t *testing.T) {
	x, y := learnCurve(learnGrid(40), 0.2, func(x float64) float64 { return math.Sin(4 * x) })
	once := must(gpr.Fit(background, x, y))
	twice := must(gpr.Fit(background, mat.Column(slices.Repeat(learnGrid(40), 2)), slices.Repeat(y, 2)))
	if rows, _ := twice.Dims(); twice.NoiseVariance() != once.NoiseVariance() || twice.Report().Copies != 40 || rows != 80 {
		t.Errorf("got %v, want the noise of %v", twice, once)
	}
	// Rounded replicates often agree by chance.
	x, y = learnCurve(slices.Repeat(learnGrid(5), 30), 0.5, func(x float64) float64 { return 3 * x })
	for i := range y {
		y[i] = math.Round(y[i])
	}
	near(t, "noise of replicates", learnedNoise(must(gpr.Fit(background, x, y))), 0.25+1.0/12, 0.08)
}

func TestFitReportsNoiseInTheCallersUnits(t *testing.T) {
	x, y := learnCurve(learnGrid(200), 0.2, func(float64) float64 { return 10 })
	m := must(gpr.Fit(background, x, y))
	near(t, "noise", m.NoiseVariance(), 0.04, 0.008)
	near(t, "mean", m.Report().Mean[0], 10, 0.05)
	if m = must(gpr.Fit(background, x, y, gpr.WithNoiseVariance(4))); m.NoiseVariance() != 4 || len(m.Params()) != 2 {
		t.Errorf("a known noise gives %v", m)
	}
}

func TestFitEscapesExplainingAllAsNoise(t *testing.T) {
	x, y := learnCurve(learnGrid(80), 0.05, func(x float64) float64 { return math.Sin(20 * x) })
	for name, opt := range map[string]gpr.Option{
		"long start":  gpr.WithKernel(kernel.RBF(100)),
		"short start": gpr.WithKernel(parse("1e-6*rbf(1e-6)")),
		"warm start":  gpr.WithWarmStart(must(gpr.New(x, y, kernel.RBF(100), 1))),
	} {
		m := must(gpr.Fit(background, x, y, opt))
		near(t, name+": length", learnParam(t, m, "rbf.length"), 0.12, 0.06)
		near(t, name+": noise", m.NoiseVariance(), 0.0025, 0.001)
	}
	x, y = learnCurve(learnGrid(200), 0.05, func(x float64) float64 { return 20*x + math.Sin(150*x) })
	near(t, "detail on a trend", must(gpr.Fit(background, x, y)).NoiseVariance(), 0.0025, 0.0008)
}

func TestFitWithoutNoiseEndsUsably(t *testing.T) {
	for power, opts := range [][]gpr.Option{1: nil, 2: {gpr.WithNoiseVariance(1e-10)}, 3: {gpr.WithNoiseVariance(0), gpr.WithKernel(kernel.RBF())}} {
		x, y := learnCurve(learnGrid(40), 0, func(x float64) float64 { return 2 * math.Pow(x, float64(power)) })
		m := must(gpr.Fit(background, x, y, opts...))
		near(t, m.String(), at(m, 0.51).Mean, 2*math.Pow(0.51, float64(power)), 1e-4)
	}
}

func TestFitFlagsAParameterAtItsBound(t *testing.T) {
	x, y := table(4, 40, 1)
	m := must(gpr.Fit(background, x, y, gpr.WithKernel(parse("rbf(bounded(_, _, 0.05))"))))
	near(t, "length", learnParam(t, m, "rbf.length"), 0.05, 1e-12)
	if !slices.Equal(m.Report().AtBound, []string{"rbf.length"}) || !strings.Contains(m.String(), "at a bound") {
		t.Error(m)
	}
}

func TestFitFailsOnAKernelThatIsNeverFinite(t *testing.T) {
	x, y := table(4, 10, 1)
	for _, v := range []float64{math.NaN(), math.Inf(1)} {
		wantError(t, failure(gpr.Fit(background, x, y, gpr.WithKernel(evalOnly(func(_, _ []float64) float64 { return v })))), "not finite")
	}
}

func TestFitFindsAPeriod(t *testing.T) {
	uneven, _ := table(5, 90, 1)
	scattered, _ := uneven.Data()
	for name, places := range map[string][]float64{"even": learnGrid(90), "uneven": scattered} {
		// The first overtone is the stronger.
		x, y := learnCurve(places, 0.1, func(x float64) float64 {
			turn := 2 * math.Pi * x / 0.137
			return 3*x + 0.7*math.Sin(turn) + math.Cos(2*turn)
		})
		m := must(gpr.Fit(background, x, y, gpr.WithKernel(parse("linear() + periodic()"))))
		near(t, name, learnParam(t, m, "periodic.period"), 0.137, 0.001)
	}
	x, y := learnCurve(learnGrid(90), 0.1, func(x float64) float64 { return math.Sin(2 * math.Pi * x / 0.137) })
	m := must(gpr.Fit(background, x, y, gpr.WithKernel(parse("cosine(period=0.05)"))))
	near(t, "from a start that explains nothing", learnParam(t, m, "cosine.period"), 0.137, 0.001)
}

func TestFitWarmStartSavesWork(t *testing.T) {
	x, y := table(6, 61, 4)
	cold := must(gpr.Fit(background, x, y))
	warm := must(gpr.Fit(background, x, y, gpr.WithWarmStart(must(gpr.Fit(background, x.View(0, 0, 60, 4), y[:60])))))
	near(t, "likelihood", warm.LogLikelihood(), cold.LogLikelihood(), 0.02)
	if w, c := warm.Report().Evaluations, cold.Report().Evaluations; w >= c {
		t.Errorf("%d evaluations when warm, and %d when cold", w, c)
	}
	wantError(t, failure(gpr.Fit(background, column(1), y[:1], gpr.WithWarmStart(cold))), "the model has 4")
	wantError(t, failure(gpr.Fit(background, x, y, gpr.WithWarmStart(nil))), "nil")

	// A column that was constant gets its length once it varies.
	flat := x.Clone()
	for i := range y {
		flat.Set(i, 1, 0)
	}
	warm = must(gpr.Fit(background, x, y, gpr.WithWarmStart(must(gpr.Fit(background, flat, y)))))
	near(t, "likelihood after a constant column", warm.LogLikelihood(), cold.LogLikelihood(), 0.02)
}

// Twenty rows of five columns show a narrow peak only faintly.
func TestFitRestartsFindWhatTheDefaultMisses(t *testing.T) {
	rows := generated("peak", 20, 22).Train
	x, y := rows.X, rows.Y
	once, often := must(gpr.Fit(background, x, y)), must(gpr.Fit(background, x, y, gpr.WithRestarts(50, 1)))
	if !(often.LogLikelihood() > once.LogLikelihood()+3 && often.Report().Evaluations > once.Report().Evaluations) {
		t.Errorf("with restarts: %v\nwithout: %v", often, once)
	}
	wantError(t, failure(gpr.Fit(background, x, y, gpr.WithRestarts(-1, 1))), "negative")
}

func TestFitShowsProgressAndStopsWhenCancelled(t *testing.T) {
	x, y := table(8, 50, 2)
	var last gpr.Progress
	m := must(gpr.Fit(background, x, y, gpr.WithProgress(func(p gpr.Progress) { last = p })))
	narrow := must(gpr.New(x, y, kernel.Scale(1/m.Report().Allowance, m.Kernel()), learnedNoise(m), gpr.WithMean(gpr.ConstantMean())))
	near(t, "last likelihood", last.LogLikelihood, narrow.LogLikelihood(), 1e-3)
	near(t, "evaluations", float64(last.Evaluations), float64(m.Report().Evaluations), 0)

	ctx, cancel := context.WithCancel(background)
	defer cancel()
	if m, err := gpr.Fit(ctx, x, y, gpr.WithProgress(func(gpr.Progress) { cancel() })); m != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestFitLearnsALongSeriesFromASampleFirst(t *testing.T) {
	large(t)
	x, y := learnCurve(learnGrid(40000), 0.1, func(x float64) float64 { return math.Sin(300 * x) })
	m := must(gpr.Fit(background, x, y))
	near(t, "noise", m.NoiseVariance(), 0.01, 0.0003)
	for i, slope := range must(m.LogLikelihoodGradient()) {
		near(t, "slope in "+m.Params()[i].Name, slope/40000, 0, 2e-3)
	}
	wantError(t, failure(gpr.Fit(background, x, y, gpr.WithSolver(gpr.Dense()), gpr.WithMemoryLimit(1<<28))), "40000 points need")
}

func TestReportGivesRelevanceAndCoefficients(t *testing.T) {
	x, y := table(9, 200, 3)
	for i := range y {
		y[i] = 7 + 2*x.At(i, 0) - x.At(i, 2) + 0.01*math.Sin(float64(i*i))
		x.Set(i, 0, 1000+x.At(i, 0))
	}
	r := must(gpr.Fit(background, x, y, gpr.WithMean(gpr.LinearMean()))).Report()
	for c, want := range []float64{2, 0, -1} {
		near(t, "slope", r.Mean[1+c], want, 0.01)
		near(t, "relevance", r.Relevance[c], want*want/5, 0.06)
	}
	near(t, "constant", r.Mean[0]+1000*r.Mean[1], 7, 0.02)
}

func TestLeaveOneOutMatchesRefitting(t *testing.T) {
	x, y := table(10, 12, 2)
	k, mean := parse("2*matern32(0.4, 0.9)"), gpr.WithMean(gpr.LinearMean())
	left := must(must(gpr.New(x, y, k, 0.02, mean)).LeaveOneOut())
	for i := range y {
		rest, _ := x.Clone().Data()
		m := must(gpr.New(mat.FromSlice(11, 2, slices.Delete(rest, 2*i, 2*i+2)), slices.Delete(slices.Clone(y), i, i+1), k, 0.02, mean))
		samePrediction(t, fmt.Sprint("row ", i), left[i], at(m, x.Row(i)...), 1e-10)
	}
}

func TestScoreMatchesHandCalculation(t *testing.T) {
	p := []gpr.Prediction{{Mean: 1, Variance: 0.5, NoiseVariance: 0.5}, {Mean: 0, NoiseVariance: 4}}
	s := must(gpr.Score(p, []float64{2, 7}))
	near(t, "RMSE", s.RMSE, 5, 1e-15)
	near(t, "log density", s.LogDensity, -(1+49.0/4+math.Log(4))/4-math.Log(2*math.Pi)/2, 1e-14)
	near(t, "coverage", s.Coverage, 0.5, 0)
	wantError(t, failure(gpr.Score(p, []float64{2})), "2 predictions and 1")
	wantError(t, failure(gpr.Score(p, []float64{2, math.NaN()})), "y[1]")
	wantError(t, failure(gpr.Score([]gpr.Prediction{{Variance: -1}}, []float64{2})), "prediction 0")
}

// The second term is far from the peak that all lengths share, and the data only just shows it.
func TestFitTrustsAStartOverThePrior(t *testing.T) {
	x, y := learnCurve(learnGrid(150), 0.1, func(x float64) float64 { return 30*x*x + 0.1*math.Sin(90*x) })
	k := gpr.WithKernel(parse("400*rbf(1) + 0.005*rbf(0.02)"))
	m, unguided := must(gpr.Fit(background, x, y, k)), must(gpr.Fit(background, x, y, k, gpr.WithMaximumLikelihood()))
	near(t, m.String(), m.LogLikelihood(), unguided.LogLikelihood(), 1)
}

func TestFitIntervalsHoldWithFewRows(t *testing.T) {
	places, truth := table(99, 200, 6)
	coverage := 0.0
	for seed := range uint64(20) {
		x, y := table(seed, 15, 6)
		coverage += must(gpr.Score(must(must(gpr.Fit(background, x, y)).Predict(places)), truth)).Coverage / 20
	}
	near(t, "coverage", coverage, 0.95, 0.05)
}

func TestReportOfASummaryClaimsNoRowCount(t *testing.T) {
	x, y := table(9, 30, 2)
	s := must(gpr.NewSummary(must(gpr.New(x, y, kernel.RBF(1), 0.1, gpr.WithSolver(gpr.Sparse(8))))))
	if err := s.Add(background, x, y); err != nil {
		t.Fatal(err)
	}
	if text := must(s.Model()).String(); !strings.HasPrefix(text, "Gaussian process on a summary of 2-column inputs") {
		t.Error(text)
	}
}
