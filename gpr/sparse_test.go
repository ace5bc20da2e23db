package gpr_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func sparseOn(m int) gpr.Option { return gpr.WithSolver(gpr.Sparse(m)) }

func sparseNoises(n int) []float64 {
	return tabulate(n, func(i float64) float64 { return 0.02 * math.Mod(i, 3) })
}

// sparseAgrees compares two models' likelihoods, and their predictions by every route.
func sparseAgrees(t *testing.T, got, want *gpr.Model, tol float64) {
	t.Helper()
	_, cols := want.Dims()
	x, _ := table(99, 11, cols)
	near(t, "likelihood", got.LogLikelihood(), want.LogLikelihood(), 1e3*tol)
	ours, theirs := must(got.Predict(x)), must(want.Predict(x))
	for i := range theirs {
		samePrediction(t, "Predict", ours[i], theirs[i], tol)
	}
	samePrediction(t, "PredictAt", at(got, x.Row(0)...), at(want, x.Row(0)...), tol)
	near(t, "Mean", must(got.Mean(nil, x))[9], must(want.Mean(nil, x))[9], tol)
	near(t, "Covariance", must(got.Covariance(x)).At(3, 1), must(want.Covariance(x)).At(3, 1), tol)
}

func TestSparseOnEveryRowIsDense(t *testing.T) {
	for _, n := range []int{3, 7, 8, 9, 97, 131} {
		x, y := table(1, n, 2)
		for i, opts := range [][]gpr.Option{nil, {gpr.WithMean(gpr.ConstantMean()), gpr.WithPointNoise(sparseNoises(n))}} {
			for _, text := range []string{"2*matern32(0.3, 0.5) + 0.1*linear()", "rbf(0.8)"} {
				t.Run(fmt.Sprint(n, text, i), func(t *testing.T) {
					want := must(gpr.New(x, y, parse(text), 0.03, opts...))
					got := must(gpr.New(x, y, parse(text), 0.03, append(opts, sparseOn(math.MaxInt))...))
					sparseAgrees(t, got, want, 1e-7)
					slopes, left := must(got.LogLikelihoodGradient()), must(got.LeaveOneOut())
					for j, slope := range must(want.LogLikelihoodGradient()) {
						near(t, "gradient", slopes[j], slope, 1e-5)
					}
					for j, p := range must(want.LeaveOneOut()) {
						samePrediction(t, "left out", left[j], p, 1e-7)
					}
				})
			}
		}
	}
}

// sparseTextbook is the bound from its definition, with n×n matrices.
func sparseTextbook(x, z *mat.Dense, y []float64, k kernel.Kernel, noise float64, more []float64) float64 {
	across := kernel.Matrix(nil, k, z, x)
	q := mat.Mul(nil, mat.Transpose(nil, across), must(chol.Factorize(kernel.Matrix(nil, k, z, z))).Solve(nil, across))
	sum := 0.0
	for i, prior := range kernel.Diagonal(nil, k, x) {
		sum += math.Log(2*math.Pi) + (prior-q.At(i, i))/(noise+more[i])
		q.Row(i)[i] += noise + more[i]
	}
	f := must(chol.Factorize(q))
	for _, v := range f.ForwardVec(nil, y) {
		sum += v * v
	}
	return -(sum + f.LogDet()) / 2
}

func TestSparseBoundAndGradientMatchTheirDefinitions(t *testing.T) {
	const n, h = 110, 1e-5
	x, y := table(2, n, 3)
	k := parse("1.5*matern52(0.5, 0.7, 0.9) + 0.3*linear()*rbf(2)").(kernel.Tunable)
	for _, more := range [][]float64{make([]float64, n), sparseNoises(n)} {
		opts := []gpr.Option{sparseOn(21)}
		if slices.Max(more) > 0 {
			opts = append(opts, gpr.WithPointNoise(more))
		}
		m := must(gpr.New(x, y, k, 0.04, opts...))
		bound := func(i int, factor float64) float64 {
			var v []float64
			for _, p := range m.Params() {
				v = append(v, p.Value)
			}
			v[i] *= factor
			return sparseTextbook(x, m.InducingPoints(), y, k.WithParams(v[:len(v)-1]), v[len(v)-1], more)
		}
		near(t, "bound", m.LogLikelihood(), bound(0, 1), 1e-7)
		for i, slope := range must(m.LogLikelihoodGradient()) {
			near(t, m.Params()[i].Name, slope, (bound(i, math.Exp(h))-bound(i, math.Exp(-h)))/(2*h), 1e-5)
		}
	}
}

func TestSparseBoundRisesToTheLikelihoodWithinItsGap(t *testing.T) {
	x, y := table(3, 200, 2)
	k, mean := parse("rbf(0.4)"), gpr.WithMean(gpr.LinearMean())
	exact, last, gap := must(gpr.New(x, y, k, 0.01, mean)).LogLikelihood(), math.Inf(-1), 0.0
	for _, points := range []int{1, 5, 20, 40, 80, 200} {
		m := must(gpr.New(x, y, k, 0.01, mean, sparseOn(points)))
		bound := m.LogLikelihood()
		if gap = m.Report().Gap; !(last <= bound && bound <= exact && exact <= bound+gap) {
			t.Errorf("%d points: the bound is %v after %v, with gap %v, but the likelihood is %v", points, bound, last, gap, exact)
		}
		last = bound
	}
	near(t, "last gap", gap, 0, 1e-4)
}

