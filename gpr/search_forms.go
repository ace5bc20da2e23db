package gpr

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/kernel"
)

// long reports whether this is a series that should get only kernels with a
// state-space form, so that the search stays linear in its rows.
func (s *search) long() bool { return len(s.columns) == 1 && len(s.whole.y) > 1000 }

// families tries smoother and rougher kernels in the leader's place.
func (s *search) families(ctx context.Context) {
	lead := s.leader()
	better := func(name string, k kernel.Kernel) bool {
		before := s.leader()
		s.try(ctx, form{name, k, lead.form.bent}, lead.warp, before)
		return s.leader() != before
	}
	if s.set.Kernel != nil || s.set.Warm != nil {
		better("matern52", kernel.Matern52())
	}
	if better("matern32", kernel.Matern32()) {
		better("matern12", kernel.Matern12())
	} else if !s.long() {
		better("rbf", kernel.RBF())
	}
}

// sums tries the leader plus a second term: first a function of each column
// alone, and then rougher detail in them all.
func (s *search) sums(ctx context.Context) {
	add := func(name string, terms ...kernel.Kernel) {
		lead := s.leader()
		k := kernel.Sum(append([]kernel.Kernel{cmp.Or(lead.form.kernel, s.entries[0].estimate.Kernel)}, terms...)...)
		s.try(ctx, form{lead.form.name + " + " + name, k, lead.form.bent}, lead.warp, lead)
	}
	var effects []kernel.Kernel
	for _, c := range s.columns {
		effects = append(effects, kernel.Columns(kernel.Matern52(), c))
	}
	add("additive", effects...)
	add("detail", kernel.Matern32())
}

// series tries a trend plus a short-term term, and then adds seasons for as long
// as one helps, up to two. That takes some 300 dense solves, so past a few hundred
// rows it keeps to state-space kernels instead, and adds all the seasons at once.
func (s *search) series(ctx context.Context) {
	w, column, dense := s.leader().warp, s.columns[0], len(s.whole.y) <= 500
	m, err := s.whole.warped(w)
	if err != nil {
		return
	}
	x, variance := m.problem.X, math.Pow(rootMeanSquare(m.problem.Targets[0]), 2)
	low, high := math.Inf(1), math.Inf(-1)
	for i := range m.y {
		low, high = min(low, x.At(i, column)), max(high, x.At(i, column))
	}
	span := high - low
	try := func(name string, terms []kernel.Kernel, from *entry) *entry {
		k := kernel.Sum(terms...)
		if m.columns > 1 {
			k = kernel.Columns(k, column)
		}
		return s.try(ctx, form{name: name, kernel: k}, w, from)
	}
	short := func(family func(...float64) kernel.Kernel) kernel.Kernel {
		return kernel.Scale(variance/100, family(span/math.Sqrt(float64(len(m.y)))))
	}
	trend := kernel.Sum(kernel.Linear(), kernel.Scale(variance/10, kernel.RBF(span))) // the line keeps a forecast from sagging to the mean
	if !dense {
		trend = kernel.Scale(variance, kernel.Matern52(span))
	}
	name, terms := "trend + short term", []kernel.Kernel{trend, short(kernel.Matern12)}
	best := try(name, terms, nil)
	var periods []float64
	if dense {
		if found, distinct := learn.Periods(x, column, m.problem.Targets[0]); distinct {
			periods = found
		}
	} else if seasons := waves(m, column, span); seasons != nil {
		longer, more := name+" + seasons", append(slices.Clip(terms), seasons)
		if e := try(longer, more, nil); e != nil && (best == nil || e.Merit > best.Merit+clearly) {
			best, name, terms = e, longer, more
		}
	}
	var from *entry
	for range 2 {
		chosen, baseName, base, bar := -1, name, terms, math.Inf(-1)
		if best != nil {
			bar = best.Merit + clearly
		}
		for i, period := range periods {
			if period > span/2.5 {
				continue
			}
			season := kernel.Product(kernel.Constant(variance/10), kernel.Matern52(span), kernel.Periodic(period, 1))
			longer, more := baseName+" + season", append(slices.Clip(base), season)
			if e := try(longer, more, from); e != nil && e.Merit > bar {
				best, bar, chosen, name, terms = e, e.Merit, i, longer, more
			}
		}
		if chosen < 0 {
			break
		}
		found := periods[chosen]
		from, periods = best, slices.DeleteFunc(periods, func(p float64) bool { return learn.Overtone(span/p, span/found) })
	}
	terms[1] = short(kernel.Matern32)
	try(strings.Replace(name, "short", "smooth short", 1), terms, best)
}

