package gpr_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

func steps(from, count int) *mat.Dense {
	return column(tabulate(count, func(i float64) float64 { return float64(from) + i })...)
}

// observed returns a function at each step from 0, with noise.
func observed(count int, sd float64, f func(step float64) float64) []float64 {
	random := rand.New(rand.NewPCG(uint64(count), 18))
	return tabulate(count, func(i float64) float64 { return f(i) + sd*random.NormFloat64() })
}

// office is busy from 9 to 17, and far less so at weekends.
func office(hour float64) float64 {
	if day := math.Mod(hour, 24); day < 9 || day >= 17 {
		return 100
	}
	if math.Mod(hour, 168) >= 120 {
		return 300
	}
	return 1000
}

// forecastError returns the RMSE of a model's forecast against the function.
func forecastError(m *gpr.Model, from, count int, f func(float64) float64) float64 {
	want := tabulate(count, func(i float64) float64 { return f(float64(from) + i) })
	return must(gpr.Score(must(m.Predict(steps(from, count))), want)).RMSE
}

func TestSearchForecastsEachKindOfSeries(t *testing.T) {
	large(t)
	for name, c := range map[string]struct {
		rows, ahead int
		sd          float64 // of the noise, which no forecast's error may pass
		seasons     []float64
		f           func(float64) float64
	}{
		"a line":                {80, 40, 3, nil, func(i float64) float64 { return 5 + 0.5*i }},
		"two cycles":            {25, 12, 2, []float64{12}, func(i float64) float64 { return 100 + 50*math.Floor(math.Mod(i, 12)/10) }},
		"four years":            {48, 12, 1.5, nil, func(i float64) float64 { return 12 - 9*math.Cos(2*math.Pi*i/12) }},
		"a season that grows":   {96, 12, 4, []float64{12}, func(i float64) float64 { return (100 + 2*i) * (1 + 0.3*math.Sin(2*math.Pi*i/12)) }},
		"a shift of the level":  {200, 30, 3, nil, func(i float64) float64 { return 100 + 200*math.Floor(i/170) }},
		"office hours":          {504, 168, 20, []float64{24, 168}, office},
		"those, found":          {504, 168, 20, nil, office},
		"those, by ten minutes": {3024, 1008, 100, []float64{144, 1008}, func(i float64) float64 { return office(i / 6) }},
	} {
		m := must(gpr.Search(background, steps(0, c.rows), observed(c.rows, c.sd, c.f), gpr.WithSeasons(c.seasons...)))
		if miss := forecastError(m, c.rows, c.ahead, c.f); !(miss < 1.5*c.sd) {
			t.Errorf("%s: RMSE %.3g, by %s", name, miss, m.Report().Ranking[0].Name)
		}
	}
}

func TestSpikesDoNotMoveAForecast(t *testing.T) {
	large(t)
	daily := func(hour float64) float64 { return office(math.Mod(hour, 24)) }
	y := observed(240, 10, daily)
	for _, i := range []int{30, 111, 200, 236} {
		y[i] += 3000
	}
	m := must(gpr.Search(background, steps(0, 240), y, gpr.WithSeasons(24)))
	if miss := forecastError(m, 240, 24, daily); !(miss < 15) || !slices.Contains(m.Report().Doubted, 236) {
		t.Errorf("RMSE %.3g, doubting %v", miss, m.Report().Doubted)
	}
}

func TestAShiftIsReportedSavedAndForgotten(t *testing.T) {
	y := observed(100, 1, func(i float64) float64 { return 40*math.Floor(i/60) - 20 })
	m := must(gpr.Search(background, steps(0, 100), y))
	r, loaded := m.Report(), must(shipLoad(shipSave(m)))
	sameNumbers(t, "the shift's time", r.LevelShifts, []float64{59.5}, 0)
	near(t, "its size", r.Mean[len(r.Mean)-1], 40, 1.5)
	if !reflect.DeepEqual(loaded.Report(), r) || at(loaded, 120) != at(m, 120) {
		t.Error("the loaded model differs")
	}
	near(t, "in a window after it", must(must(gpr.NewWindow(m, 20)).PredictAt([]float64{101})).Mean, 20, 1.5)
	near(t, "from a warm start", at(must(gpr.Fit(background, steps(0, 100), y, gpr.WithWarmStart(m))), 130).Mean, 20, 1.5)
}

