package fuzz_test

import (
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// FuzzUpdate builds a factor in pieces, updates it, downdates it and deletes its
// rows, and compares it with the exact factor of what it should then stand for.
func FuzzUpdate(f *testing.F) {
	fuzzSystems(f, func(t *testing.T, s system, seed uint64) {
		l := transposed(s.l.columns())
		unit := normal(seeded(seed), 1, s.n).Row(0)
		v := mat.MulVec(nil, l, unit)
		for i := range v {
			v[i] /= math.Sqrt(dot(unit, unit)) // so that A + v·vᵀ is at most 2A
		}
		sum := tabulate(s.n, s.n, func(i, j int) float64 { return s.a.At(i, j) + v[i]*v[j] })
		updated := transposed(exactly(sum).cholesky().columns())

		onEachBackend(t, func(t *testing.T) {
			force(t, s.blocks)
			random, factor := seeded(seed), chol.New()
			check := func(what string, err error, want *mat.Dense) {
				if err != nil {
					t.Fatalf("%s: %v", what, err)
				}
				s.near(t, what, factor.L(), want)
			}
			var err error
			for n := 0; n < s.n && err == nil; n = factor.Size() {
				k := min(s.n-n, 1+random.IntN(2)*random.IntN(20))
				err = factor.Extend(s.a.View(n, 0, k, n+k))
			}
			check("Extend", err, l)
			check("Update", factor.Update(v), updated)
			check("Downdate", factor.Downdate(v), l)

			kept := make([]int, s.n)
			for i := range kept {
				kept[i] = i
			}
			for range random.IntN(s.n) {
				i := random.IntN(2) * random.IntN(len(kept))
				factor.Delete(i)
				kept = slices.Delete(kept, i, i+1)
			}
			rest := tabulate(len(kept), len(kept), func(i, j int) float64 { return s.a.At(kept[i], kept[j]) })
			check("Delete", nil, transposed(exactly(rest).cholesky().columns()))
		})
	})
}
