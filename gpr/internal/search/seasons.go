package search

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/spectrum"
)

// This file finds the seasons of a series.

// roundSeasons tries a whole number of steps for any period that is not one, since a sharp
// shape often keeps to the rows: a year of days may repeat after 365 of them.
func (s *search) roundSeasons(ctx context.Context, best *Candidate) *Candidate {
	const offWhole = 0.01 // of a step
	f, rounded := best.form, *best.form.structure
	rounded.seasons = slices.Clone(rounded.seasons)
	step := s.time.step
	for i, c := range rounded.seasons {
		if steps := c.period / step; steps > sharpSteps && math.Abs(steps-math.Round(steps)) > offWhole {
			rounded.seasons[i].period = math.Round(steps) * step
		}
	}
	if s.even == nil || slices.Equal(rounded.seasons, f.structure.seasons) {
		return best
	}
	f.structure = &rounded
	return s.better(ctx, f, best, best)
}

// addSeason tries the likeliest further seasons, and keeps the best.
func (s *search) addSeason(ctx context.Context, base *Candidate) *Candidate {
	best, own := base, base.form.structure
	if len(own.seasons) >= mostSeasons {
		return base
	}
	for _, c := range s.likelySeasons(base) {
		f, more := base.form, own.plus(c)
		f.structure = &more
		from := base
		if more.seasons[len(own.seasons)] != c { // the terms no longer line up
			from = nil
		}
		next := s.try(ctx, f, from)
		if next == nil || next.Merit <= base.Merit {
			s.refused = append(s.refused, c)
		} else if next.Merit > best.Merit {
			best = next
		}
	}
	return best
}

// likelySeasons returns the whole number of steps at which a candidate's residuals agree most, which
// finds sharp shapes. It adds peaks of y's periodogram, since a short term can hide a smooth one.
func (s *search) likelySeasons(c *Candidate) (seasons []season) {
	times, own := data.Column(s.judged.Rows.X, s.time.column), c.form.structure
	step, anyCost := own.step, math.Log(float64(len(times)))
	whole := func(steps int) season {
		if spectrum.InCalendar(steps) {
			return season{float64(steps) * step, true, seasonCost}
		}
		return season{float64(steps) * step, true, 2 * anyCost} // which scores best among all by chance
	}
	add := func(found season) {
		accounts := func(old season) bool { return old.accountsFor(found, own) }
		isKnown := slices.ContainsFunc(own.seasons, accounts) || slices.ContainsFunc(seasons, accounts)
		if !isKnown && found.period <= own.span/leastCycles && !slices.Contains(s.refused, found) {
			seasons = append(seasons, found)
		}
	}
	most := spectrum.MostPeriods
	if s.even != nil {
		most = evenTries
		if steps := spectrum.Repeat(s.even.Spread(c.residuals)); steps > 0 && (len(s.Options.Seasons) == 0 || spectrum.InCalendar(steps)) {
			add(whole(steps))
		}
	}
	periods, distinct := spectrum.Periods(times, c.targets)
	for i := 0; distinct && i < len(periods) && len(seasons) < most; i++ {
		if steps := spectrum.CalendarSteps(own.span/periods[i], own.span/step); s.even != nil && steps > 0 {
			add(whole(steps))
		} else if len(s.Options.Seasons) == 0 || i == 0 {
			add(season{period: periods[i], cost: anyCost})
		}
	}
	return seasons
}

// accountsFor reports whether another season is only an overtone. A day within a week is more than that.
func (c season) accountsFor(other season, s *structure) bool {
	cycles := c.period / other.period
	if other.exact && cycles > mostOvertone {
		return false
	}
	overtone, resolution := math.Round(cycles), 0.5 // in cycles over the span
	if !c.exact {
		resolution *= overtone / 2
	}
	return overtone >= 1 && cycles < sharpSteps && math.Abs(s.span/other.period-overtone*s.span/c.period) < resolution
}

// waves is series for many rows. The seasons are the strongest sinusoids, which drift together. Each
// costs the state-space solver two states, where a sharp periodic kernel costs hundreds.
func (s *search) waves(ctx context.Context, f form) {
	waved := *f.structure
	f.structure.seasons = nil
	best := s.try(ctx, f, nil)
	if best == nil {
		return
	}
	best = s.switchScale(ctx, best)
	f = best.form
	all := s.Distinct
	all.Mean.Effects = f.effects
	t, err := all.Task(s.Likelihood(f.likelihood))
	if err != nil {
		return
	}
	var periods []float64
	for _, c := range waved.seasons {
		periods = append(periods, c.period)
	}
	times := data.Column(t.Rows.X, s.time.column)
	if periods == nil && s.time.forecasts {
		periods = spectrum.CalendarSeasons(times, t.Targets[0], s.time.step)
	}
	waved.waves = spectrum.Waves(times, t.Targets[0], periods)
	if waved.waves != nil {
		f.structure = &waved
		best = s.better(ctx, f, best, best)
	}
	s.smoothen(ctx, s.straighten(ctx, s.addShifts(ctx, best)))
}