func TestSparseStopsAtTheKernelsRank(t *testing.T) {
	x, y := table(4, 50, 2)
	for text, rank := range map[string]int{"0.5 + linear()": 3, "2": 1} {
		m := must(gpr.New(x, y, parse(text), 0.1, sparseOn(20)))
		if points, _ := m.InducingPoints().Dims(); points != rank {
			t.Errorf("%s has %d points, want %d", text, points, rank)
		}
		sparseAgrees(t, m, must(gpr.New(x, y, parse(text), 0.1)), 1e-8)
	}
	zero := column(0, 0, 0)
	sparseAgrees(t, must(gpr.New(zero, y[:3], parse("linear()"), 0.1, sparseOn(2))), must(gpr.New(zero, y[:3], parse("linear()"), 0.1)), 1e-12)
}

func TestSparseKeepsItsDigitsWithLittleNoise(t *testing.T) {
	x, _ := table(5, 300, 1)
	y := tabulate(300, func(i float64) float64 { return math.Sin(5 * x.At(int(i), 0)) })
	k, mean := parse("rbf(0.3)"), gpr.WithMean(gpr.ConstantMean())
	for _, noise := range []float64{1e-8, 0} {
		got, want := must(gpr.New(x, y, k, noise, mean, sparseOn(40))), must(gpr.New(x, y, k, noise, mean, gpr.WithSolver(gpr.Dense())))
		near(t, "jitter", got.Report().Jitter, want.Report().Jitter, 0)
		near(t, "likelihood", got.LogLikelihood(), want.LogLikelihood(), got.Report().Gap)
		samePrediction(t, "inside", at(got, 0.37), at(want, 0.37), 1e-6)
		samePrediction(t, "far away", at(got, 9), at(want, 9), 0.01)
	}
}

func TestSparseLeaveOneOutIsTheModelOfTheOtherRows(t *testing.T) {
	x, y := table(6, 40, 2)
	m := must(gpr.New(x, y, parse("matern32(0.5)"), 0.05, sparseOn(9), gpr.WithMean(gpr.LinearMean())))
	for i, p := range must(m.LeaveOneOut())[:39] {
		others := sparseSummary(t, m, x, y, 0, i)
		if err := others.Merge(sparseSummary(t, m, x, y, i+1, 40)); err != nil {
			t.Fatal(err)
		}
		samePrediction(t, fmt.Sprint("row ", i), p, at(must(others.Model()), x.Row(i)...), 1e-9)
	}
}

func sparseSummary(t *testing.T, m *gpr.Model, x *mat.Dense, y []float64, from, to int, opts ...gpr.Option) *gpr.Summary {
	t.Helper()
	_, cols := x.Dims()
	s := must(gpr.NewSummary(m))
	if err := s.Add(background, x.View(from, 0, to-from, cols), y[from:to], opts...); err != nil {
		t.Fatal(err)
	}
	return s
}