func TestAShiftInALongSeriesIsPlacedExactly(t *testing.T) {
	large(t)
	y := observed(20_000, 1, func(i float64) float64 { return 30*math.Floor(i/12_345) + 3*math.Sin(2*math.Pi*i/24) })
	sameNumbers(t, "its time", must(gpr.Search(background, steps(0, len(y)), y)).Report().LevelShifts, []float64{12_344.5}, 0)
}

func TestOtherInputsCountBesideTheTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	x, y := mat.New(140, 3), make([]float64, 140)
	for i := range y {
		price, holiday := 1+random.Float64(), float64(random.IntN(10)/9)
		copy(x.Row(i), []float64{price, float64(i), holiday})
		y[i] = 0.2*float64(i) + 8*float64(i%7/5) - 10*price + 15*holiday + 0.5*random.NormFloat64()
	}
	m := must(gpr.Search(background, x.View(0, 0, 119, 3), y[:119], gpr.WithSeasons(7)))
	if scores := must(gpr.Score(must(m.Predict(x.View(119, 0, 21, 3))), y[119:])); !(scores.RMSE < 1) {
		t.Errorf("%+v, by %s", scores, m.Report().Ranking[0].Name)
	}
}

func TestRowsOfASeriesMayComeInAnyOrder(t *testing.T) {
	y := observed(60, 1, func(i float64) float64 { return i/3 + 5*math.Sin(2*math.Pi*i/12) })
	times, _ := steps(0, 60).Data()
	want := at(must(gpr.Search(background, column(times...), y, gpr.WithSeasons(12))), 70)
	slices.Reverse(times)
	slices.Reverse(y)
	samePrediction(t, "backwards", at(must(gpr.Search(background, column(times...), y, gpr.WithSeasons(12))), 70), want, 1e-6)
}

func TestBadSeasonsAreNamed(t *testing.T) {
	x, y := table(1, 20, 2)
	wantError(t, failure(gpr.Search(background, x, y, gpr.WithSeasons(7, math.NaN()))), "period 1 is NaN")
	wantError(t, failure(gpr.Search(background, x, y, gpr.WithSeasons(0.2))), "which is the time")
	wantError(t, failure(gpr.Fit(background, x, y, gpr.WithSeasons(7))), "WithSeasons does not apply")
}

func wave(i float64) float64 { return 10 + math.Sin(i/20) + math.Cos(2*math.Pi*i/24) }

func longModel(y []float64, opts ...gpr.Option) *gpr.Model {
	opts = append(opts, gpr.WithMean(gpr.LinearMean()), gpr.WithSolver(gpr.StateSpace()))
	return must(gpr.New(steps(0, len(y)), y, parse("matern32(30) + matern12(500)*cosine(period=24)"), 0.01, opts...))
}

func TestFollowingASeriesEqualsAFreshModel(t *testing.T) {
	y, noises := observed(900, 0.1, wave), make([]float64, 900)
	noises[600] = 0.5
	m, rows := longModel(y[:250]), 250
	for _, count := range []int{1, 5, 1, 300, 343} { // up to a segment's end, and across others
		before := at(m, 1000)
		next := must(m.AppendWithNoise(steps(rows, count), y[rows:][:count], noises[rows:][:count]))
		var rivals sync.WaitGroup
		for range 2 { // which must not write over its rows
			rivals.Add(1)
			go func() {
				defer rivals.Done()
				must(m.Append(steps(rows, 1), []float64{-50}))
			}()
		}
		rivals.Wait()
		if at(m, 1000) != before {
			t.Fatal("the old model changed")
		}
		m, rows = next, rows+count
		fresh := longModel(y[:rows], gpr.WithPointNoise(noises[:rows]))
		near(t, "the likelihood", m.LogLikelihood(), fresh.LogLikelihood(), 1e-7)
		for _, time := range []float64{100.5, 255.5, float64(rows) - 2, float64(rows) + 7} {
			samePrediction(t, "appended", at(m, time), at(fresh, time), 1e-8)
		}
	}
}

