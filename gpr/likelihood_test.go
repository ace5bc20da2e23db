package gpr_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

// A process draws y given the function and the first column, and returns its log density too.
type process struct {
	likelihood gpr.Likelihood
	gap        float64 // the most that 400 rows may fall short of that, on average
	draw       func(random *rand.Rand, f, a float64) (y, logDensity float64)
}

func normalNoise(random *rand.Rand, f, sd float64) (y, logDensity float64) {
	z := random.NormFloat64()
	return f + sd*z, -z*z/2 - math.Log(sd*math.Sqrt(2*math.Pi))
}

var processes = map[string]process{
	"Gaussian": {gpr.Gaussian(), 0.06, func(r *rand.Rand, f, _ float64) (float64, float64) { return normalNoise(r, f, 0.2) }},
	"heteroscedastic": {gpr.Heteroscedastic(), 0.15, func(r *rand.Rand, f, a float64) (float64, float64) {
		return normalNoise(r, f, 0.02*math.Exp(4*a))
	}},
	"Student-t": {gpr.StudentT(), 0.1, func(r *rand.Rand, f, _ float64) (float64, float64) {
		z := r.NormFloat64() / math.Sqrt(r.ExpFloat64()) // two degrees of freedom
		return f + 0.1*z, -1.5*math.Log(2+z*z) - math.Log(0.1)
	}},
	"counts": {gpr.Counts(), 0.05, func(r *rand.Rand, f, _ float64) (y, _ float64) {
		mean := math.Exp(f + 0.7)
		for time := r.ExpFloat64(); time < mean; time += r.ExpFloat64() {
			y++
		}
		logFactorial, _ := math.Lgamma(y + 1)
		return y, y*math.Log(mean) - mean - logFactorial
	}},
	"censored": {gpr.Censored(0, 1), 0.06, func(r *rand.Rand, f, _ float64) (float64, float64) {
		y, logDensity := normalNoise(r, f, 0.2)
		if held := min(max(y, 0), 1); held != y {
			return held, math.Log(math.Erfc(math.Copysign(1, y)*(held-f)/0.2/math.Sqrt2) / 2)
		}
		return y, logDensity
	}},
}

// rows returns some in the unit square or on the unit line, and their mean log density.
func (p process) rows(seed uint64, n, columns int) (x *mat.Dense, y []float64, logDensity float64) {
	random := rand.New(rand.NewPCG(seed, 17))
	x, y = mat.New(n, columns), make([]float64, n)
	for i := range y {
		a, b := random.Float64(), random.Float64()*float64(columns-1)
		copy(x.Row(i), []float64{a, b})
		var own float64
		y[i], own = p.draw(random, math.Sin(6*a)+a*math.Cos(4*b), a)
		logDensity += own / float64(n)
	}
	return x, y, logDensity
}

func (p process) fit(n, columns int, opts ...gpr.Option) *gpr.Model {
	x, y, _ := p.rows(1, n, columns)
	return must(gpr.Fit(background, x, y, append(opts, gpr.WithLikelihood(p.likelihood))...))
}

// shortfall returns how far a model is below the process, in log density.
func (p process) shortfall(m *gpr.Model) float64 {
	_, columns := m.Dims()
	x, y, truth := p.rows(2, 1000, columns)
	return truth - must(gpr.Score(must(m.Predict(x)), y)).LogDensity
}

func TestSearchFindsEachKindOfNoise(t *testing.T) {
	large(t)
	for name, p := range processes {
		x, y, _ := p.rows(1, 400, 2)
		m := must(gpr.Search(background, x, y))
		if got := m.Report().Likelihood; got != name || !(p.shortfall(m) < p.gap) {
			t.Errorf("%s: chose %s, which falls short by %.3f", name, got, p.shortfall(m))
		}
	}
}

func TestEverySolverLearnsEveryLikelihood(t *testing.T) {
	for name, p := range processes {
		want := p.shortfall(p.fit(200, 1, gpr.WithSolver(gpr.Dense())))
		for _, solver := range []gpr.Solver{gpr.StateSpace(), gpr.Neighbors(30), gpr.Sparse(25)} {
			m := p.fit(200, 1, gpr.WithSolver(solver))
			near(t, name+", "+m.Report().Solver, p.shortfall(m), want, 0.02)
		}
		x, _, _ := p.rows(3, 4, 1)
		exact := must(p.fit(60, 1).Predict(x))
		for i, got := range must(p.fit(60, 1, gpr.WithSolver(gpr.Iterative())).Predict(x)) { // which learns from random probes
			near(t, name+", iterative", got.Mean, exact[i].Mean, math.Sqrt(exact[i].Variance))
		}
	}
}

