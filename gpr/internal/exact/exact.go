// Package exact is the default solver. It gives each problem to the exact solver
// that suits it.
package exact

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/gpr/internal/statespace"
)

// New returns the solver.
func New() solve.Solver { return choice{dense.Solver{}, statespace.Solver{}} }

// A choice is between two solvers, or between their runs.
type choice struct{ dense, series solve.Solver }

// These are as BenchmarkSeriesCrossover measures them.
const (
	// Under fewRows the dense factor costs next to nothing, and makes a batch of
	// predictions about as fast.
	fewRows = 256
	// A row costs the dense solver n + n²/pairsPerNanosecond nanoseconds.
	pairsPerNanosecond = 400
)

func (c choice) choose(p *solve.Problem) solve.Solver {
	footprint, _ := c.dense.Footprint(p)
	tooLarge := footprint.Bytes > p.Bytes()
	if p.Rows() < fewRows && !tooLarge {
		return c.dense
	}
	n := float64(p.Rows())
	nanoseconds, suits := statespace.Cost(p)
	if suits && tooLarge || nanoseconds < n+n*n/pairsPerNanosecond {
		return c.series
	}
	return c.dense
}

func (choice) Name() string { return "exact" }

func (c choice) Footprint(p *solve.Problem) (solve.Footprint, error) {
	return c.choose(p).Footprint(p)
}

func (c choice) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	return c.choose(&p).Condition(ctx, p)
}

func (c choice) Extend(p solve.Problem, first solve.Posterior) solve.Posterior {
	if extender, ok := c.choose(&p).(solve.Extender); ok {
		return extender.Extend(p, first)
	}
	return nil
}

func (c choice) Train() solve.Run { return choice{solve.Train(c.dense), solve.Train(c.series)} }

func (choice) End() (solve.Solver, bool) { return New(), false }