func TestALongWindowFollowsItsRows(t *testing.T) {
	const capacity, pushes = 4100, 1200
	y := observed(capacity+pushes, 0.1, wave)
	w := must(gpr.NewWindow(longModel(y[:capacity-5]), capacity))
	for i := capacity - 5; i < len(y); i++ {
		must(0, w.Push([]float64{float64(i)}, y[i]))
	}
	if err := w.Push([]float64{math.NaN()}, 1); err == nil || w.Len() != capacity {
		t.Fatal(err, w.Len())
	}
	m := must(w.Model())
	if _, held := m.Data(); !slices.Equal(held, y[pushes:]) {
		t.Error("the window's model has other rows")
	}
	want := at(m, capacity+pushes+3) // the surplus rows have a small say in the trend
	samePrediction(t, "a forecast", must(w.PredictAt([]float64{capacity + pushes + 3})), want, 0.05*math.Sqrt(want.Variance))
	if _, err := gpr.NewWindow(m, 40_320); err != nil || !errors.Is(failure(gpr.NewWindow(m, math.MaxInt32)), gpr.ErrMemory) {
		t.Error("the limit on a window is wrong:", err)
	}
}

func TestALongSeriesFollowsUnderALaw(t *testing.T) {
	large(t)
	y := observed(2400, 0.1, wave)
	y[2350] += 50
	k := gpr.WithKernel(parse("matern32(30) + cosine(period=fixed(24))"))
	m := must(gpr.Fit(background, steps(0, 2300), y[:2300], k, gpr.WithLikelihood(gpr.StudentT())))
	m = must(m.Append(steps(2300, 100), y[2300:]))
	near(t, "at a spike", at(must(shipLoad(shipSave(m))), 2350).Mean, wave(2350), 0.15)
}

func TestTheTermsOfALongSeriesAreTheDenseSolvers(t *testing.T) {
	y, points := observed(300, 0.1, wave), column(tabulate(40, func(i float64) float64 { return 8.5*i - 17 })...) // some on rows
	m := longModel(y)
	dense := must(gpr.New(steps(0, 300), y, m.Kernel(), 0.01, gpr.WithMean(gpr.LinearMean()), gpr.WithSolver(gpr.Dense())))
	for _, indices := range [][]int{{gpr.MeanTerm, 0}, {1}, {gpr.MeanTerm}} {
		want := must(must(dense.Term(indices...)).Predict(points))
		for i, median := range must(must(m.Term(indices...)).Median(points)) {
			near(t, "a term", median, want[i].Mean, 1e-8)
		}
	}
}

// This is the loop of docs/streams.md.
func TestAnAlarmHoldsThroughAnOutageAndThenEnds(t *testing.T) {
	const learned, from, to, rows = 2000, 2300, 2420, 2800
	y := observed(rows, 0.1, wave)
	clear(y[from:to])
	w := must(gpr.NewWindow(longModel(y[:learned]), 5000))
	const rare, longest = 1e-5, 360
	alarmed := 0
	for i := learned; i < rows; i++ {
		x := []float64{float64(i)}
		chance := must(w.PredictAt(x)).CDF(y[i])
		alarmed++
		if min(chance, 1-chance) > rare {
			alarmed = 0
		}
		if alarmed == 0 || alarmed > longest {
			must(0, w.Push(x, y[i]))
		}
		if (alarmed > 0) != (from <= i && i < to) {
			t.Fatalf("at minute %d, the alarm has lasted %d", i, alarmed)
		}
	}
}