func TestEveryLikelihoodIsSavedToTheBit(t *testing.T) {
	for name, p := range processes {
		for _, solver := range []gpr.Solver{gpr.Dense(), gpr.Neighbors(10)} {
			m := p.fit(50, 2, gpr.WithSolver(solver))
			x, _, _ := p.rows(3, 5, 2)
			facts := func(m *gpr.Model) []any {
				return []any{must(m.Predict(x)), m.LogLikelihood(), m.Params(), m.Report(), m.String(), shipSave(m)}
			}
			if !reflect.DeepEqual(facts(must(shipLoad(shipSave(m)))), facts(m)) {
				t.Errorf("%s: the loaded model differs", name)
			}
			medians := must(must(gpr.LoadMeans(bytes.NewReader(shipSave(m)))).Median(nil, x))
			for i, p := range must(m.Predict(x)) {
				near(t, name+": median", medians[i], p.WithoutNoise().Quantile(0.5), 1e-6)
				var sent gpr.Prediction
				if err := json.Unmarshal(must(json.Marshal(p)), &sent); err != nil || sent != p {
					t.Errorf("%s: %#v became %#v (%v)", name, p, sent, err)
				}
			}
		}
	}
}

func TestRowsMayArriveInAnyWay(t *testing.T) {
	for name, p := range processes {
		m := p.fit(80, 1)
		x, y, _ := p.rows(3, 6, 1)
		together, inTurn, window := must(m.Append(x, y)), m, must(gpr.NewWindow(m, 100))
		for i := range y {
			inTurn = must(inTurn.Append(x.View(i, 0, 1, 1), y[i:i+1]))
			must(0, window.Push(x.Row(i), y[i]))
		}
		for i, left := range must(together.LeaveOneOut())[80:] {
			want := at(together, x.Row(i)...)
			sd := math.Sqrt(want.Variance)
			near(t, name+": in turn", at(inTurn, x.Row(i)...).Mean, want.Mean, 0.02*sd)
			near(t, name+": a window's model", at(must(window.Model()), x.Row(i)...).Mean, want.Mean, 0.02*sd)
			near(t, name+": a window", must(window.PredictAt(x.Row(i))).Mean, want.Mean, 0.3*sd)

			values, _ := x.Data()
			without := at(must(m.Append(column(slices.Delete(slices.Clone(values), i, i+1)...), slices.Delete(slices.Clone(y), i, i+1))), x.Row(i)...)
			near(t, name+": left out", left.Mean, without.Mean, 0.3*math.Sqrt(without.Variance)) // the other sites stay
			near(t, name+": its noise", left.NoiseVariance/without.NoiseVariance, 1, 0.1)
		}
	}
}

func TestSlopesAndSamplesFollowEveryLikelihood(t *testing.T) {
	const step, draws = 1e-4, 4000
	for name, p := range processes {
		m, x := p.fit(80, 1), column(0.55, 0.6)
		want, slopes, err := m.GradientAt([]float64{0.55})
		below, above := at(m, 0.55-step), at(must(m, err), 0.55+step)
		near(t, name+": the mean's slope", slopes.Mean[0], (above.Mean-below.Mean)/(2*step), 1e-3)
		near(t, name+": the variance's", slopes.Variance[0], (above.Variance-below.Variance)/(2*step), 1e-3)

		samples, other := must(m.Sample(rand.NewPCG(1, 1), x, draws)), at(m, 0.6)
		var mean, covariance float64
		for s := range draws {
			mean += samples.At(s, 0) / draws
			covariance += (samples.At(s, 0) - want.Mean) * (samples.At(s, 1) - other.Mean) / draws
		}
		near(t, name+": the samples' mean", mean, want.Mean, 0.06*math.Sqrt(want.Variance))
		near(t, name+": their covariance", covariance/must(m.Covariance(x)).At(0, 1), 1, 0.12)
	}
}

func TestStudentsModelNamesAndIgnoresWrongRows(t *testing.T) {
	for _, size := range []float64{2, 1e4, 1e30} {
		x, y := table(4, 80, 1)
		clean := must(gpr.Fit(background, x, y))
		wrong := []int{3, 20, 21, 55, 70}
		for _, i := range wrong {
			y[i] += size
		}
		m := must(gpr.Search(background, x, y))
		if got := m.Report().Doubted; !slices.Equal(got, wrong) {
			t.Errorf("with slips of %v, it doubts %v", size, got)
		}
		for _, v := range []float64{0.1, 0.5, 0.9} {
			near(t, "the mean", at(m, v).Mean, at(clean, v).Mean, 0.03)
		}
	}
}

