package bayesopt_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr/bayesopt"
)

type (
	space     = []bayesopt.Dimension
	objective = func([]float64) (float64, error)
)

var (
	background = context.Background()
	plane      = space{bayesopt.Real("a", -5, 10), bayesopt.Real("b", 0, 15)}
	errCrash   = errors.New("crash")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func square(v float64) float64 { return v * v }

// branin is shifted so that its three minima are 0.
func branin(x []float64) float64 {
	return square(x[1]-5.1*square(x[0]/(2*math.Pi))+5*x[0]/math.Pi-6) + 10*(1-1/(8*math.Pi))*(math.Cos(x[0])+1)
}

func bowl(x []float64) float64 { return square(x[0]-1) + square(x[1]-4) }

func plain(f func([]float64) float64) objective {
	return func(x []float64) (float64, error) { return f(x), nil }
}

// run minimises f, checks that at most two calls go to repeats, and returns every trial too.
func run(t *testing.T, f objective, s space, evaluations int, opts ...bayesopt.Option) (best bayesopt.Trial, trials []bayesopt.Trial) {
	t.Helper()
	record := bayesopt.WithProgress(func(trial bayesopt.Trial) { trials = append(trials, trial) })
	best = must(bayesopt.Minimize(background, f, s, evaluations, append(opts, record)...))
	must(bayesopt.New(s, bayesopt.WithTrials(trials))) // each lies in the space
	below(t, "the count of repeats", float64(countRepeats(trials)), 3)
	return best, trials
}

func below(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if !(got < limit) {
		t.Errorf("%s is %v, want under %v", what, got, limit)
	}
}

func TestFindsBraninsMinimum(t *testing.T) {
	var regrets []float64
	for seed := range uint64(3) {
		best, trials := run(t, plain(branin), plane, 40, bayesopt.WithSeed(seed))
		below(t, "the count of repeats", float64(countRepeats(trials)), 1)
		regrets = append(regrets, best.Value)
	}
	slices.Sort(regrets)
	below(t, "the median regret", regrets[1], 1e-4)
}

func TestFindsTheMinimumOfAMixedSpace(t *testing.T) {
	s := space{bayesopt.Log("rate", 1e-6, 1), bayesopt.Integer("size", 1, 50), bayesopt.Categorical("kind", 4), bayesopt.Integer("held", 7, 7)}
	best, _ := run(t, plain(func(x []float64) float64 {
		return square(math.Log10(x[0])+4)/4 + square(x[1]-17)/200 + []float64{1, 2, 0, 0.5}[int(x[2])]
	}), s, 35)
	below(t, fmt.Sprint("the value at ", best.X), best.Value, 1e-3) // a wrong size costs 5e-3
}

func TestReachesTheEndsOfARange(t *testing.T) {
	s := space{bayesopt.Real("a", 0.1, 0.3), bayesopt.Log("b", 3e-7, 0.7), bayesopt.Real("time", 1.7e9, 1.7e9+1)}
	best, _ := run(t, plain(func(x []float64) float64 { return x[0] - math.Log(x[1])/50 - (x[2]-1.7e9)/5 }), s, 15)
	if want := []float64{0.1, 0.7, 1.7e9 + 1}; !slices.Equal(best.X, want) {
		t.Errorf("got %v, want %v", best.X, want)
	}
}

func TestTheScaleOfTheValuesDoesNotMatter(t *testing.T) {
	for name, scale := range map[string]func(float64) float64{
		"tiny":             func(v float64) float64 { return 1e-300 * v },
		"offset":           func(v float64) float64 { return 1e9 + v },
		"all of float64":   func(v float64) float64 { return 1.7e306 * (v - 101) },
		"orders of ten":    func(v float64) float64 { return math.Pow(0.1+v, 6) },
		"a huge penalty":   func(v float64) float64 { return v + math.MaxFloat64/2*math.Floor(min(v/120, 1)) },
		"a negative spike": func(v float64) float64 { return -math.Exp(-v / 10) },
	} {
		best, _ := run(t, plain(func(x []float64) float64 { return scale(bowl(x)) }), plane, 30)
		below(t, name+": the squared distance", bowl(best.X), 0.05)
	}
}

func TestLeavesAResolvedCornerForADeeperDip(t *testing.T) {
	var bests []float64
	for seed := range uint64(5) {
		best, trials := run(t, plain(func(x []float64) float64 {
			return (1 + x[0] + x[1]) * (1 - math.Exp(-(square(x[0]-0.75)+square(x[1]-0.55))/0.005))
		}), unitSquare, 70, bayesopt.WithSeed(seed))
		bests = append(bests, best.Value)
		inCorner := slices.DeleteFunc(trials, func(trial bayesopt.Trial) bool { return max(trial.X[0], trial.X[1]) > 1e-3 })
		below(t, "the count of calls in the corner", float64(len(inCorner)), 5)
	}
	below(t, "the median regret", median(bests), 1e-3) // the corner's is 1
}

func TestPredictsAFunctionThatChangesQuicklyAtOneEnd(t *testing.T) {
	f := func(x float64) float64 { return math.Sin(2 * math.Log(x+0.01)) }
	o := must(bayesopt.New(space{bayesopt.Real("x", 0, 1)}))
	for i := range 16 {
		x := math.Pow(float64(i)/15, 3)
		must(0, o.Tell([]float64{x}, f(x), nil))
	}
	for x := 0.002; x < 1; x *= 1.3 {
		below(t, fmt.Sprint("the error at ", x), math.Abs(must(o.Predict(background, []float64{x}))[0].Mean-f(x)), 0.02)
	}
}

func TestALogScaleReachesSmallIntegers(t *testing.T) {
	s := space{bayesopt.LogInteger("size", 1, 1_000_000), bayesopt.Categorical("kind", 1_000_000)}
	best, _ := run(t, plain(func(x []float64) float64 { return square(math.Log(x[0] / 12)) }), s, 25)
	if values := must(bayesopt.Named(s, best.X)); values["size"] != 12 || values["kind"] != best.X[1] {
		t.Errorf("got %v", values)
	}
}

func TestAConstantKeepsExploring(t *testing.T) {
	best, trials := run(t, plain(func([]float64) float64 { return 0.1 }), plane, 20)
	if best.Value != 0.1 || len(trials) != 20 {
		t.Errorf("got %v after %d trials", best, len(trials))
	}
}

func TestFailuresDoNotEndTheRun(t *testing.T) {
	for _, bad := range []struct {
		value float64
		err   error
	}{{-1, errCrash}, {-1, errors.New("")}, {math.NaN(), nil}, {math.Inf(1), nil}, {math.Inf(-1), nil}} {
		calls, failed := 0, 0
		best, trials := run(t, func(x []float64) (float64, error) {
			if calls++; calls%7 == 1 || x[0]+x[1] > 10 { // now and then, and on half of the space
				failed++
				return bad.value, bad.err
			}
			return bowl(x), nil
		}, plane, 28)
		below(t, fmt.Sprint(bad, ": the size of the best value"), math.Abs(best.Value), 1e-2)
		below(t, fmt.Sprint(bad, ": the count of failures"), float64(failed), 14)
		if first := trials[0]; first.Failure == "" || !math.IsNaN(first.Value) || len(trials) != 28 {
			t.Errorf("%v: %d trials, the first %+v", bad, len(trials), first)
		}
	}
}

func TestOnlyFailuresAreAnError(t *testing.T) {
	best, err := bayesopt.Minimize(background, func([]float64) (float64, error) { return 0, errCrash }, plane, 12)
	if !errors.Is(err, errCrash) || best.X != nil {
		t.Errorf("got %v, %v", best, err)
	}
}

func TestASmallSpaceIsTriedOnceThrough(t *testing.T) {
	for size, s := range map[int]space{
		1:  {bayesopt.Integer("a", 3, 3)},
		2:  {bayesopt.Real("a", 1, math.Nextafter(1, 2))},
		12: {bayesopt.Categorical("a", 4), bayesopt.Categorical("b", 3)},
		15: {bayesopt.Integer("a", -2, 2), bayesopt.Categorical("b", 3)},
	} {
		_, trials := run(t, plain(func(x []float64) float64 { return square(x[0]) + x[len(x)-1] }), s, 50)
		_, err := must(bayesopt.New(s, bayesopt.WithTrials(trials))).Ask(background)
		if len(trials) != size || !errors.Is(err, bayesopt.ErrExhausted) {
			t.Errorf("%d trials of %d points, then %v", len(trials), size, err)
		}
	}
}

func TestCancellingKeepsTheBestTrial(t *testing.T) {
	for _, failure := range []error{nil, context.Canceled} {
		ctx, cancel := context.WithCancel(background)
		calls, reports := 0, 0
		best, err := bayesopt.Minimize(ctx, func([]float64) (float64, error) {
			if calls++; calls == 9 {
				cancel()
				return -9, failure
			}
			return -float64(calls), nil
		}, plane, 100, bayesopt.WithProgress(func(bayesopt.Trial) { reports++ }))
		cancel()
		want := map[error]int{nil: 9, context.Canceled: 8}[failure]
		if !errors.Is(err, context.Canceled) || best.Value != -float64(want) || reports != want {
			t.Errorf("got %v, %v after %d reports, want %d", best, err, reports, want)
		}
	}
}

func TestResumingFromJSONRepeatsTheRun(t *testing.T) {
	f := func(x []float64) (float64, error) {
		if x[0] > 7 {
			return math.Inf(1), nil
		}
		return branin(x), nil
	}
	_, whole := run(t, f, plane, 16, bayesopt.WithSeed(5))
	for _, done := range []int{3, 11} {
		var saved []bayesopt.Trial
		interrupted := append(whole[:done:done], bayesopt.Trial{X: whole[done].X, Pending: true})
		if err := json.Unmarshal(must(json.Marshal(interrupted)), &saved); err != nil {
			t.Fatal(err)
		}
		_, rest := run(t, f, plane, 16-done, bayesopt.WithSeed(5), bayesopt.WithTrials(saved))
		if got := append(saved[:done], rest...); fmt.Sprint(got) != fmt.Sprint(whole) {
			t.Errorf("resumed after %d:\n got %v\nwant %v", done, got, whole)
		}
	}
	if _, other := run(t, f, plane, 1, bayesopt.WithSeed(6)); slices.Equal(other[0].X, whole[0].X) {
		t.Error("another seed gives the same point")
	}
}

func TestPendingTrialsSpreadOutAndConverge(t *testing.T) {
	o := must(bayesopt.New(plane))
	for round := range 9 {
		var batch [][]float64
		for range 4 {
			x := must(o.Ask(background))
			for _, other := range batch {
				if apart := math.Hypot(x[0]-other[0], x[1]-other[1]); round < 4 && !(apart > 0.05) {
					t.Errorf("round %d: %v is next to %v", round, x, other)
				}
			}
			batch = append(batch, x)
		}
		for _, x := range slices.Backward(batch) {
			must(0, o.Tell(x, branin(x), nil))
		}
	}
	best, _ := o.Best()
	below(t, "the regret", best.Value, 0.05)
	if trials := o.Trials(); len(trials) != 36 || slices.ContainsFunc(trials, func(t bayesopt.Trial) bool { return t.Pending }) {
		t.Errorf("trials were not matched to their points: %v", trials)
	}
}

func TestWorkersShareAnOptimizer(t *testing.T) {
	o := must(bayesopt.New(plane))
	var workers sync.WaitGroup
	for range 4 {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for range 4 {
				x := must(o.Ask(background))
				must(0, o.Tell(x, bowl(x), nil))
				clear(x)
			}
		}()
	}
	workers.Wait()
	for _, trial := range o.Trials() {
		if trial.Value != bowl(trial.X) {
			t.Errorf("%+v is not what was told", trial)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	minimize := func(f objective, s space, evaluations int, opts ...bayesopt.Option) error {
		_, err := bayesopt.Minimize(background, f, s, evaluations, opts...)
		return err
	}
	over := func(d bayesopt.Dimension) error { return minimize(plain(bowl), space{plane[0], d}, 1) }
	o := must(bayesopt.New(space{bayesopt.Integer("n", 0, 5)}))
	constrained := must(bayesopt.New(plane, bayesopt.WithConstraints(1)))
	errorOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"from 0 to 9 must be positive":            over(bayesopt.LogInteger("w", 0, 9)),
		"0 objectives":                            minimize(plain(bowl), plane, 1, bayesopt.WithObjectives(0)),
		"limits[1] is NaN":                        minimize(plain(bowl), plane, 1, bayesopt.WithConstraints(1, math.NaN())),
		"use Ask and Tell":                        minimize(plain(bowl), plane, 1, bayesopt.WithConstraints(1)),
		"the result has 2 values":                 o.Tell([]float64{1}, 0, nil, 0),
		"the result has 1 values":                 constrained.Tell([]float64{1, 1}, 0, nil),
		"trial 0: the result":                     errorOf(bayesopt.New(plane, bayesopt.WithTrials([]bayesopt.Trial{{X: []float64{1, 1}}}), bayesopt.WithObjectives(2))),
		"no trial has succeeded":                  errorOf(o.Predict(background, []float64{1})),
		"is 7, outside":                           errorOf(o.Predict(background, []float64{7})),
		`same name, "a"`:                          errorOf(bayesopt.Named(space{plane[0], plane[0]}, []float64{1, 1})),
		"x has 1 values":                          errorOf(bayesopt.Named(plane, []float64{1})),
		`1 ("w"): the range from 2 to 2 is empty`: over(bayesopt.Real("w", 2, 2)),
		"from 3 to 2 is empty":                    over(bayesopt.Integer("w", 3, 2)),
		"NaN is too wide, or not finite":          over(bayesopt.Real("w", 0, math.NaN())),
		"must be positive":                        over(bayesopt.Log("w", 0, 1)),
		"no choices":                              over(bayesopt.Categorical("w", 0)),
		"no dimensions":                           minimize(plain(bowl), nil, 1),
		"function is nil":                         minimize(nil, plane, 1),
		"0 evaluations":                           minimize(plain(bowl), plane, 0),
		"option 0 is empty":                       minimize(plain(bowl), plane, 1, bayesopt.Option{}),
		"trial 0: x has 0 values":                 minimize(plain(bowl), plane, 1, bayesopt.WithTrials(make([]bayesopt.Trial, 1))),
		`x[0] ("n") is 6, outside`:                o.Tell([]float64{6}, 0, nil),
		"is NaN, outside":                         o.Tell([]float64{math.NaN()}, 0, nil),
		"not a whole number":                      o.Tell([]float64{0.5}, 0, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	if trials := o.Trials(); len(trials) != 0 {
		t.Errorf("refused points were recorded: %v", trials)
	}
}
