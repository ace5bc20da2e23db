package classify

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// latentVariance is the unit of the kernel's variances in a fit: that of the
// logistic distribution, which plays the part of the noise.
const latentVariance = math.Pi * math.Pi / 3

// Fit learns the kernel's parameters from raw data. Labels are any integers, of
// two values or more. The default kernel is Matérn 5/2 with a length for each
// column. Unlike New, it corrects the posterior's mean for skew, which gives
// sharper probabilities. If ctx is cancelled, Fit returns its error.
//
// It takes WithKernel, WithMaximumLikelihood, WithRestarts, WithProgress,
// WithWorkers and WithMemoryLimit.
func Fit(ctx context.Context, x *mat.Dense, labels []int, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect("classify.Fit", opts, option.Resources, option.Learning)
	if err != nil {
		return nil, err
	}
	m, err := prepare(x, labels, set, true)
	if err != nil {
		return nil, err
	}
	form := cmp.Or(set.Kernel, kernel.Matern52())
	plan, err := learn.NewPlan(form, m.x, latentVariance)
	if err != nil {
		return nil, err
	}
	l := m.newLaplace()
	var pools []pool
	if !set.MaximumLikelihood { // labels pin no parameter down to many digits
		pools, plan.Rough, l.settled = findPools(form, m.x), true, rough
	}
	var likelihood float64
	if show := set.Progress; show != nil {
		set.Progress = func(k kernel.Kernel, _ float64) { show(k, likelihood) } // without the pools' prior
	}
	best, err := plan.Maximize(ctx, set, len(labels), func(k kernel.Kernel, _ []float64) (value float64, grad []float64, err error) {
		if likelihood, err = l.solve(ctx, k); err == nil {
			grad, err = l.gradient(ctx)
		}
		if err != nil {
			return 0, nil, err
		}
		value = likelihood
		for _, p := range pools {
			value += p.logPrior(grad, kernel.Params(k))
		}
		return value, grad, nil
	})
	if err != nil {
		return nil, err
	}
	m.recentered, m.report = true, gpr.Report{Stop: best.Stop, Evaluations: best.Evaluations, AtBound: best.AtBound}
	return m.condition(ctx, l, best.Kernel)
}

// A pool is one kernel's free lengths. A label holds little information, and
// many independent lengths overfit it, so a prior draws their logs together.
type pool []length

type length struct {
	param  int
	extent float64 // of its column
}

// poolSpread is that prior's standard deviation. Much less cannot set irrelevant
// columns aside, and much more overfits a few hundred rows of thirty columns.
const poolSpread = 0.5

func findPools(form kernel.Kernel, x *mat.Dense) (pools []pool) {
	adapted, roles := kernel.Adapt(form, x)
	varying, before := learn.Varying(x), math.MaxInt
	for i, param := range kernel.Params(adapted) {
		if roles[i].Kind != kernel.KindLength || len(roles[i].Columns) != 1 {
			before = math.MaxInt
			continue
		}
		column := roles[i].Columns[0]
		if column <= before {
			pools = append(pools, nil)
		}
		_, varies := slices.BinarySearch(varying, column)
		if before = column; !param.Fixed && varies {
			pools[len(pools)-1] = append(pools[len(pools)-1], length{i, roles[i].Scale})
		}
	}
	return pools
}

// logPrior returns the pool's log density, up to a constant, and adds its gradient to grad.
func (p pool) logPrior(grad []float64, params []kernel.Param) (value float64) {
	logs, mean := make([]float64, len(p)), 0.0
	for i, l := range p {
		logs[i] = math.Log(params[l.param].Value / l.extent)
		mean += logs[i] / float64(len(p))
	}
	for i, l := range p {
		z := (logs[i] - mean) / poolSpread
		value -= z * z / 2
		grad[l.param] -= z / poolSpread
	}
	return value
}
