// Package search chooses a kernel and warps. It begins with Fit's model, and then
// changes one thing at a time in the best candidate so far.
package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/toeplitz"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
)

// A Result is what a search found.
type Result struct {
	Model       *model.Model
	Estimate    fit.Estimate // with the evaluations of the whole search
	Ranking     []*Candidate // the chosen one first, and then by merit
	Interrupted bool
}

type search struct {
	*fit.Request
	effort      learn.Effort
	judged      model.Spec    // the distinct rows, or a sample of them
	guide       kernel.Kernel // by which all candidates find their neighbours, if they do
	columns     []int         // those that vary
	globe       []int         // nil, or the latitude and the longitude in the caller's kernel
	values      values
	time        *timeline        // nil for a table
	even        *toeplitz.Solver // nil, or for structures on evenly spaced rows
	refused     []season         // that were tried in vain
	candidates  []*Candidate     // Fit's model first
	evaluations int
}

// Run searches. If ctx ends, it returns the best model so far, if it has one.
func Run(ctx context.Context, r *fit.Request) (Result, error) {
	s := &search{Request: r, effort: r.Options.Effort, judged: r.Distinct, columns: data.Varying(r.All.Rows.X), values: newValues(r)}
	s.effort.Restarts = 0
	s.time = findTimeline(r, s.columns)
	if globes := anatomy.Globes(r.Kernel()); globes != nil {
		s.globe = slices.Clone(globes[0][:])
	}
	if s.time != nil && slices.Contains(s.globe, s.time.column) {
		s.time = nil
	}
	var err error
	if s.time == nil && len(r.Options.Seasons) > 0 && len(s.columns) > 1 {
		if r.Options.Kernel, err = seasonalKernel(r, s.columns); err != nil {
			return Result{}, err
		}
	}
	first, err := r.Learn(ctx, r.Distinct, r.Options.Effort)
	if err != nil && (ctx.Err() == nil || first.Kernel == nil) {
		return Result{}, err
	}
	s.evaluations = first.Evaluations
	best := first
	if err == nil && s.begin(ctx, first) {
		s.explore(ctx)
		if choice := s.choice(); choice != s.candidates[0] {
			best = s.settle(ctx, choice)
		}
	}
	best.Evaluations = s.evaluations
	if best.Likelihood.Linear() && r.Options.Likelihood == nil {
		best.Likelihood.Range = s.values.limits
	}
	result := Result{Ranking: s.ranking(), Interrupted: ctx.Err() != nil}
	last, stop := lastSolve(ctx)
	defer stop()
	result.Estimate, result.Model, err = r.Finish(last, best)
	return result, err
}

// lastSolve returns a context that outlasts ctx's deadline, but ends soon after
// ctx is cancelled.
func lastSolve(ctx context.Context) (last context.Context, stop func()) {
	last, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(done)
		if errors.Is(ctx.Err(), context.Canceled) {
			timer := time.AfterFunc(grace, cancel)
			defer timer.Stop()
			<-last.Done()
		}
	})
	return last, func() {
		cancel()
		if !forget() {
			<-done // so that its goroutine does not outlive the call
		}
	}
}

func (s *search) isLongSeries() bool {
	return s.time != nil && (len(s.columns) == 1 || s.time.forecasts) && s.Distinct.Rows.Len() > longSeries
}

// begin chooses the rows to judge on, and enters Fit's model. It reports whether that can be judged.
func (s *search) begin(ctx context.Context, first fit.Estimate) bool {
	var err error
	rows := s.Distinct.Rows
	switch {
	case s.isLongSeries() && (rows.Len() > evenSeries || first.ByNeighbors()):
		share := min(rows.Len()/sampleRows, thinnestSample)
		s.judged = s.Distinct.Subset(rows.Sample(share, s.time.order(rows)))
		s.judged = s.judged.Subset(s.time.order(s.judged.Rows))
		first, err = s.Learn(ctx, s.judged, s.effort)
		s.evaluations += first.Evaluations
	case s.time != nil && !first.ByNeighbors():
		s.judged = s.Distinct.Subset(s.time.order(rows))
		if even, isEven := toeplitz.New(s.judged.Rows.X, s.time.column, s.time.step); isEven && s.Options.Solver == nil && rows.Noise == nil {
			s.even = &even
			s.time.step = even.Step
		}
	case first.ByNeighbors():
		s.time = nil
		s.judged, err = fit.Sample(ctx, s.Distinct, first.Kernel, judgedRows, scatteredRows)
		if err == nil {
			s.guide = first.Kernel
			first, err = s.learn(ctx, s.judged, form{kernel: first.Kernel, likelihood: first.Likelihood}, &first)
		}
	}
	return err == nil && s.enter(ctx, &Candidate{Estimate: first, form: form{name: "Fit's model"}})
}

