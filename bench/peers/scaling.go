package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
)

func init() { suites["scaling"] = scaling }

// scaling shows Fit and Search at each doubling of the rows, across every change of method.
func scaling() {
	const noise, tested = 0.1, 3000
	for _, columns := range []int{1, 2, 8, 30} {
		lengths := make([]float64, columns) // each column matters less than the last
		for c := range lengths {
			lengths[c] = 0.1 * math.Sqrt(float64(columns)) * float64(2+c*c)
		}
		f := field(kernel.Draw(kernel.Matern52(lengths...), make([]float64, columns), rand.New(rand.NewPCG(uint64(columns), 7))))
		t := newTable(fmt.Sprintf("%d columns, with noise of sd %v: RMSE / inside the 95%% interval / seconds to learn and predict", columns, noise), "Rows", "Fit", "Search")
		for rows := 500; rows <= 500<<11; rows *= 2 {
			if !wanted(fmt.Sprintf("columns=%d n=%d", columns, rows)) {
				continue
			}
			s := split{x: uniform(1, rows, columns), at: uniform(2, tested, columns)}
			s.y, s.truth = f.at(s.x, noise), f.at(s.at, noise)
			t.row(fmt.Sprint(rows), s.byKrige(gpr.Fit).withCoverage(), s.byKrige(gpr.Search).withCoverage())
		}
	}
}
