package gpr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Fit learns a constant mean, the kernel's parameters and the noise from raw
// data. The default kernel is Matérn 5/2 with a length for each column. Shifting
// or rescaling a column, or y, changes only the units of the answer. With few rows,
// the default kernel's variance and the noise are widened, so that intervals hold.
// If ctx is cancelled, Fit returns its error.
func Fit(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) (*Model, error) {
	l, err := newLearner("gpr.Fit", x, y, opts)
	if err != nil {
		return nil, err
	}
	best, err := l.fit(ctx)
	if err != nil {
		return nil, err
	}
	return l.all.adopt(ctx, l.cautious(best))
}

// A learner holds the data of one call to Fit or Search, as prepared models.
type learner struct {
	set      *option.Set
	all      *Model
	distinct *Model // the rows to learn from
}

// An estimate is all that is learned about a model.
type estimate struct {
	learn.Result
	warp   warp
	solver infer.Solver // as it was last settled
	plan   *learn.Plan
}

func newLearner(call string, x *mat.Dense, y []float64, opts []Option) (*learner, error) {
	set, err := option.Collect(call, opts, option.Resources, option.Modelling, option.Learning, []string{"WithNoiseVariance", "WithWarmStart"})
	if err != nil {
		return nil, err
	}
	m, err := prepare(x, y, set, cmp.Or(set.Mean, &infer.Mean{Trend: infer.Constant}), warp{})
	if err != nil {
		return nil, err
	}
	if set.Warm != nil && set.Warm.Columns != m.columns {
		return nil, fmt.Errorf("%s: WithWarmStart: x has %d columns, but the model has %d", call, m.columns, set.Warm.Columns)
	}
	l := &learner{set, m, m}
	if m.noiseKnown = set.Noise != nil; m.noiseKnown {
		m.problem.Noise = *set.Noise
	} else if !set.MaximumLikelihood {
		l.distinct = m.withoutCopies()
	}
	m.report.Copies = len(m.y) - len(l.distinct.y)
	return l, nil
}

// mayWarp reports whether nothing is stated in the units of y, which a warp would change.
func (l *learner) mayWarp() bool {
	return !l.all.noiseKnown && l.set.PointNoise == nil && l.all.trend.Trend == infer.Constant
}

// cautious widens the variances of the default kernel and the noise, if there are
// under ten rows for each parameter. Parameters that were tuned on so few understate
// the error on new rows, by Akaike's factor (rows + parameters)/(rows - parameters).
// That is held to 4, since the priors restrain parameters that outnumber the rows.
func (l *learner) cautious(e estimate) estimate {
	share := min(float64(len(e.Variables))/float64(len(l.distinct.y)), 0.6)
	stated := l.set.Kernel != nil || l.all.noiseKnown || l.set.PointNoise != nil || limitsVariance(e.Kernel)
	if share > 0.1 && !stated && !l.set.MaximumLikelihood {
		e.plan.Widen(&e.Result, (1+share)/(1-share))
	}
	return e
}

// limitsVariance reports whether k has a variance that is fixed or bounded.
func limitsVariance(k kernel.Kernel) bool {
	return slices.ContainsFunc(kernel.Params(k), func(p kernel.Param) bool {
		return strings.HasPrefix(p.Name, "variance") && (p.Fixed || p.Min > 0 || p.Max > 0)
	})
}

// fit learns what the options ask for. With an error, it returns what Maximize does.
func (l *learner) fit(ctx context.Context) (estimate, error) {
	k, w, warm := l.set.Kernel, warp{}, l.set.Warm
	if warm != nil && k == nil {
		if k = warm.Kernel; l.mayWarp() {
			w = warp{warm.WarpCenter, warm.WarpWidth}
		}
	}
	m, err := l.distinct.warped(w)
	if err != nil {
		return estimate{}, err
	}
	plan, err := m.plan(k)
	if err != nil {
		return estimate{}, err
	}
	if l.set.Kernel != nil {
		plan.Trust()
	}
	if warm != nil {
		earlier, err := m.plan(warm.Kernel)
		if err != nil {
			return estimate{}, err
		}
		if !m.noiseKnown {
			noise := &earlier.Variables[len(earlier.Variables)-1]
			noise.Start = noise.Log(warm.Noise)
		}
		plan.Follow(earlier.Variables)
	}
	plan.FindPeriods(m.problem.X, m.problem.Targets[0])
	plan.Floor = m.floor()
	return m.learn(ctx, *l.set, plan)
}

// warped returns a prepared model with this warp of y.
func (m Model) warped(w warp) (*Model, error) {
	if m.warp == w {
		return &m, nil
	}
	m.warp = w
	return &m, m.observe(m.y, m.trend.Mean)
}