// byNeighbors reports whether the candidates are learned and judged by theirs.
func (s *search) byNeighbors() bool { return s.guide != nil }

// settle learns the chosen candidate again with neighbours of its own, on more rows, if
// there is time.
func (s *search) settle(ctx context.Context, c *Candidate) fit.Estimate {
	if !s.byNeighbors() {
		return c.Estimate
	}
	s.guide = nil
	settled, err := s.learn(ctx, s.Distinct, c.form, &c.Estimate)
	if err != nil {
		return c.Estimate
	}
	return settled
}

func (s *search) explore(ctx context.Context) {
	if len(s.columns) == 0 || slices.Min(s.All.Rows.Y) == slices.Max(s.All.Rows.Y) {
		return
	}
	var steps []func(context.Context)
	switch {
	case s.byNeighbors(): // among dense rows the smoothness matters most, and a warp would only make up for it
		steps = append(steps, s.families, s.turnMap, s.warpTarget, s.evidentLaws, s.warpColumns, s.turnTable, s.sums, s.warpTarget)
	case s.time == nil:
		steps = append(steps, s.warpTarget, s.evidentLaws, s.turnMap, s.warpColumns, s.families, s.turnTable, s.sums, s.warpTarget)
	case len(s.columns) > 1 && s.isLongSeries():
		steps = append(steps, s.series, s.evidentLaws)
	case len(s.columns) > 1:
		steps = append(steps, s.warpTarget, s.evidentLaws, s.turnMap, s.warpColumns, s.families, s.turnTable, s.sums, s.warpTarget, s.series, s.curves)
	case len(s.Options.Seasons) > 0:
		steps = append(steps, s.series, s.evidentLaws)
	default:
		steps = append(steps, s.warpTarget, s.warpColumns, s.families, s.warpTarget, s.series, s.evidentLaws)
	}
	for _, step := range append(steps, s.subtleLaws) {
		step(ctx)
	}
}

// A form is a model to learn.
type form struct {
	name          string
	kernel        kernel.Kernel // nil for that of Fit's model
	family        kernel.Kernel // nil, or the radial one in that
	grain         grain
	budget        int           // 0, or the most evaluations from one start
	structure     *structure    // nil, or that of a series, in its place
	effects       []data.Effect // in the mean
	additions     int           // to that kernel, of one term or several
	warpedColumns bool
	likelihood    likelihood.Likelihood // whose noise is only a start
}

// plainKernel returns a form's kernel, without any warp of the columns.
func (s *search) plainKernel(f form) kernel.Kernel {
	if f.kernel != nil {
		return f.kernel
	}
	return s.candidates[0].Kernel
}

// learn starts from the values in a form's kernel, and from an earlier estimate, if that
// is not nil.
func (s *search) learn(ctx context.Context, on model.Spec, f form, from *fit.Estimate) (fit.Estimate, error) {
	on.Mean.Effects = f.effects
	config := fit.Config{
		Spec: on, Kernel: s.plainKernel(f), Likelihood: s.Likelihood(f.likelihood), Effort: s.effort,
		Warm: true, Widen: s.MayWiden, Automatic: s.Options.Solver == nil, Budget: f.budget,
	}
	if len(s.columns) > 1 { // a forecast is sensitive to where a trend stops on its flat ridge
		config.Precision = learn.Rough
	}
	if f.structure != nil {
		if err := s.configure(&config, f); err != nil {
			return fit.Estimate{}, err
		}
	} else if from == nil && f.likelihood.Law != nil { // with no start but the usual ones
		config.Warm, config.Thorough, config.Guide = false, true, s.guide
		config.Kernel = cmp.Or(f.kernel, s.Options.Kernel)
	}
	if f.warpedColumns {
		config.Kernel = kernel.Warp(config.Kernel)
	}
	if from != nil {
		config.From = from.Variables
		config.Earlier = from
		config.Guide = cmp.Or(s.guide, from.Kernel)
	}
	found, err := fit.Learn(ctx, config)
	s.evaluations += found.Evaluations
	return found, err
}

// try learns a form, from a candidate or nil, and enters it. It returns nil if the solver
// cannot take the kernel, or the context has ended.
func (s *search) try(ctx context.Context, f form, from *Candidate) *Candidate {
	if ctx.Err() != nil {
		return nil
	}
	var start *fit.Estimate
	if from != nil {
		start = &from.Estimate
	}
	found, err := s.learn(ctx, s.judged, f, start)
	c := &Candidate{Estimate: found, form: f}
	if err != nil || !s.enter(ctx, c) {
		return nil
	}
	return c
}
