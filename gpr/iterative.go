package gpr

import "github.com/krige-go/krige/gpr/internal/iterative"

// Iterative solves by conjugate gradients, and never stores the kernel's matrix.
// It takes about 5 KB a row, and tens of passes over all n² pairs, so it saves
// memory rather than time.
//
// Each mean is within 1% of a standard deviation of the exact one, and each
// variance within 1%, or the call returns an error. A mean costs O(n), but each
// 48 variances cost another solve. The likelihood and its gradient are
// estimates, from a fixed set of random probes. There is no LeaveOneOut.
func Iterative() Solver { return Solver{iterative.Solver{}} }
