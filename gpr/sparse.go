package gpr

import "github.com/krige-go/krige/gpr/internal/sparse"

// Sparse is an approximate solver for many rows: Titsias's variational bound, on
// up to this many inducing points. With m of them it takes 2m² operations a row,
// and O(m²) memory beyond the data.
func Sparse(inducing int) Solver { return Solver{sparse.Solver{Inducing: inducing}} }
