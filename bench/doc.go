// Package bench times every public operation: go test -bench . ./bench.
// The module in bench/peers runs the same work in other libraries.
package bench
