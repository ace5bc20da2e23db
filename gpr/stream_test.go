package gpr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var streamMeans = map[string]gpr.Option{
	"zero": gpr.WithMean(gpr.Mean{}), "constant": gpr.WithMean(gpr.ConstantMean()), "linear": gpr.WithMean(gpr.LinearMean()),
	"function": shipKnown, "basis": shipBasis,
}

func streamSame(t *testing.T, what string, got, want *gpr.Model, tol float64) {
	t.Helper()
	_, columns := want.Dims()
	points, _ := table(8, 5, columns)
	for i, p := range must(got.Predict(points)) {
		samePrediction(t, what, p, at(want, points.Row(i)...), tol)
	}
	near(t, what+": likelihood", got.LogLikelihood(), want.LogLikelihood(), 1000*tol)
}

func TestAppendEqualsAFreshModel(t *testing.T) {
	x, y := table(1, 450, 2)
	noises := tabulate(450, func(i float64) float64 { return math.Mod(i, 3) / 100 })
	for name, mean := range streamMeans {
		fresh := func(n int) *gpr.Model {
			return must(gpr.New(x.View(0, 0, n, 2), y[:n], parse("2*matern52(0.4)"), 0.01, mean, gpr.WithPointNoise(noises[:n])))
		}
		for _, c := range [][2]int{{8, 1}, {15, 2}, {5, 40}, {200, 50}, {230, 220}} {
			n, k := c[0], c[1]
			if n >= 200 && name != "linear" {
				continue
			}
			got := must(fresh(n).AppendWithNoise(x.View(n, 0, k, 2), y[n:n+k], noises[n:n+k]))
			streamSame(t, fmt.Sprint(name, c), got, fresh(n+k), 1e-10)
		}
	}
}

func TestAppendWorksWithEverySolver(t *testing.T) {
	x, y := table(1, 400, 1)
	for _, opts := range [][]gpr.Option{nil, {gpr.WithSolver(gpr.Dense())}, {gpr.WithSolver(gpr.StateSpace())}, {gpr.WithSolver(gpr.Sparse(20))}, {gpr.WithSolver(gpr.Iterative())}, {withNeighbors(12)}} {
		fresh := func(n int) *gpr.Model {
			return must(gpr.New(x.View(0, 0, n, 1), y[:n], parse("matern12(0.4)"), 0.01, opts...))
		}
		got, want := must(fresh(210).Append(x.View(210, 0, 190, 1), y[210:])), fresh(400)
		if streamSame(t, want.Report().Solver, got, want, 1e-10); got.Report().Solver != want.Report().Solver {
			t.Errorf("the solver is %s, want %s", got.Report().Solver, want.Report().Solver)
		}
	}
}

func TestAppendsToOneModelAreIndependent(t *testing.T) {
	k := parse("rbf(1)")
	m := must(gpr.New(column(0, 1), []float64{1, 2}, k, 0.1)).WithMetadata([]byte("tag"))
	before, x, y := at(m, 0.7), column(2), []float64{3}
	first := must(m.Append(x, y))
	x.Row(0)[0], y[0] = 0.5, -3
	second := must(m.Append(x, y))
	streamSame(t, "first", first, must(gpr.New(column(0, 1, 2), []float64{1, 2, 3}, k, 0.1)), 1e-13)
	streamSame(t, "second", second, must(gpr.New(column(0, 1, 0.5), []float64{1, 2, -3}, k, 0.1)), 1e-13)
	streamSame(t, "saved", must(shipLoad(shipSave(second))), second, 1e-13)
	if at(m, 0.7) != before || string(second.Metadata()) != "tag" || must(m.Append(new(mat.Dense), nil)) != m {
		t.Error("the model or its metadata changed")
	}
}

func TestStreamedDuplicateWithoutNoiseGetsJitter(t *testing.T) {
	k := parse("2*rbf(1)")
	m, want := must(gpr.New(column(0, 1), []float64{1, 2}, k, 0)), must(gpr.New(column(0, 1, 1), []float64{1, 2, 2}, k, 0))
	w := must(gpr.NewWindow(m, 3))
	must(0, w.Push([]float64{1}, 2))
	for _, got := range []*gpr.Model{must(m.Append(column(1), []float64{2})), must(w.Model())} {
		streamSame(t, "duplicate", got, want, 1e-12)
		near(t, "jitter", got.Report().Jitter, 2e-10, 1e-20)
	}
	w = must(gpr.NewWindow(m, 2)) // the duplicate is of the point that leaves
	must(0, w.Push([]float64{0}, 5))
	streamSame(t, "replaced", must(w.Model()), must(gpr.New(column(1, 0), []float64{2, 5}, k, 0)), 1e-13)
}

