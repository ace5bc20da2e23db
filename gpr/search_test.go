package gpr_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// searchSkewed returns a positive target whose noise is in proportion to it.
func searchSkewed(seed uint64, rows int) (*mat.Dense, []float64) {
	x, y := table(seed, rows, 2)
	for i := range y {
		y[i] = 100 * math.Exp(2*y[i])
	}
	return x, y
}

func TestSearchWarpsASkewedTarget(t *testing.T) {
	x, y := searchSkewed(1, 80)
	places, truth := searchSkewed(2, 400)
	m := must(gpr.Search(background, x, y))
	got, fit := must(gpr.Score(must(m.Predict(places)), truth)), must(gpr.Score(must(must(gpr.Fit(background, x, y)).Predict(places)), truth))
	if m.Report().WarpWidth == 0 || !(got.LogDensity > fit.LogDensity+0.3) {
		t.Errorf("%+v against Fit's %+v, from %v", got, fit, m)
	}
	near(t, "coverage", got.Coverage, 0.95, 0.05)
	if _, err := m.PredictAt([]float64{1e6, -1e6}); err != nil {
		t.Error("far from the data:", err)
	}
	warm := must(gpr.Fit(background, x, y, gpr.WithWarmStart(m)))
	near(t, "likelihood from a warm start", warm.LogLikelihood(), m.LogLikelihood()+1, 1.5) // Search widens its variances a little

	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	if loaded := must(gpr.Load(&file)); !reflect.DeepEqual(loaded.Report(), m.Report()) {
		t.Errorf("saved %+v, loaded %+v", m.Report(), loaded.Report())
	}
}

func TestSearchKeepsWhatIsStatedInTheUnitsOfY(t *testing.T) {
	x, y := searchSkewed(1, 40)
	for name, opt := range map[string]gpr.Option{
		"noise":       gpr.WithNoiseVariance(900),
		"point noise": gpr.WithPointNoise(y),
		"known mean":  gpr.WithMean(gpr.KnownMean(500)),
		"linear mean": gpr.WithMean(gpr.LinearMean()),
		"variance":    gpr.WithKernel(parse("fixed(1e6)*rbf()")),
	} {
		m := must(gpr.Search(background, x, y, opt))
		if m.Report().WarpWidth != 0 || len(m.Report().Ranking) < 3 || name == "noise" && at(m, 0.5, 0.5).NoiseVariance != 900 {
			t.Errorf("%s: %v", name, m)
		}
	}
}

func TestSearchWarpsASkewedColumn(t *testing.T) {
	x, y := table(3, 60, 2)
	for i := range y {
		x.Set(i, 0, math.Exp(6*x.At(i, 0)))
	}
	m := must(gpr.Search(background, x, y))
	near(t, m.String(), at(m, 20, 0.5).NoiseVariance/0.0025, 1, 0.5)
	if ranking := m.Report().Ranking; !strings.Contains(ranking[0].Name, "warped columns") || !(ranking[0].Merit > 3) {
		t.Errorf("%+v", ranking)
	}
}

// Random runs of a simulator leave a margin round them, in which some new points fall.
func TestWarpedColumnsHoldJustOutsideTheData(t *testing.T) {
	large(t)
	const tables, rows = 40, 60 // many tables, since the errors on one go together
	simulator := func(x []float64) float64 { return math.Log(x[0]+0.2) * math.Sin(2*math.Sqrt(x[1]+0.1)) }
	coverage := 0.0
	for seed := range uint64(tables) {
		random := rand.New(rand.NewPCG(seed, 7))
		x, y := mat.New(rows, 2), make([]float64, rows)
		least := 1.0
		for i := range y {
			copy(x.Row(i), []float64{random.Float64(), random.Float64()})
			y[i] = simulator(x.Row(i))
			least = min(least, x.At(i, 0))
		}
		outside, truth := mat.New(rows, 2), make([]float64, rows)
		for i := range truth {
			copy(outside.Row(i), []float64{least * random.Float64(), random.Float64()})
			truth[i] = simulator(outside.Row(i))
		}
		m := must(gpr.Fit(background, x, y, gpr.WithKernel(kernel.Warp(kernel.RBF()))))
		coverage += must(gpr.Score(must(m.Predict(outside)), truth)).Coverage / tables
	}
	if coverage < 0.9 {
		t.Errorf("the 95%% intervals hold %.0f%% of the points outside", 100*coverage)
	}
}

func TestSearchKeepsFitsModelOnPureNoise(t *testing.T) {
	x, y := table(4, 60, 3)
	rng := rand.New(rand.NewPCG(4, 4))
	for i := range y {
		y[i] = rng.NormFloat64()
	}
	if m, fit := must(gpr.Search(background, x, y)), must(gpr.Fit(background, x, y)); at(m, 0.1, 0.2, 0.3) != at(fit, 0.1, 0.2, 0.3) {
		t.Errorf("got %v, want %v", m, fit)
	}
}

