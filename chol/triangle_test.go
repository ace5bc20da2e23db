package chol_test

import (
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// withUpper returns a copy of a with v everywhere above its diagonal.
func withUpper(a *mat.Dense, v float64) *mat.Dense {
	n, _ := a.Dims()
	a = a.Clone()
	for i := range n {
		for j := range i {
			a.Set(j, i, v)
		}
	}
	return a
}

func TestAnUpperTriangleAloneIsRefused(t *testing.T) {
	for _, n := range []int{2, 3, 8, 9, 30} {
		for _, scale := range []float64{1, 1e-300, 1e90} {
			a := mat.Scale(nil, scale, mat.Identity(nil, n))
			a.Set(n-2, n-1, scale/1000)
			a.Set(n-1, 0, math.Copysign(0, -1))
			reused, grown := factor(t, markov(n, 0.5)), factor(t, a.View(0, 0, n-2, n-2))
			for name, err := range map[string]error{
				"Refactorize":    reused.Refactorize(a),
				"Extend":         grown.Extend(a.View(n-2, 0, 2, n)),
				"LowRank.Extend": chol.NewLowRank(2, 1).Extend(a),
			} {
				if err == nil || !strings.Contains(err.Error(), "FromMatrix") {
					t.Errorf("%s, n = %d, scale %g: error %v", name, n, scale, err)
				}
			}
			if reused.Size() != 0 || grown.Size() != n-2 {
				t.Errorf("n = %d: the failures left %d and %d rows", n, reused.Size(), grown.Size())
			}
		}
	}
}

func TestOneNumberBelowTheDiagonalChoosesTheLowerTriangle(t *testing.T) {
	const n = 11
	for i := range n {
		for j := range i {
			a, want := mat.Identity(nil, n), mat.Identity(nil, n)
			a.Set(i, j, 0.6)
			want.Set(i, j, 0.6)
			want.Set(i, i, 0.8)
			expect(t, "L", factor(t, withUpper(a, 7)).L(), 1e-15, want.At)
		}
	}
}

func TestADiagonalMatrixMayHaveRoundingOrMarkersAbove(t *testing.T) {
	for _, n := range []int{2, 13} {
		identity := mat.Identity(nil, n)
		for _, above := range []float64{0, 1e-13, math.NaN(), math.Inf(-1)} {
			expect(t, "L", factor(t, withUpper(identity, above)).L(), 0, identity.At)
		}
	}
}

// The new rows are independent given the first, so what is left of their corner
// is diagonal in the lower triangle, but not in the upper one that was never filled.
func TestExtendTakesLowerRowsThatAreConditionallyIndependent(t *testing.T) {
	f := factor(t, mat.Identity(nil, 1))
	if err := f.Extend(mat.FromSlice(2, 3, []float64{1, 2, 0, 1, 1, 2})); err != nil {
		t.Fatal(err)
	}
	expect(t, "L", f.L(), 0, mat.FromSlice(3, 3, []float64{1, 0, 0, 1, 1, 0, 1, 0, 1}).At)
}
