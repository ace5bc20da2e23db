package gpr

import (
	"context"
	"errors"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/iterative"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/statespace"
)

// A Solver is a method of inference.
type Solver struct{ method infer.Solver }

// Dense is the exact solver for any kernel. It takes n³/3 operations and 4n²
// bytes, and twice the memory to learn.
func Dense() Solver { return Solver{infer.Dense{}} }

// WithSolver chooses the solver. The default is exact.
func WithSolver(solver Solver) Option {
	return option.New("WithSolver", func(s *option.Set) error {
		if s.Solver = solver.method; s.Solver == nil {
			return errors.New("the solver is empty")
		}
		return nil
	})
}

// solverState returns what a file must hold, beyond the data and the
// parameters, for its restorer to solve the model again.
func (m *Model) solverState() (name string, state []float64) {
	if s, ok := m.posterior.(interface{ State() []float64 }); ok {
		state = s.State()
	}
	return m.solver.Name(), state
}

// restorers holds, by name, how each solver finishes a loaded model. That has
// its columns, warp, limits, kernel, noises and jitter. If the file has rows, it
// also has all that prepare gives. The state is as the file has it, unchecked.
var restorers = map[string]func(m *Model, mean infer.Mean, state []float64) (*Model, error){
	"exact":      stateless(exact),
	"dense":      stateless(infer.Dense{}),
	"statespace": stateless(statespace.Solver{}),
	"iterative":  stateless(iterative.Solver{}),
	"sparse":     restoreSparse,
}

func stateless(s infer.Solver) func(*Model, infer.Mean, []float64) (*Model, error) {
	return func(m *Model, _ infer.Mean, _ []float64) (*Model, error) {
		if len(m.y) == 0 {
			return nil, errors.New("gpr: the file has no rows")
		}
		m.solver = s
		return m.condition(context.Background(), nil)
	}
}
