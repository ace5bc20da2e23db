package gpr

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
)

// WithKernel gives Fit a kernel to learn. A number in it is a start, unless it
// is marked fixed, and what it leaves out comes from the data.
func WithKernel(k kernel.Kernel) Option {
	return option.New("WithKernel", func(s *option.Set) error {
		if k == nil {
			return errors.New("the kernel is nil")
		}
		s.Kernel = k
		return nil
	})
}

// WithNoiseVariance tells Fit the noise, so that it is not learned.
func WithNoiseVariance(variance float64) Option {
	return option.New("WithNoiseVariance", func(s *option.Set) error {
		s.Noise = &variance
		return check.Variance(variance)
	})
}

// WithMaximumLikelihood makes Fit maximise the plain likelihood of every row,
// with none of its weak priors.
func WithMaximumLikelihood() Option {
	return option.New("WithMaximumLikelihood", func(s *option.Set) error {
		s.MaximumLikelihood = true
		return nil
	})
}

// WithRestarts makes Fit also optimise from n random starts, and keep the best.
func WithRestarts(n int, seed uint64) Option {
	return option.New("WithRestarts", func(s *option.Set) error {
		if n < 0 {
			return fmt.Errorf("%d restarts is negative", n)
		}
		s.Restarts, s.Seed = n, seed
		return nil
	})
}

// WithWarmStart makes Fit start from what m learned, which saves most of the work
// if the data is similar. Unless WithKernel gives another, Fit keeps the form of
// m's kernel, and its likelihood and warp of y, as far as the options and y allow.
func WithWarmStart(m *Model) Option {
	return option.New("WithWarmStart", func(s *option.Set) error {
		if m.empty() {
			return errors.New("the model is nil or empty")
		}
		s.Warm = m.solved
		s.WarmAllowance = cmp.Or(cmp.Or(m.history, new(history)).Allowance, 1)
		return nil
	})
}

// A Progress describes one evaluation of the likelihood. Not each is better than
// the last, and on a large table the first are of a sample of its rows.
type Progress struct {
	Evaluations   int // so far in this call
	Kernel        kernel.Kernel
	LogLikelihood float64
}

// WithProgress calls report after each evaluation, on the caller's goroutine. To
// stop early, cancel the context.
func WithProgress(report func(Progress)) Option {
	return option.New("WithProgress", func(s *option.Set) error {
		if report == nil {
			return errors.New("the function is nil")
		}
		count := 0
		s.Progress = func(k kernel.Kernel, logLikelihood float64) {
			count++
			report(Progress{count, k, logLikelihood})
		}
		return nil
	})
}
