package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr/bayesopt"
)

func init() { suites["optimise"] = optimise }

var seeds = flag.Int("seeds", 20, "optimise: runs of each problem")

// A study is what a run recommends, and the run's time.
type study struct {
	chosen  [][]float64 // the best point, or the front; none if no point was feasible
	seconds float64
}

// optimise compares bayesopt, with its defaults, against the best setting of each of Optuna's samplers.
func optimise() {
	for _, tuned := range []bool{true, false} {
		half := map[bool]string{true: "that bayesopt was tuned on", false: "that were held out"}[tuned]
		t := newTable(fmt.Sprintf("Bayesian optimisation, on the problems %s: medians of %d seeds", half, *seeds),
			"Problem", "Calls", "krige regret", "GP regret", "TPE regret", "Share of the better", "krige ms", "GP ms", "Ratio", "Target")
		var count, wins, logShares float64
		for _, o := range objectives {
			if o.tuned != tuned || !wanted("optimise "+o.name) {
				continue
			}
			gpSettings, tpeSettings := o.samplers()
			gpRegret, gpSeconds := o.bestOf(gpSettings)
			tpeRegret, _ := o.bestOf(tpeSettings)
			regret, seconds := o.medians(o.krige)
			share := regret / min(gpRegret, tpeRegret)
			t.row(o.name, fmt.Sprint(o.calls), fmt.Sprintf("%.1e", regret), fmt.Sprintf("%.1e", gpRegret), fmt.Sprintf("%.1e", tpeRegret),
				fmt.Sprintf("%.2g", share), millis(seconds), millis(gpSeconds), times(gpSeconds/seconds), verdict(gpSeconds/seconds, 20, 0))
			count++
			logShares += math.Log(share)
			if share <= 1 {
				wins++
			}
		}
		if count > 0 {
			fmt.Printf("\nNo worse on %.0f of %.0f. The geometric mean of the shares is %.2g.\n", wins, count, math.Exp(logShares/count))
		}
	}
	if wanted("optimise basins") {
		countBasins()
	}
}

// countBasins counts the long runs on Hartmann-6 that end in its deepest basin.
func countBasins() {
	const (
		firstSeed, runs = 5000, 40 // seeds that played no part in tuning
		secondBasin     = 0.119    // the regret at the bottom of the next deepest
	)
	o := objective{calls: 200, inputs: cube(6, 0, 1), f: single(hartmann), optimum: hartmannMinimum}
	reached := 0
	for run := range runs {
		if o.regret(o.krige(firstSeed+run)) < secondBasin {
			reached++
		}
	}
	fmt.Printf("\nHartmann-6 in %d calls reaches the global basin for %d of %d seeds.\n", o.calls, reached, runs)
}

// bestOf returns the lowest median regret and the lowest median time among a sampler's settings.
func (o objective) bestOf(settings []string) (regret, seconds float64) {
	regret, seconds = math.Inf(1), math.Inf(1)
	for _, sampler := range settings {
		r, s := o.medians(func(seed int) study { return o.optuna(sampler, seed) })
		regret = min(regret, r)
		seconds = min(seconds, s)
	}
	return regret, seconds
}

func (o objective) medians(run func(seed int) study) (regret, seconds float64) {
	var regrets, durations []float64
	for seed := range *seeds {
		s := run(seed)
		regrets = append(regrets, o.regret(s))
		durations = append(durations, s.seconds)
	}
	middle := func(v []float64) float64 {
		slices.Sort(v)
		return (v[(len(v)-1)/2] + v[len(v)/2]) / 2
	}
	return middle(regrets), middle(durations)
}

// goals returns the number of objectives.
func (o objective) goals() int { return max(1, len(o.reference)) }

// regret is how far the true value of the chosen point, or the true hypervolume of the
// front, falls short of the optimum.
func (o objective) regret(s study) float64 {
	var truths [][]float64
	for _, x := range s.chosen {
		truths = append(truths, o.f(x))
	}
	if len(truths) == 0 {
		return math.Inf(1)
	}
	if o.goals() == 1 {
		return truths[0][0] - o.optimum
	}
	slices.SortFunc(truths, func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
	volume, ceiling := 0.0, o.reference[1]
	for _, v := range truths {
		if v[0] < o.reference[0] && v[1] < ceiling {
			volume += (o.reference[0] - v[0]) * (ceiling - v[1])
			ceiling = v[1]
		}
	}
	return o.optimum - volume
}

// draws returns a standard normal number for each call. Every optimiser gets the same ones.
func (o objective) draws(seed int) []float64 {
	const stream = 1 << 32 // not one that bayesopt uses
	random := rand.New(rand.NewPCG(uint64(seed), stream))
	draws := make([]float64, o.calls)
	for i := range draws {
		draws[i] = random.NormFloat64()
	}
	return draws
}

func (o objective) krige(seed int) (s study) {
	var space []bayesopt.Dimension
	for i, in := range o.inputs {
		space = append(space, in.dimension(fmt.Sprint("x", i)))
	}
	ctx := context.Background()
	start := time.Now()
	optimizer := must(bayesopt.New(space, bayesopt.WithSeed(uint64(seed)), bayesopt.WithWorkers(1),
		bayesopt.WithObjectives(o.goals()), bayesopt.WithConstraints(make([]float64, o.constraints)...)))
	for _, draw := range o.draws(seed) {
		x := must(optimizer.Ask(ctx))
		values := o.f(x)
		values[0] += draw * (o.noise + o.relativeNoise*values[0])
		check(optimizer.Tell(x, values[0], nil, values[1:]...))
	}
	for _, t := range must(optimizer.Front(ctx)) {
		s.chosen = append(s.chosen, t.X)
	}
	s.seconds = time.Since(start).Seconds()
	return s
}

func (in input) dimension(name string) bayesopt.Dimension {
	switch in.Kind {
	case "log":
		return bayesopt.Log(name, in.Low, in.High)
	case "integer":
		return bayesopt.Integer(name, int(in.Low), int(in.High))
	case "log integer":
		return bayesopt.LogInteger(name, int(in.Low), int(in.High))
	case "categorical":
		return bayesopt.Categorical(name, int(in.High)+1)
	}
	return bayesopt.Real(name, in.Low, in.High)
}
