package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr/bayesopt"
	"github.com/krige-go/krige/mat"
)

func init() { suites["optimise"] = optimise }

var (
	optunaRetime = flag.Int("optuna-retime", 0, "optimise: run Optuna afresh on this many seeds, on one thread and on all, and take its time from those")
	seeds        = flag.Int("seeds", 7, "optimise: runs of each function")
	untuned      = flag.Bool("untuned", false, "optimise: add six functions that bayesopt was not tuned to")
)

// An objective is a test function, which optimise.py has under the same name.
type objective struct {
	name        string
	evaluations int
	minimum     float64
	bounds      [][]float64
	f           func(x []float64) float64
}

// optimise compares bayesopt with Optuna's GP sampler, both with their defaults. Optuna ends
// further from these minima if it is told that they have no noise.
func optimise() {
	t := newTable(fmt.Sprintf("Bayesian optimisation: medians of %d seeds", *seeds),
		"Function", "Calls", "krige regret", "Optuna regret", "No worse", "krige ms", "Optuna ms", "Ratio", "Target")
	for i, o := range objectives {
		if !wanted("optimise "+o.name) || i >= 2 && !*untuned {
			continue
		}
		var regrets, seconds, peerRegrets, peerSeconds []float64
		for seed := range *seeds {
			ours, theirs := o.krige(seed), o.optuna(seed)
			agree(o.name+" at Optuna's best point", []float64{o.f(theirs.X)}, []float64{theirs.Value})
			regrets, peerRegrets = append(regrets, ours.Value-o.minimum), append(peerRegrets, theirs.Value-o.minimum)
			if seconds = append(seconds, ours.Seconds); *optunaRetime == 0 || seed < *optunaRetime {
				peerSeconds = append(peerSeconds, theirs.Seconds)
			}
		}
		middle := func(v []float64) float64 { slices.Sort(v); return (v[(len(v)-1)/2] + v[len(v)/2]) / 2 }
		regret, peerRegret, ratio := middle(regrets), middle(peerRegrets), middle(peerSeconds)/middle(seconds)
		t.row(o.name, fmt.Sprint(o.evaluations), fmt.Sprintf("%.1e", regret), fmt.Sprintf("%.1e", peerRegret),
			map[bool]string{true: "met", false: "**missed**"}[regret <= peerRegret],
			millis(middle(seconds)), millis(middle(peerSeconds)), times(ratio), verdict(ratio, 10, 0))
	}
}

// A study is the best trial of a run, and the run's time.
type study struct {
	X              []float64
	Value, Seconds float64
}

func (o objective) krige(seed int) study {
	var space []bayesopt.Dimension
	for i, b := range o.bounds {
		space = append(space, bayesopt.Real(fmt.Sprint("x", i), b[0], b[1]))
	}
	start := time.Now()
	best := must(bayesopt.Minimize(context.Background(), func(x []float64) (float64, error) { return o.f(x), nil },
		space, o.evaluations, bayesopt.WithSeed(uint64(seed))))
	return study{best.X, best.Value, time.Since(start).Seconds()}
}

func (o objective) optuna(seed int) (s study) {
	path := filepath.Join(*cacheFolder, fmt.Sprintf("Optuna-%s-%d-%d.json", o.name, o.evaluations, seed))
	if *cacheFolder != "" && seed >= *optunaRetime {
		if saved, err := os.ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
			check(json.Unmarshal(must(saved, err), &s))
			return s
		}
	}
	arrays := map[string]*mat.Dense{"bounds": must(mat.FromRows(o.bounds))}
	if o.name == "Hartmann-6" {
		arrays["wells"] = must(mat.FromRows(wells))
	}
	run := func(threads int) result {
		j := withArrays(arrays)
		j.Text = map[string]string{"function": o.name}
		j.Numbers = map[string]float64{"evaluations": float64(o.evaluations), "seed": float64(seed), "threads": float64(threads)}
		return peer{"Optuna", "mkl", "optimise.minimise"}.once(j)
	}
	r := run(1)
	if s = (study{r.answer[1:], r.answer[0], r.seconds}); seed < *optunaRetime {
		s.Seconds = min(s.Seconds, run(runtime.GOMAXPROCS(0)).seconds)
	}
	if *cacheFolder != "" {
		check(os.MkdirAll(*cacheFolder, 0o777))
		check(os.WriteFile(path, must(json.Marshal(s)), 0o666))
	}
	return s
}

