package search

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/spectrum"
	"github.com/krige-go/krige/kernel"
)

// A series is what the terms of one are built from.
type series struct {
	*search
	likelihood       likelihood.Likelihood
	times, residuals []float64
	span, variance   float64
}

// A structure is a sum of terms, and the candidate that it made, which may be nil.
type structure struct {
	name  string
	terms []kernel.Kernel // a trend, the short term, and any seasons
	*Candidate
}

// series tries a trend plus a short-term term, then seasons, and last a smoother short term.
func (s *search) series(ctx context.Context) {
	l := s.leader().form.likelihood
	t, err := s.Distinct.Task(s.Likelihood(l))
	if err != nil {
		return
	}
	r := &series{search: s, likelihood: l, times: data.Column(t.Rows.X, s.columns[0]), residuals: t.Targets[0]}
	r.span = slices.Max(r.times) - slices.Min(r.times)
	r.variance = math.Pow(data.RootMeanSquare(r.residuals), 2)

	var best structure
	if len(r.times) <= denseSeries {
		// The line keeps a forecast from sagging to the mean.
		trend := kernel.Sum(kernel.Linear(), kernel.Scale(smoothShare*r.variance, kernel.RBF(r.span)))
		best = r.addSeasons(ctx, r.withoutSeasons(ctx, trend))
	} else {
		trend := kernel.Scale(r.variance, kernel.Matern52(r.span))
		best = r.addWaves(ctx, r.withoutSeasons(ctx, trend))
	}
	best.terms[1] = r.shortTerm(kernel.Matern32)
	r.build(ctx, strings.Replace(best.name, "short", "smooth short", 1), best.terms, best.Candidate)
}

// build tries a sum of terms.
func (r *series) build(ctx context.Context, name string, terms []kernel.Kernel, from *Candidate) structure {
	k := kernel.Sum(terms...)
	if r.All.Rows.Columns() > 1 {
		k = kernel.Columns(k, r.columns[0])
	}
	return structure{name, terms, r.try(ctx, form{name: name, kernel: k, likelihood: r.likelihood}, from)}
}

// bar returns the merit that a further term must pass.
func (s structure) bar() float64 {
	if s.Candidate == nil {
		return math.Inf(-1)
	}
	return s.Merit + clearly
}

// shortTerm starts midway, in logs, between the gap and the span.
func (r *series) shortTerm(family func(...float64) kernel.Kernel) kernel.Kernel {
	return kernel.Scale(shortShare*r.variance, family(r.span/math.Sqrt(float64(len(r.times)))))
}

func (r *series) withoutSeasons(ctx context.Context, trend kernel.Kernel) structure {
	return r.build(ctx, "trend + short term", []kernel.Kernel{trend, r.shortTerm(kernel.Matern12)}, nil)
}

// addSeasons adds drifting periodic terms, one at a time, for as long as one helps.
func (r *series) addSeasons(ctx context.Context, best structure) structure {
	periods, distinct := spectrum.Periods(r.times, r.residuals)
	if !distinct {
		return best
	}
	periods = slices.DeleteFunc(periods, func(period float64) bool { return period > r.span/leastCycles })
	var from *Candidate
	for range mostSeasons {
		base, bar, chosen := best, best.bar(), 0.0
		for _, period := range periods {
			season := kernel.Product(kernel.Constant(smoothShare*r.variance), kernel.Matern52(r.span), kernel.Periodic(period, 1))
			next := r.build(ctx, base.name+" + season", append(slices.Clip(base.terms), season), from)
			if next.Candidate != nil && next.Merit > bar {
				best = next
				bar = next.Merit
				chosen = period
			}
		}
		if chosen == 0 {
			break
		}
		from = best.Candidate
		periods = slices.DeleteFunc(periods, func(period float64) bool { return spectrum.Overtone(r.span/period, r.span/chosen) })
	}
	return best
}

// addWaves adds all the seasons at once, as the strongest sinusoids, which drift together.
// Each costs the state-space solver two states, where a drifting periodic kernel costs
// about a hundred.
func (r *series) addWaves(ctx context.Context, base structure) structure {
	var waves []kernel.Kernel
	for _, w := range spectrum.Waves(r.times, r.residuals) {
		wave := kernel.Cosine(w.Period)
		if w.Period < r.span/certainCycles {
			wave = kernel.Fix(wave, "cosine.period")
		}
		waves = append(waves, kernel.Scale(w.Variance, wave))
	}
	if waves == nil {
		return base
	}
	seasons := kernel.Product(kernel.Matern12(waveDrift*r.span), kernel.Sum(waves...))
	next := r.build(ctx, base.name+" + seasons", append(slices.Clip(base.terms), seasons), nil)
	if next.Candidate != nil && next.Merit > base.bar() {
		return next
	}
	return base
}
