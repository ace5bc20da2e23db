package gpr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
)

// An Option configures a call. One that does not apply to it is an error.
type Option = option.Option

// WithWorkers limits the goroutines that a model uses. The default, and the
// meaning of n < 1, is one for each CPU. There are never more than GOMAXPROCS.
func WithWorkers(n int) Option {
	return option.New("WithWorkers", func(s *option.Set) error { s.Workers = n; return nil })
}

// WithMemoryLimit sets the most bytes that a solver, or one call's result, may
// take. A larger problem is refused at once. The default is 4 GiB.
func WithMemoryLimit(bytes int64) Option {
	return option.New("WithMemoryLimit", func(s *option.Set) error {
		if s.Memory = bytes; bytes <= 0 {
			return fmt.Errorf("%d bytes is not positive", bytes)
		}
		return nil
	})
}

// WithPointNoise gives each observation a known noise variance of its own. It
// adds to the noise that all share, which is the noise of a new observation.
func WithPointNoise(variances []float64) Option {
	variances = slices.Clone(variances)
	return option.New("WithPointNoise", func(s *option.Set) error {
		if s.PointNoise = variances; len(variances) == 0 {
			return errors.New("there are no variances")
		}
		for i, v := range variances {
			if err := checkVariance(v); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
		}
		return nil
	})
}

func checkVariance(v float64) error {
	if v < 0 || !infer.Finite(v) {
		return fmt.Errorf("the noise variance is %v: it must be finite and not negative", v)
	}
	return nil
}
