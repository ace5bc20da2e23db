package search

import (
	"context"
	"slices"

	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/likelihood"
)

// evidentLaws tries those under which the rest of the search would go another way.
func (s *search) evidentLaws(ctx context.Context) {
	if !s.MayChoose {
		return
	}
	lead, ranking := s.leader(), s.ranking()
	if i := slices.IndexFunc(ranking, (*Candidate).isStructure); i >= 0 && s.forecasts() {
		lead = ranking[i] // a season may be plain only under the right law
	}
	if s.values.counts && s.values.small {
		s.tryLaw(ctx, lead, counts)
	}
	if s.values.piles.Censors {
		s.tryLaw(ctx, lead, likelihood.Likelihood{Law: likelihood.Censored{}, Range: s.values.piles})
		s.warpTarget(ctx)
	}
	if s.leader().Likelihood.Law != nil || s.leadsForecasts() {
		return
	}
	screen, err := fit.NewScreen(ctx, lead.Estimate, s.judged)
	if err != nil {
		return
	}
	tails := screen.StudentT()
	if tails < max(evidentGain*float64(s.judged.Rows.Len()), 2*clearly) {
		return
	}
	if uneven, _, err := screen.Uneven(ctx); err == nil && uneven < tails { // or that is what looks like tails
		f := lead.form
		f.likelihood = likelihood.Likelihood{Law: likelihood.NewStudentT()}
		s.try(ctx, f, nil) // afresh, since the outliers may have hidden the function
	}
}

// subtleLaws tries the others, on the finished kernel.
func (s *search) subtleLaws(ctx context.Context) {
	if s.leadsForecasts() {
		s.seriesLaws(ctx)
		return
	}
	plain := s.leader()
	law, hasTails := plain.Likelihood.Law.(likelihood.StudentT)
	if !s.MayChoose || !plain.Likelihood.Linear() || hasTails && law.Freedom < lightTails {
		return
	}
	if hasTails { // which may have come from a poor kernel
		f := plain.form
		f.likelihood = plain.under(nil)
		if plain = s.try(ctx, f, plain); plain == nil {
			return
		}
	}
	if s.values.counts && !s.values.small && !plain.Likelihood.Warp.Identity() {
		s.tryLaw(ctx, plain, counts)
	}
	screen, err := fit.NewScreen(ctx, plain.Estimate, s.judged)
	if err != nil {
		return
	}
	uneven, start, err := screen.Uneven(ctx)
	if tails := screen.StudentT(); !hasTails && tails > max(uneven/2, clearly) { // a few outliers can pass for a noisy region
		s.tryLaw(ctx, plain, plain.under(likelihood.NewStudentT()))
	}
	if err != nil || uneven < 0 && plain.form.parts() == 0 {
		return
	}
	from := *plain
	from.Estimate = start
	s.tryLaw(ctx, &from, start.Likelihood)
	if plain.form.parts() > 0 { // which may only have made up for the uneven noise
		s.tryLaw(ctx, s.candidates[0], likelihood.Likelihood{Law: new(likelihood.Uneven)})
	}
}

var counts = likelihood.Likelihood{Law: likelihood.NewCounts(), Known: true}

// under returns a law with the candidate's warp.
func (c *Candidate) under(law likelihood.Law) likelihood.Likelihood {
	return likelihood.Likelihood{Law: law, Warp: c.Likelihood.Warp}
}

// tryLaw tries a candidate under another likelihood. Better intervals do not make up for
// worse means.
func (s *search) tryLaw(ctx context.Context, from *Candidate, l likelihood.Likelihood) {
	f := from.form
	f.likelihood = l
	c := s.try(ctx, f, from)
	if c != nil && l.Linear() {
		c.worse = c.worse || c.isWorseThan(from)
	}
	if c != nil && c.HasFlatNoise() && c == s.choice() { // it has only found a better level for even noise
		c.worse = true
		s.enter(ctx, &Candidate{Estimate: c.WithEvenNoise(), form: f})
	}
}
