package gpr_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// sampled returns uniform points, and a function of them with noise of sd 0.05.
func sampled(seed uint64, rows, columns int, f func(x []float64) float64) (*mat.Dense, []float64) {
	rng, x := rand.New(rand.NewPCG(seed, 19)), mat.New(rows, columns)
	return x, tabulate(rows, func(i float64) float64 {
		row := x.Row(int(i))
		for c := range row {
			row[c] = rng.Float64()
		}
		return f(row) + 0.05*rng.NormFloat64()
	})
}

func turnedBy(x *mat.Dense, degrees float64) *mat.Dense {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	return mat.Mul(nil, x, mat.FromSlice(2, 2, []float64{cos, sin, -sin, cos}))
}

func searchError(x *mat.Dense, y []float64, newX *mat.Dense, newY []float64, opts ...gpr.Option) (*gpr.Model, float64) {
	m := must(gpr.Search(context.Background(), x, y, opts...))
	return m, must(gpr.Score(must(m.Predict(newX)), newY)).RMSE
}

func bands(x []float64) float64 { return math.Sin(25*x[1] + 2*math.Sin(2*x[0]+4*x[1])) }

func TestTurningAMapHardlyChangesSearch(t *testing.T) {
	large(t)
	x, y := sampled(1, 100, 2, bands)
	newX, newY := sampled(2, 300, 2, bands)
	_, aligned := searchError(x, y, newX, newY)
	for _, degrees := range []float64{30, 45, 120} {
		m, turned := searchError(turnedBy(x, degrees), y, turnedBy(newX, degrees), newY)
		near(t, "the ratio of the errors", turned/aligned, 1, 0.1)
		angle := m.Params()[slices.IndexFunc(m.Params(), kernel.Param.Signed)].Value
		near(t, "the grain's angle", math.Remainder(angle-degrees, 180), 0, 5)
		must(json.Marshal(m.Params()))
	}
}

func TestARotationDoesNotDependOnTheColumnsUnits(t *testing.T) {
	x, y := sampled(1, 80, 2, bands)
	x = turnedBy(x, 40)
	rotated := gpr.WithKernel(kernel.Rotate(kernel.Matern52()))
	want := must(must(gpr.Fit(context.Background(), x, y, rotated)).Predict(x))
	for _, units := range [][]float64{{1, 0, 0, 30}, {1e6, 0, 0, 1e-3}} {
		rescaled := mat.Mul(nil, x, mat.FromSlice(2, 2, units))
		got := must(must(gpr.Fit(context.Background(), rescaled, y, rotated)).Predict(rescaled))
		samePrediction(t, "in other units", got[7], want[7], 1e-5)
	}
}

func TestSearchLearnsADirectionAmongManyColumns(t *testing.T) {
	ridge := func(x []float64) float64 { return math.Sin(2*x[0] - 3*x[1] + x[2] + 2*x[3] - 2*x[4] + 3*x[5]) }
	x, y := sampled(1, 100, 6, ridge)
	newX, newY := sampled(2, 300, 6, ridge)
	m, rmse := searchError(x, y, newX, newY)
	alongAxes := must(gpr.Score(must(must(gpr.Fit(context.Background(), x, y)).Predict(newX)), newY)).RMSE
	near(t, "the error over Fit's", rmse/alongAxes, 0, 0.25)
	var file bytes.Buffer
	if err := m.Save(&file); err != nil {
		t.Fatal(err)
	}
	samePrediction(t, "loaded", at(must(gpr.Load(&file)), newX.Row(0)...), at(m, newX.Row(0)...), 0)
}

// Friedman's second function has no noise and no grain, and is steep at the edge of its range.
func TestARotationDoesNotSpoilAnExactTable(t *testing.T) {
	large(t)
	impedance := func(x []float64) float64 {
		frequency := 2 * math.Pi * (20 + 260*x[1])
		return math.Hypot(100*x[0], frequency*x[2]-1/(frequency*(1+10*x[3])))
	}
	exact := func(seed uint64, rows int) (*mat.Dense, []float64) {
		x, _ := sampled(seed, rows, 4, impedance)
		return x, tabulate(rows, func(i float64) float64 { return impedance(x.Row(int(i))) })
	}
	newX, newY := exact(0, 500)
	const tables = 12
	ratio := 1.0
	for seed := uint64(1); seed <= tables; seed++ {
		x, y := exact(seed, 120)
		_, rmse := searchError(x, y, newX, newY)
		fitted := must(gpr.Score(must(must(gpr.Fit(context.Background(), x, y)).Predict(newX)), newY)).RMSE
		ratio *= math.Pow(rmse/fitted, 1.0/tables)
	}
	near(t, "the error over Fit's, as a geometric mean", ratio, 0, 1.25)
}

