//go:build arm64 && gc && !purego

package simd

// Every arm64 CPU that Go runs on has NEON.
func probe() []string { return []string{"neon", portable} }
