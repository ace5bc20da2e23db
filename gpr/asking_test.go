package gpr_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// askKriging is the Lagrange form of universal kriging, by Gaussian elimination:
// [Ky H; Hᵀ 0]·w = [b; h], with mean w·y and variance prior - w·[b; h].
func askKriging(k kernel.Kernel, x *mat.Dense, y, noises []float64, basis func([]float64) []float64, b, h []float64, prior float64) (mean, variance float64) {
	n, right := len(y), append(b, h...)
	size := len(right)
	a := mat.New(size, size+1)
	for i := range n {
		for j := range n {
			a.Set(i, j, k.Eval(x.Row(i), x.Row(j)))
		}
		a.Row(i)[i] += noises[i]
		for j, v := range basis(x.Row(i)) {
			a.Row(i)[n+j], a.Row(n + j)[i] = v, v
		}
	}
	for i, v := range right {
		a.Set(i, size, v)
	}
	for p := range size {
		for i := range size {
			if factor := a.At(i, p) / a.At(p, p); i != p {
				for j, v := range a.Row(p) {
					a.Row(i)[j] -= factor * v
				}
			}
		}
	}
	for i, v := range right {
		w := a.At(i, size) / a.At(i, i)
		if prior -= w * v; i < n {
			mean += w * y[i]
		}
	}
	return mean, prior
}

func TestMeansAndTermsMatchTheKrigingSystem(t *testing.T) {
	const n, noise = 15, 0.02
	x, y := table(2, n, 2)
	k, point := parse("2*rbf(1.5) + 0.3*matern32(0.2)"), []float64{1.2, 0.4}
	own := tabulate(n, func(i float64) float64 { return i / 50 })
	noises := tabulate(n, func(i float64) float64 { return noise + i/50 })
	none, zero := func([]float64) []float64 { return nil }, func([]float64) float64 { return 0 }
	for name, c := range map[string]struct {
		known func([]float64) float64
		basis func([]float64) []float64
	}{
		"zero":     {zero, none},
		"function": {func(x []float64) float64 { return math.Sin(2*x[0]) * x[1] }, none},
		"constant": {zero, func([]float64) []float64 { return []float64{1} }},
		"linear":   {zero, func(x []float64) []float64 { return []float64{1, x[0], x[1]} }},
		"basis":    {zero, func(x []float64) []float64 { return []float64{1, x[0] * x[0], math.Exp(x[1])} }},
	} {
		m := must(gpr.New(x, y, k, noise, gpr.WithMean(askMeans[name]), gpr.WithPointNoise(own)))
		residual := tabulate(n, func(i float64) float64 { return y[int(i)] - c.known(x.Row(int(i))) })
		want := func(part func(x, y []float64) float64, withMean bool) (p gpr.Prediction) {
			h, known := c.basis(point), c.known(point)
			if !withMean {
				clear(h)
				known = 0
			}
			b := tabulate(n, func(i float64) float64 { return part(x.Row(int(i)), point) })
			p.Mean, p.Variance = askKriging(k, x, residual, noises, c.basis, b, h, part(point, point))
			p.Mean += known
			return p
		}
		term := func(indices ...int) gpr.Prediction {
			return must(must(m.Term(indices...)).Predict(mat.FromSlice(1, 2, point)))[0]
		}
		whole := want(k.Eval, true)
		samePrediction(t, name+", all terms", term(1, gpr.MeanTerm, 0), whole, 1e-10)
		whole.NoiseVariance = noise
		samePrediction(t, name, at(m, point...), whole, 1e-10)
		samePrediction(t, name+", rough term", term(1), want(parse("0.3*matern32(0.2)").Eval, false), 1e-10)
		samePrediction(t, name+", trend", term(gpr.MeanTerm, 0), want(parse("2*rbf(1.5)").Eval, true), 1e-10)
		samePrediction(t, name+", mean alone", term(gpr.MeanTerm), want(func(_, _ []float64) float64 { return 0 }, true), 1e-10)
	}
}

func TestTermRefusesBadIndices(t *testing.T) {
	m := must(gpr.New(column(0, 1), []float64{1, 2}, parse("rbf() + 1"), 0.1))
	wantError(t, failure(m.Term()), "needs the index")
	wantError(t, failure(m.Term(2)), "no term 2: the kernel has terms 0 to 1")
	wantError(t, failure(m.Term(0, 0)), "term 0 is given twice")
}

