// Package bayesopt minimises a function that is costly to call. It models the
// values so far with a Gaussian process, and tries next the point of greatest
// expected improvement.
//
// [Minimize] makes the calls itself. An [Optimizer] hands out points for work
// that runs elsewhere, several at a time if need be, and also takes constraints
// and several objectives.
package bayesopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/check"
)

// ErrExhausted means that every point of the space has been tried or is pending,
// and that none is worth measuring again.
var ErrExhausted = errors.New("bayesopt: every point of the space has been tried")

// Minimize calls f at most evaluations times, and returns the best trial, as
// [Optimizer.Best] does. It stops early if the space is exhausted. A call that
// returns an error, NaN or an infinity is a failed trial, and the run goes on.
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
	if o.outcomes() > 1 {
		return none, errors.New("bayesopt: Minimize's function has one value: use Ask and Tell for constraints or several objectives")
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
		o.record(newTrial(x, value, failure, nil))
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
	problem
	report func(Trial)

	turn   chan struct{} // held through an Ask: unlike a mutex, its wait can be cancelled
	mutex  sync.Mutex
	trials []Trial
}

// A problem is all that a suggestion depends on, apart from the trials.
type problem struct {
	space      space
	objectives int
	limits     []float64 // of the constraints
	seed       uint64
	resources  check.Limits
	memo       memo
}

// outcomes returns how many numbers a trial measures.
func (p *problem) outcomes() int { return p.objectives + len(p.limits) }

// check returns an error unless t is a trial of this problem.
func (p *problem) check(t Trial) error {
	if err := p.space.check(t.X); err != nil {
		return err
	}
	if t.succeeded() && 1+len(t.Others) != p.outcomes() {
		return fmt.Errorf("the result has %d values, not %d for WithObjectives and %d for WithConstraints", 1+len(t.Others), p.objectives, len(p.limits))
	}
	return nil
}

// New returns an optimizer over the given dimensions.
func New(space []Dimension, opts ...Option) (*Optimizer, error) {
	o := &Optimizer{turn: make(chan struct{}, 1)}
	o.space = slices.Clone(space)
	o.objectives = 1
	o.memo.entries = map[memoKey]memoEntry{}
	o.resources.Memory = check.DefaultMemory()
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
	for i, t := range o.trials {
		if err := o.check(t); err != nil {
			return nil, fmt.Errorf("bayesopt: WithTrials: trial %d: %w", i, err)
		}
	}
	return o, nil
}

// Ask returns the next point to try, or [ErrExhausted]. The point is pending until
// it is told, and later ones allow for it. It repeats an earlier point only if the
// values are noisy, or to find out whether they are. An error changes nothing.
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

// Tell records the result at x. The value is the first objective, and the others are
// any further objectives and then the constrained quantities. The trial has failed if
// failure is not nil, when the others may be left out, or if a number is not finite.
//
// Tell ends the pending trial at exactly x, if there is one. Any other point of the
// space may be told too, and any point more than once.
func (o *Optimizer) Tell(x []float64, value float64, failure error, others ...float64) error {
	t := newTrial(x, value, failure, others)
	if err := o.check(t); err != nil {
		return fmt.Errorf("bayesopt: %w", err)
	}
	o.record(t)
	return nil
}

func (o *Optimizer) record(t Trial) {
	o.mutex.Lock()
	if i := slices.IndexFunc(o.trials, func(p Trial) bool { return p.Pending && slices.Equal(p.X, t.X) }); i >= 0 {
		o.trials[i] = t
	} else {
		o.trials = append(o.trials, t)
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
