//go:build !linux

package simd

import "testing"

func guarded(_ *testing.T, n int, _ bool) []float64 { return make([]float64, n) }
