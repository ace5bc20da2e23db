package search

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/likelihood"
)

// values is what kind of numbers y holds.
type values struct {
	counts, small bool
	piles         likelihood.Range // which censors, if there are any
	limits        likelihood.Range // those, and 0 if y is never negative
}

// newValues returns plain numbers if the caller chose the likelihood.
func newValues(r *fit.Request) (v values) {
	if r.Options.Likelihood != nil {
		return v
	}
	y := slices.Sorted(slices.Values(r.All.Rows.Y))
	var ties []int // at each value
	for i := range y {
		if i == 0 || y[i] != y[i-1] {
			ties = append(ties, 0)
		}
		ties[len(ties)-1]++
	}
	floor, ceiling := math.Inf(-1), math.Inf(1)
	if last := len(ties) - 1; last > 0 {
		least := max(pileRows, pileShare*float64(len(y)))
		for _, between := range ties[1:last] {
			least = max(least, pileRatio*float64(between))
		}
		if float64(ties[0]) >= least {
			floor = y[0]
		}
		if float64(ties[last]) >= least {
			ceiling = y[len(y)-1]
		}
	}
	v.piles = likelihood.NewRange(floor, ceiling)
	v.piles.Censors = v.piles != likelihood.Range{}
	if y[0] >= 0 {
		floor = max(floor, 0)
	}
	v.limits = likelihood.NewRange(floor, ceiling)
	v.counts = r.MayChoose && r.MayWarp && r.Options.PointNoise == nil &&
		!slices.ContainsFunc(y, func(y float64) bool { return !check.Whole(y, 0, likelihood.LargestCount) })
	v.small = y[len(y)/2] < smallCount
	return v
}

// logProbability is LogDensity on a scale that all candidates share. A count gets all the
// probability that rounds to it, and a row in a pile all that lies beyond.
func (v values) logProbability(d likelihood.Distribution, y float64) float64 {
	low, high := y, y
	if v.counts {
		low, high = y-0.5, y+0.5
	}
	if floor, _ := v.piles.Limits(); y == floor || v.counts && y == 0 {
		low = math.Inf(-1)
	}
	if _, ceiling := v.piles.Limits(); y == ceiling {
		high = math.Inf(1)
	}
	if low < high && !d.Counts() {
		if between := d.LogBetween(low, high); check.Finite(between) { // or it is far in a tail
			return between
		}
	}
	return d.LogDensity(y)
}

// evidentLaws tries those under which the rest of the search would go another way.
func (s *search) evidentLaws(ctx context.Context) {
	if !s.MayChoose {
		return
	}
	lead := s.leader()
	if i := slices.IndexFunc(s.ranking(), (*Candidate).isStructure); i >= 0 && s.forecasts() {
		lead = s.ranking()[i] // a season may be plain only under the right law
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

// leadsForecasts reports whether the leader is the structure of a series in time.
func (s *search) leadsForecasts() bool { return s.forecasts() && s.leader().isStructure() }

// seriesLaws tries only what its residuals make evident, since a law rules out a structure's
// quickest solver.
func (s *search) seriesLaws(ctx context.Context) {
	lead := s.leader()
	if !s.MayChoose || lead.Likelihood.Law != nil {
		return
	}
	least := evidentGain*float64(len(lead.residuals)) + 2*clearly
	tails, uneven := gainFromTails(lead.residuals), gainFromStretches(lead.residuals)
	if uneven > max(least, tails) {
		s.tryLaw(ctx, lead, lead.under(new(likelihood.Uneven)))
	}
	if tails < max(least, uneven/2) {
		return
	}
	f := lead.form
	f.effects = s.covariates() // a spike can pass for two shifts
	for _, warp := range slices.Compact([]likelihood.Warp{{}, s.logOfY()}) {
		f.likelihood = likelihood.Likelihood{Law: likelihood.NewStudentT(), Warp: warp}
		s.try(ctx, f, nil)
	}
}

// gainFromTails returns the log probability that some residuals gain under Student's t with
// 3 degrees of freedom, at the scale of their median.
func gainFromTails(residuals []float64) float64 {
	const quartile, peak = 0.765, 0.3676 // of that distribution
	sizes := make([]float64, len(residuals))
	for i, r := range residuals {
		sizes[i] = math.Abs(r)
	}
	slices.Sort(sizes)
	scale := sizes[len(sizes)/2] / quartile
	gain := float64(len(sizes)) * (math.Log(peak*data.RootMeanSquare(sizes)/scale) + math.Log(2*math.Pi*math.E)/2)
	for _, size := range sizes {
		gain -= 2 * math.Log1p(size*size/scale/scale/3)
	}
	return gain
}

// gainFromStretches returns what they gain if each of a few stretches has its own variance.
func gainFromStretches(residuals []float64) (gain float64) {
	const stretches = 4
	for stretch := range slices.Chunk(residuals, (len(residuals)+stretches-1)/stretches) {
		gain += float64(len(stretch)) * math.Log(data.RootMeanSquare(residuals)/data.RootMeanSquare(stretch))
	}
	return gain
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
}
