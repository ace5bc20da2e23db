package multi

import (
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/search"
	"github.com/krige-go/krige/kernel"
)

const (
	// clearly is the gain in log probability that it takes to leave a plainer model: odds of 20 to 1.
	clearly = 3
	// Up to fewRows, an optimum is so flat that where the optimiser stops can move the error by a tenth.
	fewRows = 128
	// weightCost is what each weight between two outputs must gain. On generated outputs that are
	// unrelated, chance seldom gives as much.
	weightCost = 1.5
	// roughCost is what a rougher kernel must gain. A few rows cannot tell, and then smoother is likelier.
	roughCost = 1
	// Neighbours compare an output's models on judgedRows, with scatteredRows among them, as in gpr.Search.
	judgedRows, scatteredRows = 8192, 2048
)

// A learned is a process whose hyperparameters are known.
type learned struct {
	fit.Estimate
	request *fit.Request
}

// unwidened returns the kernel and the noises without their allowance.
func (l learned) unwidened() (kernel.Kernel, []float64) {
	plain := l.Widened(1)
	return plain.Kernel, plain.Extras
}

// learnAlone learns one column as gpr.Fit would.
func learnAlone(ctx context.Context, c column, set option.Set) (learned, error) {
	request, err := fit.NewRequest(c.x, c.values, &set)
	if err != nil {
		return learned{}, err
	}
	config := request.Config(request.Distinct, set.Effort)
	if len(c.values) > fewRows {
		config.Precision = learn.Rough
	}
	e, err := fit.Learn(ctx, config)
	return learned{e, request}, err
}

// warmConfig is for a kernel that has a good start. Fits with the same rows and guide can be compared.
func warmConfig(r *fit.Request, on model.Spec, k, guide kernel.Kernel) fit.Config {
	config := r.Config(on, r.Options.Effort)
	config.Kernel, config.Guide = k, guide
	config.Warm, config.Thorough = true, false
	config.Precision = learn.Rough
	return config
}

// A member is an output with the model that it would have alone.
type member struct {
	column
	learned
	family, guide kernel.Kernel
	judged        model.Spec
	logSlope      float64 // of its values in those before any warp, summed over the judged rows
}

// posterior returns a log posterior that can be compared across warps.
func (m member) posterior() float64 { return m.LogPosterior + m.logSlope }

// again returns m as it is learned with some kernel, from where it ended.
func (m member) again(ctx context.Context, family kernel.Kernel) (_ member, err error) {
	config := warmConfig(m.request, m.judged, family, m.guide)
	config.From = m.Variables
	m.family = family
	m.Estimate, err = fit.Learn(ctx, config)
	return m, err
}

// newMember is learnAlone, and then tries rougher kernels unless the caller gave one. Across
// a gap, that decides how much an output goes by the others.
func newMember(ctx context.Context, c column, set option.Set) (member, error) {
	first, err := learnAlone(ctx, c, set)
	if err != nil {
		return member{}, err
	}
	best := member{column: c, learned: first, guide: first.Kernel, judged: first.request.Distinct}
	if first.ByNeighbors() {
		if best.judged, err = fit.Sample(ctx, best.judged, best.guide, judgedRows, scatteredRows); err != nil {
			return best, err
		}
	}
	if best, err = best.again(ctx, set.Kernel); err != nil || set.Kernel != nil {
		return best, err
	}
	for _, family := range []kernel.Kernel{kernel.Matern32(), kernel.Matern12()} {
		rougher, err := best.again(ctx, family)
		if err != nil || rougher.LogPosterior < best.LogPosterior+roughCost {
			return best, err
		}
		best = rougher
	}
	return best, nil
}

// warped returns the member under the warp that suits it, which may be none.
func (m member) warped(ctx context.Context) (member, error) {
	w := search.LikeliestWarp(ctx, m.judged, m.Estimate, m.values)
	if w.Identity() {
		return m, nil
	}
	next := m
	next.warp = likelihood.Warp{Center: m.center + m.scale*w.Center, Width: m.scale * w.Width}
	next.values = make([]float64, len(m.values))
	for i, v := range m.values {
		next.values[i], _ = w.Apply(v)
	}
	if err := next.standardise(); err != nil {
		return m, err
	}
	next.judged.Rows = data.Rows{X: m.judged.Rows.X}
	for _, v := range m.judged.Rows.Y {
		z, slope := w.Apply(v)
		next.judged.Rows.Y = append(next.judged.Rows.Y, (z-next.center)/next.scale)
		next.logSlope += math.Log(slope / next.scale)
	}
	next, err := next.again(ctx, m.family)
	if err != nil || next.posterior() < m.posterior()+clearly {
		return m, err
	}
	return next, nil
}
