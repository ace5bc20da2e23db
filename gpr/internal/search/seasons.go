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
	step := s.time.span / float64(s.judged.Rows.Len()-1)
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

// addSeason tries each period that the candidate's residuals show, and keeps the best.
func (s *search) addSeason(ctx context.Context, base *Candidate) *Candidate {
	best, own := base, base.form.structure
	if len(own.seasons) >= mostSeasons {
		return base
	}
	for _, c := range s.likelySeasons(base) {
		isKnown := func(old season) bool { // but a day within a week is more than an overtone
			isShort := c.period < sharpSteps*own.step || c.period > old.period/2
			return isShort && spectrum.Overtone(own.span/c.period, own.span/old.period)
		}
		if c.period > own.span/leastCycles || slices.ContainsFunc(own.seasons, isKnown) || slices.Contains(s.refused, c) {
			continue
		}
		f, more := base.form, own.plus(c)
		f.structure = &more
		from := base
		if more.seasons[len(own.seasons)] != c { // the terms no longer line up
			from = nil
		}
		if next := s.try(ctx, f, from); next != nil && next.Merit > best.Merit {
			best = next
		} else {
			s.refused = append(s.refused, c)
		}
	}
	return best
}

// likelySeasons returns the whole number of steps at which the residuals agree most, and peaks of the
// periodogram that it does not account for.
func (s *search) likelySeasons(c *Candidate) (seasons []season) {
	times := data.Column(s.judged.Rows.X, s.time.column)
	step, anyCost := s.time.span/float64(len(times)-1), math.Log(float64(len(times)))
	whole := func(steps int) season {
		if spectrum.InCalendar(steps) {
			return season{float64(steps) * step, true, seasonCost}
		}
		return season{float64(steps) * step, true, 2 * anyCost} // which scores best among all by chance
	}
	y, most := c.residuals, spectrum.MostPeriods
	if s.even != nil {
		if steps := spectrum.Repeat(y); steps > 0 && (len(s.Options.Seasons) == 0 || spectrum.InCalendar(steps)) {
			seasons = append(seasons, whole(steps))
		}
		most = 1
	}
	if len(c.form.structure.seasons) == 0 { // the short term may have taken over a smooth one
		y, most = c.targets, max(most, 2)
	}
	periods, distinct := spectrum.Periods(times, y)
	for i := 0; distinct && i < min(len(periods), most); i++ {
		found, cycles := season{period: periods[i], cost: anyCost}, s.time.span/periods[i]
		if steps := spectrum.CalendarSteps(cycles, s.time.span/step); s.even != nil && steps > 0 {
			found = whole(steps)
		}
		if !slices.ContainsFunc(seasons, func(old season) bool {
			return old == found || old.exact && !found.exact && spectrum.Overtone(cycles, s.time.span/old.period)
		}) {
			seasons = append(seasons, found)
		}
	}
	return seasons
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
