package fit

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// On data with no noise, the likelihood rises until the covariance is singular. There the
// first jitter would cost it hundreds, and the optimiser would stall at that cliff. So a
// noise that is learned has a floor, which follows the kernel's variance smoothly.

const (
	// roundingRows is where the solvers' rounding stops growing with the rows.
	roundingRows = 1 << 15
	// negligibleFloor is a share of the noise, under which the finished model has none.
	negligibleFloor = 0.01
)

// floorShare returns the floor for a variance of 1: twice the least pivot that a solver takes.
func floorShare(r data.Rows, l likelihood.Likelihood) float64 {
	if l.Known {
		return 0
	}
	return 2 * solve.LeastPivot(min(r.Len(), roundingRows))
}

func noiseFloor(r data.Rows, h model.Hyper) float64 {
	return floorShare(r, h.Likelihood) * h.Kernel.Eval(r.X.Row(0), r.X.Row(0))
}

// trial solves a task at one point of the optimiser.
func trial(ctx context.Context, t model.Task, k kernel.Kernel, l likelihood.Likelihood) (*model.Model, error) {
	h := model.Hyper{Kernel: k, Likelihood: l}
	h.Jitter = noiseFloor(t.Rows, h)
	return t.Solve(ctx, h)
}

func objective(ctx context.Context, t model.Task, l likelihood.Likelihood) learn.Objective {
	first := data.Slice(t.Rows.X, 0, 1)
	return func(k kernel.Kernel, extras []float64) (learn.Evaluation, error) {
		m, err := trial(ctx, t, k, l.With(extras))
		if err != nil {
			return learn.Evaluation{}, err
		}
		g, byLogNoise, err := m.SitesGradient(ctx)
		if err != nil {
			return learn.Evaluation{}, err
		}
		throughFloor := mat.Column([]float64{g.Noise * floorShare(t.Rows, l)})
		kernel.AddGradient(g.Params, k, throughFloor, first, first)
		return learn.Evaluation{LogLikelihood: m.LogLikelihood, ByParam: g.Params, ByExtras: byLogNoise[:len(extras)]}, nil
	}
}

// leftOut returns a learn.Config's LeftOut. It has no residuals if the solver cannot give them.
func leftOut(ctx context.Context, t model.Task, l likelihood.Likelihood) func(kernel.Kernel, []float64) (*mat.Dense, []float64) {
	return func(k kernel.Kernel, extras []float64) (*mat.Dense, []float64) {
		m, err := trial(ctx, t, k, l.With(extras))
		if err != nil {
			return nil, nil
		}
		residuals, _ := m.Residuals(ctx)
		return t.Rows.X, residuals
	}
}
