// Package model is Gaussian process regression once the hyperparameters are known.
// Data flows one way:
//
//	Spec       the rows, their mean, and how to solve them
//	Task       those as a solver sees them: a likelihood's sites, less the trend
//	Model      that, solved with some Hyper
//	Function   the part of a model that predicts
package model

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
)

// A Spec is data, and how to model it.
type Spec struct {
	Rows   data.Rows
	Mean   data.Mean
	Solver solve.Solver
	Limits check.Limits
}

// Hyper is the hyperparameters.
type Hyper struct {
	Kernel     kernel.Kernel
	Likelihood likelihood.Likelihood
	Jitter     float64 // the least to add; a model has what it took
}

// Subset returns s on the listed rows. It returns s itself for a nil list, or if
// those rows do not determine the mean.
func (s Spec) Subset(rows []int) Spec {
	if rows == nil {
		return s
	}
	part := s
	part.Rows = s.Rows.Subset(rows)
	if _, err := part.Task(likelihood.Gaussian{}); err != nil {
		return s
	}
	return part
}

// A Task is what every problem on some sites has in common.
type Task struct {
	Spec
	Sites   likelihood.Sites
	Trend   *data.Trend
	Targets [][]float64
}

// Task restates the rows under a likelihood.
func (s Spec) Task(l likelihood.Likelihood) (Task, error) { return s.onSites(l.Sites(s.Rows)) }

func (s Spec) onSites(sites likelihood.Sites) (Task, error) {
	n, size := s.Rows.Len(), s.Mean.Size
	if s.Mean.Basis == data.Custom && size <= n { // other bases are no larger than x
		bytes := 8 * float64(size) * float64(n+size)
		if err := claim(s.Limits, bytes, "%d basis functions at %d points", size, n); err != nil {
			return Task{}, err
		}
	}
	s.Limits.MakeRoom(8 * float64(n) * float64(2+size)) // the targets, and what makes them
	trend, targets, err := data.NewTrend(s.Mean, s.Rows.X, sites.Targets)
	return Task{s, sites, trend, targets}, err
}

// claim returns an error if some results are over the memory limit.
func claim(limits check.Limits, bytes float64, format string, args ...any) error {
	return limits.Claim(bytes, fmt.Sprintf(format, args...), "ask for less")
}

// Problem returns what a solver gets.
func (t *Task) Problem(h Hyper) solve.Problem {
	return solve.Problem{
		X: t.Rows.X, Targets: t.Targets, Kernel: h.Kernel,
		Noise: h.Likelihood.Noise(), RowNoise: t.Sites.RowNoise, Jitter: h.Jitter,
		Limits: t.Limits,
	}
}

// Constant returns the part of the log likelihood that the solver has no say in.
func (t *Task) Constant() float64 {
	return t.Sites.LogRatio - float64(t.Rows.Len())*math.Log(2*math.Pi)/2
}

// A Model is a solved Task. It never changes.
type Model struct {
	Task
	Hyper
	Posterior solve.Posterior
	Function  *Function
	// Summary is nil, or what the model was made from. It then has no rows.
	Summary *Summary

	LogLikelihood float64
}

// New solves some rows.
func New(ctx context.Context, s Spec, h Hyper) (*Model, error) {
	t, err := s.Task(h.Likelihood)
	if err != nil {
		return nil, err
	}
	return t.Solve(ctx, h)
}

// Solve conditions on the sites.
func (t Task) Solve(ctx context.Context, h Hyper) (*Model, error) {
	return t.solveBy(ctx, h, func(p *solve.Problem) (solve.Posterior, error) { return solve.Condition(ctx, t.Solver, p) })
}

// Restore is New for a saved model, with its solver's state.
func Restore(ctx context.Context, s Spec, h Hyper, state []float64) (*Model, error) {
	t, err := s.Task(h.Likelihood)
	if err != nil {
		return nil, err
	}
	p := t.Problem(h)
	solver, posterior, err := solve.Restore(ctx, t.Solver, &p, state)
	if err != nil {
		return nil, err
	}
	t.Solver = solver
	h.Jitter = p.Jitter
	return t.solveBy(ctx, h, func(*solve.Problem) (solve.Posterior, error) { return posterior, nil })
}

