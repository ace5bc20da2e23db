package gpr_test

import (
	"encoding/json"
	"errors"
	"math"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
)

// warpedModel returns a model of a log-normal y, from about 1 to 3000.
var warpedModel = sync.OnceValue(func() *gpr.Model {
	x, z := table(5, 60, 1)
	m := must(gpr.Search(background, x, tabulate(60, func(i float64) float64 { return math.Exp(4 + 4*z[int(i)]) }), gpr.WithLikelihood(gpr.Gaussian())))
	if m.Report().WarpWidth == 0 {
		panic("a log-normal y has no warp")
	}
	return m
})

func TestCDFAndQuantileMatchTheNormalTable(t *testing.T) {
	p := gpr.Prediction{Mean: 10, Variance: 1, NoiseVariance: 3}
	for z, q := range map[float64]float64{0: 0.5, 1.959963984540054: 0.975, -3: 0.0013498980316300933, -10: 7.619853024160527e-24} {
		near(t, "CDF", p.CDF(10+2*z)/q, 1, 1e-12)
		near(t, "Quantile", p.Quantile(q), 10+2*z, 1e-12)
	}
	certain := gpr.Prediction{Mean: 2}
	sameNumbers(t, "with no variance", []float64{certain.CDF(1.9), certain.CDF(2), certain.Quantile(0), certain.Quantile(0.7)}, []float64{0, 1, 2, 2}, 0)
	if !math.IsInf(p.Quantile(0), -1) || !math.IsInf(p.Quantile(1), 1) {
		t.Errorf("the ends are %v and %v", p.Quantile(0), p.Quantile(1))
	}
}

// checkDistribution checks that a prediction's methods agree with each other and with its fields.
func checkDistribution(t *testing.T, what string, p gpr.Prediction) {
	t.Helper()
	const steps = 400
	low, high := p.Quantile(1e-9), p.Quantile(1-1e-9)
	var mass, mean, variance float64
	for i := range steps {
		y := low + (high-low)*(float64(i)+0.5)/steps
		share := math.Exp(p.LogDensity(y)) * (high - low) / steps
		mass, mean, variance = mass+share, mean+share*y, variance+share*(y-p.Mean)*(y-p.Mean)
	}
	sameNumbers(t, what+": moments", []float64{mass, mean / p.Mean, variance / (p.Variance + p.NoiseVariance)}, []float64{1, 1, 1}, 1e-4)
	for _, q := range []float64{0.025, 0.5, 0.9} {
		near(t, what+": CDF of a quantile", p.CDF(p.Quantile(q)), q, 1e-9)
	}
}

func TestAWarpedPredictionFollowsItsFields(t *testing.T) {
	p := at(warpedModel(), 0.1)
	checkDistribution(t, "as it came", p)
	checkDistribution(t, "without noise", p.WithoutNoise())
	for name, edit := range map[string]func(p *gpr.Prediction){
		"a little more noise": func(p *gpr.Prediction) { p.NoiseVariance *= 1.1 },
		"far more noise":      func(p *gpr.Prediction) { p.NoiseVariance *= 1e4 },
		"less noise":          func(p *gpr.Prediction) { p.NoiseVariance /= 3 },
		"another mean":        func(p *gpr.Prediction) { p.Mean += 50 },
	} {
		edited := p
		edit(&edited)
		checkDistribution(t, name, edited)
	}
	p.NoiseVariance *= 1e4 // which swamps the skew
	low, high := p.Interval(0.95)
	sd := math.Sqrt(p.Variance + p.NoiseVariance)
	sameNumbers(t, "a wide interval", []float64{(p.Mean - low) / sd, (high - p.Mean) / sd}, []float64{1.96, 1.96}, 1e-3)
}

func TestAPredictionSurvivesJSON(t *testing.T) {
	type row struct {
		Name string
		gpr.Prediction
	}
	sent, got := row{"a", at(warpedModel(), 0.1)}, row{}
	if err := json.Unmarshal(must(json.Marshal(sent)), &got); err != nil || got != sent {
		t.Errorf("%#v became %#v (%v)", sent, got, err)
	}
}

// A row's own noise is in the units of y, however it arrives. It is as if the rest of the
// model were straight there, so a noise that equals the model's own halves a row's weight.
func TestPointNoiseIsInTheUnitsOfYUnderAWarp(t *testing.T) {
	m, x := warpedModel(), []float64{0.3}
	y := at(m, x...).Quantile(0.5)
	own := m.NoiseVariance() * (math.Pow(y-m.Report().WarpCenter, 2) + math.Pow(m.Report().WarpWidth, 2))
	twice, ys, noises := column(x[0], x[0]), []float64{y, y}, []float64{own, own}

	want := at(must(m.Append(column(x...), ys[:1])), x...)
	same := func(what string, got, want gpr.Prediction) {
		t.Helper()
		sameNumbers(t, what, []float64{got.Mean / want.Mean, got.Variance / want.Variance}, []float64{1, 1}, 1e-6)
	}
	appended := must(m.AppendWithNoise(twice, ys, noises))
	same("AppendWithNoise", at(appended, x...), want)
	same("saved", at(must(shipLoad(shipSave(appended))), x...), want)

	window := must(gpr.NewWindow(m, 70))
	must(0, errors.Join(window.PushWithNoise(x, y, own), window.PushWithNoise(x, y, own)))
	same("PushWithNoise", must(window.PredictAt(x)), want)
	same("the window's model", at(must(window.Model()), x...), want)

	inputs, targets := m.Data()
	sparse := must(gpr.Fit(background, inputs, targets, gpr.WithWarmStart(m), gpr.WithSolver(gpr.Sparse(20))))
	own = sparse.NoiseVariance() / m.NoiseVariance() * own
	plain, noisy := must(gpr.NewSummary(sparse)), must(gpr.NewSummary(sparse))
	must(0, errors.Join(plain.Add(background, column(x...), ys[:1]), noisy.Add(background, twice, ys, gpr.WithPointNoise([]float64{own, own}))))
	same("a summary", at(must(noisy.Model()), x...), at(must(plain.Model()), x...))
}