func TestNeighborsFollowARotation(t *testing.T) {
	x, y := sampled(1, 600, 2, bands)
	x = turnedBy(x, 45)
	k := parse("rotate(matern32(3, 0.03), angle=45)")
	exact, local := must(gpr.New(x, y, k, 0.01)), must(gpr.New(x, y, k, 0.01, gpr.WithSolver(gpr.Neighbors(40))))
	near(t, "log likelihood", local.LogLikelihood(), exact.LogLikelihood(), 2)
}

func TestSearchKeepsAGlobe(t *testing.T) {
	x, y := sampled(3, 60, 2, func(x []float64) float64 { return math.Abs(math.Sin(5*x[0] + 4*x[1])) })
	for i := range y {
		copy(x.Row(i), []float64{20 * x.At(i, 0), math.Remainder(170+20*x.At(i, 1), 360)})
	}
	m := must(gpr.Search(context.Background(), x, y, gpr.WithKernel(kernel.Globe(kernel.Matern52()))))
	for _, c := range m.Report().Ranking {
		if strings.Count(c.Kernel, "globe") != strings.Count(c.Kernel, "matern")+strings.Count(c.Kernel, "rbf") {
			t.Errorf("%s is off the globe: %s", c.Name, c.Kernel)
		}
	}
	samePrediction(t, "at the date line", at(m, 10, 180), at(m, 10, -180), 1e-9)
}

func TestALatitudePastAPoleIsRefused(t *testing.T) {
	const want = "is 151.2, but a latitude is from -90 to 90: are the columns swapped?"
	k, y := kernel.Columns(kernel.Globe(kernel.Matern32(500)), 1, 0), []float64{1, 2}
	good, swapped := mat.FromSlice(2, 2, []float64{0, 90, 151.2, -33.9}), mat.FromSlice(2, 2, []float64{90, 0, -33.9, 151.2})
	wantError(t, failure(gpr.New(swapped, y, k, 0.1)), "x[1][1] "+want)
	wantError(t, failure(gpr.Search(context.Background(), swapped, y, gpr.WithKernel(k))), want)
	m := must(gpr.New(good, y, k, 0.1))
	wantError(t, failure(m.PredictAt(swapped.Row(1))), want)
	wantError(t, failure(m.Append(swapped, y)), want)
}

// blockPoints are 25 points of a square.
func blockPoints() *mat.Dense {
	points := mat.New(25, 2)
	for i := range 25 {
		copy(points.Row(i), []float64{0.3 + 0.05*float64(i%5), 0.5 + 0.05*float64(i/5)})
	}
	return points
}

func TestABlockAgreesWithSamples(t *testing.T) {
	const draws = 20_000
	field := func(x []float64) float64 { return math.Sin(9*x[0]) + math.Cos(7*x[1]) + 0.6*math.Sin(400*x[0]) }
	x, z := sampled(4, 40, 2, field)
	of := func(f func(float64) float64) []float64 {
		return tabulate(40, func(i float64) float64 { return f(z[int(i)]) })
	}
	models := map[string]*gpr.Model{
		"plain":  must(gpr.Fit(context.Background(), x, z)),
		"warped": must(gpr.Search(context.Background(), x, of(math.Exp), gpr.WithLikelihood(gpr.Gaussian()))),
		"counts": must(gpr.Fit(context.Background(), x, of(func(z float64) float64 { return math.Round(3 * math.Exp(z)) }), gpr.WithLikelihood(gpr.Counts()))),
	}
	if models["warped"].Report().WarpWidth == 0 {
		t.Fatal("the model has no warp")
	}
	areas := tabulate(25, func(i float64) float64 { return 1 + i })
	difference := tabulate(25, func(i float64) float64 { return i - 12 })
	for name, m := range models {
		samples := must(m.Sample(rand.NewPCG(1, 2), blockPoints(), draws))
		for _, weights := range [][]float64{nil, areas, difference} {
			block := must(m.Block(blockPoints(), weights))
			if weights == nil {
				weights = slices.Repeat([]float64{1. / 25}, 25)
			}
			sums, sd := mat.MulVec(nil, samples, weights), math.Sqrt(block.Variance)
			var mean, square float64
			for _, sum := range sums {
				mean += (sum - block.Mean) / sd / draws
				square += (sum - block.Mean) * (sum - block.Mean) / block.Variance / draws
			}
			near(t, name+": mean", mean, 0, 0.03)
			near(t, name+": variance", square, 1, 0.06)
			slices.Sort(sums)
			for _, q := range []float64{0.025, 0.5, 0.975} {
				if weights[0] > 0 {
					near(t, name+": CDF", block.CDF(sums[int(q*draws)]), q, 0.02) // the shape is only that of a single point
				}
			}
		}
		point, alone := at(m, 0.3, 0.5).WithoutNoise(), must(m.Block(blockPoints().View(0, 0, 1, 2), nil))
		near(t, name+": one point's quantile", alone.Quantile(0.9), point.Quantile(0.9), 1e-9)
	}
	wantError(t, failure(models["plain"].Block(blockPoints(), areas[:3])), "25 rows, but there are 3 weights")
	wantError(t, failure(models["plain"].Block(blockPoints(), slices.Repeat([]float64{math.NaN()}, 25))), "weights[0] is NaN")
}

