package chol_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// sameFactor checks f against a fresh factor of a. The solve and the inverse
// read what L does not show: the padding and the reciprocals.
func sameFactor(t *testing.T, what string, f *chol.Factor, a *mat.Dense) {
	t.Helper()
	n, _ := a.Dims()
	if f.Size() != n {
		t.Fatalf("%s: %d rows, want %d", what, f.Size(), n)
	}
	fresh, b := factor(t, a), random(n, 3)
	expect(t, what+": L", f.L(), 1e-12, fresh.L().At)
	expect(t, what+": solve", f.Solve(nil, b), 1e-10, fresh.Solve(nil, b).At)
	expect(t, what+": inverse", f.Inverse(nil), 1e-10, fresh.Inverse(nil).At)
}

// dominant returns a well-conditioned matrix whose rows all differ.
func dominant(n int) *mat.Dense {
	b := random(n, 3)
	a := mat.MulT(nil, b, b)
	for i := range n {
		a.Set(i, i, a.At(i, i)+2)
	}
	return a
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExtendEqualsAFreshFactor(t *testing.T) {
	a := dominant(170)
	for _, n := range []int{0, 1, 7, 8, 9, 130} {
		for _, k := range []int{0, 1, 2, 3, 8, 17} {
			f := factor(t, a) // leaves old panels behind
			succeed(t, f.Refactorize(a.View(0, 0, n, n)))
			succeed(t, f.Extend(a.View(n, 0, k, n+k)))
			sameFactor(t, fmt.Sprint(n, "+", k), f, a.View(0, 0, n+k, n+k))
		}
	}
}

func TestDeleteEqualsAFreshFactor(t *testing.T) {
	for _, n := range []int{1, 2, 8, 9, 10, 16, 17, 27, 41} {
		a := dominant(n)
		for i := range n {
			rest, f := mat.New(n-1, n-1), factor(t, a)
			for r := range n - 1 {
				copy(rest.Row(r), slices.Delete(slices.Clone(a.Row(r+min(1, max(0, r-i+1)))), i, i+1))
			}
			f.Delete(i)
			sameFactor(t, fmt.Sprint("row ", i, " of ", n), f, rest)
		}
	}
}

func TestUpdateAndDowndateEqualFreshFactors(t *testing.T) {
	for _, n := range []int{1, 2, 7, 8, 9, 25, 131} {
		a, v := dominant(n), random(1, n).Row(0)
		sum := a.Clone()
		for i := range n * n {
			sum.Row(i / n)[i%n] += v[i/n] * v[i%n]
		}
		f := factor(t, a)
		clone := f.Clone()
		succeed(t, f.Update(v))
		sameFactor(t, "update", f, sum)
		sameFactor(t, "clone", clone, a)
		succeed(t, f.Downdate(v))
		sameFactor(t, "downdate", f, a)
	}
	f := factor(t, mat.Column([]float64{25}))
	succeed(t, f.Downdate([]float64{3}))
	expect(t, "25 - 3²", f.L(), 1e-15, func(_, _ int) float64 { return 4 })
}

func TestForwardVecsUndoesTheProduct(t *testing.T) {
	f := factor(t, dominant(139))
	for _, count := range []int{1, 3, 8, 10, 19} {
		want := random(count, 139)
		got, vectors := mat.MulT(nil, want, f.L()), [][]float64(nil)
		for i := range count {
			vectors = append(vectors, got.Row(i))
		}
		f.ForwardVecs(vectors...)
		expect(t, "L⁻¹·L·v", got, 1e-12, want.At)
	}
}

func TestFailedUpdateChangesNothing(t *testing.T) {
	rows := func(k int, v ...float64) *mat.Dense { return mat.FromSlice(k, 2+k, v) }
	for i, c := range []struct {
		pivot  int
		update func(*chol.Factor) error
	}{
		{0, func(f *chol.Factor) error { return f.Downdate([]float64{1, 0}) }},
		{1, func(f *chol.Factor) error { return f.Downdate([]float64{0.8, 0.8}) }},
		{1, func(f *chol.Factor) error { return f.Downdate([]float64{0.5, math.NaN()}) }},
		{1, func(f *chol.Factor) error { return f.Update([]float64{1, math.NaN()}) }},
		{1, func(f *chol.Factor) error { return f.Update([]float64{1, 1e200}) }},
		{2, func(f *chol.Factor) error { return f.Extend(rows(1, 1, 0, 1)) }},
		{2, func(f *chol.Factor) error { return f.Extend(rows(1, math.Inf(1), 0, 1)) }},
		{3, func(f *chol.Factor) error { return f.Extend(rows(2, 0, 0, 1, 0, 0, 2, 0, 1)) }},
	} {
		identity := markov(2, 0)
		f, pivot := factor(t, identity), new(chol.PivotError)
		if err := c.update(f); !errors.As(err, &pivot) || pivot.Index != c.pivot {
			t.Errorf("case %d: got %v, want a failure at pivot %d", i, err, c.pivot)
		}
		expect(t, "L", f.L(), 0, identity.At)
		sameFactor(t, "after a failure", f, identity)
	}
}

func TestSlidingFactorMeetsLAPACKsThreshold(t *testing.T) {
	n, steps := 50, 10_000
	if testing.Short() {
		steps = 500
	}
	element := func(i, j int) float64 {
		d := float64(i-j) + (math.Sin(float64(i))-math.Sin(float64(j)))/3
		if i == j {
			return 1 + 1e-8
		}
		return math.Exp(-d * d / 200)
	}
	f, row := chol.New(), make([]float64, n+1)
	for i := range steps {
		size := f.Size() + 1
		for j := range size {
			row[j] = element(i, i+1-size+j)
		}
		if succeed(t, f.Extend(mat.FromSlice(1, size, row[:size]))); size > n {
			f.Delete(0)
		}
	}
	product, norm, residual := mat.MulT(nil, f.L(), f.L()), 0.0, 0.0
	for i := range n {
		sum, wrong := 0.0, 0.0
		for j, got := range product.Row(i) {
			want := element(steps-n+i, steps-n+j)
			sum, wrong = sum+want, wrong+math.Abs(got-want)
		}
		norm, residual = max(norm, sum), max(residual, wrong)
	}
	if ratio := residual / (float64(n) * norm * 0x1p-53); !(ratio < 30) {
		t.Errorf("the residual ratio is %v", ratio)
	}
}

func ExampleFactor_Extend() {
	f, _ := chol.Factorize(mat.Column([]float64{4}))
	_ = f.Extend(mat.FromSlice(1, 2, []float64{2, 10})) // A is now [4 2; 2 10]
	fmt.Printf("%.3g %.3g\n", f.At(1, 0), f.At(1, 1))
	f.Delete(0)                  // [10]
	_ = f.Downdate([]float64{1}) // [9]
	_ = f.Update([]float64{4})   // [25]
	fmt.Printf("%.3g\n", f.At(0, 0))
	fmt.Println(f.Downdate([]float64{6}))
	// Output:
	// 1 3
	// 5
	// chol: pivot 0 is -11: the matrix is not positive definite
}
