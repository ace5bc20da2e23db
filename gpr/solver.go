package gpr

import (
	"errors"

	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/exact"
	"github.com/krige-go/krige/gpr/internal/iterative"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/gpr/internal/sparse"
	"github.com/krige-go/krige/gpr/internal/statespace"
)

// A Solver is a method of inference.
type Solver struct{ method solve.Solver }

// solvers are all that a file can name.
var solvers = []solve.Solver{exact.New(), dense.Solver{}, statespace.Solver{}, sparse.Solver{}, iterative.Solver{}, neighbors.Solver{}}

// WithSolver chooses the solver. New's default is exact. So is that of Fit and Search, up
// to 10,000 rows within the memory limit, and for a series. Otherwise it is [Neighbors].
func WithSolver(solver Solver) Option {
	return option.New("WithSolver", func(s *option.Set) error {
		if solver.method == nil {
			return errors.New("the solver is empty")
		}
		s.Solver = solver.method
		return nil
	})
}

// Dense is the exact solver for any kernel. It takes n³/3 operations and 4n²
// bytes, and twice the memory to learn.
func Dense() Solver { return Solver{dense.Solver{}} }

// StateSpace is the exact solver for a series. It takes O(n) time and memory, and
// O(log n) time for a prediction. The kernel must read one column that varies, and be
// made of sums and products of constants and of Matérn, periodic and cosine kernels.
// Another column may hold the outputs of a [kernel.Coregion]. The rows may be in any order. The default solver uses it wherever it pays.
func StateSpace() Solver { return Solver{statespace.Solver{}} }

// Neighbors is Vecchia's approximation, for any kernel and any number of rows. Each
// row is conditioned on count others that the kernel takes to be near it, and each
// prediction on as many. A count of 0 lets krige choose. With as many as there are
// rows, it equals the dense solver.
//
// Its time grows as n log n, and its memory as n. A point's prediction does not depend
// on what else is asked, but the surface has small steps where the neighbours change.
func Neighbors(count int) Solver { return Solver{neighbors.Solver{Count: count}} }

// Sparse is an approximate solver for many rows: Titsias's variational bound, on
// up to this many inducing points. With m of them it takes 2m² operations a row,
// and O(m²) memory beyond the data.
//
// The points are rows of x, taken in order of the variance that is left at them.
// Fit also moves them. LogLikelihood is then a lower bound, and [Report] says how
// far below it may be. Its gradient, and LeaveOneOut, hold the points still. For
// rows that do not fit in memory, see [Summary].
func Sparse(inducing int) Solver { return Solver{sparse.Solver{Inducing: inducing}} }

// Iterative solves by conjugate gradients, and never stores the kernel's matrix.
// It takes about 5 KB a row, and tens of passes over all n² pairs, so it saves
// memory rather than time.
//
// Each mean is within 1% of a standard deviation of the exact one, and each
// variance within 1%, or the call returns an error. A mean costs O(n), but each
// 48 variances cost another solve. The likelihood and its gradient are
// estimates, from a fixed set of random probes. There is no LeaveOneOut.
func Iterative() Solver { return Solver{iterative.Solver{}} }
