package classify

import (
	"cmp"
	"context"
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/anatomy"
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
	set, err := option.Collect(opts, option.Resources, option.Learning)
	if err != nil {
		return nil, check.From("classify.Fit", err)
	}
	t, err := newTable(x, labels, set.Limits, true)
	if err != nil {
		return nil, failed(err)
	}
	m, err := t.fit(ctx, cmp.Or(set.Kernel, kernel.Matern52()), set.Effort)
	return m, failed(err)
}

func (t table) fit(ctx context.Context, form kernel.Kernel, options learn.Effort) (*Model, error) {
	_, cols := t.x.Dims()
	if err := cmp.Or(kernel.Validate(form, cols), check.Latitudes(form, t.x)); err != nil {
		return nil, err
	}
	l, how := t.approximate(), exactly
	var pools []pool
	if !options.MaximumLikelihood {
		pools = findPools(form, t.x)
		how = roughly
	}
	config := learn.Config{
		Kernel: form, X: t.x, Variance: latentVariance, Effort: options,
		Tolerance: options.ToleranceFor(len(t.indices), learn.Rough), // labels pin no parameter down to many digits
	}
	best, err := learn.Maximize(ctx, config, func(k kernel.Kernel, _ []float64) (e learn.Evaluation, err error) {
		t.limits.MakeRoom(footprint(len(t.indices), len(t.classes), true))
		if e.LogLikelihood, err = l.solve(ctx, k, how); err != nil {
			return e, err
		}
		if e.ByParam, err = l.gradient(ctx); err != nil {
			return e, err
		}
		for _, p := range pools {
			e.LogPrior += p.logPrior(e.ByParam, kernel.Params(k))
		}
		return e, nil
	})
	if err != nil {
		return nil, err
	}
	m, err := t.condition(ctx, l, best.Kernel, true)
	if err != nil {
		return nil, err
	}
	m.report = gpr.Report{Stop: best.Stop, Evaluations: best.Evaluations, AtBound: best.AtBound}
	return m, nil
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
	before := math.MaxInt // the column of the last parameter, if that was a length
	for i, param := range kernel.Params(adapted) {
		if roles[i].Kind != anatomy.Length || len(roles[i].Columns) != 1 {
			before = math.MaxInt
			continue
		}
		column := roles[i].Columns[0]
		if column <= before {
			pools = append(pools, nil)
		}
		before = column
		if !param.Fixed && data.Varies(x, column) {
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
