package gpr_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func withNeighbors(count int) gpr.Option { return gpr.WithSolver(gpr.Neighbors(count)) }

// gapInSDs returns the root mean square of the gaps between two sets of means, in the second's sds.
func gapInSDs(got, want []gpr.Prediction) (gap float64) {
	for i, p := range want {
		gap += math.Pow(got[i].Mean-p.Mean, 2) / p.Variance / float64(len(want))
	}
	return math.Sqrt(gap)
}

// roughMap returns a draw of Matérn 1/2 in the unit square, with no noise.
func roughMap(seed uint64, rows int) (*mat.Dense, []float64) {
	x, y := table(seed, rows, 2)
	f := kernel.Draw(kernel.Matern12(0.3), x.Row(0), rand.New(rand.NewPCG(1, 1)))
	for i := range y {
		y[i] = f(x.Row(i))
	}
	return x, y
}

func TestTheErrorOfNeighborsFallsToNothing(t *testing.T) {
	const rows = 400
	x, y := table(1, rows, 3)
	points, _ := table(2, 60, 3)
	k, mean := parse("matern32(0.3, 0.6, 0.9)"), gpr.WithMean(gpr.LinearMean())
	dense := must(gpr.New(x, y, k, 0.01, mean))
	last := slices.Repeat([]float64{math.Inf(1)}, 4)
	for _, count := range []int{6, 25, 100, rows} {
		m := must(gpr.New(x, y, k, 0.01, mean, withNeighbors(count)))
		slopes := must(m.LogLikelihoodGradient())
		simd.AddScaled(slopes, must(dense.LogLikelihoodGradient()), -1)
		errors := []float64{
			math.Abs(m.LogLikelihood() - dense.LogLikelihood()), math.Sqrt(simd.Dot(slopes, slopes)),
			gapInSDs(must(m.Predict(points)), must(dense.Predict(points))), gapInSDs(must(m.LeaveOneOut()), must(dense.LeaveOneOut())),
		}
		for i, err := range errors {
			if !(err < last[i]/2) {
				t.Errorf("error %d is %.3g with %d neighbours, after %.3g", i, err, count, last[i])
			}
		}
		last = errors
	}
	sameNumbers(t, "the last errors", last, make([]float64, len(last)), 1e-8)
}

// One length for all columns scales every distance alike, and so changes no neighbour.
func TestTheGradientWithNeighborsIsThatOfTheirLikelihood(t *testing.T) {
	x, y := table(1, 300, 2)
	solve := func(logs []float64) *gpr.Model {
		k := kernel.Scale(math.Exp(logs[0]), kernel.Matern52(math.Exp(logs[1])))
		return must(gpr.New(x, y, k, math.Exp(logs[2]), withNeighbors(10), gpr.WithMean(gpr.ConstantMean())))
	}
	logs := []float64{0.2, -1, -4}
	for i, got := range must(solve(logs).LogLikelihoodGradient()) {
		const step = 1e-5
		above, below := slices.Clone(logs), slices.Clone(logs)
		above[i] += step
		below[i] -= step
		near(t, "a slope", got, (solve(above).LogLikelihood()-solve(below).LogLikelihood())/(2*step), 1e-5)
	}
}

func TestAPredictionFromNeighborsIgnoresWhatElseIsAsked(t *testing.T) {
	for _, columns := range []int{2, 6} {
		x, y := table(1, 900, columns)
		m := must(gpr.New(x, y, kernel.Matern32(0.5), 0.001, withNeighbors(40)))
		points, _ := table(2, 300, columns)
		for i := range 100 { // ever farther outside
			points.Set(i, 0, math.Pow(1.2, float64(i)))
		}
		half := must(m.Predict(points.View(0, 0, 150, columns)))
		for i, p := range must(m.Predict(points)) {
			samePrediction(t, "alone", at(m, points.Row(i)...), p, 1e-11)
			if i < len(half) {
				samePrediction(t, "among others", half[i], p, 1e-11)
			}
		}
		least, next := math.Inf(1), 100
		for range 50 { // the race detector drops some of what is pooled
			least = min(least, testing.AllocsPerRun(1, func() { next++; at(m, points.Row(next)...) }))
		}
		near(t, "allocations in PredictAt", least, 0, 0)
	}
}

func TestNeighborsSeePastRepeatsNoiseAndSeasons(t *testing.T) {
	large(t)
	const rows = 1600
	random := rand.New(rand.NewPCG(1, 1))
	for name, c := range map[string]struct {
		kernel string
		noise  float64
		place  func(i float64) float64
		most   float64
	}{
		"ten inputs, repeated": {"matern52(20)", 0.1, func(i float64) float64 { return 10 * math.Mod(i, 10) }, 0.05},
		"much noise":           {"matern52(20)", 4, func(i float64) float64 { return i / 16 }, 1},
		"a gap in a season":    {"periodic(0.5, period=24)*matern52(3000) + 0.01*matern12(3)", 0.001, func(i float64) float64 { return i - 700 + 100*math.Floor(i/700) }, 0.5},
	} {
		x, k := column(tabulate(rows, c.place)...), parse(c.kernel)
		y := must(gpr.SamplePrior(random, k, x, 1)).Row(0)
		for i := range y {
			y[i] += math.Sqrt(c.noise) * random.NormFloat64()
		}
		points := column(tabulate(90, func(i float64) float64 { return i })...)
		want := must(must(gpr.New(x, y, k, c.noise, gpr.WithSolver(gpr.Dense()))).Predict(points))
		gap := gapInSDs(must(must(gpr.New(x, y, k, c.noise, withNeighbors(32))).Predict(points)), want)
		if !(gap < c.most) {
			t.Errorf("%s: the means are %.2f sds from the exact ones", name, gap)
		}
	}
}

