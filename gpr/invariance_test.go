package gpr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A restatement is another way to put one problem: t becomes origin + unit·t,
// and y becomes offset + size·y.
type restatement struct {
	origin, unit, offset, size float64
	shuffle                    bool
}

var asGiven = restatement{unit: 1, size: 1}

// answers returns what New or Fit says of a seeded series, in the series' own units.
func (r restatement) answers(seed uint64, rows int, learn bool, opts ...gpr.Option) []float64 {
	x, y := table(seed, rows, 1)
	t, _ := x.Data()
	for i := range y {
		t[i], y[i] = r.origin+r.unit*t[i], r.offset+r.size*y[i]
	}
	if r.shuffle {
		rand.New(rand.NewPCG(seed, 1)).Shuffle(rows, func(i, j int) { t[i], t[j], y[i], y[j] = t[j], t[i], y[j], y[i] })
	}
	var m *gpr.Model
	square := r.size * r.size
	if learn {
		m = must(gpr.Fit(background, x, y, opts...))
	} else {
		k := kernel.Scale(square, kernel.Matern52(0.6*math.Abs(r.unit)))
		m = must(gpr.New(x, y, k, 0.01*square, append(opts, gpr.WithMean(gpr.LinearMean()))...))
	}
	out := []float64{m.LogLikelihood()/float64(rows) + math.Log(math.Abs(r.size))}
	for _, place := range []float64{0.2, 0.55, 0.9} {
		p := at(m, r.origin+r.unit*place)
		out = append(out, (p.Mean-r.offset)/r.size, math.Log(p.Variance/square), math.Log(p.NoiseVariance/square))
	}
	return out
}

func sameNumbers(t testing.TB, what string, got, want []float64, tol float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= tol*(1+math.Abs(b)) }) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tol)
	}
}

func TestOrderUnitsSolverAndBackEndChangeNoAnswer(t *testing.T) {
	const rows = 45
	for _, learn := range []bool{false, true} {
		for seed := range uint64(2) {
			want := asGiven.answers(seed, rows, learn, gpr.WithSolver(gpr.Dense()))
			for _, c := range []struct {
				name           string
				solver         gpr.Solver
				given, learned float64 // tolerances
			}{
				{"dense", gpr.Dense(), 1e-9, 1e-6},
				{"state space", gpr.StateSpace(), 1e-9, 1e-6},
				{"sparse on every row", gpr.Sparse(rows), 1e-6, 1e-3},
				{"iterative", gpr.Iterative(), 1e-2, 1e-2},
			} {
				check := func(what string, r restatement) {
					tol := c.given
					if learn {
						tol = c.learned
					}
					what = fmt.Sprintf("%s, %s, seed %d, learned %v", c.name, what, seed, learn)
					sameNumbers(t, what, r.answers(seed, rows, learn, gpr.WithSolver(c.solver)), want, tol)
				}
				check("shuffled", restatement{unit: 1, size: 1, shuffle: true})
				check("large units", restatement{origin: 1.7e9, unit: 3e7, offset: 1e12, size: -3e9})
				check("small units", restatement{origin: 1e-9, unit: -1e-9, offset: 2e-20, size: 1e-20})
				for _, name := range simd.Backends() {
					restore := simd.Use(name)
					check(name, asGiven)
					restore()
				}
			}
		}
	}
}

func TestOrderAndColumnUnitsChangeNoFitOfATable(t *testing.T) {
	x, y := table(3, 60, 3)
	units, moved, movedY := []float64{1e-7, -40, 1e11}, mat.New(60, 3), make([]float64, 60)
	move := func(row []float64) []float64 {
		return tabulate(3, func(j float64) float64 { return units[int(j)] * (row[int(j)] + 50) })
	}
	for i, from := range rand.New(rand.NewPCG(3, 1)).Perm(60) {
		copy(moved.Row(i), move(x.Row(from)))
		movedY[i] = y[from]
	}
	point := []float64{0.3, 0.6, 0.5}
	samePrediction(t, "moved", at(must(gpr.Fit(background, moved, movedY)), move(point)...), at(must(gpr.Fit(background, x, y)), point...), 1e-7)
}

