package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var (
	cgRank      = flag.Int("rank", 1000, "iterative: the `rank` of GPyTorch's preconditioner")
	cgTolerance = flag.Float64("cg", 1e-3, "iterative: GPyTorch's `tolerance`")
)

func init() { suites["iterative"] = iterative }

// iterative conditions on kin40k's first rows, and takes means at its 4000 test
// rows and variances at 32. The parameters are learned from 2000 rows.
func iterative() {
	if *tableFolder == "" {
		fmt.Fprintln(os.Stderr, "peers: the iterative suite needs kin40k.csv in the -data folder")
		return
	}
	const train, test, few = 36000, 4000, 32
	table := must(mat.FromRows(readRows(filepath.Join(*tableFolder, "kin40k.csv"))))
	y, at := values(table.View(0, 8, train, 1).Clone()), table.View(train, 0, test, 8)
	learned := must(gpr.Fit(context.Background(), table.View(0, 0, 2000, 8), y[:2000], gpr.WithKernel(kernel.RBF())))
	t := newTable("The iterative solver on kin40k, with an RBF kernel, against the dense answer",
		"Case", "Seconds", "Peak MB", "Worst mean, in sd", "Worst variance", "Target")
	for _, n := range []int{10000, train} {
		name := fmt.Sprintf("iterative n=%d", n)
		if !wanted(name) {
			continue
		}
		x := table.View(0, 0, n, 8)
		build := func(s gpr.Solver) *gpr.Model {
			return must(gpr.New(x, y[:n], learned.Kernel(), learned.NoiseVariance(), gpr.WithSolver(s)))
		}
		var ours []float64
		seconds, bytes := watch(func() {
			m := build(gpr.Iterative())
			_, variances := moments(must(m.Predict(at.View(0, 0, few, 8)))...)
			ours = slices.Concat(must(m.Mean(nil, at)), variances)
		})
		if n == train { // the dense factor is over the memory limit
			t.row(name, digits(seconds), digits(bytes/1e6), "", "", "under 500 MB: "+verdict(500e6/bytes, 1, 0))
			continue
		}
		exact := must(build(gpr.Dense()).Predict(at))
		row := func(name string, seconds float64, memory string, answer []float64, target string) {
			var mean, variance float64
			for i, p := range exact {
				if mean = max(mean, math.Abs(answer[i]-p.Mean)/math.Sqrt(p.Variance)); i < few {
					variance = max(variance, math.Abs(answer[test+i]/p.Variance-1))
				}
			}
			t.row(name, digits(seconds), memory, digits(100*mean)+"%", digits(100*variance)+"%", target)
		}
		var lengths []float64
		for _, p := range kernel.Params(learned.Kernel()) {
			lengths = append(lengths, p.Value)
		}
		j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y[:n]), "at": at, "lengths": mat.Column(lengths[1:])})
		j.Numbers = map[string]float64{
			"variance": lengths[0], "noise": learned.NoiseVariance(), "few": few, "rank": float64(*cgRank), "tolerance": *cgTolerance,
		}
		r := peer{"GPyTorch", "mkl", "iterative.predict"}.once(j)
		row(fmt.Sprintf("GPyTorch, rank %d, tolerance %g", *cgRank, *cgTolerance), r.seconds, "", r.answer, "")
		row(name, seconds, digits(bytes/1e6), ours, times(r.seconds/seconds)+": "+verdict(r.seconds/seconds, 2, 0))
	}
}
