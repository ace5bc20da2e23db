// Package fuzz holds only tests. They check the factor, the solves, the product
// and the posterior against small, slow references in math/big, and the factor
// by LAPACK's residual ratios, on every back end that the machine can run. The
// block sizes and the workers are fuzzed too, so small matrices take every path.
// Other targets compare each solver with the dense one, and feed every loader.
//
// The seeds run in go test. To search for new failures, name one target:
//
//	go test ./fuzz -run '^$' -fuzz '^FuzzSolve$' -fuzztime 1m
package fuzz
