package gpr

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/statespace"
)

// StateSpace is the exact solver for a series. It takes O(n) time and memory, and
// O(log n) time for a prediction. The kernel must read one column, and be made of
// sums and products of constants and of Matérn, periodic and cosine kernels. The
// rows may be in any order. The default solver uses it wherever it pays.
func StateSpace() Solver { return Solver{statespace.Solver{}} }

// exact is the default solver.
var exact infer.Solver = cheapest{}

// cheapest gives each problem to the exact solver that suits it.
type cheapest struct{}

func (cheapest) Name() string { return "exact" }

func (cheapest) Condition(ctx context.Context, p infer.Problem, spare infer.Posterior) (infer.Posterior, error) {
	if favoursStateSpace(&p) {
		return statespace.Solver{}.Condition(ctx, p, spare)
	}
	return infer.Dense{}.Condition(ctx, p, spare)
}

// favoursStateSpace compares the nanoseconds that a point costs each solver, as
// BenchmarkSeriesCrossover measures them. Under 256 rows the dense factor costs
// next to nothing, and makes a batch of predictions about as fast.
func favoursStateSpace(p *infer.Problem) bool {
	n := float64(p.Rows())
	tooLarge := (infer.Dense{}).Afford(p) != nil
	if n < 256 && !tooLarge {
		return false
	}
	cost, suits := statespace.Cost(p)
	return suits && tooLarge || cost < n+n*n/400
}
