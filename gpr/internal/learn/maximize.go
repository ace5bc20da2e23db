package learn

import (
	"context"
	"errors"
	"fmt"
	"math"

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
	Kernel       kernel.Kernel
	Extras       []float64
	LogPosterior float64 // up to a constant
	AtBound      []string
	Stop         string
	Evaluations  int
}

// Maximize climbs the objective plus the priors, for data of this many rows.
func (p *Plan) Maximize(ctx context.Context, set *option.Set, rows int, objective Objective) (Result, error) {
	// The likelihood's curvature grows with the rows, so this tolerance settles
	// the parameters to about the same number of digits at any size.
	settings := lbfgs.Settings{Tolerance: 1e-6 * float64(rows), MaxStep: 2.5, Evaluations: 200 + 10*len(p.Variables)}
	if set.MaximumLikelihood {
		settings.Tolerance /= 1000
	}
	var start []float64
	for _, v := range p.Variables {
		start, settings.Low, settings.High = append(start, v.Start), append(settings.Low, v.Low), append(settings.High, v.High)
	}
	var failure error
	best, err := lbfgs.Minimize(func(point, grad []float64) (float64, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		value, slopes, err := objective(p.At(point))
		if errors.Is(err, infer.ErrSingular) || errors.Is(err, infer.ErrNotFinite) {
			failure = err
			return math.Inf(1), nil
		} else if err != nil {
			return 0, err
		}
		for i, v := range p.Variables {
			if i < len(p.free) {
				grad[i] = -slopes[p.free[i]]
			} else {
				grad[i] = -slopes[len(p.values)+i-len(p.free)]
			}
			if z := (point[i] - v.Center) / v.Spread; !set.MaximumLikelihood {
				value -= z * z / 2
				grad[i] += z / v.Spread
			}
		}
		return -value, nil
	}, start, settings)
	if errors.Is(err, lbfgs.ErrStart) {
		if err = failure; err == nil {
			err = fmt.Errorf("gpr: %w", lbfgs.ErrStart)
		}
	}
	if err != nil {
		return Result{}, err
	}
	r := Result{LogPosterior: -best.Value, Stop: string(best.Stop), Evaluations: best.Evaluations}
	r.Kernel, r.Extras = p.At(best.X)
	for i, v := range p.Variables {
		if best.X[i] <= v.Low || best.X[i] >= v.High {
			r.AtBound = append(r.AtBound, v.Name)
		}
	}
	return r, nil
}
