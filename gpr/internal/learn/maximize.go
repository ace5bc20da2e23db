package learn

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
)

// An Objective evaluates a model. The optimiser steps back from an error that is
// check.Numerical, and ends at any other.
type Objective func(k kernel.Kernel, extras []float64) (Evaluation, error)

// An Evaluation is an objective's value. Its gradient is kernel.AddGradient's for all of the
// kernel's parameters, and in the coordinates of the extras.
type Evaluation struct {
	LogLikelihood     float64
	LogPrior          float64 // any beside those of the variables
	ByParam, ByExtras []float64
}

// A Result is the best point that was found.
type Result struct {
	Kernel        kernel.Kernel
	Extras        []float64
	LogLikelihood float64
	LogPosterior  float64 // the priors count as 0 at their modes
	Gain          float64 // in that, since the first point
	AtBound       []string
	Stop          string
	Evaluations   int

	Variables []Variable // which start at this point, for Config.From
	Curvature lbfgs.Memory

	space *space
}

// interrupted is the Stop of a search that an error ended.
const interrupted = "interrupted"

// An optimizer is the state of Maximize.
type optimizer struct {
	Config
	*space
	objective Objective
	periods   map[int][]float64 // in each column whose spectrum was needed

	best        optimum
	evaluations int
	first       float64 // the posterior at the first of them
	failure     error   // why the objective last failed
}

// An optimum is the best point that one start led to. The point is nil if there was none.
type optimum struct {
	point                 []float64
	likelihood, posterior float64
	stop                  string
	curvature             lbfgs.Memory
}

// Maximize maximises the objective plus the priors, from each start that is worth
// trying. With an error, it still returns the best point so far, whose Kernel is nil
// if there is none.
func Maximize(ctx context.Context, c Config, objective Objective) (Result, error) {
	s, err := newSpace(c)
	if err != nil {
		return Result{}, err
	}
	o := &optimizer{Config: c, space: s, objective: objective, periods: map[int][]float64{}}
	err = o.tryStarts(ctx)
	if err == nil && o.poor() && o.withdrawTrust() {
		err = o.tryStarts(ctx)
	}
	if err == nil {
		err = o.followResiduals(ctx)
	}
	if err == nil {
		err = o.selectColumns(ctx)
	}
	if o.best.point == nil {
		return Result{}, cmp.Or(err, o.failure, lbfgs.ErrStart)
	}
	return o.result(), err
}

func (o *optimizer) result() Result {
	const onBound = 1e-9 // the rounding of a coordinate
	r := Result{
		LogLikelihood: o.best.likelihood, LogPosterior: o.best.posterior, Stop: o.best.stop, Evaluations: o.evaluations,
		Gain: o.best.posterior - o.first, Variables: slices.Clone(o.variables), Curvature: o.best.curvature, space: o.space,
	}
	r.Kernel, r.Extras = o.at(o.best.point)
	for i, v := range o.variables {
		at := o.best.point[i]
		r.Variables[i].Start = at
		if at != dropped && min(at-v.Low, v.High-at) < onBound {
			r.AtBound = append(r.AtBound, v.Name)
		}
	}
	return r
}

// Widened returns the result with its variances and noise multiplied by a factor,
// within any bounds that the caller set. That leaves the mean of the process as it is.
func (r Result) Widened(factor float64) Result {
	var point []float64
	for _, v := range Widen(r.Variables, factor) {
		point = append(point, v.Start)
	}
	r.Kernel, r.Extras = r.space.at(point)
	return r
}

// Widen returns some variables whose variances and noise start a factor higher.
func Widen(variables []Variable, factor float64) []Variable {
	variables = slices.Clone(variables)
	for i, v := range variables {
		if v.role.kind == anatomy.Variance || v.role.kind == noiseKind {
			variables[i].Start += math.Log(factor)
		}
	}
	return variables
}

func (o *optimizer) poor() bool {
	return o.best.point == nil || o.Poor != nil && o.Poor(o.best.likelihood)
}

// withdrawTrust undoes Trusted, and reports whether that changed anything.
func (o *optimizer) withdrawTrust() (changed bool) {
	for i, v := range o.variables {
		changed = changed || v.Prior.second != 0
		o.variables[i].Prior.second = 0
	}
	return changed
}

// tryStarts replaces any earlier result, whose priors may have been different.
func (o *optimizer) tryStarts(ctx context.Context) error {
	o.best.posterior = math.Inf(-1)
	var tried [][]float64
	for start, patient := range o.starts() {
		if slices.ContainsFunc(tried, func(old []float64) bool { return slices.Equal(old, start) }) {
			continue
		}
		tried = append(tried, start)
		if _, err := o.optimize(ctx, start, patient); err != nil {
			return err
		}
	}
	return nil
}