// wells holds Hartmann's constants. Each row is a depth, six rates and a center.
var wells = [][]float64{
	{1, 10, 3, 17, 3.5, 1.7, 8, 0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886},
	{1.2, 0.05, 10, 17, 0.1, 8, 14, 0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
	{3, 3, 3.5, 1.7, 10, 17, 8, 0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650},
	{3.2, 17, 8, 0.05, 10, 0.1, 14, 0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381},
}

func cube(dimensions int, low, high float64) [][]float64 {
	return slices.Repeat([][]float64{{low, high}}, dimensions)
}

func sumOver[T any](values []T, term func(i int, v T) float64) (sum float64) {
	for i, v := range values {
		sum += term(i, v)
	}
	return sum
}

func squared(v float64) float64 { return v * v }

// objectives starts with the two functions that bayesopt was tuned to.
var objectives = []objective{
	{"Branin", 40, 5 / (4 * math.Pi), [][]float64{{-5, 10}, {0, 15}}, func(x []float64) float64 {
		return squared(x[1]-5.1*squared(x[0]/(2*math.Pi))+5*x[0]/math.Pi-6) + 10*(1-1/(8*math.Pi))*math.Cos(x[0]) + 10
	}},
	{"Hartmann-6", 80, -3.322368011415515, cube(6, 0, 1), func(x []float64) float64 {
		return -sumOver(wells, func(_ int, w []float64) float64 {
			return w[0] * math.Exp(-sumOver(x, func(i int, v float64) float64 { return w[1+i] * squared(v-w[7+i]) }))
		})
	}},
	{"Camel", 40, -1.031628453489877, [][]float64{{-3, 3}, {-2, 2}}, func(x []float64) float64 {
		a, b := x[0]*x[0], x[1]*x[1]
		return (4-2.1*a+a*a/3)*a + x[0]*x[1] + (4*b-4)*b
	}},
	{"Goldstein-Price", 50, 3, cube(2, -2, 2), func(x []float64) float64 {
		a, b := x[0], x[1]
		return (1 + squared(a+b+1)*(19-14*a+3*a*a-14*b+6*a*b+3*b*b)) * (30 + squared(2*a-3*b)*(18-32*a+12*a*a+48*b-36*a*b+27*b*b))
	}},
	{"Styblinski-Tang-3", 50, 3 * -39.16616570377141, cube(3, -5, 5), func(x []float64) float64 {
		return sumOver(x, func(_ int, v float64) float64 { return squared(v*v) - 16*v*v + 5*v }) / 2
	}},
	{"Rosenbrock-4", 60, 0, cube(4, -5, 10), func(x []float64) float64 {
		return sumOver(x[1:], func(i int, next float64) float64 { return 100*squared(next-x[i]*x[i]) + squared(1-x[i]) })
	}},
	{"Levy-4", 60, 0, cube(4, -10, 10), func(x []float64) float64 {
		return squared(math.Sin(math.Pi*(x[0]+3)/4)) + sumOver(x, func(i int, v float64) float64 {
			w := (v + 3) / 4
			if i == len(x)-1 {
				return squared(w-1) * (1 + squared(math.Sin(2*math.Pi*w)))
			}
			return squared(w-1) * (1 + 10*squared(math.Sin(math.Pi*w+1)))
		})
	}},
	{"Ackley-5", 60, 0, cube(5, -15, 30), func(x []float64) float64 {
		squares := sumOver(x, func(_ int, v float64) float64 { return v * v })
		waves := sumOver(x, func(_ int, v float64) float64 { return math.Cos(2 * math.Pi * v) })
		return 20 + math.E - 20*math.Exp(-math.Sqrt(squares/5)/5) - math.Exp(waves/5)
	}},
}