func TestBadArrivalChangesNothing(t *testing.T) {
	k := evalOnly(func(x, y []float64) float64 {
		switch d := math.Abs(x[0] - y[0]); {
		case d > 100:
			return math.NaN()
		case d > 50:
			return 9 // not positive definite
		default:
			return math.Exp(-d)
		}
	})
	m := must(gpr.New(column(0, 1, 2), []float64{1, 2, 0}, k, 0.1, gpr.WithMean(gpr.FuncMean("log", func(x []float64) float64 { return math.Log1p(x[0]) }))))
	for _, capacity := range []int{3, 5} {
		w := must(gpr.NewWindow(m, capacity))
		before := must(w.PredictAt([]float64{0.5}))
		for _, c := range []struct {
			x           []float64
			y, variance float64
			text        string
		}{
			{[]float64{math.NaN()}, 0, 0, "x[0][0] is NaN"}, {[]float64{1, 2}, 0, 0, "2 columns"}, {nil, 0, 0, "0 columns"},
			{[]float64{1}, math.Inf(1), 0, "y[0] is +Inf"}, {[]float64{1}, 0, -1, "variance is -1"}, {[]float64{1}, 1e300, 0, "too large"},
			{[]float64{200}, 0, 0, "not finite"}, {[]float64{60}, 0, 0, "not positive definite"}, {[]float64{-5}, 0, 0, `"log" is not finite`},
		} {
			wantError(t, failure(m.AppendWithNoise(mat.FromSlice(1, len(c.x), c.x), []float64{c.y}, []float64{c.variance})), c.text)
			wantError(t, w.PushWithNoise(c.x, c.y, c.variance), c.text)
			if must(w.PredictAt([]float64{0.5})) != before || w.Len() != 3 {
				t.Errorf("%s: the window changed", c.text)
			}
		}
	}
	wantError(t, failure(m.Append(nil, nil)), "x is nil")
	wantError(t, failure(m.Append(column(1, 2), []float64{1})), "2 rows")
	wantError(t, failure(m.AppendWithNoise(column(1), []float64{1}, nil)), "0 variances")
	wantError(t, failure(gpr.NewWindow(m, 0)), "at least 1")
	wantError(t, failure(gpr.NewWindow(m, math.MaxInt)), "WithMemoryLimit")
	wantError(t, failure(gpr.NewWindow(nil, 1)), "needs a model")
	x, y := table(1, 11, 1)
	tight := must(gpr.New(x.View(0, 0, 10, 1), y[:10], parse("rbf(1)"), 0.1, gpr.WithMemoryLimit(400)))
	wantError(t, failure(tight.Append(x.View(10, 0, 1, 1), y[10:])), "WithMemoryLimit")
}

func TestWindowEqualsAFreshModelAtEveryPush(t *testing.T) {
	x, y := table(1, 60, 3)
	for i := range 60 {
		x.Set(i, 2, float64(i/30)) // constant, then not, then constant again
	}
	noises, point := tabulate(60, func(i float64) float64 { return math.Mod(i, 3) / 100 }), []float64{0.3, 0.6, 0.5}
	for name, mean := range streamMeans {
		for _, capacity := range []int{8, 17} {
			fresh := func(end int) *gpr.Model {
				first := max(0, end-capacity)
				return must(gpr.New(x.View(first, 0, end-first, 3), y[first:end], parse("2*matern52(0.4)"), 0.01, mean, gpr.WithPointNoise(noises[first:end])))
			}
			w := must(gpr.NewWindow(fresh(10), capacity))
			early := must(w.Model())
			for i := 10; i < 60; i++ {
				must(0, w.PushWithNoise(x.Row(i), y[i], noises[i]))
				samePrediction(t, fmt.Sprint(name, " at ", i), must(w.PredictAt(point)), at(fresh(i+1), point...), 1e-10)
			}
			streamSame(t, name, must(w.Model()), fresh(60), 1e-10)
			streamSame(t, name+", handed out early", early, fresh(10), 1e-10)
		}
	}
}

