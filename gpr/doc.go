// Package gpr is Gaussian process regression.
//
// [Fit] learns a model from raw data. [New] conditions on a kernel and a noise
// that you already know. Either way a [Model] never changes, is safe for
// concurrent use, and gives every number in the caller's units.
//
// Inputs are a matrix with a row for each point, and are copied. Bad data is an
// error that names the row and column, never a panic. On one build and CPU, the
// same input gives the same bits, for any number of workers.
package gpr
