package main

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
)

func init() { suites["solvers"] = solvers }

// solvers sets krige's own solvers side by side, as the rows grow tenfold.
func solvers() {
	type solver struct {
		name string
		gpr.Solver
		most int // rows
	}
	dense, iterative := solver{"dense", gpr.Dense(), 1e4}, solver{"iterative", gpr.Iterative(), 1e4}
	sparse := solver{"sparse, 256 points", gpr.Sparse(256), 1e6}
	neighbors := solver{"neighbors", gpr.Neighbors(0), 1e6}
	t := newTable("New and 32 predictions, with Matérn 5/2", "Columns", "Rows", "Solver", "Seconds", "Peak MB", "Worst mean, in sd", "Worst variance")
	for _, c := range []struct {
		columns int
		length  float64
		solvers []solver // an exact one first
	}{
		{1, 0.05, []solver{{"state space", gpr.StateSpace(), 1e6}, dense, neighbors, sparse, iterative}},
		{4, 1, []solver{dense, neighbors, sparse, iterative}},
	} {
		for n := 1000; n <= 1e6; n *= 10 {
			x, at := uniform(1, n, c.columns), uniform(2, 32, c.columns)
			y, noise := smooth(x), uniform(3, n, 1)
			for i := range y {
				y[i] += math.Sqrt(0.12) * (noise.At(i, 0) - 0.5)
			}
			var exact, got []gpr.Prediction
			for i, s := range c.solvers {
				if n > s.most || !wanted(fmt.Sprintf("%s n=%d", s.name, n)) {
					continue
				}
				seconds, bytes := watch(func() {
					got = must(must(gpr.New(x, y, kernel.Matern52(c.length), 0.01, gpr.WithSolver(s.Solver))).Predict(at))
				})
				errors := [2]string{"unknown", "unknown"}
				if i == 0 {
					exact, errors = got, [2]string{"exact", "exact"}
				} else if exact != nil {
					var mean, variance float64
					for j, p := range exact {
						mean, variance = max(mean, math.Abs(got[j].Mean-p.Mean)/math.Sqrt(p.Variance)), max(variance, math.Abs(got[j].Variance/p.Variance-1))
					}
					errors = [2]string{fmt.Sprintf("%.1g", mean), fmt.Sprintf("%.1g", variance)}
				}
				t.row(fmt.Sprint(c.columns), fmt.Sprint(n), s.name, digits(seconds), fmt.Sprintf("%.0f", bytes/1e6), errors[0], errors[1])
			}
		}
	}
}
