// Package bayesopt minimises a function that is costly to call. It models the
// values so far with a Gaussian process, and tries next the point of greatest
// expected improvement.
//
// [Minimize] makes the calls itself. An [Optimizer] hands out points for work
// that runs elsewhere, several at a time if need be.
package bayesopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
)

// ErrExhausted means that every point of the space has been tried or is pending.
var ErrExhausted = errors.New("bayesopt: every point of the space has been tried")

// An Option configures New or Minimize.
type Option struct{ apply func(*Optimizer) error }

// WithSeed sets the seed, which is 0 by default. The next point depends only on
// the space, the seed and the trials so far.
func WithSeed(seed uint64) Option {
	return Option{func(o *Optimizer) error {
		o.seed = seed
		return nil
	}}
}

// WithTrials resumes from earlier trials, which must lie in the space.
func WithTrials(trials []Trial) Option {
	return Option{func(o *Optimizer) error {
		for i, t := range trials {
			if err := o.space.check(t.X); err != nil {
				return fmt.Errorf("WithTrials: trial %d: %w", i, err)
			}
			o.trials = append(o.trials, t.normalized())
		}
		return nil
	}}
}

// WithProgress calls report with each new trial as it ends, to log or save it.
// It runs on the goroutine that called Minimize or Tell.
func WithProgress(report func(Trial)) Option {
	return Option{func(o *Optimizer) error {
		o.report = report
		return nil
	}}
}

// WithWorkers is [gpr.WithWorkers] for the model of the trials.
func WithWorkers(n int) Option { return withLimit(gpr.WithWorkers(n)) }

// WithMemoryLimit is [gpr.WithMemoryLimit] for the model of the trials.
func WithMemoryLimit(bytes int64) Option { return withLimit(gpr.WithMemoryLimit(bytes)) }

func withLimit(limit gpr.Option) Option {
	return Option{func(o *Optimizer) error {
		o.limits = append(o.limits, limit)
		_, err := option.Collect(o.limits, option.Resources)
		return err
	}}
}

// Minimize calls f at most evaluations times, and returns the best trial. It
// stops early if it has tried every point of the space. A call that returns an
// error, NaN or an infinity is a failed trial, and the run goes on.
//
// If ctx is cancelled, Minimize returns the best trial so far with ctx's error.
// If no trial succeeded, it returns an error and a Trial whose X is nil.
func Minimize(ctx context.Context, f func([]float64) (float64, error), space []Dimension, evaluations int, opts ...Option) (Trial, error) {
	none := Trial{Value: math.NaN()}
	if f == nil {
		return none, errors.New("bayesopt: the function is nil")
	}
	if evaluations < 1 {
		return none, fmt.Errorf("bayesopt: %d evaluations are too few", evaluations)
	}
	o, err := New(space, opts...)
	if err != nil {
		return none, err
	}
	o.trials = slices.DeleteFunc(o.trials, func(t Trial) bool { return t.Pending }) // no one will tell them
	var failure error
	for range evaluations {
		var x []float64
		if x, err = o.Ask(ctx); err != nil {
			break
		}
		var value float64
		value, failure = f(slices.Clone(x))
		err = ctx.Err()
		if err != nil && failure != nil {
			break // the point is not to blame
		}
		o.record(x, value, failure)
	}
	if errors.Is(err, ErrExhausted) {
		err = nil
	}
	best, found := o.Best()
	if !found && err == nil {
		if failure == nil {
			failure = errors.New(o.trials[len(o.trials)-1].Failure)
		}
		err = fmt.Errorf("bayesopt: all %d trials failed, the last with: %w", len(o.trials), failure)
	}
	return best, err
}

// An Optimizer suggests points and is told their values. It is safe for
// concurrent use.
type Optimizer struct {
	space  space
	seed   uint64
	report func(Trial)
	limits []gpr.Option

	turn   chan struct{} // held through an Ask: unlike a mutex, its wait can be cancelled
	mutex  sync.Mutex
	trials []Trial
}

// New returns an optimizer over the given dimensions.
func New(space []Dimension, opts ...Option) (*Optimizer, error) {
	o := &Optimizer{space: slices.Clone(space), turn: make(chan struct{}, 1)}
	if err := o.space.validate(); err != nil {
		return nil, fmt.Errorf("bayesopt: %w", err)
	}
	for i, opt := range opts {
		if opt.apply == nil {
			return nil, fmt.Errorf("bayesopt: option %d is empty", i)
		}
		if err := opt.apply(o); err != nil {
			return nil, fmt.Errorf("bayesopt: %w", err)
		}
	}
	return o, nil
}

// Ask returns a point that has not been tried, or [ErrExhausted]. The point is
// pending until it is told, and later ones allow for it. An error changes nothing.
func (o *Optimizer) Ask(ctx context.Context) ([]float64, error) {
	if err := cmp.Or(ctx.Err(), o.space.validate()); err != nil {
		return nil, err
	}
	select {
	case o.turn <- struct{}{}:
		defer func() { <-o.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	x, err := o.suggest(ctx, o.Trials())
	if err == nil {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.trials = append(o.trials, Trial{X: x, Pending: true}.normalized())
	}
	return x, err
}

// Tell records the value at x, or that it failed: a failure that is not nil, NaN
// or an infinity. It ends the pending trial at exactly x, if there is one. Any
// other point of the space may be told too.
func (o *Optimizer) Tell(x []float64, value float64, failure error) error {
	if err := o.space.check(x); err != nil {
		return fmt.Errorf("bayesopt: %w", err)
	}
	o.record(x, value, failure)
	return nil
}

func (o *Optimizer) record(x []float64, value float64, failure error) {
	t := Trial{X: x, Value: value}
	if failure != nil {
		t.Value = math.NaN()
		t.Failure = failure.Error()
	}
	o.mutex.Lock()
	if i := slices.IndexFunc(o.trials, func(p Trial) bool { return p.Pending && slices.Equal(p.X, x) }); i >= 0 {
		o.trials[i] = t.normalized()
	} else {
		o.trials = append(o.trials, t.normalized())
	}
	o.mutex.Unlock()
	if o.report != nil {
		o.report(t.normalized())
	}
}

// Trials returns a copy of every trial, pending ones too, in the order asked.
func (o *Optimizer) Trials() []Trial {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	trials := make([]Trial, len(o.trials))
	for i, t := range o.trials {
		trials[i] = t.normalized()
	}
	return trials
}

// Best returns the first trial with the lowest value, if any has succeeded.
func (o *Optimizer) Best() (best Trial, found bool) {
	best.Value = math.NaN()
	for _, t := range o.Trials() {
		if check.Finite(t.Value) && (!found || t.Value < best.Value) {
			best, found = t, true
		}
	}
	return best, found
}
