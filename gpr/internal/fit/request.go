package fit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Request is the data and the options of one call to Fit or Search.
type Request struct {
	All      model.Spec
	Distinct model.Spec // the rows to learn from
	Options  *option.Set

	// MayWarp reports that nothing is stated in the units of y, which a warp would change.
	MayWarp bool
	// MayWiden reports that every variance is either learned with priors, or 0.
	MayWiden bool
}

// NewRequest checks and copies the data.
func NewRequest(x *mat.Dense, y []float64, set *option.Set) (*Request, error) {
	spec, err := set.Spec(x, y, data.Mean{Basis: data.Constant})
	if err != nil {
		return nil, err
	}
	if _, err := spec.Task(likelihood.Gaussian{}); err != nil { // so that an error names the caller's own row
		return nil, err
	}
	if set.Warm != nil && set.Warm.Rows.Columns() != spec.Rows.Columns() {
		return nil, fmt.Errorf("WithWarmStart: x has %d columns, but the model has %d", spec.Rows.Columns(), set.Warm.Rows.Columns())
	}
	r := &Request{All: spec, Distinct: spec, Options: set}
	if set.Noise == nil && !set.MaximumLikelihood {
		r.Distinct = spec.Subset(spec.Rows.Distinct())
	}
	free := (set.PointNoise == nil || set.EstimatedNoise) && !r.limitsVariance()
	r.MayWarp = free && set.Noise == nil && spec.Mean.Basis == data.Constant
	r.MayWiden = free && (set.Noise == nil || *set.Noise == 0) && !set.MaximumLikelihood
	return r, nil
}

// kernel returns the one to learn, or nil for the default.
func (r *Request) kernel() kernel.Kernel {
	if r.Options.Kernel == nil && r.Options.Warm != nil {
		return r.Options.Warm.Kernel
	}
	return r.Options.Kernel
}

// limitsVariance reports whether the caller fixed or bounded a variance of the kernel.
func (r *Request) limitsVariance() bool {
	return slices.ContainsFunc(kernel.Params(r.kernel()), func(p kernel.Param) bool {
		return strings.HasPrefix(p.Name, "variance") && (p.Fixed || p.Min > 0 || p.Max > 0)
	})
}

// Likelihood returns the one to learn, under a warp.
func (r *Request) Likelihood(w likelihood.Warp) likelihood.Likelihood {
	if r.Options.Noise != nil {
		return likelihood.Gaussian{Variance: *r.Options.Noise, Known: true, Warping: w}
	}
	return likelihood.Gaussian{Warping: w}
}

// Learn learns what the options ask for, from some of the rows. With an error, it
// returns what the package's Learn does.
func (r *Request) Learn(ctx context.Context, from model.Spec, effort learn.Effort) (Estimate, error) {
	c := Config{Spec: from, Kernel: r.kernel(), Likelihood: r.Likelihood(likelihood.Warp{}), Effort: effort, Automatic: r.Options.Solver == nil, Thorough: true, Widen: r.MayWiden}
	if r.Options.Surrogate {
		c.Automatic = false
		c.Thorough = false
		c.Widen = false
	}
	if r.Options.Kernel != nil {
		c.Given = learn.Trusted
	}
	warm := r.Options.Warm
	if warm == nil {
		return Learn(ctx, c)
	}
	if r.Options.Kernel == nil && r.MayWarp {
		c.Likelihood = r.Likelihood(warm.Likelihood.Warp())
	}
	earlier, err := c.variablesOf(warm)
	if err != nil {
		return Estimate{}, err
	}
	c.From = learn.Widen(earlier, 1/r.Options.WarmAllowance)
	c.Warm = true
	return Learn(ctx, c)
}

// Finish solves all the rows with an estimate. It returns that with its final allowance.
func (r *Request) Finish(ctx context.Context, e Estimate) (Estimate, *model.Model, error) {
	var err error
	if s, local := e.Solver.(neighbors.Solver); local && r.MayWiden {
		if e, err = e.calibrated(ctx, r.Distinct, s); err != nil {
			return e, nil, err
		}
	}
	t, err := r.All.Task(e.Hyper().Likelihood)
	if err != nil {
		return e, nil, err
	}
	if r.Options.Solver == nil && !r.Options.Surrogate {
		p := t.Problem(e.Hyper())
		e.Solver = defaultSolver(&p)
	}
	m, err := e.solve(ctx, t)
	return e, m, err
}

// variablesOf returns those of an earlier model, in the units of c's data.
func (c Config) variablesOf(earlier *model.Model) ([]learn.Variable, error) {
	t, err := c.Spec.Task(c.Likelihood)
	if err != nil {
		return nil, err
	}
	c.Kernel = earlier.Kernel
	c.Given = learn.Starts
	config, err := c.variables(t)
	if err != nil {
		return nil, err
	}
	for i, v := range config.Extras {
		config.Extras[i].Start = v.Coordinate(earlier.Likelihood.Noise())
	}
	return learn.Variables(config)
}
