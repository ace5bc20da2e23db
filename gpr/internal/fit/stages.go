package fit

import (
	"cmp"
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/exact"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/gpr/internal/statespace"
	"github.com/krige-go/krige/kernel"
)

// Learning goes from cheap likelihoods to dear ones. Each stage starts from the optimum and
// the curvature of the last, and so has only a few steps to take.

const (
	// From manyRows on, any solver but neighbours first learns from one row in sampleShare.
	manyRows, sampleShare = 1 << 15, 16

	// Neighbours learn from firstRows, and then from lastRows. Ten times more would lower the
	// error by a few percent on a rough map, and by less elsewhere.
	firstRows, lastRows = 1 << 12, 1 << 15
	// One in scatteredShare of those is scattered. More would outweigh the rows' own density,
	// at which the model predicts.
	scatteredShare = 16

	// From cheapRows on, neighbours find the optimum in less time than the dense solver.
	cheapRows = 512
	// polishFlops, about a second's worth, may then go on the exact likelihood, if they buy
	// leastPolish evaluations.
	polishFlops, leastPolish = 1e11, 4
	// exactRows take a few seconds to solve once.
	exactRows = 10_000
)

// A learner is the state of Learn.
type learner struct {
	Config
	all    model.Task
	config learn.Config // of the next stage
	rows   int          // of the last, or 0 before the first
	best   Estimate
}

func (l *learner) learn(ctx context.Context) error {
	k, extras, err := learn.First(l.config)
	if err != nil {
		return err
	}
	p := l.all.Problem(model.Hyper{Kernel: k, Likelihood: l.Likelihood.With(extras)})
	if s, asked := l.Spec.Solver.(neighbors.Solver); asked {
		return l.byNeighbors(ctx, &p, s)
	}
	if !l.Automatic || isSeries(&p) {
		return l.bySolver(ctx, &p)
	}
	budget := polishFlops / math.Pow(float64(p.Rows()), 3) // in exact evaluations
	mayPolish := budget >= leastPolish || l.Effort.MaximumLikelihood && p.Rows() <= exactRows
	mayPolish = mayPolish && fits(solve.Train(l.Spec.Solver), &p)
	isNear := l.Warm && l.Guide == nil // from a model of much the same rows
	if mayPolish && (p.Rows() < cheapRows || isNear) {
		return l.bySolver(ctx, &p)
	}
	if err := l.byNeighbors(ctx, &p, neighbors.Solver{}); err != nil || !mayPolish {
		return err
	}
	if !l.Effort.MaximumLikelihood {
		l.config.Budget = min(int(budget), cmp.Or(l.Budget, math.MaxInt))
	}
	precision := l.Precision
	if len(data.Varying(p.X)) > 1 { // these steps are the dearest, and only a forecast is sensitive to the last of them
		precision = cmp.Or(precision, learn.Rough)
	}
	_, err = l.stage(ctx, l.Spec, l.Spec.Solver, precision)
	return err
}

// isSeries reports whether the state-space solver takes p, which it solves exactly in O(n).
func isSeries(p *solve.Problem) bool { return fits(statespace.Solver{}, p) }

// fits reports whether a solver takes p within the memory limit.
func fits(s solve.Solver, p *solve.Problem) bool {
	f, err := s.Footprint(p)
	return err == nil && f.Bytes <= p.Bytes()
}

// defaultSolver returns that of a finished model: the exact one while it is affordable.
func defaultSolver(p *solve.Problem) solve.Solver {
	if isSeries(p) || p.Rows() <= exactRows && fits(exact.New(), p) {
		return exact.New()
	}
	return neighbors.Solver{}
}

// admit lets a solver that refuses all the rows do so before any time is spent on a sample.
func admit(s solve.Solver, p *solve.Problem) error {
	if err := solve.Admit(s, p); !check.Numerical(err) {
		return err
	}
	return nil
}

// bySolver learns with the Spec's own.
func (l *learner) bySolver(ctx context.Context, p *solve.Problem) error {
	if p.Rows() >= manyRows {
		if err := admit(solve.Train(l.Spec.Solver), p); err != nil {
			return err
		}
		if _, err := l.stage(ctx, l.Spec.Subset(l.Spec.Rows.Sample(sampleShare, nil)), l.Spec.Solver, l.Precision); err != nil {
			return err
		}
	}
	frozen, err := l.stage(ctx, l.Spec, l.best.Solver, l.Precision)
	if err == nil && frozen { // the solver renews its choices for the learned kernel
		_, err = l.stage(ctx, l.Spec, l.best.Solver, l.Precision)
	}
	return err
}

// byNeighbors learns twice, and finds the neighbours anew for the second time. A warm
// start already has about the right ones.
func (l *learner) byNeighbors(ctx context.Context, p *solve.Problem, s neighbors.Solver) error {
	if err := admit(s, p); err != nil {
		return err
	}
	s.Guide = l.Guide
	counts := []int{firstRows, lastRows}
	if l.Warm {
		counts = counts[1:]
	}
	for _, count := range counts {
		sample, err := Sample(ctx, l.Spec, cmp.Or(l.best.Kernel, p.Kernel), count, count/scatteredShare)
		if err != nil {
			return err
		}
		if _, err := l.stage(ctx, sample, s, learn.Coarse); err != nil {
			return err
		}
	}
	return nil
}

// Sample returns s on up to count rows, which show a kernel at every scale.
func Sample(ctx context.Context, s model.Spec, k kernel.Kernel, count, scattered int) (model.Spec, error) {
	if s.Rows.Len() <= count {
		return s, nil
	}
	rows, err := nearest.Sample(ctx, k, s.Rows.X, count, scattered, s.Limits.Workers)
	return s.Subset(rows), err
}

// stage maximises the posterior of some rows. It reports whether the solver froze a choice.
func (l *learner) stage(ctx context.Context, on model.Spec, s solve.Solver, precision learn.Precision) (frozen bool, err error) {
	task := l.all
	if on.Rows.Len() < task.Rows.Len() || l.Likelihood.Law != nil {
		if task, err = l.best.task(on, l.best.Likelihood); err != nil {
			return false, err
		}
	}
	run := solve.Train(s)
	task.Solver = run

	config, rows := l.config, task.Rows.Len()
	config.Tolerance = l.Effort.ToleranceFor(rows, precision)
	if l.rows > 0 {
		config = resumed(config, l.best.Result, float64(rows)/float64(l.rows))
	}
	var found learn.Result
	if l.Likelihood.Law == nil {
		found, err = learn.Maximize(ctx, l.searching(ctx, config, task, l.Likelihood), objective(ctx, task, l.Likelihood))
	} else {
		found, err = l.alternate(ctx, config, task)
	}
	next, frozen := run.End()
	if found.Kernel != nil {
		found.Evaluations += l.best.Evaluations
		l.best.Result = found
		l.best.Solver = next
		l.rows = rows
	}
	return frozen, err
}

// searching returns a configuration that looks for other optima, if this is the time to.
func (l *learner) searching(ctx context.Context, c learn.Config, t model.Task, under likelihood.Likelihood) learn.Config {
	if l.Thorough && l.rows == 0 {
		c.Poor = noBetterThanNoise(t)
		c.LeftOut = leftOut(ctx, t, under)
	}
	return c
}

// resumed returns a configuration that goes on from a result, on growth times as many rows.
func resumed(c learn.Config, from learn.Result, growth float64) learn.Config {
	c.Given = learn.Starts
	c.Warm = true
	c.From = from.Variables
	c.Curvature = from.Curvature.Times(growth)
	c.Restarts = 0
	return c
}
