package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// This file makes one model from another, with less work than solving afresh.

// checkArrivals returns an error unless these are valid observations of so many columns.
func checkArrivals(k kernel.Kernel, columns int, x *mat.Dense, y, variances []float64) error {
	if err := cmp.Or(check.Matrix("x", x, columns), check.Values("y", y), check.Count(x, len(y))); err != nil {
		return err
	}
	if len(variances) != len(y) {
		return fmt.Errorf("there are %d variances, but y has %d values", len(variances), len(y))
	}
	return cmp.Or(check.Variances(variances), check.Latitudes(k, x))
}

// Append returns the model with more rows, each with its own noise.
func (m *Model) Append(ctx context.Context, x *mat.Dense, y, variances []float64) (*Model, error) {
	if err := cmp.Or(m.needRows("Append"), checkArrivals(m.Kernel, m.Rows.Columns(), x, y, variances)); err != nil {
		return nil, err
	}
	if len(y) == 0 {
		return m, nil
	}
	more := data.Rows{X: x.Clone(), Y: y}
	if slices.Max(variances) > 0 {
		more.Noise = variances
	}
	if m.canFollow(x) {
		if followed, err := m.follow(more); followed != nil || err != nil {
			return followed, err
		}
	}
	grown, err := m.extend(ctx, more)
	var value *likelihood.ValueError
	switch {
	case errors.As(err, &value):
		value.Row -= m.Rows.Len()
		return nil, value
	case err != nil:
		return nil, fmt.Errorf("%w (the appended rows count from %d)", err, m.Rows.Len())
	}
	return grown, nil
}

// extend builds on m's posterior, unless the new rows change the sites of the old.
func (m *Model) extend(ctx context.Context, more data.Rows) (*Model, error) {
	spec := m.Spec
	spec.Rows = data.Join(m.Rows, more)
	sites, err := m.Likelihood.Start(spec.Observed())
	if err != nil {
		return nil, err
	}
	if m.Likelihood.Refines() {
		sites = sites.After(m.Sites)
	}
	t, err := spec.OnSites(sites)
	if err != nil {
		return nil, err
	}
	if !m.Likelihood.Refines() {
		return t.solveBy(m.Hyper, func(p *solve.Problem) (solve.Posterior, error) { return solve.Extend(ctx, t.Solver, p, m.Posterior) })
	}
	return t.SettleAndSolve(ctx, m.Hyper, Settled)
}

// WithTargets returns the model of another y. If m was learned, and every variance
// in it freely, then those and any warp follow the size of y.
func (m *Model) WithTargets(ctx context.Context, y []float64, learned bool) (*Model, error) {
	if err := m.needRows("WithTargets"); err != nil {
		return nil, err
	}
	if err := cmp.Or(m.needEven("WithTargets"), check.Table(m.Rows.X, y)); err != nil {
		return nil, err
	}
	g := m.Likelihood
	var variances []int
	if learned && !g.Known && m.Rows.Noise == nil {
		variances = FreeVariances(m.Kernel, m.Rows.X)
	}
	if variances != nil {
		g.Warp = g.Warp.Following(m.Rows.Y, y)
	}
	spec, h := m.Spec, m.Hyper
	spec.Rows.Y = slices.Clone(y)
	h.Likelihood = g
	t, err := spec.Task(g)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(t.Sites.Extras, m.Sites.Extras) { // a warp makes them depend on y
		return t.Solve(ctx, h)
	}
	retarget := func(scale float64) (*Model, error) {
		return t.solveBy(h, func(p *solve.Problem) (solve.Posterior, error) {
			return solve.Retarget(ctx, t.Solver, p, m.Posterior, scale)
		})
	}
	unscaled, err := retarget(1)
	if err != nil || variances == nil {
		return unscaled, err
	}
	if _, err := t.Variance(g); err != nil {
		return nil, err
	}

	// The best scale for a covariance is in proportion to the misfit. If m's y was
	// constant it set no scale, and the misfit should be 1 a row.
	const noMisfit = 1e-6
	misfit := unscaled.Function.gls.Misfit
	scale := misfit / m.Function.gls.Misfit
	if !(m.Function.gls.Misfit > noMisfit) {
		scale = misfit / float64(len(y))
	}
	if !(scale > 0) || scale == 1 {
		return unscaled, nil
	}
	g.Noise *= scale
	h = Hyper{scaleKernel(m.Kernel, variances, scale, m.Rows.X.Row(0)), g, scale * m.Jitter}
	if err := kernel.Validate(h.Kernel, m.Rows.Columns()); err != nil {
		return nil, err
	}
	return retarget(scale)
}

// Variance returns that of the sites about their trend, which is the unit of every
// variance in a fit. If they are constant to rounding, it is the known noise, or 1.
func (t *Task) Variance(l likelihood.Likelihood) (float64, error) {
	const rounding = 0x1p-50
	sd := data.RootMeanSquare(t.Targets[0])
	if sd <= rounding*data.RootMeanSquare(t.Sites.Targets) {
		p := t.Problem(Hyper{Likelihood: l})
		return cmp.Or(p.NoiseAt(0), 1), nil
	}
	if err := check.Spread(sd); err != nil {
		return 0, fmt.Errorf("y %w", err)
	}
	return sd * sd, nil
}

// FreeVariances returns which of a kernel's parameters are variances. It returns nil
// if a fit would add any parameter, or if a variance is fixed or bounded.
func FreeVariances(k kernel.Kernel, x *mat.Dense) (indices []int) {
	_, roles := kernel.Adapt(k, x)
	params := kernel.Params(k)
	if len(roles) != len(params) {
		return nil
	}
	for i, p := range params {
		if roles[i].Kind != anatomy.Variance {
			continue
		}
		if p.Fixed || p.Min != 0 || p.Max != 0 {
			return nil
		}
		indices = append(indices, i)
	}
	return indices
}

// scaleKernel returns scale·k, with the same parameters if each term has just one
// of the variances in it. That shows at any point.
func scaleKernel(k kernel.Kernel, variances []int, scale float64, x []float64) kernel.Kernel {
	const rounding = 1e-12
	var values []float64
	for _, p := range kernel.Params(k) {
		values = append(values, p.Value)
	}
	for _, i := range variances {
		values[i] *= scale
	}
	scaled := k.(kernel.Tunable).WithParams(values)
	if kernel.Validate(scaled, len(x)) != nil || math.Abs(scaled.Eval(x, x)/k.Eval(x, x)/scale-1) < rounding {
		return scaled
	}
	return kernel.Scale(scale, k)
}