// The sizes are enough for each solver to start goroutines.
func TestWorkersChangeNoBitWithAnySolver(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for name, c := range map[string]struct {
		solver gpr.Solver
		rows   int
	}{"dense": {gpr.Dense(), 300}, "state space": {gpr.StateSpace(), 10_000}, "sparse": {gpr.Sparse(12), 2500}, "iterative": {gpr.Iterative(), 500}, "neighbors": {gpr.Neighbors(24), 2500}} {
		t.Run(name, func(t *testing.T) {
			for _, learn := range []bool{false, true} {
				if learn && (testing.Short() || name == "iterative") { // its climb takes seconds
					continue
				}
				one := asGiven.answers(4, c.rows, learn, gpr.WithSolver(c.solver), gpr.WithWorkers(1))
				sameNumbers(t, name, asGiven.answers(4, c.rows, learn, gpr.WithSolver(c.solver), gpr.WithWorkers(5)), one, 0)
			}
		})
	}
}

func TestFitKeepsTheCallersUnitsOnEveryPath(t *testing.T) {
	x := tabulate(10, func(i float64) float64 { return i })
	sine := func(offset, size float64) []float64 {
		return tabulate(10, func(i float64) float64 { return offset + size*math.Sin(i) })
	}
	small := at(must(gpr.Fit(background, column(x...), sine(0, 1))), 4.5)
	near(t, "ratio of deviations", math.Sqrt(at(must(gpr.Fit(background, column(x...), sine(0, 1000))), 4.5).Variance/small.Variance), 1000, 1e-2)
	for name, learn := range learnCalls {
		for _, solver := range []gpr.Solver{gpr.Dense(), gpr.StateSpace(), gpr.Sparse(8), gpr.Iterative(), gpr.Neighbors(6)} {
			m := must(learn(background, column(x...), sine(100, 10), gpr.WithSolver(solver)))
			near(t, name+", "+m.Report().Solver, at(m, 4.5).Mean, 100+10*math.Sin(4.5), 1)
		}
	}
}

func TestKnownNoiseIsAVarianceInTheUnitsOfY(t *testing.T) {
	x, y := table(5, 30, 1)
	large := tabulate(30, func(i float64) float64 { return 50 * y[int(i)] })
	fit := func(y []float64, shared, own float64) gpr.Prediction {
		return at(must(gpr.Fit(background, x, y, gpr.WithNoiseVariance(shared), gpr.WithPointNoise(slices.Repeat([]float64{own}, 30)))), 0.4)
	}
	p, unit, shared := fit(large, 0, 4), fit(y, 0, 4.0/2500), fit(large, 4, 0)
	sameNumbers(t, "rescaled", []float64{p.Mean, p.Variance}, []float64{50 * unit.Mean, 2500 * unit.Variance}, 1e-6)
	sameNumbers(t, "shared", []float64{p.Mean, p.Variance}, []float64{shared.Mean, shared.Variance}, 1e-6)

	noisy, exact := must(gpr.Fit(background, x, y, gpr.WithNoiseVariance(1))), must(gpr.Fit(background, x, y, gpr.WithNoiseVariance(0)))
	near(t, "with no noise, at a row", at(exact, x.Row(0)...).Mean, y[0], 1e-4)
	if v := at(noisy, x.Row(0)...).Variance; !(v > 1.0/31) { // no better than 30 readings of one value
		t.Errorf("a noise of 1 leaves a variance of %v", v)
	}
}

func TestRefittingAddsNothingAndChangesNoKernel(t *testing.T) {
	x, y := table(6, 20, 2)
	k := parse("2*rbf(0.5) + linear()")
	before, option := fmt.Sprint(k), gpr.WithKernel(k)
	first := must(gpr.Fit(background, x, y, option))
	for range 2 {
		if m := must(gpr.Fit(background, x, y, option)); !slices.Equal(m.Params(), first.Params()) || at(m, 0, 1) != at(first, 0, 1) || fmt.Sprint(k) != before {
			t.Errorf("first %v, and then %v", first, m)
		}
	}
}

func TestGradientHoldsNoMatrixForEachParameter(t *testing.T) {
	const rows, columns = 400, 20
	x, y := table(7, rows, columns)
	m := must(gpr.New(x, y, kernel.RBF(slices.Repeat([]float64{2}, columns)...), 0.1))
	if bytes := askAllocated(func() { must(m.LogLikelihoodGradient()) }); !(bytes < 2*8*rows*rows) {
		t.Errorf("it took %v bytes, more than two square matrices", bytes)
	}
}