// adopt solves a prepared model with an estimate's parameters.
func (m *Model) adopt(ctx context.Context, e estimate) (*Model, error) {
	m, err := m.warped(e.warp)
	if err != nil {
		return nil, err
	}
	m.solver = e.solver
	m.report.Stop, m.report.Evaluations, m.report.AtBound = e.Stop, e.Evaluations, e.AtBound
	return m.given(e.Kernel, e.Extras).condition(ctx, nil)
}

// given returns a prepared model with this kernel and, unless it is known, noise.
func (m Model) given(k kernel.Kernel, noise []float64) Model {
	if m.problem.Kernel = k; !m.noiseKnown {
		m.problem.Noise = noise[0]
	}
	return m
}

// plan returns what there is to learn in k and the noise.
func (m *Model) plan(k kernel.Kernel) (*learn.Plan, error) {
	variance, err := m.spread()
	if err != nil {
		return nil, err
	}
	plan, err := learn.NewPlan(k, m.problem.X, variance)
	if err != nil {
		return nil, err
	}
	if m.warp.width != 0 { // y's moments grow as the exponential of a variance, and must stay finite far from the data
		plan.LimitVariances(25 / variance)
	}
	if !m.noiseKnown {
		plan.Variables = append(plan.Variables, learn.Noise(variance))
	}
	return plan, nil
}

// floor returns a log likelihood a little above that of pure noise.
func (m *Model) floor() float64 {
	sd := rootMeanSquare(m.problem.Targets[0])
	if sd == 0 {
		return math.Inf(-1)
	}
	return m.constant - float64(len(m.y))*(math.Log(sd)+0.5-0.02) + 3
}

// learn carries out a plan. Many rows are first learned from a sample, whose
// optimum and curvature leave only a few steps to take on them all.
func (m *Model) learn(ctx context.Context, set option.Set, plan *learn.Plan) (best estimate, err error) {
	best.warp, best.solver, best.plan = m.warp, m.solver, plan
	rows := float64(len(m.y))
	stage := func(m Model) {
		m.solver = best.solver
		before := best.Evaluations
		var found learn.Result
		if found, err = m.maximize(ctx, &set, plan); found.Kernel != nil {
			best.Result, best.solver = found, m.solver
			best.Evaluations += before
			plan.Follow(found.Variables)
			plan.Floor, plan.Memory, set.Restarts = math.Inf(-1), found.Memory.Times(rows/float64(len(m.y))), 0
		}
	}
	if len(m.y) >= 1<<15 {
		sample := m.sample(16)
		if err := m.affordable(ctx, plan); err != nil {
			return best, err
		}
		if !math.IsInf(plan.Floor, -1) {
			plan.Floor = sample.floor()
		}
		stage(*sample)
	}
	if err == nil {
		stage(*m)
	}
	if _, ok := m.solver.(settler); ok && err == nil {
		stage(*m)
	}
	return best, err
}

// affordable solves all the rows once, so that a solver that refuses them does so
// before any time is spent on a sample.
func (m Model) affordable(ctx context.Context, plan *learn.Plan) error {
	m.problem.Learning = true
	if _, err := m.given(plan.First()).condition(ctx, nil); !errors.Is(err, infer.ErrSingular) && !errors.Is(err, infer.ErrNotFinite) {
		return err
	}
	return nil
}

// A settler is a solver that makes choices, such as inducing points, to suit the
// kernel. They are frozen during a climb, so that the objective is smooth.
type settler interface {
	Settle(ctx context.Context, p infer.Problem) (infer.Solver, error)
}

// maximize changes m, and leaves its solver settled.
func (m *Model) maximize(ctx context.Context, set *option.Set, plan *learn.Plan) (learn.Result, error) {
	m.problem.Learning = true
	chooser, unsettled := m.solver.(settler)
	var spare infer.Posterior
	return plan.Maximize(ctx, set, len(m.y), func(k kernel.Kernel, noise []float64) (float64, []float64, error) {
		if unsettled {
			settled, err := chooser.Settle(ctx, m.given(k, noise).problem)
			if err != nil {
				return 0, nil, err
			}
			m.solver, unsettled = settled, false
		}
		trial, err := m.given(k, noise).condition(ctx, spare)
		if err != nil {
			return 0, nil, err
		}
		spare = trial.posterior
		grad, err := trial.posterior.Gradient(ctx, trial.gls.mix)
		return trial.LogLikelihood(), grad, err
	})
}

// spread returns the variance of y about its mean, which is the unit of every
// variance in a fit. If y is constant to rounding, the unit is the known noise, or 1.
func (m *Model) spread() (float64, error) {
	z, _ := m.warp.applyAll(m.y)
	sd := rootMeanSquare(m.problem.Targets[0])
	switch {
	case sd <= 0x1p-50*rootMeanSquare(z):
		return cmp.Or(m.problem.NoiseAt(0), 1), nil
	case !(math.Abs(math.Log10(sd)) < 100):
		return 0, fmt.Errorf("gpr: y varies by %.3g, and its variances would overflow or vanish: rescale it to between 1e-100 and 1e100", sd)
	}
	return sd * sd, nil
}
