// Package fit learns the hyperparameters of a regression. [Learn] takes a Config and
// returns an Estimate. A [Request] turns the caller's options into one.
package fit

import (
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Config says what to learn from which data.
type Config struct {
	Spec       model.Spec
	Kernel     kernel.Kernel // nil for the default
	Likelihood likelihood.Likelihood
	Effort     learn.Effort

	// These are as in learn.Config.
	Given        learn.Belief
	Expectations *learn.Expectations
	Warm         bool
	From         []learn.Variable
	// Earlier is nil, or an estimate whose sites and noise function to start from.
	Earlier *Estimate

	// Automatic says that no solver was asked for, so that neighbours may stand in for the Spec's.
	Automatic bool
	// Guide is nil, or a kernel by which to find neighbours. Fits that share one can be compared.
	Guide kernel.Kernel
	// Thorough looks for periods, follows any structure in the residuals, and drops weak
	// columns. It also tries other starts if the result is hardly better than noise.
	Thorough bool
	// Precision is that of an exact or a sparse likelihood's optimum.
	Precision learn.Precision
	// Budget is 0, or the most evaluations that one start may take.
	Budget int
	// Widen applies the allowance for uncertain hyperparameters.
	Widen bool
}

// An Estimate is all that is learned about a model.
type Estimate struct {
	learn.Result
	Likelihood likelihood.Likelihood // with the learned law: Hyper has its noise
	Effects    []data.Effect         // that the mean had beside the one that was asked for
	Solver     solve.Solver          // of the last stage, with any choices that it made
	Allowance  float64               // the factor on the variances in Result

	sites   likelihood.Sites // that were learned from, under a law
	sitesOf *mat.Dense       // the inputs of their rows
	noise   noiseFit         // of an uneven law
}

// task returns some rows on the estimate's own sites, if they are of those rows and suit
// a likelihood, and otherwise on its first ones.
func (e Estimate) task(s model.Spec, l likelihood.Likelihood) (model.Task, error) {
	s.Mean.Effects = e.Effects
	if e.hasSites(s, l) {
		return s.OnSites(e.sites)
	}
	return s.Task(l)
}

func (e Estimate) hasSites(s model.Spec, l likelihood.Likelihood) bool {
	return e.sitesOf == s.Rows.X && l.Name() == e.Likelihood.Name() && l.Warp == e.Likelihood.Warp
}

// Hyper returns the learned hyperparameters.
func (e Estimate) Hyper() model.Hyper {
	return model.Hyper{Kernel: e.Kernel, Likelihood: e.Likelihood.With(e.Extras)}
}

// NoiseCost returns what the detail in a noise function costs, in log probability. LogPosterior
// leaves it out.
func (e Estimate) NoiseCost() float64 { return e.noise.cost }

// ByNeighbors reports whether the estimate is of their likelihood.
func (e Estimate) ByNeighbors() bool {
	_, local := e.Solver.(neighbors.Solver)
	return local
}

// Model solves some rows with the estimate.
func (e Estimate) Model(ctx context.Context, s model.Spec) (*model.Model, error) {
	s.Solver = e.Solver
	t, err := e.task(s, e.Hyper().Likelihood)
	if err == nil && e.sitesOf != s.Rows.X {
		t, err = t.Settle(ctx, e.Final(s.Rows), model.Roughly)
	}
	if err != nil {
		return nil, err
	}
	return t.Solve(ctx, e.Final(s.Rows))
}

// Final returns the hyperparameters of a finished model.
func (e Estimate) Final(rows data.Rows) model.Hyper {
	h := e.Hyper()
	if floor := noiseFloor(rows, h); floor > negligibleFloor*h.Likelihood.Noise {
		h.Jitter = floor
	}
	return h
}

const (
	// A table is wide if it has manyColumns, and under rowsPerColumn for each. On others
	// the search for the best columns gains nothing, and would double the time.
	manyColumns, rowsPerColumn = 6, 10

	// mostWarpedVariance is an sd of 5 in logs. Far from the data, more would put nearly
	// all the weight beyond the warp's knees.
	mostWarpedVariance = 25
)

// Learn maximises the posterior. With an error, it still returns the best estimate so
// far, whose Kernel is nil if there is none.
func Learn(ctx context.Context, c Config) (Estimate, error) {
	all, err := c.Spec.Task(c.Likelihood)
	if err != nil {
		return Estimate{}, err
	}
	config, err := c.variables(all)
	if err != nil {
		return Estimate{}, err
	}
	if c.Thorough {
		config.Residuals = all.Targets[0]
	}
	l := learner{Config: c, all: all, config: config, best: Estimate{Likelihood: c.Likelihood, Effects: c.Spec.Mean.Effects, Solver: c.Spec.Solver, Allowance: 1}}
	if c.Earlier != nil {
		if c.Earlier.Likelihood.Name() == c.Likelihood.Name() {
			l.best.noise = c.Earlier.noise
		}
		if c.Earlier.hasSites(c.Spec, c.Likelihood) {
			l.best.sites, l.best.sitesOf = c.Earlier.sites, c.Earlier.sitesOf
		}
	}
	err = l.learn(ctx)
	e := l.best
	if c.Widen && e.Kernel != nil && e.Likelihood.Linear() {
		parameters := e.Parameters()
		if c.Expectations != nil {
			parameters *= freeShare
		}
		e.Allowance = allowance(c.Spec.Rows.Len(), parameters)
		e.Result = e.Widened(e.Allowance)
	}
	return e, err
}

func isWide(r data.Rows) bool {
	columns := len(data.Varying(r.X))
	return columns >= manyColumns && r.Len() < rowsPerColumn*columns
}

// variables returns the part of a learn.Config that says what there is to learn.
func (c Config) variables(t model.Task) (learn.Config, error) {
	variance, err := t.Variance(c.Likelihood)
	if err != nil {
		return learn.Config{}, err
	}
	config := learn.Config{
		Kernel: c.Kernel, X: t.Rows.X, Variance: variance,
		Given: c.Given, Expectations: c.Expectations, Warm: c.Warm, From: c.From, Effort: c.Effort, Budget: c.Budget,
		Select:  !c.Effort.MaximumLikelihood && isWide(t.Rows),
		Extents: data.Extents(t.Rows.X),
	}
	if outputs := c.Likelihood.Outputs; outputs != nil {
		config.Extras = learn.Noises(variance, outputs.Noises)
	} else if !c.Likelihood.Known {
		config.Extras = []learn.Variable{learn.Noise(variance)}
	}
	if !c.Likelihood.Warp.Identity() || !c.Likelihood.Warps() {
		config.MaxVariance = mostWarpedVariance / variance
	}
	return config, nil
}

// noBetterThanNoise returns a test of whether a log likelihood is within chance of
// that of pure noise.
func noBetterThanNoise(t model.Task) func(logLikelihood float64) bool {
	const (
		perRow = 0.02 // what a model gains by explaining 4% of the variance
		chance = 3    // odds of 20 to 1
	)
	sd := data.RootMeanSquare(t.Targets[0])
	if sd == 0 {
		return nil
	}
	rows := float64(t.Rows.Len())
	ofNoise := t.Constant() - rows*(math.Log(sd)+0.5)
	return func(logLikelihood float64) bool { return logLikelihood < ofNoise+perRow*rows+chance }
}
