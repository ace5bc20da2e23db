package gpr

import "github.com/krige-go/krige/gpr/internal/infer"

// exact is the default solver.
var exact infer.Solver = infer.Dense{}