// State returns what Restore or RestoreSummary needs beside the rows and hyperparameters.
func (m *Model) State() []float64 {
	if m.Summary != nil {
		return m.Summary.State()
	}
	return solve.State(m.Posterior)
}

// mostRefinements bounds the loop that fits the sites. Tens are usual.
const mostRefinements = 200

// solveBy has a first posterior made, and then refines the sites if the likelihood has need.
func (t Task) solveBy(ctx context.Context, h Hyper, first func(*solve.Problem) (solve.Posterior, error)) (*Model, error) {
	refiner, refines := h.Likelihood.(likelihood.Refiner)
	p := t.Problem(h)
	posterior, err := first(&p)
	for range mostRefinements {
		if err != nil {
			return nil, err
		}
		h.Jitter = p.Jitter
		var m *Model
		if m, err = t.model(h, posterior, t.Constant()); err != nil || !refines {
			return m, err
		}
		leftOut := make([]likelihood.Latent, t.Rows.Len())
		if err = m.leftOut(ctx, func(i int, f likelihood.Latent) { leftOut[i] = f }); err != nil {
			return nil, err
		}
		sites, done := refiner.Refine(t.Rows, t.Sites, leftOut)
		if done {
			return m, nil
		}
		if t, err = t.onSites(sites); err != nil {
			return nil, err
		}
		p = t.Problem(h)
		posterior, err = solve.Condition(ctx, t.Solver, &p)
	}
	return nil, cmp.Or(err, fmt.Errorf("the likelihood's sites do not settle, so it is %w", check.ErrNotFinite))
}

// model estimates the trend's coefficients.
func (t Task) model(h Hyper, posterior solve.Posterior, constant float64) (*Model, error) {
	gram, logDet := posterior.Evidence()
	gls, err := data.LeastSquares(gram)
	if err != nil {
		return nil, err
	}
	f := &Function{
		kernel: h.Kernel, likelihood: h.Likelihood, limits: t.Limits,
		process: posterior, trend: t.Trend, gls: gls,
		anchors: cmp.Or(solve.InducingPoints(posterior), t.Rows.X),
	}
	targets := t.Sites.Targets
	if t.Rows.Len() == 0 && !h.Likelihood.Identity() { // a summary's points stand for its rows
		targets = f.latentMeans(f.anchors)
	}
	f.likelihood = h.Likelihood.Over(targets)
	return &Model{Task: t, Hyper: h, Posterior: posterior, Function: f, LogLikelihood: constant - (gls.Misfit+logDet)/2}, nil
}

// needRows returns an error if m has none for the named call.
func (m *Model) needRows(call string) error {
	if m.Summary != nil {
		return check.Unsupported("%s needs the model's rows, and a model from a Summary keeps none", call)
	}
	return nil
}

// needGaussian returns the likelihood, or an error if the named call cannot take it.
func (h Hyper) needGaussian(call string) (likelihood.Gaussian, error) {
	g, ok := h.Likelihood.(likelihood.Gaussian)
	if !ok {
		return g, check.Unsupported("%s needs a Gaussian likelihood", call)
	}
	return g, nil
}

// Gradient differentiates LogLikelihood as a solver does, and in the likelihood's variables.
func (m *Model) Gradient(ctx context.Context) (g solve.Gradient, byVariable []float64, err error) {
	if err := m.needRows("LogLikelihoodGradient"); err != nil {
		return g, nil, err
	}
	var byRow []float64
	if _, refines := m.Likelihood.(likelihood.Refiner); refines {
		byRow = make([]float64, m.Rows.Len())
	}
	if g, err = m.Posterior.Gradient(ctx, m.Function.gls.Mix, byRow); err != nil {
		return g, nil, err
	}
	return g, m.Likelihood.Gradient(g.Noise, byRow), nil
}

// SettledTrend returns the trend with its estimated coefficients.
func (m *Model) SettledTrend() *data.Trend { return m.Trend.Settled(&m.Function.gls) }