// waves returns all the seasons of a series as its strongest sinusoids, which
// drift together, or nil if it has none. Each costs the state-space solver two
// states, where a drifting periodic kernel costs about a hundred.
func waves(m *Model, column int, span float64) kernel.Kernel {
	var terms []kernel.Kernel
	for _, w := range learn.Waves(m.problem.X, column, m.problem.Targets[0]) {
		wave := kernel.Cosine(w.Period)
		if w.Period < span/50 { // so many cycles leave the periodogram in no doubt
			wave = kernel.Fix(wave, "cosine.period")
		}
		terms = append(terms, kernel.Scale(w.Variance, wave))
	}
	if terms == nil {
		return nil
	}
	return kernel.Product(kernel.Matern12(10*span), kernel.Sum(terms...))
}

// warpTarget looks for a warp of y that suits the leader better than its own, and
// learns it again under that, for as long as it gains.
func (s *search) warpTarget(ctx context.Context) {
	lead := s.leader()
	if !s.mayWarp() || limitsVariance(lead.estimate.Kernel) {
		return
	}
	for range 3 {
		w := s.likeliestWarp(ctx, lead.estimate)
		if w == lead.warp {
			return
		}
		next := s.try(ctx, lead.form, w, lead)
		if next == nil || next.Merit < lead.Merit+1 {
			return
		}
		lead = next
	}
}

// likeliestWarp holds an estimate's correlations, and scans warps that act as the
// log of the distance from a point below or above all of y. All share one solve, as
// targets of the same problem. It returns e's own warp unless another is clearly better.
func (s *search) likeliestWarp(ctx context.Context, e estimate) warp {
	m := *s.distinct
	levels, rows := slices.Compact(slices.Sorted(slices.Values(s.whole.y))), float64(len(m.y))
	low, high := levels[0], levels[len(levels)-1]
	warps := []warp{e.warp, {}}
	for step := range 12 {
		// Nearer than the next value is, the point would only pile density on the extreme one.
		offset := (high - low) * math.Pow(2, 2-float64(step))
		if offset > 0.4*(levels[1]-low) {
			warps = append(warps, warp{low - offset, offset / 4})
		}
		if offset > 0.4*(high-levels[len(levels)-2]) {
			warps = append(warps, warp{high + offset, offset / 4})
		}
	}
	var targets [][]float64
	var constants []float64
	for _, w := range warps {
		trial, err := m.warped(w)
		if err != nil {
			return e.warp
		}
		targets, constants = append(targets, trial.problem.Targets[0]), append(constants, trial.constant)
	}
	ones := len(warps)
	m.problem.Targets, m.problem.Kernel, m.problem.Noise = append(targets, m.problem.Targets[1]), e.Kernel, e.Extras[0]
	posterior, err := infer.Condition(ctx, m.solver, &m.problem, nil)
	if err != nil {
		return e.warp
	}
	gram, _ := posterior.Evidence()
	// This is the log likelihood at the best mean and overall variance, less what all share.
	likelihood := func(i int) float64 {
		return constants[i] - rows/2*math.Log(gram.At(i, i)-gram.At(i, ones)/gram.At(ones, ones)*gram.At(i, ones))
	}
	best, highest := e.warp, likelihood(0)+1
	for i, w := range warps {
		if v := likelihood(i); v > highest && infer.Finite(v) {
			best, highest = w, v
		}
	}
	return best
}