func TestEverySolverAnswersEveryQuestion(t *testing.T) {
	x, y := table(3, 40, 1)
	_, other := table(4, 40, 1)
	k, points, mean := parse("matern52(0.8) + 0.1*matern32(0.2)"), column(0.31, 0.4, 1.3), gpr.WithMean(gpr.LinearMean())
	dense := must(must(gpr.New(x, y, k, 0.05, mean)).Term(1))
	for name, solver := range map[string]gpr.Solver{"state space": gpr.StateSpace(), "sparse": gpr.Sparse(8), "iterative": gpr.Iterative(), "neighbors": gpr.Neighbors(40)} {
		t.Run(name, func(t *testing.T) {
			m := must(gpr.New(x, y, k, 0.05, mean, gpr.WithSolver(solver)))
			askCheckGradient(t, m, 0.31)
			askCheckSample(t, m, points)
			askCheckSampleFunc(t, m, points)
			samePrediction(t, "other targets", at(must(m.WithTargets(other)), 0.31), at(must(gpr.New(x, other, k, 0.05, mean, gpr.WithSolver(solver))), 0.31), 1e-7)

			term, all := must(m.Term(1)), must(must(m.Term(gpr.MeanTerm, 0, 1)).Predict(points))
			askCheckDraws(t, must(term.Sample(rand.NewPCG(1, 2), points, 2000)), must(term.Predict(points)), must(term.Covariance(points)))
			for i, p := range must(m.Predict(points)) {
				samePrediction(t, "all terms", all[i], p.WithoutNoise(), 1e-7)
				if name != "sparse" {
					got, slope, _ := term.GradientAt(points.Row(i))
					want, wantSlope, _ := dense.GradientAt(points.Row(i))
					samePrediction(t, "one term", got, want, 1e-7)
					near(t, "its slope", slope.Variance[0], wantSlope.Variance[0], 1e-6)
				}
			}
		})
	}
}

func TestQuestionsUnderAWarpOfY(t *testing.T) {
	x, y := table(5, 40, 1)
	for i, v := range y {
		y[i] = math.Exp(3 * v)
	}
	m, points := must(gpr.Search(background, x, y)), column(0.31, 0.33, 0.9)
	if m.Report().WarpWidth == 0 {
		t.Fatal("a log-normal y has no warp")
	}
	askCheckGradient(t, m, 0.31)
	askCheckGradient(t, m, 1.2)
	askCheckSample(t, m, points)
	askCheckSampleFunc(t, m, points)
	askCheckUnits(t, m, y, 1e4, 7)
	wantError(t, failure(m.Term(0)), "Term does not combine with a warp of y")
	wantError(t, failure(m.Expansion()), "Expansion does not combine with a warp of y")
}

// askCheckUnits checks that the targets a·y + b change only a learned model's units.
func askCheckUnits(t *testing.T, m *gpr.Model, y []float64, a, b float64) *gpr.Model {
	t.Helper()
	other := must(m.WithTargets(tabulate(len(y), func(i float64) float64 { return a*y[int(i)] + b })))
	got, slope, _ := other.GradientAt([]float64{0.31})
	want, wantSlope, _ := m.GradientAt([]float64{0.31})
	near(t, "mean", (got.Mean-b)/a/want.Mean, 1, 1e-7)
	near(t, "variance", got.Variance/a/a/want.Variance, 1, 1e-6)
	near(t, "noise", got.NoiseVariance/a/a/want.NoiseVariance, 1, 1e-6)
	near(t, "slope", slope.Mean[0]/a/wantSlope.Mean[0], 1, 1e-6)
	near(t, "slope of the variance", slope.Variance[0]/a/a/wantSlope.Variance[0], 1, 1e-5)
	near(t, "likelihood", other.LogLikelihood(), m.LogLikelihood()-float64(len(y))*math.Log(math.Abs(a)), 1e-6)
	return other
}

