package main

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

func init() { suites["linear"] = linear }

// linear times operations on n×n matrices. Both sides start from a finished
// factor and write into memory that they already hold.
func linear() {
	t := newTable("Solve with n right-hand sides, inverse and product, in milliseconds",
		"Case", "krige", "OpenBLAS", "MKL", "Over OpenBLAS", "Of peak", "Target")
	for _, work := range []struct {
		name          string
		cubes, target float64 // it takes cubes·n³ flops
		run           func(dst, a, b *mat.Dense, f *chol.Factor) (answer []float64)
	}{
		{"solve", 2, 1, func(dst, _, b *mat.Dense, f *chol.Factor) []float64 { return values(f.Solve(dst, b)) }},
		{"inverse", 2.0 / 3, 1.3, func(dst, _, _ *mat.Dense, f *chol.Factor) []float64 {
			n, _ := dst.Dims()
			return f.Inverse(dst).Row(n - 1)
		}},
		{"product", 2, 1, func(dst, a, b *mat.Dense, _ *chol.Factor) []float64 { return values(mat.Mul(dst, a, b)) }},
	} {
		for _, n := range []int{64, 200, 509, 1000, 2003} {
			name := fmt.Sprintf("%s n=%d", work.name, n)
			if !wanted(name) {
				continue
			}
			a, b, dst := definite(n), uniform(2, n, n), mat.New(n, n)
			f := must(chol.Factorize(a))
			j := withArrays(map[string]*mat.Dense{"a": a, "b": b})
			var answer []float64
			ours := bestTime(func() { answer = work.run(dst, a, b, f) })
			share := shareOfPeak(work.cubes*math.Pow(float64(n), 3), ours)
			openblasPeer, mklPeer := lapackPeers("linear." + work.name)
			openblas, mkl := openblasPeer.against(name, answer, j), mklPeer.against(name, answer, j)
			t.row(name, millis(ours), millis(openblas), millis(mkl),
				times(openblas/ours), percent(share), verdict(openblas/ours, work.target, share))
		}
	}
}
