// Package gpr is Gaussian process regression.
//
// Start with [Search], which chooses a model for raw data. [Fit] is quicker, and
// learns the parameters of one kernel. [New] conditions on a kernel and a noise
// that you already know. Each gives a [Model], which never changes, is safe for
// concurrent use, and gives every number in the caller's units.
//
// Inputs are a matrix with a row for each point, and are copied. Bad data is an
// error that names the row and column, never a panic. On one build and CPU, the
// same input gives the same bits, for any number of workers.
package gpr