func TestOtherTargetsOfALearnedModelHaveTheirOwnUnits(t *testing.T) {
	x, y := table(6, 30, 1)
	for _, opt := range []gpr.Option{gpr.WithSolver(gpr.Sparse(6)), gpr.WithSolver(gpr.StateSpace()), gpr.WithKernel(parse("2*3*rbf()")), gpr.WithKernel(parse("2*(rbf() + matern32()) + linear()"))} {
		askCheckUnits(t, must(gpr.Fit(background, x, y, opt)), y, -1e4, 5)
	}
	m := must(gpr.Fit(background, x, y))
	other := askCheckUnits(t, askCheckUnits(t, m, y, 1e4, 0), tabulate(30, func(i float64) float64 { return 1e4 * y[int(i)] }), 1e-3, 5)

	// It is in every way the model that its parameters describe.
	_, targets := other.Data()
	fresh := must(gpr.New(x, targets, other.Kernel(), other.NoiseVariance(), gpr.WithMean(gpr.ConstantMean())))
	samePrediction(t, "left out", must(other.LeaveOneOut())[3], must(fresh.LeaveOneOut())[3], 1e-8)
	near(t, "gradient", must(other.LogLikelihoodGradient())[1], must(fresh.LogLikelihoodGradient())[1], 1e-8)
	samePrediction(t, "appended", at(must(other.Append(column(2), []float64{1})), 1.5), at(must(fresh.Append(column(2), []float64{1})), 1.5), 1e-8)
	var file bytes.Buffer
	if err := other.Save(&file); err != nil {
		t.Fatal(err)
	}
	samePrediction(t, "loaded", at(must(gpr.Load(&file)), 0.5), at(other, 0.5), 1e-8)
	samePrediction(t, "a constant", at(must(m.WithTargets(make([]float64, 30))), 0.5), gpr.Prediction{Variance: at(m, 0.5).Variance, NoiseVariance: m.NoiseVariance()}, 1e-12)

	known := must(gpr.Fit(background, x, y, gpr.WithNoiseVariance(0.01)))
	near(t, "a known noise", must(known.WithTargets(targets)).NoiseVariance(), 0.01, 0)
}

// askAllocated returns the bytes that work allocates.
func askAllocated(work func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestOtherTargetsShareTheFactor(t *testing.T) {
	const n = 300
	x, y := table(7, n, 2)
	_, other := table(8, n, 2)
	build := func(y []float64) *gpr.Model {
		return must(gpr.New(x, y, askKernels["matern"], 0.01, gpr.WithMean(gpr.LinearMean())))
	}
	m := build(y)
	before, second := at(m, 0.2, 0.3), m
	if bytes := askAllocated(func() { second = must(m.WithTargets(other)) }); !(bytes < n*n) {
		t.Errorf("it took %v bytes; a factor takes %d", bytes, 4*n*n)
	}
	samePrediction(t, "a fresh model", at(second, 0.2, 0.3), at(build(other), 0.2, 0.3), 1e-12)
	samePrediction(t, "the first model", at(m, 0.2, 0.3), before, 0)
	wantError(t, failure(m.WithTargets(y[:3])), "x has 300 rows, but y has 3 values")
	other[5] = math.NaN()
	wantError(t, failure(m.WithTargets(other)), "y[5] is NaN")
}

func TestManyPointsNeedNoSquareMatrix(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random, so allocation no longer measures the peak")
	}
	const points = 20_000
	x, y := table(9, 100, 1)
	many, _ := table(10, points, 1)
	m := must(gpr.New(x, y, parse("rbf() + matern12()"), 0.01))
	for name, work := range map[string]func(){
		"Predict": func() { must(m.Predict(many)) },
		"Mean":    func() { must(m.Mean(nil, many)) },
		"Term":    func() { must(must(m.Term(0)).Predict(many)) },
	} {
		if bytes := askAllocated(work); !(bytes < 8*100*points) {
			t.Errorf("%s took %v bytes, more than the kernel against the data", name, bytes)
		}
	}
}

func TestExpansionGivesThePrediction(t *testing.T) {
	x, y := table(1, 25, 2)
	k, point := askKernels["matern"], []float64{1.3, 0.2}
	for i, opt := range []gpr.Option{gpr.WithMean(gpr.KnownMean(3)), gpr.WithMean(gpr.ConstantMean()), gpr.WithSolver(gpr.Sparse(9))} {
		m := must(gpr.New(x, y, k, 0.01, opt))
		e, got := must(m.Expansion()), gpr.Prediction{Variance: k.Eval(point, point), NoiseVariance: 0.01}
		b := append(tabulate(len(e.Weights)-1, func(j float64) float64 { return k.Eval(e.Centers.Row(int(j)), point) }), 1)
		for j, v := range mat.MulVec(nil, e.Reduction, b) {
			got.Mean, got.Variance = got.Mean+e.Weights[j]*b[j], got.Variance-v*b[j]
		}
		samePrediction(t, fmt.Sprint("case ", i), got, at(m, point...), 1e-10)
	}
	wantError(t, failure(must(gpr.New(x, y, k, 0.01, gpr.WithMean(gpr.LinearMean()))).Expansion()), "a mean function that varies")
}