func TestABlockIsTheWeightedCovarianceWithEverySolver(t *testing.T) {
	x, y := sampled(4, 60, 1, func(x []float64) float64 { return math.Sin(9 * x[0]) })
	points, weights := column(0.2, 0.5, 1.3), []float64{2, -1, 0.5}
	for _, solver := range []gpr.Solver{gpr.Dense(), gpr.StateSpace(), gpr.Sparse(10), gpr.Neighbors(20), gpr.Iterative()} {
		m := must(gpr.New(x, y, kernel.Matern32(0.3), 0.01, gpr.WithSolver(solver), gpr.WithMean(gpr.LinearMean())))
		want := gpr.Prediction{
			Mean:     mat.MulVec(nil, mat.FromSlice(1, 3, weights), must(m.Mean(nil, points)))[0],
			Variance: mat.MulVec(nil, mat.FromSlice(1, 3, weights), mat.MulVec(nil, must(m.Covariance(points)), weights))[0],
		}
		samePrediction(t, m.Report().Solver, must(m.Block(points, weights)), want, 1e-6)
	}
}

func TestNothingPassesBelowAFloor(t *testing.T) {
	x, y := sampled(5, 60, 1, func(x []float64) float64 { return 0.3 + x[0] })
	for i, v := range y {
		y[i] = math.Abs(v)
	}
	p := at(must(gpr.Search(context.Background(), x, y)), -30)
	near(t, "the least value", p.Quantile(0), 0, 0)
	near(t, "the chance of less", p.CDF(-1e-9), 0, 0)
}

// outputSeries returns rows of a time and one of three outputs, some at the same times.
func outputSeries(n int) (*mat.Dense, []float64) {
	times, y := seriesData(n)
	x := mat.New(n, 2)
	for i := range n {
		copy(x.Row(i), []float64{times[i-i%2], float64(i * i % 5 % 3)})
		if i%7 == 0 {
			x.Set(i, 1, 2)
		}
	}
	return x, y
}

func TestStateSpaceMatchesDenseOnSeveralOutputs(t *testing.T) {
	x, y := outputSeries(300)
	probes := mat.FromSlice(6, 2, []float64{-1, 0, 3.3, 1, x.At(40, 0), 2, 9, 0, 1e3, 2, 31, 7})
	for _, text := range []string{
		"columns(coregion(1, -0.5, 2), 1)*columns(matern32(2), 0)",
		"columns(coregion(1, 0, -2), 1)*columns(2*matern52(2) + 0.1, 0) + columns(matern12(0.7)*cosine(period=3), 0)*columns(coregion(0.4, first=1), 1) + columns(matern12(), 0)",
	} {
		build := func(solver gpr.Option) *gpr.Model {
			return must(gpr.New(x, y, parse(text), 0.1, solver, gpr.WithMean(gpr.ConstantMean())))
		}
		seriesAgree(t, build(byStateSpace), build(byDense), probes, 1e-8)
	}
	twice := parse("columns(coregion(1, 2, 3)*coregion(1, 1, 2), 1)*columns(matern12(), 0)")
	wantError(t, failure(gpr.New(x, y, twice, 0.1, byStateSpace)), "weights twice")
}

func TestStateSpaceSamplesSeveralOutputs(t *testing.T) {
	const points, draws = 2100, 300 // enough points that it needs no covariance
	x, y := outputSeries(50)
	m := must(gpr.New(x, y, parse("columns(coregion(1, -3, 2), 1)*columns(matern32(2), 0)"), 0.1, byStateSpace))
	probes := mat.New(points, 2)
	for i := range points {
		copy(probes.Row(i), []float64{float64(i / 2), float64(i % 2)})
	}
	samples, square := must(m.Sample(rand.NewPCG(1, 2), probes, draws)), 0.0
	for s := range draws {
		near(t, "the second output over the first", samples.At(s, 101), -3*samples.At(s, 100), 1e-3)
		square += samples.At(s, 101) * samples.At(s, 101) / draws
	}
	near(t, "variance", square/9, 1, 0.25)
}