const (
	// longestStep in any coordinate is a factor of 12.
	longestStep = 2.5
	// One start may take baseBudget evaluations, and variableBudget more for each variable.
	baseBudget, variableBudget = 200, 10
	// patience is how many it gets to take the lead, beside one for each variable.
	patience = 15
	// A later start must win by leadMargin tolerances, so that it never does by how the two stopped.
	leadMargin = 2
	// A period's stride shifts the last cycle by this part of a turn.
	strideTurns = 1.0 / 3
)

var errBehind = errors.New("this start is behind an earlier one")

// optimize runs L-BFGS once, and keeps the result if it is the best so far. Unless it is
// patient, it gives up when it has not soon taken the lead.
func (o *optimizer) optimize(ctx context.Context, start []float64, patient bool) (optimum, error) {
	settings := lbfgs.Settings{
		Tolerance:   o.Tolerance,
		MaxStep:     longestStep,
		Evaluations: cmp.Or(o.Budget, baseBudget+variableBudget*len(start)),
		Memory:      o.Curvature,
		Low:         make([]float64, len(start)),
		High:        make([]float64, len(start)),
	}
	strides := make([]float64, len(start)) // L-BFGS counts these from the start
	for i, v := range o.variables {
		strides[i] = 1
		if v.role.kind == anatomy.Period {
			strides[i] = min(1, strideTurns*math.Exp(start[i]))
		}
		if start[i] != dropped {
			settings.Low[i] = (v.Low - start[i]) / strides[i]
			settings.High[i] = (v.High - start[i]) / strides[i]
		}
	}

	own := optimum{posterior: math.Inf(-1), stop: interrupted}
	rival := o.best.posterior + leadMargin*o.Tolerance
	deadline := o.evaluations + patience + len(start)
	cost := o.selectionCost(start)
	point := make([]float64, len(start))
	negated := func(steps, grad []float64) (float64, error) {
		if !patient && own.posterior <= rival && o.evaluations >= deadline {
			return 0, errBehind
		}
		for i, step := range steps {
			point[i] = start[i] + step*strides[i]
		}
		likelihood, posterior, err := o.evaluate(ctx, point, grad)
		posterior -= cost
		for i, stride := range strides {
			grad[i] *= -stride
		}
		if posterior > own.posterior {
			own.point = slices.Clone(point)
			own.likelihood, own.posterior = likelihood, posterior
		}
		return -posterior, err
	}
	found, err := lbfgs.Minimize(negated, make([]float64, len(start)), settings)
	if err == nil {
		own.stop = string(found.Stop)
		own.curvature = found.Memory
	}
	if own.posterior > rival {
		o.best = own
	}
	o.Curvature = nil
	if err == errBehind || err == lbfgs.ErrStart {
		return own, nil
	}
	return own, err
}

// evaluate sets grad to the posterior's gradient. A point to step back from has
// a posterior of -Inf.
func (o *optimizer) evaluate(ctx context.Context, point, grad []float64) (likelihood, posterior float64, err error) {
	if err := par.Err(ctx); err != nil {
		return 0, math.Inf(-1), err
	}
	o.evaluations++
	k, extras := o.at(point)
	e, err := o.objective(k, extras)
	if check.Numerical(err) {
		o.failure = err
		return 0, math.Inf(-1), nil
	}
	if err != nil {
		return 0, math.Inf(-1), err
	}
	for i, param := range o.free {
		grad[i] = e.ByParam[param]
		if o.variables[i].Linear {
			grad[i] *= o.variables[i].Scale
		}
	}
	copy(grad[len(o.free):], e.ByExtras)
	posterior = e.LogLikelihood + e.LogPrior
	if !o.MaximumLikelihood {
		for i, v := range o.variables {
			if point[i] == dropped {
				grad[i] = 0
				continue
			}
			prior, slope := v.Prior.logDensity(point[i])
			posterior += prior
			grad[i] += slope
		}
		posterior += o.grainPrior(point, grad)
	}
	if !check.Finite(posterior + simd.Dot(grad, grad)) {
		return 0, math.Inf(-1), nil
	}
	if o.evaluations == 1 {
		o.first = posterior
	}
	if o.Progress != nil {
		o.Progress(k, e.LogLikelihood)
	}
	return e.LogLikelihood, posterior, nil
}