func TestATargetThatIsNeverNegativeGetsNoNegativeBound(t *testing.T) {
	x, y := table(6, 40, 1)
	for i := range y {
		y[i] += 1.5
	}
	m, far := must(gpr.Search(background, x, y)), column(-0.5, 1.1, 1.5, 30)
	for _, m := range []*gpr.Model{m, must(shipLoad(shipSave(m))), must(must(gpr.NewWindow(m, 40)).Model())} {
		for _, p := range must(m.Predict(far)) {
			if low, _ := p.Interval(0.999); low < 0 || p.Mean < 0 || math.IsInf(p.LogDensity(-0.1), 0) {
				t.Errorf("%v has a bound of %v, or rules a value out", p, low)
			}
		}
	}
	if low, _ := at(must(m.Append(column(1), []float64{-0.1})), 30).Interval(0.999); !(low < 0) {
		t.Errorf("after a negative row, the bound is still %v", low)
	}
}

func TestAnEditedCountStaysACount(t *testing.T) {
	p := at(processes["counts"].fit(50, 1), 0.3)
	p.Mean++
	p.NoiseVariance *= 3
	var total, mean, variance float64
	for y := 0.0; y < 300; y++ {
		share := math.Exp(p.LogDensity(y))
		total, mean, variance = total+share, mean+share*y, variance+share*(y-p.Mean)*(y-p.Mean)
	}
	sameNumbers(t, "moments", []float64{total, mean, variance}, []float64{1, p.Mean, p.Variance + p.NoiseVariance}, 1e-5)
}

func TestWhatCannotCombineIsNamed(t *testing.T) {
	x := column(1, 2, 3)
	fit := func(l gpr.Likelihood, y []float64, opts ...gpr.Option) error {
		return failure(gpr.Fit(background, x, y, append(opts, gpr.WithLikelihood(l))...))
	}
	whole, counted := []float64{0, 2, 1}, processes["counts"].fit(30, 1, gpr.WithSolver(gpr.Sparse(5)))
	_, y := counted.Data()
	for text, err := range map[string]error{
		"counts likelihood does not combine with WithNoiseVariance":          fit(gpr.Counts(), whole, gpr.WithNoiseVariance(1)),
		"counts likelihood does not combine with a known noise for each row": fit(gpr.Counts(), whole, gpr.WithPointNoise(whole)),
		"heteroscedastic likelihood does not combine with WithNoiseVariance": fit(gpr.Heteroscedastic(), whole, gpr.WithNoiseVariance(1)),
		"Student-t likelihood does not combine with WithNoiseVariance(0)":    fit(gpr.StudentT(), whole, gpr.WithNoiseVariance(0)),
		"WithTargets does not combine with the counts likelihood":            failure(counted.WithTargets(y)),
		"NewSummary does not combine with the counts likelihood":             failure(gpr.NewSummary(counted)),
		"Expansion does not combine with the counts likelihood":              failure(counted.Expansion()),
	} {
		wantError(t, err, text)
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v is not ErrUnsupported", err)
		}
	}
	wantError(t, fit(gpr.Counts(), []float64{0, 2.5, 1}), "y[1] is 2.5, but the counts likelihood needs whole numbers")
	wantError(t, fit(gpr.Censored(0, 1), whole), "y[1] is 2, above the censored likelihood's ceiling of 1")
	wantError(t, fit(gpr.Censored(1, 1), whole), "needs a floor below the ceiling")
	wantError(t, failure(counted.Append(x, []float64{1, 1, -1})), "y[2] is -1")
	wantError(t, must(gpr.NewWindow(counted, 9)).Push([]float64{1}, 0.5), "y[0] is 0.5")
}

func TestDegenerateRowsFitUnderEveryLikelihood(t *testing.T) {
	for name, p := range processes {
		for _, y := range [][]float64{{0}, {0, 0, 0, 0, 0, 0}, {1, 1, 1}, {0, 0, 0, 1, 1, 1}, {0, 1}} {
			x := column(tabulate(len(y), func(i float64) float64 { return i })...)
			m, err := gpr.Search(background, x, y, gpr.WithLikelihood(p.likelihood))
			if err != nil {
				t.Fatalf("%s on %v: %v", name, y, err)
			}
			if low, high := at(m, 0).Interval(0.99); !(low <= y[0] && y[0] <= high && high < 1e3) {
				t.Errorf("%s on %v: from %v to %v", name, y, low, high)
			}
		}
	}
}

func TestSearchCallsNoFlatNoiseHeteroscedastic(t *testing.T) {
	x := []float64{0, 1, 2, 3, 4, 5, 7.5, 9, 10}
	y := tabulate(len(x), func(i float64) float64 { return x[int(i)] * math.Sin(x[int(i)]) })
	m := must(gpr.Search(context.Background(), column(x...), y))
	if name := m.Report().Likelihood; name != "Gaussian" {
		t.Errorf("with no noise at all, the likelihood is %s", name)
	}
	near(t, "between the rows", at(m, 6).Mean, 6*math.Sin(6), 0.2)
}
