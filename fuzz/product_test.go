package fuzz_test

import (
	"math"
	"testing"

	"github.com/krige-go/krige/mat"
)

// FuzzProduct holds each element to the bound of a dot product, inner·eps·‖row‖·‖column‖.
func FuzzProduct(f *testing.F) {
	for _, shape := range [][3]uint16{
		{0, 3, 2}, {3, 0, 2}, {3, 2, 0}, {1, 1, 1}, {7, 9, 8}, {24, 8, 25}, {23, 5, 49},
		{97, 3, 47}, {2, 7, 129}, {9, 257, 5}, {257, 2, 9}, {3, 769, 4},
	} {
		f.Add(uint64(1), shape[0], shape[1], shape[2])
	}
	f.Fuzz(func(t *testing.T, seed uint64, height, depth, width uint16) {
		rows, inner, cols := int(height%300), int(depth%800), int(width%300)
		if rows*inner*cols > 1<<20 {
			t.Skip("too slow in math/big")
		}
		random := seeded(seed)
		a, bT := normal(random, rows, inner), normal(random, cols, inner)
		left, right := exactly(a), exactly(bT)
		want := tabulate(rows, cols, func(i, j int) float64 { return rounded(exactDot(left[i], right[j])) })
		check := func(t *testing.T, name string, got *mat.Dense) {
			for i := range rows {
				for j := range cols {
					bound := float64(inner+1) * eps * math.Sqrt(dot(a.Row(i), a.Row(i))*dot(bT.Row(j), bT.Row(j)))
					if !(math.Abs(got.At(i, j)-want.At(i, j)) <= bound) {
						t.Fatalf("%s[%d][%d] = %v, want %v", name, i, j, got.At(i, j), want.At(i, j))
					}
				}
			}
		}
		onEachBackend(t, func(t *testing.T) {
			check(t, "Mul", mat.Mul(dirty(rows, cols), a, mat.Transpose(dirty(inner, cols), bT)))
			check(t, "MulT", mat.MulT(dirty(rows, cols), a, bT))
		})
	})
}