func TestWindowOfOnePointStartsFromTheNewest(t *testing.T) {
	w := must(gpr.NewWindow(must(gpr.New(column(0, 1), []float64{9, 4}, parse("rbf(1)"), 1)), 1))
	near(t, "start", must(w.PredictAt([]float64{1})).Mean, 2, 1e-15)
	must(0, w.Push([]float64{3}, 6))
	near(t, "pushed", must(w.PredictAt([]float64{3})).Mean, 3, 1e-15)
}

func TestStreamKeepsTheWarp(t *testing.T) {
	m := shipWarped(t)
	w := must(gpr.NewWindow(m, 41))
	must(0, w.Push([]float64{0.5}, 11))
	appended := must(m.Append(column(0.5), []float64{11}))
	fresh := must(shipLoad(shipSave(appended))) // which factorises anew
	streamSame(t, "Append", appended, fresh, 1e-7)
	samePrediction(t, "Push", must(w.PredictAt([]float64{0.45})), at(fresh, 0.45), 1e-7)
	if appended.Report().WarpWidth != m.Report().WarpWidth {
		t.Error("the warp changed")
	}
}

// The stream has timestamps, a level that climbs, and one wild value.
func TestWindowDoesNotDrift(t *testing.T) {
	const capacity = 20
	pushes := 100_000
	if testing.Short() {
		pushes = 1000
	}
	random, k, mean := rand.New(rand.NewPCG(1, 1)), parse("rbf(5)"), gpr.WithMean(gpr.LinearMean())
	x := tabulate(pushes, func(i float64) float64 { return 1.7e9 + i + random.Float64() })
	y := tabulate(pushes, func(i float64) float64 { return i + math.Sin(i/5) + 0.01*random.NormFloat64() })
	y[pushes-2*capacity] = 1e30
	w := must(gpr.NewWindow(must(gpr.New(column(x[:2]...), y[:2], k, 1e-4, mean)), capacity))
	for i := 2; i < pushes; i++ {
		must(0, w.Push(x[i:i+1], y[i]))
	}
	fresh := must(gpr.New(column(x[pushes-capacity:]...), y[pushes-capacity:], k, 1e-4, mean))
	for _, ahead := range []float64{-10, 0, 5} {
		samePrediction(t, "drift", must(w.PredictAt([]float64{x[pushes-1] + ahead})), at(fresh, x[pushes-1]+ahead), 1e-8)
	}
}

func TestWindowAllocatesNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	x, y := table(1, 100, 3)
	for name, mean := range streamMeans {
		w, i := must(gpr.NewWindow(must(gpr.New(x.View(0, 0, 9, 3), y[:9], parse("2*matern52(0.4) + rbf(1)"), 0.01, mean)), 40)), 9
		if allocs := testing.AllocsPerRun(1, func() { // half of the rows warm the pools
			for end := i + 45; i < end; i++ {
				point := [3]float64(x.Row(i))
				must(0, w.Push(point[:], y[i]))
				must(w.PredictAt(point[:]))
			}
		}); allocs > 0 {
			t.Errorf("%s: %v allocations", name, allocs)
		}
	}
}

func ExampleModel_Append() {
	m, _ := gpr.New(mat.Column([]float64{0}), []float64{1}, kernel.RBF(1), 1)
	more, _ := m.Append(mat.Column([]float64{0, 0}), []float64{1, 1})
	before, _ := m.PredictAt([]float64{0})
	after, _ := more.PredictAt([]float64{0})
	fmt.Printf("%.2f %.2f\n", before.Mean, after.Mean)
	// Output: 0.50 0.75
}

func ExampleWindow() {
	m, _ := gpr.New(mat.Column([]float64{0}), []float64{0}, kernel.RBF(10), 1e-4)
	w, _ := gpr.NewWindow(m, 50)
	for t := 1.0; t < 1000; t++ {
		if err := w.Push([]float64{t}, math.Sin(t/10)); err != nil {
			panic(err)
		}
	}
	next, _ := w.PredictAt([]float64{1000})
	fmt.Printf("%d points forecast %.1f, and the truth is %.1f\n", w.Len(), next.Mean, math.Sin(100))
	// Output: 50 points forecast -0.5, and the truth is -0.5
}
