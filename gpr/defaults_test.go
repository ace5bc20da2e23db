package gpr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/bench/tables"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
)

// This file holds the defaults to the right answer, on kinds of table that mislead a plain fit.

func generated(kind string, rows int, seed uint64) tables.Table {
	return tables.New(slices.Index(tables.Kinds(), kind), rows, seed)
}

func scoreOn(m *gpr.Model, rows tables.Rows) gpr.Scores {
	return must(gpr.Score(must(m.Predict(rows.X)), rows.Y))
}

func TestMeansStayPlausiblePastASuddenRise(t *testing.T) {
	x := column(10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
	y := []float64{0, 0, 0, 0, 0, 0, 0, 0, 0.01, 0.42}
	m := must(gpr.Search(background, x, y, gpr.WithLikelihood(gpr.Gaussian())))
	if m.Report().WarpWidth == 0 {
		t.Fatal("no warp in", m)
	}
	for name, m := range map[string]*gpr.Model{"learned": m, "loaded": must(shipLoad(shipSave(m))), "by default": must(gpr.Search(background, x, y))} {
		for _, p := range must(m.Predict(column(110, 120, 200, -1e6))) {
			if !(math.Abs(p.Mean) < 4.2 && p.Variance+p.NoiseVariance < 100) {
				t.Errorf("%s: %v", name, p)
			}
		}
	}
	for seed := range uint64(20) {
		table := generated("zero, then rising", 12, seed)
		means := must(must(gpr.Search(background, table.Train.X, table.Train.Y)).Mean(nil, table.Beyond.X))
		if most := max(slices.Max(means), -slices.Min(means)); most > 100*slices.Max(table.Train.Y) {
			t.Errorf("table %d ends at %v, but has a mean of %v", seed, slices.Max(table.Train.Y), most)
		}
	}
}

func TestFitFindsASignalThatTheRangeHides(t *testing.T) {
	large(t)
	const rows, sd = 200, 0.05
	for name, c := range map[string]struct {
		signal func(a float64) float64
		show   func(i int, a float64) float64
	}{
		"a trend and a ripple": {func(a float64) float64 { return 9*a + math.Sin(60*a) }, func(_ int, a float64) float64 { return a }},
		"two recordings":       {func(a float64) float64 { return math.Sin(30 * a) }, func(_ int, a float64) float64 { return a + 5000*math.Round(a) }},
		"one far value": {func(a float64) float64 { return math.Sin(9 * a) }, func(i int, a float64) float64 {
			return a - 999*float64(max(1-i, 0))
		}},
	} {
		x, noise := table(3, rows, 2) // the second column is useless
		random := rand.New(rand.NewPCG(1, 1))
		for i := range noise {
			noise[i] = c.signal(x.At(i, 0)) + sd*random.NormFloat64()
			x.Set(i, 0, c.show(i, x.At(i, 0)))
		}
		near(t, name+": noise sd", math.Sqrt(learnedNoise(must(gpr.Fit(background, x, noise)))), sd, sd/4)
	}
}

func TestFitInventsNoNoiseInASimulator(t *testing.T) {
	large(t)
	for seed := range uint64(6) {
		for _, kind := range []string{"simulator", "no noise"} {
			rows := generated(kind, 100, seed).Train
			m := must(gpr.Fit(background, rows.X, rows.Y))
			best := must(gpr.Fit(background, rows.X, rows.Y, gpr.WithRestarts(2, 1), gpr.WithWarmStart(m)))
			near(t, kind+": likelihood", m.LogLikelihood(), best.LogLikelihood(), 3)
			if spread := slices.Max(rows.Y) - slices.Min(rows.Y); math.Sqrt(m.NoiseVariance()) > 0.01*spread {
				t.Errorf("%s, whose range is %v: %v", kind, spread, m)
			}
		}
	}
}

// wide returns a table of uniform columns, with noise of sd 1 on a signal.
func wide(seed uint64, rows, columns int, signal func(x []float64) float64) tables.Rows {
	x, y := table(seed, rows, columns)
	random := rand.New(rand.NewPCG(seed, 1))
	for i := range y {
		y[i] = signal(x.Row(i)) + random.NormFloat64()
	}
	return tables.Rows{X: x, Y: y}
}

func TestFitFindsNoSignalInWideNoise(t *testing.T) {
	large(t)
	nothing := func([]float64) float64 { return 0 }
	fresh := wide(9, 1000, 60, nothing)
	for seed := range uint64(2) {
		rows := wide(seed, 100, 60, nothing)
		mean := must(gpr.New(rows.X, rows.Y, kernel.Constant(1), 1, gpr.WithMean(gpr.ConstantMean())))
		for name, learn := range learnCalls {
			near(t, name+": error over the mean's", scoreOn(must(learn(background, rows.X, rows.Y)), fresh).RMSE/scoreOn(mean, fresh).RMSE, 1, 0.05)
		}
	}
}

func TestFitFindsFiveColumnsAmongAHundred(t *testing.T) {
	large(t)
	friedman := func(x []float64) float64 {
		return 10*math.Sin(math.Pi*x[0]*x[1]) + 20*(x[2]-0.5)*(x[2]-0.5) + 10*x[3] + 5*x[4]
	}
	rows := wide(1, 120, 100, friedman)
	m := must(gpr.Fit(background, rows.X, rows.Y))
	relevance := m.Report().Relevance
	if !(slices.Min(relevance[:5]) > 0.02 && slices.Max(relevance[5:]) < 0.01) {
		t.Errorf("the relevances are %.2f", relevance)
	}
	near(t, "error", scoreOn(m, wide(9, 1000, 100, friedman)).RMSE, 1, 0.4)
}

func TestIntervalsHoldOnFewRowsOfManyKinds(t *testing.T) {
	large(t)
	for rows, mostShort := range map[int]float64{10: 0.12, 20: 0.08} {
		var coverage, short, count float64
		for kind := range tables.Kinds() {
			for seed := range uint64(8) {
				table := tables.New(kind, rows, seed)
				held := scoreOn(must(gpr.Fit(background, table.Train.X, table.Train.Y)), table.Inside).Coverage
				coverage += held
				count++
				if held < 0.85 {
					short++
				}
			}
		}
		near(t, fmt.Sprint("coverage from ", rows), coverage/count, 0.955, 0.025)
		near(t, fmt.Sprint("tables under 85% from ", rows), short/count, 0, mostShort)
	}
}

func TestNamingTheDefaultKernelChangesNothing(t *testing.T) {
	x, y := table(1, 15, 2)
	for name, learn := range learnCalls {
		plain, named := must(learn(background, x, y)), must(learn(background, x, y, gpr.WithKernel(kernel.Matern52())))
		samePrediction(t, name, at(named, 0.3, 0.6), at(plain, 0.3, 0.6), 0)
	}
	// Four hyperparameters count as six coefficients, and Student's t has 14 degrees of freedom.
	m := must(gpr.Fit(background, x, y))
	near(t, "allowance", m.Report().Allowance, 21.0/9*math.Pow(2.1448/1.96, 2), 0.005)
	near(t, "once saved", must(shipLoad(shipSave(m))).Report().Allowance, m.Report().Allowance, 0)
}
