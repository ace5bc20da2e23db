package fuzz_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// threshold is what LAPACK's tests allow each residual ratio.
const threshold = 30

// sizes returns LAPACK's sizes, and those at and on both sides of each block edge.
func sizes() []int {
	all := []int{0, 1, 2, 3, 5, 10, 50}
	for _, edge := range []int{8, 24, 48, 96, 128, 256} {
		if edge <= 48 || !testing.Short() {
			all = append(all, edge-1, edge, edge+1)
		}
	}
	return all
}

func factorize(t *testing.T, a *mat.Dense) *chol.Factor {
	t.Helper()
	f, err := chol.Factorize(a)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// productT returns a·bᵀ by the plain loop.
func productT(a, b *mat.Dense) *mat.Dense {
	rows, _ := a.Dims()
	cols, _ := b.Dims()
	return tabulate(rows, cols, func(i, j int) float64 { return dot(a.Row(i), b.Row(j)) })
}

func TestResidualRatiosMeetLAPACKsThreshold(t *testing.T) {
	for _, n := range sizes() {
		random := seeded(uint64(n))
		diagonal, mild := identity(n), definite(random, n, 2, 1)
		for i := range n {
			diagonal.Set(i, i, eigenvalue(i, n, 2))
		}
		scaled := func(norm float64) *mat.Dense {
			return tabulate(n, n, func(i, j int) float64 { return norm * mild.At(i, j) })
		}
		for _, kind := range []struct {
			name string
			a    *mat.Dense
		}{
			{"diagonal", diagonal},
			{"condition=2", mild},
			{"condition=2e7", definite(random, n, 2e7, 1)},
			{"condition=4.5e14", definite(random, n, 4.5e14, 1)},
			{"tiny", scaled(0x1p-972)},
			{"huge", scaled(0x1p972)},
		} {
			t.Run(fmt.Sprintf("n=%d/%s", n, kind.name), func(t *testing.T) {
				onEachBackend(t, func(t *testing.T) { checkRatios(t, kind.a) })
			})
		}
	}
}

// checkRatios divides step by step, so that nothing overflows.
func checkRatios(t *testing.T, a *mat.Dense) {
	n, _ := a.Dims()
	f, norm := factorize(t, a), norm1(a)
	l, inverse := f.L(), f.Inverse(dirty(n, n))
	if n == 0 {
		if rows, cols := f.Solve(nil, mat.New(0, 2)).Dims(); rows != 0 || cols != 2 || f.LogDet() != 0 {
			t.Errorf("the solution is %d×%d and LogDet is %v, want 0×2 and 0", rows, cols, f.LogDet())
		}
		return
	}
	within(t, "the factor's ratio", distance(productT(l, l), a)/float64(n)/norm/eps, threshold)
	residual := distance(productT(a, transposed(inverse)), identity(n))
	within(t, "the inverse's ratio", residual/float64(n)/(norm*norm1(inverse))/eps, threshold)
	for _, sides := range []int{1, 2, 15} {
		b := productT(a, normal(seeded(1), sides, n))
		x := f.Solve(dirty(n, sides), b)
		for j := range sides {
			column := x.View(0, j, n, 1)
			residual := distance(productT(a, transposed(column)), b.View(0, j, n, 1))
			within(t, fmt.Sprintf("the ratio of solution %d of %d", j, sides), residual/norm/norm1(column)/eps, threshold)
		}
	}
}

func TestZeroRowAndColumnIsTheFailingPivot(t *testing.T) {
	for _, n := range sizes()[1:] {
		a := definite(seeded(uint64(n)), n, 2, 1)
		for _, zero := range []int{0, n / 2, n - 1} {
			singular := tabulate(n, n, a.At)
			for i := range n {
				singular.Set(i, zero, 0)
				singular.Set(zero, i, 0)
			}
			onEachBackend(t, func(t *testing.T) {
				_, err := chol.Factorize(singular)
				var pivot *chol.PivotError
				if !errors.As(err, &pivot) || pivot.Index != zero || pivot.Value != 0 {
					t.Errorf("n = %d with row %d zeroed: got error %v", n, zero, err)
				}
			})
		}
	}
}

// n·I + ones has the eigenvalue 2n once, for the vector of ones, and otherwise n.
func TestEverySizeFactorises(t *testing.T) {
	largest := 300
	if testing.Short() {
		largest = 100
	}
	a := tabulate(largest, largest, func(_, _ int) float64 { return 1 })
	onEachBackend(t, func(t *testing.T) {
		for n := 1; n <= largest; n++ {
			size, ones := float64(n), make([]float64, n)
			for i := range n {
				a.Set(i, i, size+1)
				ones[i] = 1
			}
			f, logDet := factorize(t, a.View(0, 0, n, n)), size*math.Log(size)+math.Ln2
			within(t, fmt.Sprintf("LogDet's error at n = %d", n), math.Abs(f.LogDet()/logDet-1), threshold*size*eps)
			var worst float64
			for _, v := range f.SolveVec(nil, ones) {
				worst = max(worst, math.Abs(2*size*v-1))
			}
			within(t, fmt.Sprintf("SolveVec's error at n = %d", n), worst, threshold*size*eps)
		}
	})
}
