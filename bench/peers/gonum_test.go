package main

import (
	"context"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	gonum "gonum.org/v1/gonum/mat"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// roundingError allows for rounding in these small, well-conditioned matrices.
const roundingError = 1e-12

// symmetricSizes lie on both sides of chol's panel of 8 rows.
var symmetricSizes = []int{2, 5, 8, 21}

func expectEqual(t *testing.T, what string, ours *mat.Dense, theirs gonum.Matrix) {
	t.Helper()
	rows, cols := ours.Dims()
	if r, c := theirs.Dims(); r != rows || c != cols {
		t.Fatalf("%s: %d×%d, but gonum has %d×%d", what, rows, cols, r, c)
	}
	for i := range rows {
		for j := range cols {
			if !(math.Abs(ours.At(i, j)-theirs.At(i, j)) < roundingError) {
				t.Fatalf("%s: (%d, %d) is %v, but gonum has %v", what, i, j, ours.At(i, j), theirs.At(i, j))
			}
		}
	}
}

func gonumUniform(rows, cols int) *gonum.Dense {
	return gonum.NewDense(rows, cols, values(uniform(3, rows, cols)))
}

// gonumDefinite returns a SymDense with the given value below its diagonal.
func gonumDefinite(n int, below float64) *gonum.SymDense {
	sym := gonum.NewSymDense(n, slices.Repeat([]float64{below}, n*n))
	sym.CopySym(gonum.NewSymDense(n, values(definite(n))))
	return sym
}

func TestDenseIsShared(t *testing.T) {
	dense := gonumUniform(4, 5)
	a := mat.FromRaw(dense.RawMatrix())
	a.Set(3, 1, 7)
	dense.Set(0, 4, 8)
	expectEqual(t, "Dense", a, dense)
}

func TestViewIsSharedAndItsSurroundingsAreKept(t *testing.T) {
	dense, want := gonumUniform(4, 5), gonumUniform(4, 5)
	view := dense.Slice(1, 3, 1, 4).(*gonum.Dense)
	a := mat.FromRaw(view.RawMatrix())
	mat.Add(a, a, a)

	doubled := want.Slice(1, 3, 1, 4).(*gonum.Dense)
	doubled.Scale(2, doubled)
	expectEqual(t, "the view", a, doubled)
	if !gonum.Equal(dense, want) {
		t.Errorf("the parent is\n%v", gonum.Formatted(dense))
	}
}

func TestMatrixAndViewAreSharedWithGonum(t *testing.T) {
	for _, a := range []*mat.Dense{uniform(1, 4, 5), uniform(1, 4, 5).View(1, 2, 3, 2)} {
		var dense gonum.Dense
		dense.SetRawMatrix(a.Raw())
		dense.Scale(2, &dense)
		expectEqual(t, "Dense", a, &dense)

		var product gonum.Dense
		product.Mul(dense.T(), &dense)
		expectEqual(t, "TMul", mat.TMul(nil, a, a), &product)
	}
}

func TestSymDenseSolvesAsInGonumWhateverLiesBelow(t *testing.T) {
	for _, n := range symmetricSizes {
		for _, sym := range []gonum.Symmetric{
			gonumDefinite(n, 0),
			gonumDefinite(n, 0.25),
			gonumDefinite(n, math.NaN()),
			gonumDefinite(n+2, 0.25).SliceSym(1, n+1),
		} {
			a := mat.FromMatrix(sym)
			factor, err := chol.Factorize(a)
			if err != nil {
				t.Fatal(err)
			}
			b := gonumUniform(n, 3)
			var want gonum.Dense
			if err := want.Solve(sym, b); err != nil {
				t.Fatal(err)
			}
			expectEqual(t, "Solve", factor.Solve(nil, mat.FromRaw(b.RawMatrix())), &want)
		}
	}
}

func TestSymDenseSuitsTheOtherFactorisations(t *testing.T) {
	for _, n := range symmetricSizes {
		sym := gonumDefinite(n, 0.25)
		a := mat.FromMatrix(sym)

		var eigen gonum.EigenSym
		eigen.Factorize(sym, false)
		eigenvalues, _, err := mat.SymmetricEigen(context.Background(), a)
		if err != nil {
			t.Fatal(err)
		}
		slices.Reverse(eigenvalues)
		expectEqual(t, "eigenvalues", mat.Column(eigenvalues), gonum.NewVecDense(n, eigen.Values(nil)))

		diagonal := make([]float64, n)
		for i := range diagonal {
			diagonal[i] = a.At(i, i)
		}
		column := func(dst []float64, j int) { copy(dst, a.Row(j)) }
		l, _, err := chol.Pivoted(context.Background(), diagonal, column, n, 0)
		if err != nil {
			t.Fatal(err)
		}
		expectEqual(t, "Pivoted", mat.MulT(nil, l, l), sym)

		lowRank, identity := chol.NewLowRank(n, 1), mat.Identity(nil, n)
		if err := lowRank.Extend(a); err != nil {
			t.Fatal(err)
		}
		var inverse gonum.Dense
		inverse.SetRawMatrix(mat.Add(nil, a, identity).Raw())
		if err := inverse.Inverse(&inverse); err != nil {
			t.Fatal(err)
		}
		expectEqual(t, "LowRank", lowRank.Solve(nil, identity, 1), &inverse)
	}
}

func TestSharedSymDenseIsRefused(t *testing.T) {
	for _, n := range symmetricSizes {
		var sym gonum.SymDense
		sym.SymOuterK(1, gonumUniform(n, 2*n))
		a := mat.FromSlice(n, n, sym.RawSymmetric().Data)
		if _, err := chol.Factorize(a); err == nil {
			t.Errorf("n = %d: Factorize took it", n)
		}
		if _, _, err := mat.SymmetricEigen(context.Background(), a); err == nil {
			t.Errorf("n = %d: SymmetricEigen took it", n)
		}
	}
}

func TestLowerTriangleBecomesASymDense(t *testing.T) {
	want := definite(6).View(1, 1, 4, 4)
	a := mat.New(5, 5).View(0, 1, 4, 4)
	for i := range 4 {
		copy(a.Row(i), want.Row(i)[:i+1])
	}
	n, _ := a.Dims()
	sym := gonum.NewSymDense(n, mat.Transpose(nil, a).Raw().Data)
	expectEqual(t, "SymDense", want, sym)
}

func TestFromMatrixTakesAnyStorage(t *testing.T) {
	for name, m := range map[string]gonum.Matrix{
		"transpose": gonumUniform(2, 3).T(),
		"TriDense":  gonum.NewTriDense(3, gonum.Upper, values(uniform(1, 3, 3))),
		"DiagDense": gonum.NewDiagDense(2, []float64{1, 2}),
	} {
		expectEqual(t, name, mat.FromMatrix(m), m)
	}
}

func TestVecDenseCrossesAtAnyIncrement(t *testing.T) {
	for _, vec := range []*gonum.VecDense{
		gonum.NewVecDense(3, []float64{1, 2, 3}),
		gonumUniform(4, 5).ColView(2).(*gonum.VecDense),
	} {
		raw := vec.RawVector()
		column := mat.FromRaw(mat.Raw{Rows: raw.N, Cols: 1, Data: raw.Data, Stride: raw.Inc})
		column.Set(2, 0, 7)
		expectEqual(t, "the column", column, vec)

		y := gonum.Col(nil, 0, vec)
		expectEqual(t, "the slice", mat.Column(y), vec)
	}
}

func TestSliceIsSharedWithGonum(t *testing.T) {
	y := []float64{1, 2, 3}
	vec := gonum.NewVecDense(len(y), y)
	vec.SetVec(1, 7)
	expectEqual(t, "VecDense", mat.Column(y), vec)
}

// The page's blocks are marked golang, since the root module type-checks those
// marked go, and has no gonum.
func TestEveryRecipeInTheManualIsRunHere(t *testing.T) {
	page := string(must(os.ReadFile("../../docs/gonum.md")))
	source := strings.ReplaceAll(string(must(os.ReadFile("gonum_test.go"))), "\t", "")
	recipes := regexp.MustCompile("(?s)```golang(.*?)```").FindAllStringSubmatch(page, -1)
	if len(recipes) == 0 {
		t.Fatal("the page has no recipes")
	}
	for _, recipe := range recipes {
		if !strings.Contains(source, recipe[1]) {
			t.Errorf("no test runs%s", recipe[1])
		}
	}
}
