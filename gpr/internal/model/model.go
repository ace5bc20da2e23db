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
	"github.com/krige-go/krige/internal/simd"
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
	if _, err := part.Task(likelihood.Likelihood{}); err != nil {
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

// Task restates the rows as a likelihood's first sites.
func (s Spec) Task(l likelihood.Likelihood) (Task, error) {
	sites, err := l.Start(s.Observed())
	if err != nil {
		return Task{}, err
	}
	return s.OnSites(sites)
}

// OnSites is Task for sites that are already known.
func (s Spec) OnSites(sites likelihood.Sites) (Task, error) {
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
	shared, own := t.Sites.Noises(h.Likelihood.Noise)
	if h.Likelihood.Outputs != nil {
		own = make([]float64, t.Rows.Len())
		for i := range own {
			own[i] = h.Likelihood.NoiseAt(t.Rows.X.Row(i))
		}
	}
	return solve.Problem{
		X: t.Rows.X, Targets: t.Targets, Kernel: h.Kernel,
		Noise: shared, RowNoise: own, Jitter: h.Jitter,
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

	tail *tail // nil unless it followed another model
}

// New solves some rows.
func New(ctx context.Context, s Spec, h Hyper) (*Model, error) {
	t, err := s.Task(h.Likelihood)
	if err != nil {
		return nil, err
	}
	return t.SettleAndSolve(ctx, h, Settled)
}

// Solve conditions on the sites as they are.
func (t Task) Solve(ctx context.Context, h Hyper) (*Model, error) {
	return t.solveBy(h, func(p *solve.Problem) (solve.Posterior, error) { return solve.Condition(ctx, t.Solver, p) })
}

// Restore is Solve for a saved model, with its solver's state.
func (t Task) Restore(ctx context.Context, h Hyper, state []float64) (*Model, error) {
	p := t.Problem(h)
	solver, posterior, err := solve.Restore(ctx, t.Solver, &p, state)
	if err != nil {
		return nil, err
	}
	t.Solver = solver
	h.Jitter = p.Jitter
	return t.solveBy(h, func(*solve.Problem) (solve.Posterior, error) { return posterior, nil })
}

// State returns what Restore or RestoreSummary needs beside the rows and hyperparameters.
func (m *Model) State() []float64 {
	if m.Summary != nil {
		return m.Summary.State()
	}
	return solve.State(m.Posterior)
}

// solveBy has the posterior made, which may raise the jitter.
func (t Task) solveBy(h Hyper, condition func(*solve.Problem) (solve.Posterior, error)) (*Model, error) {
	p := t.Problem(h)
	posterior, err := condition(&p)
	if err != nil {
		return nil, err
	}
	h.Jitter = p.Jitter
	return t.model(h, posterior, t.Constant(), t.Rows.Y)
}

// model estimates the trend's coefficients. Of y, it needs only the least and the greatest.
func (t Task) model(h Hyper, posterior solve.Posterior, constant float64, y []float64) (*Model, error) {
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
	if len(y) == 0 && !h.Likelihood.Identity() { // a summary's points stand for its rows
		y = h.Likelihood.Warp.Undo(f.latentMeans(f.anchors))
	}
	f.likelihood = h.Likelihood.Over(y)
	if t.Rows.Len() > 0 {
		h.Likelihood.Range = f.likelihood.Range
	}
	return &Model{Task: t, Hyper: h, Posterior: posterior, Function: f, LogLikelihood: constant - (gls.Misfit+logDet)/2}, nil
}

// needRows returns an error if m has none for the named call.
func (m *Model) needRows(call string) error {
	if m.Summary != nil {
		return check.Unsupported("%s needs the model's rows, and a model from a Summary keeps none", call)
	}
	return nil
}

// needEven returns an error unless the noise is even and normal, as the named call needs.
func (h Hyper) needEven(call string) error {
	if h.Likelihood.Law != nil {
		return check.Unsupported("%s does not combine with the %s likelihood: learn with WithLikelihood(Gaussian())", call, h.Likelihood.Name())
	}
	return nil
}

// SitesGradient differentiates LogLikelihood with the sites held still. That gives its true
// gradient in the kernel's parameters once they have settled. It also returns the derivative
// in the log of the noise, or of each output's.
func (m *Model) SitesGradient(ctx context.Context) (g solve.Gradient, byLogNoise []float64, err error) {
	var byRow []float64
	outputs := m.Likelihood.Outputs
	if m.Sites.Scales != nil || outputs != nil {
		byRow = make([]float64, m.Rows.Len())
	}
	if g, err = m.Posterior.Gradient(ctx, m.Function.gls.Mix, byRow); err != nil {
		return g, nil, err
	}
	switch {
	case outputs != nil:
		byLogNoise = make([]float64, len(outputs.Noises))
		for i, slope := range byRow {
			output := outputs.Of(m.Rows.X.Row(i))
			byLogNoise[output] += outputs.Noises[output] * slope
		}
		return g, byLogNoise, nil
	case byRow != nil:
		return g, []float64{m.Likelihood.Noise * simd.Dot(byRow, m.Sites.Scales)}, nil
	}
	return g, []float64{m.Likelihood.Noise * g.Noise}, nil
}

// Gradient differentiates LogLikelihood in the logs of all the kernel's parameters, and of
// the likelihood's Params.
func (m *Model) Gradient(ctx context.Context) (byKernel, byLikelihood []float64, err error) {
	if err := m.needRows("LogLikelihoodGradient"); err != nil {
		return nil, nil, err
	}
	g, byLogNoise, err := m.SitesGradient(ctx)
	if err != nil {
		return nil, nil, err
	}
	if _, tunable := m.Likelihood.Law.(likelihood.Tunable); !tunable {
		return g.Params, byLogNoise[:len(m.Likelihood.Params())], nil
	}
	cavities, err := m.Cavities(ctx, m.Hyper, solve.ForSites(m.Solver))
	if err != nil {
		return nil, nil, err
	}
	for _, scores := range m.Likelihood.Scores(m.Observed(), cavities) {
		byLikelihood = append(byLikelihood, data.Sum(scores))
	}
	return g.Params, byLikelihood, nil
}

// SettledTrend returns the trend with its estimated coefficients.
func (m *Model) SettledTrend() *data.Trend { return m.Trend.Settled(&m.Function.gls) }
