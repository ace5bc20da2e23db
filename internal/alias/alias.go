// Package alias tells whether slices share memory.
package alias

// Overlap reports whether a and b have an element in common.
func Overlap(a, b []float64) bool {
	return len(a) > 0 && len(b) > 0 && address(&a[0]) <= address(&b[len(b)-1]) && address(&b[0]) <= address(&a[len(a)-1])
}
