package bayesopt

import (
	"fmt"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
)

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

// WithObjectives sets how many objectives are minimised together, which is 1 by
// default. [Optimizer.Front] returns the best trade-offs between them.
func WithObjectives(count int) Option {
	return Option{func(o *Optimizer) error {
		if count < 1 {
			return fmt.Errorf("WithObjectives: %d objectives are too few", count)
		}
		o.objectives = count
		return nil
	}}
}

// WithConstraints adds quantities that are measured with the objectives, and gives
// the most that each may be. For a lower limit, negate the quantity and its limit.
func WithConstraints(limits ...float64) Option {
	return Option{func(o *Optimizer) error {
		if err := check.Values("limits", limits); err != nil {
			return fmt.Errorf("WithConstraints: %w", err)
		}
		o.limits = append(o.limits, limits...)
		return nil
	}}
}

// WithTrials resumes from earlier trials, which must lie in the space.
func WithTrials(trials []Trial) Option {
	return Option{func(o *Optimizer) error {
		for _, t := range trials {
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
func WithWorkers(n int) Option {
	return Option{func(o *Optimizer) error {
		o.resources.Workers = n
		return nil
	}}
}

// WithMemoryLimit is [gpr.WithMemoryLimit] for the model of the trials.
func WithMemoryLimit(bytes int64) Option {
	return Option{func(o *Optimizer) error {
		set, err := option.Collect([]gpr.Option{gpr.WithMemoryLimit(bytes)}, option.Resources)
		if err != nil {
			return err
		}
		o.resources.Memory = set.Memory
		return nil
	}}
}