func TestSearchForecastsATrendWithASeason(t *testing.T) {
	const day, year = 86400, 365.25 * 86400
	truth := func(seconds float64) float64 {
		years := (seconds - 1.5e9) / year
		return 40 + 3*years + 2*math.Sin(2*math.Pi*years) + math.Cos(4*math.Pi*years)
	}
	x, y := learnCurve(tabulate(80, func(i float64) float64 { return 1.5e9 + day*(30*i+10*math.Sin(i*i)) }), 0.2, truth)
	m := must(gpr.Search(background, x, y))
	near(t, m.String(), learnParam(t, m, "periodic.period")/year, 1, 0.01)
	for _, years := range []float64{7.1, 7.6, 8.3} {
		near(t, "forecast", at(m, 1.5e9+years*year).Mean, truth(1.5e9+years*year), 0.5)
	}
}

func TestSearchCutShortReturnsItsBestSoFar(t *testing.T) {
	x, y := searchSkewed(5, 40)
	whole := must(gpr.Search(background, x, y)).Report()
	for _, last := range []int{1, 5, whole.Evaluations / 2} {
		ctx, cancel := context.WithCancel(background)
		m := must(gpr.Search(ctx, x, y, gpr.WithProgress(func(p gpr.Progress) {
			if p.Evaluations == last {
				cancel()
			}
		})))
		if r := m.Report(); !r.CutShort || whole.CutShort || r.Evaluations != last || len(r.Ranking) >= len(whole.Ranking) {
			t.Errorf("cut at %d: %v", last, m)
		}
		near(t, "prediction", at(m, x.Row(0)...).Mean, y[0], slices.Max(y)/4)
		if _, err := gpr.Search(ctx, x, y); !errors.Is(err, context.Canceled) {
			t.Errorf("with no time at all: %v", err)
		}
		cancel()
	}
}

// The reference is the same model of the warped numbers, taken back by quadrature.
func TestWarpedPredictionsMatchQuadrature(t *testing.T) {
	x, y := searchSkewed(6, 40)
	m := must(gpr.Search(background, x, y))
	r := m.Report()
	if r.WarpWidth == 0 {
		t.Fatal("no warp in", m)
	}
	z, logSlopes := make([]float64, len(y)), 0.0
	for i, v := range y {
		z[i] = math.Asinh((v - r.WarpCenter) / r.WarpWidth)
		logSlopes -= math.Log(r.WarpWidth * math.Cosh(z[i]))
	}
	undo := func(v float64) float64 { // which is straight beyond its knees
		knee := min(max(v, min(slices.Min(z)-math.Ln2, 0)), max(slices.Max(z)+math.Ln2, 0))
		return r.WarpCenter + r.WarpWidth*(math.Sinh(knee)+math.Cosh(knee)*(v-knee))
	}
	plain := must(gpr.New(x, z, m.Kernel(), m.NoiseVariance(), gpr.WithMean(gpr.ConstantMean())))
	near(t, "likelihood", m.LogLikelihood(), plain.LogLikelihood()+logSlopes, 1e-7)

	expect := func(f func(e float64) float64) (sum float64) { // over a standard normal
		for e := -10.0; e <= 10; e += 0.5 {
			sum += f(e) * math.Exp(-e*e/2) * 0.5 / math.Sqrt(2*math.Pi)
		}
		return sum
	}
	given := func(f float64, power float64) float64 { // E[y^power | f]
		return expect(func(e float64) float64 { return math.Pow(undo(f+e*math.Sqrt(m.NoiseVariance())), power) })
	}
	places := must(mat.FromRows([][]float64{{1.2, 0.5}, {1.1, 0.7}}))
	latent, c, got := must(plain.Predict(places)), must(plain.Covariance(places)), must(m.Predict(places))
	f := func(e float64) float64 { return latent[0].Mean + e*math.Sqrt(latent[0].Variance) }
	ratio := func(what string, got, want float64) { t.Helper(); near(t, what, got/want, 1, 1e-7) }

	p, mean := got[0], expect(func(e float64) float64 { return given(f(e), 1) })
	ratio("mean", p.Mean, mean)
	ratio("Model.Mean", must(m.Mean(nil, places))[0], mean)
	ratio("variance", p.Variance, expect(func(e float64) float64 { return math.Pow(given(f(e), 1)-mean, 2) }))
	ratio("noise", p.NoiseVariance, expect(func(e float64) float64 { return given(f(e), 2) - math.Pow(given(f(e), 1), 2) }))
	along := c.At(0, 1) / math.Sqrt(c.At(0, 0))
	ratio("covariance", must(m.Covariance(places)).At(0, 1), expect(func(e float64) float64 {
		return (given(f(e), 1) - mean) * expect(func(other float64) float64 {
			return given(latent[1].Mean+along*e+other*math.Sqrt(c.At(1, 1)-along*along), 1) - got[1].Mean
		})
	}))

	for name, p := range map[string]gpr.Prediction{"observation": p, "function": p.WithoutNoise()} {
		low, high := p.Interval(0.9)
		mass, step := 0.0, (high-low)/5000
		for v := low + step/2; v < high; v += step {
			mass += math.Exp(p.LogDensity(v)) * step
		}
		near(t, "mass in the interval of the "+name, mass, 0.9, 1e-5)
	}
	_, high := p.Interval(0.9)
	_, latentHigh := latent[0].Interval(0.9)
	ratio("quantile", high, undo(latentHigh))
	_, high = p.WithoutNoise().Interval(0.9)
	_, latentHigh = latent[0].WithoutNoise().Interval(0.9)
	ratio("quantile of the function", high, given(latentHigh, 1))

	for i, left := range must(plain.LeaveOneOut())[:3] {
		sd := math.Sqrt(left.Variance + left.NoiseVariance)
		ratio("left out", must(m.LeaveOneOut())[i].Mean, expect(func(e float64) float64 { return undo(left.Mean + e*sd) }))
	}
}

