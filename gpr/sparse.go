package gpr

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/sparse"
	"github.com/krige-go/krige/mat"
)

// Sparse is an approximate solver for many rows: Titsias's variational bound, on
// up to this many inducing points. With m of them it takes 2m² operations a row,
// and O(m²) memory beyond the data.
//
// The points are rows of x, taken in order of the variance that is left at them.
// Fit also moves them. LogLikelihood is then a lower bound, and [Report] says how
// far below it may be. Its gradient, and LeaveOneOut, hold the points still. For
// rows that do not fit in memory, see [Summary].
func Sparse(inducing int) Solver { return Solver{sparse.Solver{Inducing: inducing}} }

// InducingPoints returns a copy of a sparse model's inducing points, or nil if
// the model has another solver.
func (m *Model) InducingPoints() *mat.Dense {
	if b := m.basis(); b != nil {
		return b.Points()
	}
	return nil
}

func (m *Model) basis() *sparse.Basis {
	switch p := m.posterior.(type) {
	case *sparse.Posterior:
		return p.Basis
	case summarized:
		return p.Basis
	}
	return nil
}

// restoreSparse sums a file's rows again on its saved points. A file with no rows is a Summary's.
func restoreSparse(m *Model, mean infer.Mean, state []float64) (*Model, error) {
	if len(m.y) == 0 {
		s, err := restoreSummary(m, mean, state)
		if err != nil {
			return nil, err
		}
		return s.Model()
	}
	b, rest, err := sparse.Restore(m.problem, state)
	if err != nil {
		return nil, err
	} else if len(rest) > 0 {
		return nil, sparse.ErrState
	}
	posterior, err := b.Condition(context.Background(), m.problem)
	if err != nil {
		return nil, err
	}
	m.solver = b.Solver
	return m.with(posterior)
}
