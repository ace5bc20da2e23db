package solve

import (
	"context"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/mat"
)

// A Trainer is a Solver that treats learning specially.
type Trainer interface {
	Train() Run
}

// A Run solves problems that differ only in their hyperparameters, one at a time.
// Each posterior may spoil the last. Its footprint includes the gradient's. Any choice
// that suits the first kernel is then frozen, so that the likelihood is smooth.
type Run interface {
	Solver

	// End returns the solver to go on with, and whether the run froze a choice that
	// another run should renew.
	End() (next Solver, frozen bool)
}

// Train starts a run. By default that is the solver itself.
func Train(s Solver) Run {
	if trainer, ok := s.(Trainer); ok {
		return trainer.Train()
	}
	return plainRun{s}
}

type plainRun struct{ Solver }

func (r plainRun) End() (Solver, bool) { return r.Solver, false }

// An Extender is a Solver that can build on the posterior of a problem's first rows.
type Extender interface {
	// Extend returns nil if it cannot do better than Condition.
	Extend(p Problem, first Posterior) Posterior
}

// Extend solves p, given the posterior of its first rows. By default it starts afresh.
func Extend(ctx context.Context, s Solver, p *Problem, first Posterior) (Posterior, error) {
	if extender, ok := s.(Extender); ok && Admit(s, p) == nil {
		if posterior := extender.Extend(*p, first); posterior != nil {
			return posterior, nil
		}
	}
	return Condition(ctx, s, p)
}

// A Follower is a Posterior that takes later rows in a time that does not grow with its own.
type Follower interface {
	// Follows reports whether it can take these.
	Follows(x *mat.Dense) bool
	// Follow solves its own problem with such rows added. Just one call may work in place.
	Follow(whole Problem, inPlace bool) (Posterior, error)
}

// A Retargeter is a Posterior that keeps some of its work when the targets change.
type Retargeter interface {
	Retarget(ctx context.Context, p Problem, scale float64) (Posterior, error)
}

// Retarget solves p, whose Ky is scale times that of like. By default it starts afresh.
func Retarget(ctx context.Context, s Solver, p *Problem, like Posterior, scale float64) (Posterior, error) {
	if retargeter, ok := like.(Retargeter); ok {
		return retargeter.Retarget(ctx, *p, scale)
	}
	return Condition(ctx, s, p)
}

// An Inverter is a Posterior that can leave out each row in turn.
type Inverter interface {
	// Invert returns Ky⁻¹ times each target, and the diagonal of Ky⁻¹.
	Invert(ctx context.Context) (weights [][]float64, precision []float64, err error)
}

// Invert is Inverter.Invert, for which there is no fallback.
func Invert(ctx context.Context, p Posterior) (weights [][]float64, precision []float64, err error) {
	if inverter, ok := p.(Inverter); ok {
		return inverter.Invert(ctx)
	}
	return nil, nil, check.Unsupported("the %s solver cannot do LeaveOneOut, which would take a solve for every row: hold some rows out instead", p.Name())
}

// A Delegator is a Solver that has a quicker way to leave rows out, for one set of sites after
// another.
type Delegator interface {
	ForSites() Solver
}

// ForSites returns the solver for the site loop, whose posteriors are Inverters. By default
// that is s itself.
func ForSites(s Solver) Solver {
	if delegator, ok := s.(Delegator); ok {
		return delegator.ForSites()
	}
	return s
}

// A Sampler is a Posterior that can draw at many points without their covariance.
type Sampler interface {
	// Repays reports whether that is possible, and the quicker way to so many draws.
	Repays(q Query, count int) bool
	// Draw sets each column of draws, which has a row for each of q's points, to a draw of
	// the process less its mean.
	Draw(ctx context.Context, q Query, rng *rand.Rand, draws *mat.Dense) error
}

// JointPoints is the most whose covariance is quick to factorise.
const JointPoints = 1024

// A Stateful is a Posterior that made choices which a file must hold.
type Stateful interface {
	State() []float64
}

// State returns what a Restorer needs. By default that is nothing.
func State(p Posterior) []float64 {
	if stateful, ok := p.(Stateful); ok {
		return stateful.State()
	}
	return nil
}

// A Restorer is the Solver of a Stateful. The state is as a file has it, unchecked.
type Restorer interface {
	Restore(ctx context.Context, p Problem, state []float64) (Solver, Posterior, error)
}

// Restore solves a saved problem, and returns the solver with any settings that the
// state held. By default it starts afresh.
func Restore(ctx context.Context, s Solver, p *Problem, state []float64) (Solver, Posterior, error) {
	if restorer, ok := s.(Restorer); ok {
		return restorer.Restore(ctx, *p, state)
	}
	posterior, err := Condition(ctx, s, p)
	return s, posterior, err
}

// A LocalRestorer is a Restorer that can predict without solving the whole problem.
type LocalRestorer interface {
	RestorePredictor(ctx context.Context, p Problem, state []float64) (Predictor, error)
}

// A Bound is a Posterior whose likelihood is a lower bound.
type Bound interface {
	Gap() float64
}

// Gap returns how far the likelihood may be below the exact one. By default it is 0.
func Gap(p Posterior) float64 {
	if bound, ok := p.(Bound); ok {
		return bound.Gap()
	}
	return 0
}

// An Inducer is a Posterior on which the rows act only through some inducing points,
// and so through sums.
type Inducer interface {
	Points() *mat.Dense

	// Empty returns the summary of no rows on the same points.
	Empty() Summary
}

// Summarize is Inducer.Empty, for which there is no fallback.
func Summarize(p Posterior) (Summary, error) {
	if inducer, ok := p.(Inducer); ok {
		return inducer.Empty(), nil
	}
	return nil, check.Unsupported("the %s solver keeps every row: it needs a model made with WithSolver(Sparse(m))", p.Name())
}

// InducingPoints returns an Inducer's points, or nil for any other posterior.
func InducingPoints(p Posterior) *mat.Dense {
	if inducer, ok := p.(Inducer); ok {
		return inducer.Points()
	}
	return nil
}

// A Summary is all that a solver needs of any number of rows. It never changes.
type Summary interface {
	Stateful
	Rows() int64
	Points() *mat.Dense

	// Add returns the summary with p's rows as well.
	Add(ctx context.Context, p Problem) (Summary, error)

	// Merge returns the summary with the rows of another as well, whose targets mix
	// turns into these. It returns nil if the two do not match.
	Merge(other Summary, mix *mat.Dense, workers int) (Summary, error)

	// Condition solves a problem that has no rows of its own.
	Condition(ctx context.Context, p Problem) (Posterior, error)
}

// A SummaryRestorer is the Solver of an Inducer.
type SummaryRestorer interface {
	RestoreSummary(ctx context.Context, p Problem, state []float64) (Summary, error)
}

// RestoreSummary undoes Summary.State, for which there is no fallback.
func RestoreSummary(ctx context.Context, s Solver, p Problem, state []float64) (Summary, error) {
	if restorer, ok := s.(SummaryRestorer); ok {
		return restorer.RestoreSummary(ctx, p, state)
	}
	return nil, check.Unsupported("the file has no rows, and the %s solver needs them", s.Name())
}