func TestSearchTakesAUsersKernel(t *testing.T) {
	x, y := table(7, 20, 2)
	m := must(gpr.Search(background, x, y, gpr.WithKernel(evalOnly(kernel.RBF(0.01).Eval))))
	if ranking := m.Report().Ranking; !(ranking[0].Merit > 3) {
		t.Errorf("a kernel that explains nothing was kept: %+v", ranking)
	}
}

func TestSearchWorksWithTheSparseSolver(t *testing.T) {
	x, y := searchSkewed(8, 120)
	m := must(gpr.Search(background, x, y, gpr.WithSolver(gpr.Sparse(24))))
	if r := m.Report(); r.Solver != "sparse" || !(r.Gap > 0) || r.WarpWidth == 0 {
		t.Error(m)
	}
}

func TestSearchFindsSeveralSeasonsInALongSeries(t *testing.T) {
	large(t)
	truth := func(hour float64) float64 {
		return hour/2000 + 3*math.Sin(2*math.Pi*hour/24) + math.Cos(2*math.Pi*hour/12) + 1.5*math.Sin(2*math.Pi*hour/168)
	}
	for _, size := range []int{520, 4200} {
		x, y := learnCurve(tabulate(size, func(i float64) float64 { return i }), 0.3, truth)
		m := must(gpr.Search(background, x, y))
		if rows, _ := m.Dims(); rows != size || size > 2500 && m.Report().Solver != "statespace" {
			t.Error(m)
		}
		for _, ahead := range []int{10, 103, 275} {
			hour := float64(size + ahead)
			near(t, m.String(), at(m, hour).Mean, truth(hour), 0.2)
		}
	}
}

// In a small, skewed sample, a few large values decide which RMSE is lower.
func TestSearchIgnoresAnRMSEThatIsWorseByChance(t *testing.T) {
	x, y := table(1, 40, 2)
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range y {
		y[i] = math.Exp(2*y[i] + 0.5*rng.NormFloat64())
	}
	m := must(gpr.Search(background, x, y))
	ranking := m.Report().Ranking
	fit := ranking[slices.IndexFunc(ranking, func(c gpr.Candidate) bool { return c.Name == "Fit's model" })]
	if !(ranking[0].LeaveOneOut.RMSE > 1.02*fit.LeaveOneOut.RMSE) || !(ranking[0].LeaveOneOut.LogDensity > fit.LeaveOneOut.LogDensity+0.2) {
		t.Errorf("chose %+v over %+v", ranking[0], fit)
	}
	if text := m.String(); !strings.Contains(text, "\nwarp of y ") || !strings.Contains(text, "in warped units") {
		t.Error(text)
	}
}

// Another family soon leads, and has no fixed variance of its own.
func TestSearchKeepsYUnwarpedForAFixedVarianceWhateverLeads(t *testing.T) {
	x, y := warpedModel().Data()
	m := must(gpr.Search(background, x, y, gpr.WithKernel(parse("fixed(1)*rbf()"))))
	for _, c := range m.Report().Ranking {
		if strings.Contains(c.Name, "warped y") {
			t.Errorf("Search tried %s", c.Name)
		}
	}
}
