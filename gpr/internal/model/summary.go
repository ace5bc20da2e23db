package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/mat"
)

// A Summary is some hyperparameters and a trend, with sums in place of rows. It never changes.
type Summary struct {
	Spec // with no rows
	Hyper

	trend    *data.Trend
	sums     solve.Summary
	constant float64 // of the log likelihood
}

// Summarize returns a summary of no rows, with all else as in m.
func (m *Model) Summarize() (*Summary, error) {
	sums, err := solve.Summarize(m.Posterior)
	if err != nil {
		return nil, err
	}
	if err := m.needEven("NewSummary"); err != nil {
		return nil, err
	}
	s := &Summary{Spec: m.Spec, Hyper: m.Hyper, trend: m.Trend, sums: sums}
	s.Rows = data.Rows{X: mat.New(0, m.Rows.Columns())}
	return s, nil
}

// Len returns how many rows were summed.
func (s *Summary) Len() int64 { return s.sums.Rows() }

// Points returns the inducing points.
func (s *Summary) Points() *mat.Dense { return s.sums.Points() }

// task has the right number of targets, and no rows.
func (s *Summary) task() Task {
	return Task{Spec: s.Spec, Trend: s.trend, Targets: make([][]float64, 1+s.trend.Size())}
}

// Add returns the summary with more rows.
func (s Summary) Add(ctx context.Context, x *mat.Dense, y, noise []float64) (*Summary, error) {
	if err := check.Matrix("x", x, s.Rows.Columns()); err != nil {
		return nil, err
	}
	if rows, _ := x.Dims(); rows == 0 && len(y) == 0 {
		return &s, nil
	}
	if err := cmp.Or(data.Check(x, y, noise), check.Latitudes(s.Kernel, x)); err != nil {
		return nil, err
	}
	t := s.task()
	t.Rows = data.Rows{X: x, Y: y, Noise: noise}
	var err error
	if t.Sites, err = s.Likelihood.Start(t.Observed()); err != nil {
		return nil, err
	}
	if t.Targets, err = s.trend.Targets(x, t.Sites.Targets); err != nil {
		return nil, err
	}
	if s.sums, err = s.sums.Add(ctx, t.Problem(s.Hyper)); err != nil {
		return nil, err
	}
	s.constant += t.Constant()
	s.Likelihood.Range = s.Likelihood.Range.Admitting(slices.Min(y), slices.Max(y))
	return &s, nil
}

var errMismatch = errors.New("the summaries stem from different models, so they cannot be merged")

// Merge returns the summary with the rows of another.
func (s Summary) Merge(other *Summary) (*Summary, error) {
	ours, theirs := s.Likelihood, other.Likelihood
	if ours.Noise != theirs.Noise || ours.Warp != theirs.Warp || s.Jitter != other.Jitter || !s.trend.Matches(other.trend) {
		return nil, errMismatch
	}
	sums, err := s.sums.Merge(other.sums, s.trend.From(other.trend), s.Limits.Workers)
	if err != nil || sums == nil {
		return nil, cmp.Or(err, errMismatch)
	}
	s.sums = sums
	s.constant += other.constant
	s.Likelihood.Range = ours.Range.Admitting(theirs.Range.Limits())
	return &s, nil
}

// Model solves the sums.
func (s *Summary) Model(ctx context.Context) (*Model, error) {
	if least := max(1, s.trend.Size()); s.Len() < int64(least) {
		return nil, fmt.Errorf("the summary has %d rows, but a model needs %d or more", s.Len(), least)
	}
	t := s.task()
	posterior, err := s.sums.Condition(ctx, t.Problem(s.Hyper))
	if err != nil {
		return nil, err
	}
	m, err := t.model(s.Hyper, posterior, s.constant, nil)
	if err != nil {
		return nil, err
	}
	m.Summary = s
	return m, nil
}

// State holds all that other models get from their rows, which is the likelihood's
// constant and the trend, and then the solver's sums.
func (s *Summary) State() []float64 {
	return slices.Concat([]float64{s.constant, float64(s.trend.Size())}, s.trend.Encode(), s.sums.State())
}

// RestoreSummary undoes State.
func RestoreSummary(ctx context.Context, spec Spec, h Hyper, state []float64) (*Summary, error) {
	if len(state) < 2 || !check.AllFinite(state) {
		return nil, format.Damaged("it has no rows, and no summary of them")
	}
	s := &Summary{Spec: spec, Hyper: h, constant: state[0]}
	terms, rest := state[1], state[2:]
	size := data.EncodedSize(terms)
	if !check.Whole(terms, 0, math.MaxInt32) || size > float64(len(rest)) {
		return nil, format.Damaged("its summary's trend is malformed")
	}
	var err error
	if s.trend, err = data.DecodeTrend(spec.Mean, spec.Rows.Columns(), rest[:int(size)]); err != nil {
		return nil, err
	}
	t := s.task()
	s.sums, err = solve.RestoreSummary(ctx, spec.Solver, t.Problem(h), rest[int(size):])
	return s, err
}
