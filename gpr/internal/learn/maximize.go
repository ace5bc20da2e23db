package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/kernel"
)

// An Objective returns a log likelihood, with its gradient in the logs of all of
// k's parameters and then of the extras. The search steps back from an error
// that wraps infer.ErrSingular or infer.ErrNotFinite, and ends at any other.
type Objective func(k kernel.Kernel, extras []float64) (value float64, grad []float64, err error)

// A Result is the best point that a search found.
type Result struct {
	Kernel        kernel.Kernel
	Extras        []float64
	LogLikelihood float64
	LogPosterior  float64 // the priors count as 0 at their peaks
	AtBound       []string
	Stop          string
	Evaluations   int

	Variables []Variable // which start at this point, for Plan.Follow
	Memory    lbfgs.Memory
}

// Interrupted is the Stop of a search that an error ended.
const Interrupted = "interrupted"

// An ascent is the state of Maximize.
type ascent struct {
	*Plan
	set       *option.Set
	rows      int
	objective Objective

	best    Result
	point   []float64 // of best
	failure error     // why the objective last failed
}

// Maximize climbs the objective plus the priors, for data of this many rows, from
// each start that is worth trying. With an error, it still returns the best
// point so far, whose Kernel is nil if there is none.
func (p *Plan) Maximize(ctx context.Context, set *option.Set, rows int, objective Objective) (Result, error) {
	a := ascent{Plan: p, set: set, rows: rows, objective: objective}
	a.best.LogPosterior, a.best.LogLikelihood = math.Inf(-1), math.Inf(-1)
	err := a.climbAll(ctx)
	if err == nil && a.poor() && p.distrust() {
		a.best.LogPosterior = math.Inf(-1)
		err = a.climbAll(ctx)
	}
	if a.point == nil {
		return Result{}, cmp.Or(err, a.failure, fmt.Errorf("gpr: %w", lbfgs.ErrStart))
	}
	r := a.best
	r.Kernel, r.Extras = p.At(a.point)
	r.Variables = slices.Clone(p.Variables)
	for i, v := range p.Variables {
		if r.Variables[i].Start = a.point[i]; min(a.point[i]-v.Low, v.High-a.point[i]) < 1e-9 {
			r.AtBound = append(r.AtBound, v.Name)
		}
	}
	return r, err
}

func (a *ascent) poor() bool { return a.point == nil || a.best.LogLikelihood < a.Floor }

func (a *ascent) climbAll(ctx context.Context) error {
	var tried [][]float64
	for start, patient := range a.starts(a.set, a.poor) {
		if slices.ContainsFunc(tried, func(old []float64) bool { return slices.Equal(old, start) }) {
			continue
		}
		tried = append(tried, start)
		if err := a.climb(ctx, start, patient); err != nil {
			return err
		}
		a.Memory = nil
	}
	return nil
}

var errBehind = errors.New("the climb is behind an earlier one")

// climb runs L-BFGS once. Unless it is patient, it gives up when it has not soon
// passed the best point so far.
func (a *ascent) climb(ctx context.Context, start []float64, patient bool) error {
	// The likelihood's curvature grows with the rows, so this tolerance settles
	// the parameters to about the same number of digits at any size.
	settings := lbfgs.Settings{Tolerance: 1e-6 * float64(a.rows), MaxStep: 2.5, Evaluations: 200 + 10*len(start), Memory: a.Memory}
	if a.set.MaximumLikelihood {
		settings.Tolerance /= 1000
	} else if a.Rough {
		settings.Tolerance = max(settings.Tolerance, 0.05)
	}
	// L-BFGS counts strides from the start. A period's stride shifts the last cycle by a third of a turn.
	strides, point := make([]float64, len(start)), make([]float64, len(start))
	for i, v := range a.Variables {
		if strides[i] = 1; v.role.kind == kernel.KindPeriod {
			strides[i] = min(1, math.Exp(start[i])/3)
		}
		settings.Low, settings.High = append(settings.Low, (v.Low-start[i])/strides[i]), append(settings.High, (v.High-start[i])/strides[i])
	}
	// A later climb must win by more than chance, so that rounding never picks among equals.
	ahead, rival, last := false, a.best.LogPosterior+100*settings.Tolerance, a.best.Evaluations+15+len(start)
	found, err := lbfgs.Minimize(func(steps, grad []float64) (float64, error) {
		if !patient && !ahead && a.best.Evaluations >= last {
			return 0, errBehind
		}
		for i, step := range steps {
			point[i] = start[i] + step*strides[i]
		}
		likelihood, posterior, err := a.evaluate(ctx, point, grad)
		for i, stride := range strides {
			grad[i] *= -stride
		}
		if posterior > rival {
			ahead, rival, a.point = true, posterior, slices.Clone(point)
			a.best.LogLikelihood, a.best.LogPosterior, a.best.Stop = likelihood, posterior, Interrupted
		}
		return -posterior, err
	}, make([]float64, len(start)), settings)
	if err == nil && ahead {
		a.best.Stop, a.best.Memory = string(found.Stop), found.Memory
	}
	if err == errBehind || err == lbfgs.ErrStart {
		return nil
	}
	return err
}

// evaluate sets grad to the posterior's gradient. A point to step back from has
// a posterior of -Inf.
func (a *ascent) evaluate(ctx context.Context, point, grad []float64) (likelihood, posterior float64, err error) {
	if err := ctx.Err(); err != nil {
		return 0, math.Inf(-1), err
	}
	a.best.Evaluations++
	k, extras := a.At(point)
	likelihood, slopes, err := a.objective(k, extras)
	if errors.Is(err, infer.ErrSingular) || errors.Is(err, infer.ErrNotFinite) {
		a.failure = err
		return 0, math.Inf(-1), nil
	} else if err != nil {
		return 0, math.Inf(-1), err
	}
	posterior, sum := likelihood, likelihood
	for i, v := range a.Variables {
		if i < len(a.free) {
			grad[i] = slopes[a.free[i]]
		} else {
			grad[i] = slopes[len(a.values)+i-len(a.free)]
		}
		if prior, slope := v.prior(point[i]); !a.set.MaximumLikelihood {
			posterior, grad[i] = posterior+prior, grad[i]+slope
		}
		sum += grad[i] * grad[i]
	}
	if !infer.Finite(sum) {
		return 0, math.Inf(-1), nil
	}
	if a.set.Progress != nil {
		a.set.Progress(k, likelihood)
	}
	return likelihood, posterior, nil
}
