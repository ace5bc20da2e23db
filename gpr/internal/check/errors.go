// Package check holds what gpr and the models on top ask of their input and of
// memory, and the errors that a caller can tell apart.
package check

import (
	"context"
	"errors"
	"fmt"
)

var (
	// ErrMemory marks a request that is over the memory limit.
	ErrMemory = errors.New("over the memory limit")
	// ErrSingular marks a covariance that is not positive definite to working precision.
	ErrSingular = errors.New("the covariance is not positive definite")
	// ErrNotFinite marks a number that overflowed, or a kernel that gave NaN.
	ErrNotFinite = errors.New("not finite")
)

// Numerical reports whether other hyperparameters could mend an error.
func Numerical(err error) bool {
	return errors.Is(err, ErrSingular) || errors.Is(err, ErrNotFinite)
}

// Unsupported returns an error with this text, which wraps errors.ErrUnsupported.
func Unsupported(format string, args ...any) error {
	return unsupported{fmt.Errorf(format, args...)}
}

type unsupported struct{ error }

func (e unsupported) Unwrap() []error { return []error{e.error, errors.ErrUnsupported} }

// A RowError is a failure at one row of x.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("%v at x[%d]", e.Err, e.Row) }
func (e *RowError) Unwrap() error { return e.Err }

// A CallError is an error as it leaves the library. Inside, none names its origin.
type CallError struct {
	Origin string // a package or a call
	Cause  error
}

func (e *CallError) Error() string { return e.Origin + ": " + e.Cause.Error() }
func (e *CallError) Unwrap() error { return e.Cause }

// From gives an error its origin. It leaves nil and a context's error as they are.
func From(origin string, err error) error {
	if err == nil || err == context.Canceled || err == context.DeadlineExceeded {
		return err
	}
	return &CallError{origin, err}
}
