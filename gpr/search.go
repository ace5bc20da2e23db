package gpr

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Candidate is a model that Search tried. Its figures leave out any copied
// rows, and for a long series they are of a sample.
type Candidate struct {
	Name         string
	Kernel       string // as text, to four digits
	LogPosterior float64
	LeaveOneOut  Scores

	// Merit is the gain over Fit's model, in units of log probability: the mean of
	// the gains in the posterior, in the total leave-one-out log density and in
	// rows × -log RMSE, less one for each added parameter, or more if rows are few.
	Merit float64
}

// clearly is the merit that it takes to displace Fit's model: odds of 20 to 1.
const clearly = 3

// Search is Fit, and then tries other kernels, a monotone warp of each column and
// a warp of y. For a series, it also builds trend, seasonal and short-term terms.
// It keeps Fit's model unless another is clearly better: see [Report].
//
// It takes the options of Fit. Those that state something in the units of y (a
// noise, a kernel's fixed variance, any mean but the constant) rule out a warp of y.
//
// If ctx ends, Search returns the best model so far, and sets Report.CutShort. That
// can take one more solve. It returns the context's error if it has no model, or if
// ctx was cancelled and that solve would keep the caller waiting for a second.
func Search(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) (*Model, error) {
	l, err := newLearner("gpr.Search", x, y, opts)
	if err != nil {
		return nil, err
	}
	first, err := l.fit(ctx)
	if err != nil && (ctx.Err() == nil || first.Kernel == nil) {
		return nil, err
	}
	s := search{learner: l, whole: l.distinct, columns: learn.Varying(x), evaluations: first.Evaluations}
	s.set.Restarts = 0
	best := l.cautious(first)
	var m *Model
	if err == nil && s.begin(ctx, first) {
		s.explore(ctx)
		if choice := s.choice(); choice != s.entries[0] {
			best, m = choice.estimate, s.solved
		}
	}
	cutShort := ctx.Err() != nil
	if m == nil || s.distinct != s.all {
		last, stop := lastSolve(ctx)
		defer stop()
		if m, err = s.all.adopt(last, best); err != nil {
			return nil, err
		}
	}
	m.report.Evaluations, m.report.CutShort = s.evaluations, cutShort
	for _, e := range s.ranked() {
		m.report.Ranking = append(m.report.Ranking, e.Candidate)
	}
	return m, nil
}

// lastSolve returns a context that outlasts ctx's deadline, but ends soon after
// ctx is cancelled.
func lastSolve(ctx context.Context) (last context.Context, stop func()) {
	const grace = 700 * time.Millisecond
	last, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(done)
		if errors.Is(ctx.Err(), context.Canceled) {
			defer time.AfterFunc(grace, cancel).Stop()
			<-last.Done()
		}
	})
	return last, func() {
		if cancel(); !forget() {
			<-done // so that its goroutine does not outlive the call
		}
	}
}

// A form is a kernel to learn.
type form struct {
	name   string
	kernel kernel.Kernel // nil for that of Fit's model
	bent   bool          // its columns are warped
}

// An entry is a form that has been learned and judged.
type entry struct {
	Candidate
	estimate
	form   form
	losses [2][]float64 // of each row when left out: its squared miss, and its -log density
	worse  bool         // than Fit's model in either loss, beyond chance
}

type search struct {
	*learner
	whole       *Model   // all the distinct rows, of which the learner may hold only a sample
	columns     []int    // those that vary
	entries     []*entry // Fit's model first
	solved      *Model   // the choice, on the distinct rows
	evaluations int
}

// begin enters Fit's model, and reports whether it can be judged. A long series
// is searched on a sample, since a few thousand rows settle a few parameters.
func (s *search) begin(ctx context.Context, fit estimate) bool {
	e := &entry{estimate: fit, form: form{name: "Fit's model"}}
	if s.long() {
		s.distinct = s.whole.sample(min(len(s.whole.y)/2048, 64))
	}
	if s.distinct != s.whole {
		var err error
		e.estimate, err = s.fit(ctx)
		if s.evaluations += e.Evaluations; err != nil {
			return false
		}
	}
	return s.enter(ctx, e)
}

// try learns a form under a warp of y, starting from the values in its kernel and
// from an earlier entry, if that is not nil. It returns nil if the solver cannot
// take the kernel, or the context has ended.
func (s *search) try(ctx context.Context, f form, w warp, from *entry) *entry {
	if ctx.Err() != nil {
		return nil
	}
	m, err := s.distinct.warped(w)
	if err != nil {
		return nil
	}
	k := f.kernel
	if k == nil {
		k = s.entries[0].estimate.Kernel
	}
	if f.bent {
		k = kernel.Warp(k)
	}
	plan, err := m.plan(k)
	if err != nil {
		return nil
	}
	if len(s.columns) == 1 && f.kernel != nil {
		plan.Expect() // or the short term of a series drifts into a second trend
	}
	plan.Follow(cmp.Or(from, new(entry)).Variables)
	plan.Rough = len(s.columns) > 1 // a forecast is sensitive to where a trend stops on its flat ridge
	found, err := m.learn(ctx, *s.set, plan)
	s.evaluations += found.Evaluations
	if err != nil {
		return nil
	}
	e := &entry{estimate: found, form: f}
	if !m.noiseKnown && m.problem.PointNoise == nil {
		// Parameters that were tuned on the rows understate the error on new ones. This
		// is Akaike's final prediction error, (rows + parameters)/(rows - parameters).
		parameters, inflation := s.freedom(e)
		plan.Widen(&e.Result, inflation*(1+parameters/float64(len(m.y))))
	}
	if !s.enter(ctx, e) {
		return nil
	}
	return e
}