func sparseFile(t *testing.T, save func(w io.Writer) error) *bytes.Buffer {
	t.Helper()
	file := new(bytes.Buffer)
	if err := save(file); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSparseBitsDoNotDependOnWorkers(t *testing.T) {
	x, y := table(7, 2500, 3)
	build := func(workers int) *gpr.Model {
		return must(gpr.New(x, y, parse("matern52(0.6)"), 0.01, sparseOn(30), gpr.WithWorkers(workers)))
	}
	one, many := build(1), build(4)
	sparseAgrees(t, many, one, 0)
	if !slices.Equal(must(one.LogLikelihoodGradient()), must(many.LogLikelihoodGradient())) {
		t.Error("the gradients differ")
	}
}

func TestSparseFitIsAsGoodAsDense(t *testing.T) {
	x, y := table(8, 300, 2)
	dense, m := must(gpr.Fit(background, x, y)), must(gpr.Fit(background, x, y, sparseOn(30)))
	near(t, "noise", m.NoiseVariance(), dense.NoiseVariance(), 0.1*dense.NoiseVariance())
	near(t, "mean", at(m, 0.4, 0.6).Mean, at(dense, 0.4, 0.6).Mean, 0.01)
	chosen := must(gpr.New(x, y, m.Kernel(), m.NoiseVariance(), sparseOn(30), gpr.WithMean(gpr.ConstantMean())))
	if !(m.LogLikelihood() > chosen.LogLikelihood()) {
		t.Errorf("moving the points took the bound from %v to %v", chosen.LogLikelihood(), m.LogLikelihood())
	}
	sparseAgrees(t, must(gpr.Load(sparseFile(t, m.Save))), m, 0)
}

// The starting length is so long that a dozen points exhaust the kernel.
func TestSparseFitFindsAShortLength(t *testing.T) {
	x, noisy := table(9, 400, 1)
	y := tabulate(400, func(i float64) float64 { return noisy[int(i)] + math.Sin(50*x.At(int(i), 0)) })
	m := must(gpr.Fit(background, x, y, sparseOn(48), gpr.WithKernel(kernel.RBF())))
	near(t, "noise", m.NoiseVariance(), 0.0025, 0.0005)
}

func TestSparseAppendReachesNewGround(t *testing.T) {
	x, y := table(10, 100, 1)
	m := must(gpr.Fit(background, x, y, sparseOn(24)))
	near(t, "mean", at(must(m.Append(column(9, 9.01), []float64{0.7, 0.7})), 9).Mean, 0.7, 0.05)
}

func TestSparseShardsMergeIntoTheWholeModel(t *testing.T) {
	x, y := table(11, 900, 2)
	noises := sparseNoises(900)
	for _, mean := range []gpr.Mean{gpr.KnownMean(2), gpr.LinearMean()} {
		whole := must(gpr.New(x, y, parse("matern52(0.7)"), 0.01, sparseOn(19), gpr.WithMean(mean), gpr.WithPointNoise(noises)))
		total := must(gpr.LoadSummary(sparseFile(t, must(gpr.NewSummary(whole)).Save)))
		// The same points under other targets restate the mean another way.
		other := must(gpr.New(x, noises, whole.Kernel(), 0.01, sparseOn(19), gpr.WithMean(mean)))
		for i, cut := range [][2]int{{0, 1}, {1, 100}, {100, 900}} {
			shard := sparseSummary(t, []*gpr.Model{whole, other}[i%2], x, y, cut[0], cut[1], gpr.WithPointNoise(noises[cut[0]:cut[1]]))
			if err := total.Merge(must(gpr.LoadSummary(sparseFile(t, shard.Save)))); err != nil {
				t.Fatal(err)
			}
		}
		m := must(total.Model())
		near(t, "rows", float64(total.Rows()), 900, 0)
		near(t, "gap", m.Report().Gap, whole.Report().Gap, 1e-6)
		sparseAgrees(t, m, whole, 1e-9)
		if err := total.Add(background, x, y); err != nil { // which must leave m alone
			t.Fatal(err)
		}
		sparseAgrees(t, must(gpr.Load(sparseFile(t, m.Save))), m, 0)
		near(t, "means alone", must(must(gpr.LoadMeans(sparseFile(t, m.Save))).Mean(nil, x))[5], at(m, x.Row(5)...).Mean, 1e-12)
	}
}

func TestSparseRefusals(t *testing.T) {
	x, y := table(12, 60, 2)
	k := parse("rbf(0.3)")
	wantError(t, failure(gpr.New(x, y, k, 0.1, sparseOn(0))), "at least one")
	wantError(t, failure(gpr.New(x, y, k, 0.1, sparseOn(50), gpr.WithMemoryLimit(1e4))), "fewer than 50 inducing")
	wantError(t, failure(gpr.New(x, y, evalOnly(func(_, _ []float64) float64 { return math.NaN() }), 0.1, sparseOn(5))), "not finite at x[0]")
	wantError(t, failure(gpr.NewSummary(must(gpr.New(x, y, k, 0.1)))), "Sparse(m)")
	wantError(t, failure(new(gpr.Summary).Model()), "NewSummary")

	m := must(gpr.New(x, y, k, 0.1, sparseOn(8)))
	wantError(t, failure(must(gpr.NewSummary(m)).Model()), "0 rows")
	wantError(t, failure(gpr.LoadSummary(sparseFile(t, m.Save))), "not a summary")

	s := sparseSummary(t, m, x, y, 0, 60)
	cancelled, cancel := context.WithCancel(background)
	cancel()
	wantError(t, s.Add(cancelled, x, y), "canceled")
	wantError(t, s.Add(background, column(1), y[:1]), "columns")
	wantError(t, s.Add(background, x, y[:1]), "60 rows")
	wantError(t, s.Add(background, x.View(0, 0, 2, 2), []float64{0, math.NaN()}), "y[1]")
	wantError(t, s.Add(background, x.View(0, 0, 1, 2), []float64{1e200}), "too large")
	wantError(t, s.Add(background, x, y, gpr.WithPointNoise([]float64{1})), "1 variances")
	wantError(t, s.Merge(must(gpr.NewSummary(must(gpr.New(x, y, k, 0.2, sparseOn(8)))))), "different models")
	wantError(t, s.Merge(must(gpr.NewSummary(must(gpr.New(x, y, parse("2*rbf(0.3)"), 0.1, sparseOn(8)))))), "different models")
	rowless := must(s.Model())
	sparseAgrees(t, rowless, m, 0)
	wantError(t, failure(rowless.LeaveOneOut()), "keeps none")
	wantError(t, failure(rowless.LogLikelihoodGradient()), "keeps none")
	wantError(t, failure(rowless.Append(x, y)), "keeps none")
}
