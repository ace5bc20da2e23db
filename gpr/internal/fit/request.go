package fit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/neighbors"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/anatomy"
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
	// MayChoose reports that nothing is stated about the noise.
	MayChoose bool
}

// NewRequest checks and copies the data.
func NewRequest(x *mat.Dense, y []float64, set *option.Set) (*Request, error) {
	spec, err := set.Spec(x, y, data.Mean{Basis: data.Constant})
	if err != nil {
		return nil, err
	}
	asked := set.Asked()
	if err := checkKnownNoise(asked, set.Noise); err != nil {
		return nil, err
	}
	if _, err := spec.Task(asked); err != nil { // so that an error names the caller's own row
		return nil, err
	}
	if set.Warm != nil && set.Warm.Rows.Columns() != spec.Rows.Columns() {
		return nil, fmt.Errorf("WithWarmStart: x has %d columns, but the model has %d", spec.Rows.Columns(), set.Warm.Rows.Columns())
	}
	r := &Request{All: spec, Distinct: spec, Options: set}
	if err := check.Latitudes(r.Kernel(), x); err != nil {
		return nil, err
	}
	if set.Noise == nil && !set.MaximumLikelihood && asked.Linear() { // counts and limits do repeat by chance
		r.Distinct = spec.Subset(spec.Rows.Distinct())
	}
	free := (set.PointNoise == nil || set.EstimatedNoise) && !r.limitsVariance()
	r.MayWarp = free && set.Noise == nil && spec.Mean.Basis == data.Constant
	r.MayChoose = set.Likelihood == nil && set.Noise == nil && free
	r.MayWiden = free && (set.Noise == nil || *set.Noise == 0) && !set.MaximumLikelihood
	return r, nil
}

// checkKnownNoise returns an error if a likelihood cannot have the noise that was given, if any.
func checkKnownNoise(l likelihood.Likelihood, noise *float64) error {
	switch l.Law.(type) {
	case likelihood.Counts, *likelihood.Uneven:
		if noise != nil {
			return check.Unsupported("the %s likelihood does not combine with WithNoiseVariance, since it has no one noise", l.Name())
		}
	case likelihood.StudentT:
		if noise != nil && *noise == 0 {
			return check.Unsupported("the %s likelihood does not combine with WithNoiseVariance(0)", l.Name())
		}
	}
	return nil
}

// Kernel returns the one to learn, or nil for the default.
func (r *Request) Kernel() kernel.Kernel {
	if r.Options.Kernel == nil && r.Options.Warm != nil {
		return r.Options.Warm.Kernel
	}
	return r.Options.Kernel
}

// limitsVariance reports whether the caller fixed or bounded a variance of the kernel.
func (r *Request) limitsVariance() bool {
	return slices.ContainsFunc(kernel.Params(r.Kernel()), func(p kernel.Param) bool {
		return strings.HasPrefix(p.Name, "variance") && (p.Fixed || p.Min > 0 || p.Max > 0)
	})
}

// Likelihood returns the one to learn, given all but its noise.
func (r *Request) Likelihood(l likelihood.Likelihood) likelihood.Likelihood {
	if r.Options.Noise != nil {
		l.Noise = *r.Options.Noise
		l.Known = true
	}
	return l
}

// Config returns what the options ask for, on some of the rows, but for any warm start.
func (r *Request) Config(from model.Spec, effort learn.Effort) Config {
	c := Config{Spec: from, Kernel: r.Kernel(), Likelihood: r.Likelihood(r.Options.Asked()), Effort: effort, Automatic: r.Options.Solver == nil, Thorough: true, Widen: r.MayWiden}
	if r.Options.Kernel != nil {
		c.Given = learn.Trusted
	}
	return c
}

// Learn learns what the options ask for, from some of the rows. With an error, it
// returns what the package's Learn does.
func (r *Request) Learn(ctx context.Context, from model.Spec, effort learn.Effort) (Estimate, error) {
	c, warm := r.Config(from, effort), r.Options.Warm
	if warm == nil {
		return Learn(ctx, c)
	}
	if r.Options.Kernel == nil {
		c.Likelihood = r.following(warm.Likelihood, c.Likelihood)
	}
	if r.Options.Kernel == nil && r.Options.Mean == nil {
		c.Spec.Mean.Effects = warm.Mean.Effects
	}
	earlier, err := c.variablesOf(warm)
	if err != nil {
		return Estimate{}, err
	}
	c.From = learn.Widen(earlier, 1/r.Options.WarmAllowance)
	c.Warm = true
	return Learn(ctx, c)
}

// following returns the likelihood that was asked for, with as much of an earlier model's as the
// options and the rows allow.
func (r *Request) following(earlier, asked likelihood.Likelihood) likelihood.Likelihood {
	if r.Options.Likelihood == nil && r.Options.Noise == nil {
		_, err := earlier.Start(r.All.Observed())
		if err == nil && (r.MayWarp || earlier.Identity()) {
			earlier.Known = earlier.Known && earlier.Noise == 0 && !earlier.Linear()
			return earlier
		}
	}
	if r.MayWarp && asked.Warps() && earlier.Linear() {
		asked.Warp = earlier.Warp
	}
	return asked
}

// Finish solves all the rows with an estimate. It returns that with its final allowance.
func (r *Request) Finish(ctx context.Context, e Estimate) (Estimate, *model.Model, error) {
	e, t, err := r.Conclude(ctx, e)
	if err != nil {
		return e, nil, err
	}
	m, err := t.Solve(ctx, e.Final(r.All.Rows))
	return e, m, err
}

// Conclude is Finish, short of the last solve.
func (r *Request) Conclude(ctx context.Context, e Estimate) (_ Estimate, t model.Task, err error) {
	if s, local := e.Solver.(neighbors.Solver); local && r.MayWiden && !e.Likelihood.Refines() {
		if e, err = e.calibrated(ctx, r.Distinct, s); err != nil {
			return e, t, err
		}
	}
	e.Kernel = anatomy.Unscaled(e.Kernel)
	spec, h := r.All, e.Final(r.All.Rows)
	spec.Solver = e.Solver
	if t, err = e.task(spec, h.Likelihood); err != nil {
		return e, t, err
	}
	tolerance := model.Settled
	if e.ByNeighbors() {
		tolerance = model.Roughly
	}
	if t, err = t.Settle(ctx, h, tolerance); err != nil {
		return e, t, err
	}
	if r.Options.Solver == nil {
		p := t.Problem(h)
		e.Solver = defaultSolver(&p)
		t.Solver = e.Solver
	}
	return e, t, nil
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
		if earlier.Likelihood.Linear() || earlier.Likelihood.Noise > 0 {
			config.Extras[i].Start = v.Coordinate(earlier.Likelihood.Noise)
		}
	}
	return learn.Variables(config)
}
