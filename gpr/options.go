package gpr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
)

// An Option configures a call. One that does not apply to it is an error.
type Option = option.Option

// WithWorkers limits the goroutines that a model uses. The default, and the
// meaning of n < 1, is one for each CPU. There are never more than GOMAXPROCS.
// With 1, all work is on the caller's goroutine.
func WithWorkers(n int) Option {
	return option.New("WithWorkers", func(s *option.Set) error {
		s.Workers = n
		return nil
	})
}

// WithMemoryLimit sets the most bytes that a solver, or one call's result, may
// take. A larger problem is refused at once, with [ErrMemory]. The default is 4 GiB,
// or GOMEMLIMIT if that is lower.
func WithMemoryLimit(bytes int64) Option {
	return option.New("WithMemoryLimit", func(s *option.Set) error {
		if bytes <= 0 {
			return fmt.Errorf("%d bytes is not positive", bytes)
		}
		s.Memory = bytes
		return nil
	})
}

// WithPointNoise gives each observation a known noise variance of its own, in the
// units of y. It adds to the noise that all share, which is that of a new observation.
func WithPointNoise(variances []float64) Option {
	variances = slices.Clone(variances)
	return option.New("WithPointNoise", func(s *option.Set) error {
		if len(variances) == 0 {
			return errors.New("there are no variances")
		}
		s.PointNoise = variances
		return check.Variances(variances)
	})
}
