package search

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
)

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
