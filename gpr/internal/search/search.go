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
	judged      model.Spec   // the distinct rows, or a sample of them
	columns     []int        // those that vary
	candidates  []*Candidate // Fit's model first
	evaluations int
}

// Run searches. If ctx ends, it returns the best model so far, if it has one.
func Run(ctx context.Context, r *fit.Request) (Result, error) {
	first, err := r.Learn(ctx, r.Distinct, r.Options.Effort)
	if err != nil && (ctx.Err() == nil || first.Kernel == nil) {
		return Result{}, err
	}
	s := &search{Request: r, effort: r.Options.Effort, judged: r.Distinct, columns: data.Varying(r.All.Rows.X), evaluations: first.Evaluations}
	s.effort.Restarts = 0
	best := first
	if err == nil && s.begin(ctx, first) {
		s.explore(ctx)
		if choice := s.choice(); choice != s.candidates[0] {
			best = choice.Estimate
		}
	}
	best.Evaluations = s.evaluations
	result := Result{Estimate: best, Ranking: s.ranking(), Interrupted: ctx.Err() != nil}
	last, stop := lastSolve(ctx)
	defer stop()
	result.Model, err = best.Model(last, r.All)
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

// isSeries reports whether just one column varies.
func (s *search) isSeries() bool { return len(s.columns) == 1 }

func (s *search) isLongSeries() bool { return s.isSeries() && s.Distinct.Rows.Len() > longSeries }

// begin enters Fit's model, and reports whether it can be judged.
func (s *search) begin(ctx context.Context, first fit.Estimate) bool {
	rows := s.Distinct.Rows
	if s.isLongSeries() {
		s.judged = s.Distinct.Subset(rows.Sample(min(rows.Len()/sampleRows, thinnestSample)))
	}
	if s.judged.Rows.Len() < rows.Len() {
		var err error
		first, err = s.Learn(ctx, s.judged, s.effort)
		s.evaluations += first.Evaluations
		if err != nil {
			return false
		}
	}
	return s.enter(ctx, &Candidate{Estimate: first, form: form{name: "Fit's model"}})
}

func (s *search) explore(ctx context.Context) {
	if len(s.columns) == 0 || slices.Min(s.All.Rows.Y) == slices.Max(s.All.Rows.Y) {
		return
	}
	s.warpTarget(ctx)
	if !s.isLongSeries() {
		s.warpColumns(ctx)
	}
	s.families(ctx)
	if s.isSeries() {
		s.series(ctx)
	} else {
		s.sums(ctx)
	}
	s.warpTarget(ctx)
}

// A form is a model to learn.
type form struct {
	name          string
	kernel        kernel.Kernel // nil for that of Fit's model
	warpedColumns bool
	warp          likelihood.Warp // of y
}

// plainKernel returns a form's kernel, without any warp of the columns.
func (s *search) plainKernel(f form) kernel.Kernel { return cmp.Or(f.kernel, s.candidates[0].Kernel) }

// try learns a form and enters it. It starts from the values in its kernel, and from
// an earlier candidate, if that is not nil. It returns nil if the solver cannot take
// the kernel, or the context has ended.
func (s *search) try(ctx context.Context, f form, from *Candidate) *Candidate {
	if ctx.Err() != nil {
		return nil
	}
	config := fit.Config{
		Spec: s.judged, Kernel: s.plainKernel(f), Likelihood: s.Likelihood(f.warp), Effort: s.effort, Warm: true, Widen: s.MayWiden,
		Rough: !s.isSeries(), // a forecast is sensitive to where a trend stops on its flat ridge
	}
	if f.warpedColumns {
		config.Kernel = kernel.Warp(config.Kernel)
	}
	if s.isSeries() && f.kernel != nil {
		config.Given = learn.Expected // or the short term drifts into a second trend
	}
	if from != nil {
		config.From = from.Variables
	}
	found, err := fit.Learn(ctx, config)
	s.evaluations += found.Evaluations
	if err != nil {
		return nil
	}
	c := &Candidate{Estimate: found, form: f}
	if !s.enter(ctx, c) {
		return nil
	}
	return c
}
