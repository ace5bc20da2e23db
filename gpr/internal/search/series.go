package search

import (
	"context"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/kernel"
)

// series tries a structure with any seasons that were given. It then changes one thing at a time,
// and keeps each change that gains.
func (s *search) series(ctx context.Context) {
	if !s.time.forecasts && s.judged.Rows.Len() < leastForecast {
		return
	}
	f := form{structure: &structure{span: s.time.span, step: s.time.step}, effects: s.covariates(), likelihood: s.Options.Asked()}
	for _, period := range s.Options.Seasons {
		if period >= leastSteps*s.time.step && period <= s.time.span {
			*f.structure = f.structure.plus(season{period: period, exact: true})
		}
	}
	if s.usesWaves() {
		s.waves(ctx, f)
		return
	}
	best := s.try(ctx, f, nil)
	if best == nil {
		return
	}
	changes := []func(context.Context, *Candidate) *Candidate{
		s.roundSeasons, s.addSeason, s.switchScale, s.addSeason, s.addShifts, s.scanWarps, s.straighten, s.smoothen,
	}
	for _, change := range changes {
		best = change(ctx, best)
	}
}

// better is try, but returns the best so far unless the new candidate has more merit.
func (s *search) better(ctx context.Context, f form, from, best *Candidate) *Candidate {
	if c := s.try(ctx, f, from); c != nil && c.Merit > best.Merit {
		return c
	}
	return best
}

// configure gives a fit the kernel and the priors of a form's structure, and its quickest solver.
func (s *search) configure(c *fit.Config, f form) error {
	t, err := c.Spec.Task(c.Likelihood)
	if err != nil {
		return err
	}
	variance, err := t.Variance(c.Likelihood)
	sum := f.structure.sum(variance)
	c.Kernel = sum.kernel
	if s.All.Rows.Columns() > 1 {
		c.Kernel = kernel.Columns(sum.kernel, s.time.column)
	}
	c.Expectations = expectations(sum, variance)
	c.Automatic = false
	c.Precision = learn.Precision(max(float64(learn.Rough), rowPrecision*float64(t.Rows.Len())))
	if f.kernel != nil {
		c.Kernel = kernel.Sum(c.Kernel, f.kernel)
	} else if s.even != nil && f.likelihood.Law == nil {
		c.Spec.Solver = *s.even
	}
	return err
}

// curves lets the other columns of a series have any effect, and not just a slope.
func (s *search) curves(ctx context.Context) {
	lead := s.leader()
	if f := lead.form; f.structure != nil {
		others := slices.DeleteFunc(slices.Clone(s.columns), func(c int) bool { return c == s.time.column })
		f.kernel = kernel.Columns(kernel.Matern52(), others...)
		s.try(ctx, f, lead)
	}
}

// covariates returns a slope for each column but the time.
func (s *search) covariates() (effects []data.Effect) {
	for _, c := range s.columns {
		if c != s.time.column && s.All.Mean.Basis == data.Constant {
			effects = append(effects, data.Effect{Column: c})
		}
	}
	return effects
}

// usesWaves reports whether there are too many rows to learn a periodic kernel from.
func (s *search) usesWaves() bool { return s.even == nil && s.Distinct.Rows.Len() > denseSeries }

// switchScale tries the log of y, under which a season grows with the level, or else y itself.
func (s *search) switchScale(ctx context.Context, best *Candidate) *Candidate {
	f := best.form
	f.likelihood.Warp = likelihood.Warp{}
	if best.Likelihood.Warp.Identity() {
		f.likelihood.Warp = s.logOfY()
	}
	if f.likelihood.Warp == best.Likelihood.Warp {
		return best
	}
	return s.better(ctx, f, best, best)
}

// scanWarps tries the log of y's distance from some other point than 0.
func (s *search) scanWarps(ctx context.Context, best *Candidate) *Candidate {
	f := best.form
	if !s.MayWarp || !f.likelihood.Linear() {
		return best
	}
	f.likelihood.Warp = LikeliestWarp(ctx, s.judged, best.Estimate, s.Distinct.Rows.Y)
	if f.likelihood.Warp == best.Likelihood.Warp {
		return best
	}
	next := s.better(ctx, f, best, best)
	if next.LeaveOneOut.RMSE > worseRMSE*best.LeaveOneOut.RMSE { // it suits the many small values, and magnifies the peaks
		next.worse = true
		return best
	}
	return next
}

// logOfY returns a warp that is the log of a positive y, and is straight near any zeros.
func (s *search) logOfY() likelihood.Warp {
	y := slices.Sorted(slices.Values(s.Distinct.Rows.Y))
	if !s.MayWarp || !s.Options.Asked().Warps() || y[0] < 0 {
		return likelihood.Warp{}
	}
	if y[0] > 0 {
		return likelihood.Warp{Width: widthShare * y[0]}
	}
	leastPositive := y[slices.IndexFunc(y, func(v float64) bool { return v > 0 })]
	return likelihood.Warp{Width: max(leastPositive, zeroShare*y[len(y)-1])}
}

// straighten tries the line alone, for a series with no season. Priors that suit real series
// never let the level stand quite still.
func (s *search) straighten(ctx context.Context, best *Candidate) *Candidate {
	f, straight := best.form, *best.form.structure
	if straight.seasons != nil || straight.waves != nil {
		return best
	}
	straight.straight = true
	f.structure = &straight
	return s.better(ctx, f, nil, best)
}

// smoothen tries a short term that has a slope.
func (s *search) smoothen(ctx context.Context, best *Candidate) *Candidate {
	if best.form.structure.straight || best.form.structure.waves != nil {
		return best
	}
	f, smooth := best.form, *best.form.structure
	smooth.smooth = true
	f.structure = &smooth
	return s.better(ctx, f, best, best)
}