// enter judges an entry and lists it. It reports false if it cannot be judged.
func (s *search) enter(ctx context.Context, e *entry) bool {
	m, err := s.distinct.adopt(ctx, e.estimate)
	if err != nil {
		return false
	}
	left, err := m.LeaveOneOut()
	if err != nil {
		return false
	}
	scores, err := Score(left, m.y)
	if err != nil {
		return false
	}
	e.Candidate = Candidate{Name: e.form.name, Kernel: brief(m.Kernel()), LogPosterior: e.estimate.LogPosterior, LeaveOneOut: scores}
	for i, p := range left {
		miss := m.y[i] - p.Mean
		e.losses[0], e.losses[1] = append(e.losses[0], miss*miss), append(e.losses[1], -p.LogDensity(m.y[i]))
	}
	if len(s.entries) > 0 {
		fit := s.entries[0]
		// A few huge misses can pass the test, since they swell its scatter too.
		e.worse = exceeds(e.losses[0], fit.losses[0]) || exceeds(e.losses[1], fit.losses[1]) || scores.RMSE > 1.1*fit.LeaveOneOut.RMSE
		predictive := scores.LogDensity - fit.LeaveOneOut.LogDensity + math.Log(fit.LeaveOneOut.RMSE/scores.RMSE)
		e.Merit = (e.estimate.LogPosterior-fit.estimate.LogPosterior+float64(len(m.y))*predictive)/3 - s.cost(e) + s.cost(fit)
	}
	if !infer.Finite(e.Merit + scores.LogDensity + scores.RMSE) {
		return false
	}
	if e.form.bent {
		e.Name += " + warped columns"
	}
	if e.warp.width != 0 && len(s.entries) > 0 {
		e.Name += " + warped y"
	}
	if s.entries = append(s.entries, e); s.choice() == e {
		s.solved = m
	}
	return true
}

// exceeds reports whether the mean of a is above that of b by more than chance: a
// paired t-test, one-sided, at the same odds of 20 to 1.
func exceeds(a, b []float64) bool {
	rows, mean, gaps := float64(len(a)), 0.0, make([]float64, len(a))
	for i := range a {
		mean += (a[i] - b[i]) / rows
	}
	for i := range a {
		gaps[i] = a[i] - b[i] - mean
	}
	return mean*math.Sqrt(rows-1) > 1.645*rootMeanSquare(gaps)
}

// freedom returns an entry's number of parameters, and the factor by which few
// rows inflate their gain from fitting noise, as in the corrected Akaike criterion.
func (s *search) freedom(e *entry) (parameters, inflation float64) {
	rows := float64(len(s.distinct.y))
	if parameters = float64(len(e.Variables)); e.warp.width != 0 {
		parameters++
	}
	return parameters, rows / max(rows-parameters-1, 1)
}

func (s *search) cost(e *entry) float64 {
	parameters, inflation := s.freedom(e)
	return parameters * inflation
}

func byMerit(a, b *entry) int { return cmp.Compare(b.Merit, a.Merit) }

// leader returns the entry to build on.
func (s *search) leader() *entry { return slices.MinFunc(s.entries, byMerit) }

// choice returns the best entry that is clearly better than Fit's model, and not
// clearly worse in either leave-one-out score; or else Fit's model.
func (s *search) choice() *entry {
	best := s.entries[0]
	for _, e := range s.entries {
		_, inflation := s.freedom(e)
		if e.Merit > max(best.Merit, clearly*inflation) && !e.worse {
			best = e
		}
	}
	return best
}

func (s *search) ranked() []*entry {
	if len(s.entries) == 0 {
		return nil
	}
	choice := s.choice()
	others := slices.DeleteFunc(slices.Clone(s.entries), func(e *entry) bool { return e == choice })
	slices.SortStableFunc(others, byMerit)
	return append([]*entry{choice}, others...)
}

// explore changes one thing at a time in the best entry so far.
func (s *search) explore(ctx context.Context) {
	if len(s.columns) == 0 || slices.Min(s.all.y) == slices.Max(s.all.y) {
		return
	}
	s.warpTarget(ctx)
	if !s.long() {
		lead := s.leader()
		s.try(ctx, form{lead.form.name, lead.form.kernel, true}, lead.warp, lead)
	}
	s.families(ctx)
	if len(s.columns) == 1 {
		s.series(ctx)
	} else {
		s.sums(ctx)
	}
	s.warpTarget(ctx)
}
