package gpr

import "github.com/krige-go/krige/gpr/internal/check"

// These are for errors.Is. What a solver or a model cannot do wraps errors.ErrUnsupported.
var (
	// ErrMemory marks a request that is over the memory limit: see [WithMemoryLimit].
	ErrMemory = check.ErrMemory
	// ErrSingular marks a covariance that is not positive definite, even with jitter.
	ErrSingular = check.ErrSingular
)

// failed names this package in an error, unless that is nil or a context's.
func failed(err error) error { return check.From("gpr", err) }
