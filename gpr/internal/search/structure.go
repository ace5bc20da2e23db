package search

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/spectrum"
	"github.com/krige-go/krige/kernel"
)

// A structure is the model of a series: one sum of terms, with priors that shrink those that
// it does not need. Every structure has a wandering level, a bending trend, a line and a short term.
type structure struct {
	span, step float64 // of the times: their range, and their usual gap
	seasons    []season
	waves      []spectrum.Wave // in place of those, where a solver needs few states
	straight   bool            // so that only the line is left of those
	smooth     bool            // in the short term
}

type season struct {
	period float64
	exact  bool    // so that it is not learned
	cost   float64 // of having found it, in log probability
}

// A term is a kernel whose values are the medians of their priors. It has the sd in logs of
// each, or 0 for one that is fixed.
type term struct {
	kernel  kernel.Kernel
	spreads []float64
}

// A guess is a prior's median, and its sd in logs.
type guess struct{ median, spread float64 }

func (g guess) times(unit float64) guess { return guess{g.median * unit, g.spread} }

func exactly(value float64) guess { return guess{median: value} }

// with returns a term of these guesses at a kernel's parameters.
func with(k kernel.Kernel, guesses ...guess) term {
	var t term
	var values []float64
	var fixed []string
	for i, p := range kernel.Params(k) {
		values = append(values, guesses[i].median)
		t.spreads = append(t.spreads, guesses[i].spread)
		if guesses[i].spread == 0 {
			fixed = append(fixed, p.Name)
		}
	}
	t.kernel = k.(kernel.Tunable).WithParams(values)
	if fixed != nil {
		t.kernel = kernel.Fix(t.kernel, fixed...)
	}
	return t
}

func joined(join func(...kernel.Kernel) kernel.Kernel, terms ...term) (whole term) {
	var kernels []kernel.Kernel
	for _, t := range terms {
		kernels = append(kernels, t.kernel)
		whole.spreads = append(whole.spreads, t.spreads...)
	}
	whole.kernel = join(kernels...)
	return whole
}

// sum returns the kernel, for a target of some variance. A new season's terms come last, so that
// the others can go on from what they had learned.
func (s structure) sum(variance float64) term {
	scaled := func(share guess, factors ...term) term {
		return joined(kernel.Product, append([]term{with(kernel.Constant(1), share.times(variance))}, factors...)...)
	}
	rough := func(length guess) term { return with(kernel.Matern12(1), length) }
	short, cycle := kernel.Matern12(1), s.span/usualCycles
	if s.smooth {
		short = kernel.Matern52(1)
	}
	if len(s.seasons) > 0 {
		cycle = min(cycle, s.seasons[0].period)
	}
	// Over a distance far under its length, a Matérn 5/2 is a line whose slope has variance 5/3 over that squared.
	const lineVariance = 12 * lineSpans * lineSpans * 3 / 5 // for a line that has a variance of 1 over the span
	level, trend, detail := levelShare, trendShare, shortShare
	if s.straight {
		level, trend, detail = level.times(negligible), trend.times(negligible), detail.times(negligible)
	}
	terms := []term{
		scaled(level, rough(exactly(levelSpans*s.span))),
		scaled(trend, with(kernel.Matern32(1), trendSpans.times(s.span))),
		scaled(lineShare.times(lineVariance), with(kernel.Matern52(1), exactly(lineSpans*s.span))),
		scaled(detail, with(short, shortCycles.times(cycle))),
	}
	if s.waves != nil {
		for _, waves := range s.wavesBySeason() {
			terms = append(terms, scaled(waveShare, rough(waveSpans.times(s.span)), sinusoids(waves, variance)))
		}
		return joined(kernel.Sum, terms...)
	}
	for i, c := range s.seasons {
		period := exactly(c.period)
		if !c.exact {
			period.spread = c.period / s.span // the periodogram's resolution
		}
		shape := func(length guess) term { return with(kernel.Periodic(1, 1), length, period) }
		drift := rough(driftCycles.times(max(c.period, s.span/usualCycles)))
		if i == 1 && c.exact { // the shorter season's shape changes through the longer
			within := with(kernel.Periodic(1, 1), seasonShape, exactly(s.seasons[0].period))
			terms = append(terms, scaled(seasonShare, drift, shape(seasonShape), within))
		} else {
			terms = append(terms, scaled(seasonShare, drift, shape(seasonShape)))
		}
		if steps := c.period / s.step; steps > sharpSteps && c.exact {
			terms = append(terms, scaled(sharpShare, drift, shape(sharpWidth.times(2*math.Pi/steps))))
		}
		if i == 0 && s.span > manyCycles*c.period && c.exact {
			terms = append(terms, scaled(passingShare, rough(passingCycles.times(c.period)), shape(seasonShape)))
		}
	}
	return joined(kernel.Sum, terms...)
}

// wavesBySeason puts the overtones of each season together, and the other waves too.
func (s structure) wavesBySeason() (groups [][]spectrum.Wave) {
	bySeason := map[float64][]spectrum.Wave{}
	for _, w := range s.waves {
		bySeason[w.Season] = append(bySeason[w.Season], w)
	}
	for _, season := range slices.Sorted(maps.Keys(bySeason)) {
		groups = append(groups, bySeason[season])
	}
	return groups
}

// sinusoids returns some waves, with variances that are shares of the target's.
func sinusoids(waves []spectrum.Wave, variance float64) term {
	var terms []term
	for _, w := range waves {
		terms = append(terms, joined(kernel.Product, with(kernel.Constant(1), exactly(w.Variance/variance)), with(kernel.Cosine(1), exactly(w.Period))))
	}
	return joined(kernel.Sum, terms...)
}

// name says what s has.
func (s structure) name() string {
	name := "trend"
	if s.straight {
		name = "line"
	}
	if s.smooth {
		name += " + smooth short term"
	}
	if s.waves != nil {
		return fmt.Sprintf("%s + %d sinusoids", name, len(s.waves))
	}
	for _, c := range s.seasons {
		name += fmt.Sprintf(" + season of %.5g", c.period)
	}
	return name
}

// plus returns s with another season. The two shortest that are exact come first, since they multiply.
func (s structure) plus(c season) structure {
	s.seasons = append(slices.Clip(s.seasons), c)
	slices.SortFunc(s.seasons, func(a, b season) int {
		switch {
		case a.exact && !b.exact:
			return -1
		case b.exact && !a.exact:
			return 1
		}
		return cmp.Compare(a.period, b.period)
	})
	return s
}

// expectations returns what a fit is to believe of a structure's parameters, and of its noise.
func expectations(t term, variance float64) *learn.Expectations {
	return &learn.Expectations{Spreads: t.spreads, Noise: noiseShare.median * variance, NoiseSpread: noiseShare.spread}
}