// Half of the grid lies beyond the rows, where its points are correlated from afar.
func TestJointAnswersFromNeighborsAreNearTheExactOnes(t *testing.T) {
	large(t)
	const side, count = 33, 400 // more points than are drawn jointly
	x, y := table(1, 300, 2)
	grid := mat.New(side*side, 2)
	for i := range side * side {
		copy(grid.Row(i), []float64{2 * float64(i%side) / side, float64(i/side) / side})
	}
	k, mean := parse("matern32(0.3)"), gpr.WithMean(gpr.ConstantMean())
	dense, m := must(gpr.New(x, y, k, 0.01, mean)), must(gpr.New(x, y, k, 0.01, mean, withNeighbors(0)))
	want, predictions := must(dense.Covariance(grid)), must(m.Predict(grid))
	got := must(m.Covariance(grid))
	if _, err := chol.Factorize(got); err != nil {
		t.Error(err)
	}
	draws := mat.Transpose(nil, must(m.Sample(rand.NewPCG(1, 2), grid, count)))
	for i, p := range predictions {
		near(t, "a variance", got.At(i, i), p.Variance, 1e-12)
		simd.Affine(draws.Row(i), draws.Row(i), 1, -p.Mean)
	}
	for _, lag := range []int{0, 1, side, 4, 3*side + 2} {
		var stated, drawn float64 // mean squared errors, as correlations
		for i := lag; i < side*side; i++ {
			unit := math.Sqrt(want.At(i, i) * want.At(i-lag, i-lag))
			stated += math.Pow((got.At(i, i-lag)-want.At(i, i-lag))/unit, 2) / (side * side)
			drawn += math.Pow((simd.Dot(draws.Row(i), draws.Row(i-lag))/count-want.At(i, i-lag))/unit, 2) / (side * side)
		}
		near(t, "Covariance's error", math.Sqrt(stated), 0, 0.02)
		near(t, "Sample's error", math.Sqrt(drawn), 0, 2/math.Sqrt(count))
	}
}

func TestTheDefaultSolverFollowsTheSizes(t *testing.T) {
	large(t)
	x, y := table(1, 10_001, 2)
	points, truth := table(2, 1000, 2)
	some, limit := x.View(0, 0, 1500, 2), gpr.WithMemoryLimit(8<<20)
	for _, c := range []struct {
		model  *gpr.Model
		solver string
	}{
		{must(gpr.Fit(background, x, y)), "neighbors"},
		{must(gpr.Fit(background, some, y[:1500], limit, gpr.WithWorkers(1))), "neighbors"},
		{must(gpr.Fit(background, some, y[:1500])), "dense"},
	} {
		if c.model.Report().Solver != c.solver || !strings.Contains(c.model.String(), c.solver+" solver") {
			t.Errorf("got %v, want the %s solver", c.model, c.solver)
		}
		scores := must(gpr.Score(must(c.model.Predict(points)), truth))
		near(t, "the RMSE over the noise", scores.RMSE/0.05, 1, 0.06)
		near(t, "coverage", scores.Coverage, 0.95, 0.025)
	}
	wantError(t, failure(gpr.New(some, y[:1500], kernel.RBF(), 0.1, limit)), "use WithSolver(Neighbors(0))")
	wantError(t, failure(gpr.Fit(background, some, y[:1500], limit, gpr.WithSolver(gpr.Dense()))), "dense solver")
	wantError(t, failure(gpr.Fit(background, some, y[:1500], withNeighbors(-1))), "Neighbors(-1) needs a count")
}

func TestNeighborsLeadFitToTheExactOptimum(t *testing.T) {
	large(t)
	x, y := table(1, 1030, 2)
	got, want := must(gpr.Fit(background, x, y)), must(gpr.Fit(background, x, y, gpr.WithSolver(gpr.Dense())))
	near(t, "the log likelihood", got.LogLikelihood(), want.LogLikelihood(), 0.05)
}

func TestSearchChoosesTheSmoothnessOfALargeMap(t *testing.T) {
	large(t)
	x, y := roughMap(1, 2000)
	m := must(gpr.Search(background, x, y, withNeighbors(0)))
	if name := m.Report().Ranking[0].Name; name != "matern12" {
		t.Errorf("Search chose %s", name)
	}
}

func TestFineDetailOnALargeMapIsNotTakenForNoise(t *testing.T) {
	large(t)
	const rows = 5000
	x, y := table(1, rows+500, 2)
	for i := range y {
		y[i] += 0.3 * math.Sin(110*x.At(i, 0)) * math.Sin(100*x.At(i, 1)) // whose sd is 0.15
	}
	m := must(gpr.Search(background, x.View(0, 0, rows, 2), y[:rows], withNeighbors(0)))
	scores := must(gpr.Score(must(m.Predict(x.View(rows, 0, 500, 2))), y[rows:]))
	if !(scores.RMSE < 0.11) {
		t.Errorf("the RMSE is %.3f, for %v", scores.RMSE, m)
	}
}
