package bayesopt_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/bayesopt"
)

var unitSquare = space{bayesopt.Real("a", 0, 1), bayesopt.Real("b", 0, 1)}

// drive asks for batches of points, and tells what f measures there, last first.
func drive(o *bayesopt.Optimizer, batches, size int, f func(x []float64) []float64) *bayesopt.Optimizer {
	for range batches {
		var batch [][]float64
		for range size {
			batch = append(batch, must(o.Ask(background)))
		}
		for _, x := range slices.Backward(batch) {
			values := f(x)
			must(0, o.Tell(x, values[0], nil, values[1:]...))
		}
	}
	return o
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func TestStopsOnTheEdgeOfAConstraint(t *testing.T) {
	for _, size := range []int{1, 3} {
		o := must(bayesopt.New(unitSquare, bayesopt.WithConstraints(0.01)))
		best, _ := drive(o, 30/size, size, func(x []float64) []float64 {
			return []float64{x[0] + x[1], 0.01 * (square(1-x[0]) + square(1-x[1])) / 0.5}
		}).Best()
		below(t, "the regret", math.Abs(best.Value-1), 1e-3) // the nearest point of the circle is (½, ½)
		if !(best.Others[0] <= 0.01) {
			t.Errorf("%+v is over the limit", best)
		}
	}
}

func TestFindsASmallFeasibleRegion(t *testing.T) {
	o := must(bayesopt.New(unitSquare, bayesopt.WithConstraints(0.02)))
	f := func(x []float64) []float64 { return []float64{x[0], math.Hypot(x[0]-0.8, x[1]-0.3)} }
	if best, found := drive(o, 6, 1, f).Best(); found || len(must(o.Front(background))) > 0 {
		t.Errorf("%+v is recommended before any trial is feasible", best)
	}
	best, _ := drive(o, 30, 1, f).Best()
	below(t, "the regret", best.Value-0.78, 2e-3)
}

func TestACountMayLieOnItsLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	o := must(bayesopt.New(unitSquare, bayesopt.WithConstraints(0)))
	best, _ := drive(o, 40, 1, func(x []float64) []float64 {
		crashes := math.Ceil(max(0, 0.4-x[0]) * 50 * (1 + random.Float64()))
		return []float64{x[0] + square(x[1]-0.5), crashes}
	}).Best()
	below(t, "the regret", math.Abs(best.Value-0.4), 0.03)
}

func TestANoisyConstraintIsTrulyMet(t *testing.T) {
	var regrets []float64
	broken := 0.0
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 99))
		o := must(bayesopt.New(unitSquare, bayesopt.WithConstraints(0.5), bayesopt.WithSeed(seed)))
		best, _ := drive(o, 40, 1, func(x []float64) []float64 {
			return []float64{x[0] + square(x[1]-0.5), 1 - x[0] + 0.05*random.NormFloat64()}
		}).Best()
		regrets = append(regrets, best.Value-0.5)
		if best.X[0] < 0.5 {
			broken++
		}
	}
	below(t, "the count of infeasible choices", broken, 2)
	below(t, "the median regret", median(regrets), 0.05)
}

// The front of the squared distances to some sites is their convex hull.
func TestTheFrontOfDistancesLiesBetweenTheirSites(t *testing.T) {
	sites := [][]float64{{0.2, 0.3}, {0.8, 0.3}, {0.5, 0.8}}
	for _, count := range []int{2, 3} {
		o := must(bayesopt.New(unitSquare, bayesopt.WithObjectives(count)))
		front := must(drive(o, 15, 2, func(x []float64) (values []float64) {
			for _, site := range sites[:count] {
				values = append(values, square(x[0]-site[0])+square(x[1]-site[1]))
			}
			return values
		}).Front(background))
		var outside, along []float64
		for _, trial := range front {
			a, b := trial.X[0], trial.X[1]
			top := 0.3 + float64(count-2)*(0.5-math.Abs(a-0.5)/0.6)
			outside = append(outside, max(0.3-b, b-top))
			along = append(along, a)
		}
		below(t, "the median distance from the hull", median(outside), 0.01)
		if count > 2 {
			continue // the front is no line
		}
		along = slices.Sorted(slices.Values(append(along, 0.2, 0.8)))
		for i := range along[1:] {
			below(t, "a gap in the front", along[i+1]-along[i], 0.06)
		}
	}
}

func TestTheFrontIsWhatNoFeasibleTrialDominates(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	o := must(bayesopt.New(unitSquare, bayesopt.WithObjectives(2), bayesopt.WithConstraints(0.7)))
	for range 60 {
		a, b := random.Float64(), random.Float64()
		must(0, o.Tell([]float64{a, b}, a, nil, 1-a+b/3, a+b/9))
	}
	var want, got []float64
	for _, trial := range o.Trials() {
		beaten := slices.ContainsFunc(o.Trials(), func(other bayesopt.Trial) bool {
			return other.Others[1] <= 0.7 && other.Value < trial.Value && other.Others[0] <= trial.Others[0]
		})
		if trial.Others[1] <= 0.7 && !beaten {
			want = append(want, trial.Value)
		}
	}
	for _, trial := range must(o.Front(background)) {
		got = append(got, trial.Value)
	}
	if slices.Sort(want); !slices.Equal(got, want) || len(want) < 5 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestResumingRepeatsANoisyConstrainedRun(t *testing.T) {
	for objectives := 1; objectives <= 2; objectives++ {
		opts := []bayesopt.Option{bayesopt.WithObjectives(objectives), bayesopt.WithConstraints(0.6)}
		random := rand.New(rand.NewPCG(1, 2))
		o := must(bayesopt.New(unitSquare, opts...))
		for round := range 13 {
			drive(o, 1, 3, func(x []float64) []float64 {
				values := []float64{square(x[0]-0.3) + square(x[1]-0.7) + random.NormFloat64()/200, x[1], square(x[0] - 0.9)}
				if x[0] > 0.9 {
					values[1] = math.NaN()
				}
				return values[:objectives+1]
			})
			if round == 4 {
				must(o.Ask(background)) // it stays pending
			}
			var saved []bayesopt.Trial
			must(0, json.Unmarshal(must(json.Marshal(o.Trials())), &saved))
			resumed := must(bayesopt.New(unitSquare, append(opts, bayesopt.WithTrials(saved))...))
			got, want := must(resumed.Ask(background)), must(o.Ask(background))
			must(0, o.Tell(want, 0, errCrash))
			if !slices.Equal(got, want) || fmt.Sprint(resumed.Best()) != fmt.Sprint(o.Best()) {
				t.Errorf("round %d: resumed with %v, want %v", round, got, want)
			}
		}
	}
}

func TestManyTrialsGiveTheSamePointOnAnyNumberOfWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	random := rand.New(rand.NewPCG(1, 2))
	trials := make([]bayesopt.Trial, 400)
	for i := range trials {
		x := []float64{15*random.Float64() - 5, 15 * random.Float64()}
		trials[i] = bayesopt.Trial{X: x, Value: branin(x)}
	}
	ask := func(workers int) []float64 {
		return must(must(bayesopt.New(plane, bayesopt.WithTrials(trials), bayesopt.WithWorkers(workers))).Ask(background))
	}
	one, three := ask(1), ask(3)
	if !slices.Equal(one, three) {
		t.Errorf("%v on one worker, and %v on three", one, three)
	}
	below(t, "the regret", branin(one), 1e-3)
}
