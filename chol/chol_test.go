package chol_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

// markov returns ρ^|i-j|, whose factor, inverse and determinant have closed forms.
func markov(n int, rho float64) *mat.Dense {
	a, powers := mat.New(n, n), make([]float64, n)
	for i := range n {
		powers[i] = math.Pow(rho, float64(i))
		for j := range i + 1 {
			a.Set(i, j, powers[i-j])
			a.Set(j, i, powers[i-j])
		}
	}
	return a
}

func random(rows, cols int) *mat.Dense {
	rng, m := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), mat.New(rows, cols)
	data, _ := m.Data()
	for i := range data {
		data[i] = rng.NormFloat64()
	}
	return m
}

func factor(t testing.TB, a *mat.Dense, opts ...chol.Option) *chol.Factor {
	t.Helper()
	f, err := chol.Factorize(a, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func expect(t *testing.T, what string, got *mat.Dense, tol float64, want func(i, j int) float64) {
	t.Helper()
	rows, cols := got.Dims()
	for i := range rows {
		for j := range cols {
			if !(math.Abs(got.At(i, j)-want(i, j)) <= tol) {
				t.Fatalf("%s, %d×%d: (%d, %d) is %v, want %v", what, rows, cols, i, j, got.At(i, j), want(i, j))
			}
		}
	}
}

func TestMarkovMatrixMatchesItsClosedForms(t *testing.T) {
	const rho = 0.9
	for _, n := range []int{2, 3, 4, 5, 6, 7, 8, 9, 13, 14, 24, 25, 47, 97, 128, 129, 200, 257, 391} {
		a := markov(n, rho)
		f := factor(t, a)
		l := f.L()
		expect(t, "L", l, 1e-13, func(i, j int) float64 {
			if j > i {
				return 0
			} else if j == 0 {
				return a.At(i, 0)
			}
			return a.At(i, j) * math.Sqrt(1-rho*rho)
		})
		inverse := func(i, j int) float64 {
			switch {
			case i == j && (i == 0 || i == n-1):
				return 1 / (1 - rho*rho)
			case i == j:
				return (1 + rho*rho) / (1 - rho*rho)
			case i == j+1 || j == i+1:
				return -rho / (1 - rho*rho)
			}
			return 0
		}
		got := f.Inverse(nil)
		expect(t, "inverse", got, 1e-11, inverse)
		expect(t, "inverse's symmetry", got, 0, func(i, j int) float64 { return got.At(j, i) })
		expect(t, "inverse's diagonal", mat.Column(f.InverseDiagonal()), 1e-11, func(i, _ int) float64 { return inverse(i, i) })
		if want := float64(n-1) * math.Log(1-rho*rho); !(math.Abs(f.LogDet()-want) < 1e-10) {
			t.Errorf("n = %d: log determinant %v, want %v", n, f.LogDet(), want)
		}
		for _, cols := range []int{1, 2, 3, 8, 33, 101} {
			x := random(n, cols)
			expect(t, "Solve", f.Solve(nil, mat.Mul(nil, a, x)), 1e-11, x.At)
			expect(t, "Forward", f.Forward(nil, mat.Mul(nil, l, x)), 1e-12, x.At)
			expect(t, "Backward", f.Backward(nil, mat.Mul(nil, mat.Transpose(nil, l), x)), 1e-12, x.At)
		}
	}
}

func TestConditionIsNearTheTruthAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1, 0x1p-972, 0x1p972} {
		a := markov(200, 0.5) // ‖A‖ = ‖A⁻¹‖ = 3
		data, _ := a.Data()
		for i := range data {
			data[i] *= scale
		}
		if c := factor(t, a).Condition(); !(c > 8.9 && c < 9.001) {
			t.Errorf("scale %g: condition %v, want 9", scale, c)
		}
	}
}

func TestBitsDoNotDependOnWorkers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(16))
	a, b := markov(523, 0.99), random(523, 130)
	results := func(workers int) []*mat.Dense {
		f := factor(t, a, chol.WithWorkers(workers))
		return []*mat.Dense{f.L(), f.Solve(nil, b), f.Inverse(nil), mat.Column(f.InverseDiagonal())}
	}
	want := results(1)
	for _, workers := range []int{2, 3, 16} {
		for i, got := range results(workers) {
			expect(t, "workers", got, 0, want[i].At)
		}
	}
}

func TestOneColumnOnManyWorkersHasTheBitsOfSolveVec(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	a, x := markov(1029, 0.99), random(1029, 1)
	f, b := factor(t, a), mat.Mul(nil, a, x)
	column, _ := b.Data()
	expect(t, "Solve", f.Solve(nil, b), 0, mat.Column(f.SolveVec(nil, column)).At)
	expect(t, "Solve", f.Solve(nil, b), 1e-9, x.At)
}

func TestFailureNamesThePivotAndEmptiesTheFactor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	f := chol.New()
	for _, bad := range []float64{math.NaN(), math.Inf(1), -3} {
		for _, at := range [][2]int{{0, 0}, {1, 1}, {9, 2}, {200, 200}, {399, 130}} {
			a := markov(400, 0.5)
			a.Set(at[0], at[1], bad)
			var pivot *chol.PivotError
			if err := f.Refactorize(a); !errors.As(err, &pivot) || pivot.Index != at[0] || f.Size() != 0 {
				t.Errorf("%v at %v: error %v, size %d", bad, at, err, f.Size())
			}
		}
	}
	for n := 1; n <= 14; n++ {
		a := markov(n, 0.5)
		a.Set(n-1, n-1, -1)
		var pivot *chol.PivotError
		if err := f.Refactorize(a); !errors.As(err, &pivot) || pivot.Index != n-1 || f.Size() != 0 {
			t.Errorf("%d rows: error %v, size %d", n, err, f.Size())
		}
	}
	for _, n := range []int{37, 411, 5, 3, 12} { // storage left dirty by the failures is reused
		if err := f.Refactorize(markov(n, 0.5)); err != nil {
			t.Fatal(err)
		}
		expect(t, "reused factor", f.L(), 0, factor(t, markov(n, 0.5)).At)
	}
	if _, err := chol.Factorize(mat.New(2, 3)); err == nil {
		t.Error("a 2×3 matrix was factorised")
	}
}

func TestOnlyTheLowerTriangleIsRead(t *testing.T) {
	a := markov(21, 0.5)
	want := factor(t, a)
	for i := range 21 {
		for j := range i {
			a.Set(j, i, math.NaN())
		}
	}
	expect(t, "L", factor(t, a).L(), 0, want.At)
}

func TestLogDetDoesNotUnderflow(t *testing.T) {
	a := mat.New(400, 400)
	for i := range 400 {
		a.Set(i, i, 0.01)
	}
	if got := factor(t, a).LogDet(); !(math.Abs(got-400*math.Log(0.01)) < 1e-10) {
		t.Errorf("log determinant %v", got)
	}
}

func TestDecayingRowsHoldNoSubnormals(t *testing.T) {
	a := mat.New(600, 600) // a ring: the last row fills in, and decays
	for i := range 600 {
		a.Set(i, i, 1)
		a.Set(max(i, (i+1)%600), min(i, (i+1)%600), 0.1)
	}
	data, _ := factor(t, a).L().Data()
	if i := slices.IndexFunc(data, func(v float64) bool { return v != 0 && math.Abs(v) < 0x1p-1022 }); i >= 0 {
		t.Errorf("element %d is %g", i, data[i])
	}
}

func TestDestinationMayOverlapTheRightHandSide(t *testing.T) {
	f := factor(t, markov(30, 0.5))
	for _, shift := range []int{0, 1, 9} {
		parent := random(31, 130)
		b, dst := parent.View(0, 0, 30, 120), parent.View(min(shift, 1), shift, 30, 120)
		want := f.Solve(nil, b)
		expect(t, "Solve", f.Solve(dst, b), 0, want.At)
	}
	v := slices.Clone(random(1, 31).Row(0))
	if want := f.SolveVec(nil, v[:30]); !slices.Equal(f.SolveVec(v[1:], v[:30]), want) {
		t.Error("SolveVec smeared an overlapping vector")
	}
}

func TestSmallOperationsWithADestinationDoNotAllocate(t *testing.T) {
	for _, n := range []int{1, 2, 4, 7, 8, 9, 20, 33, 50} {
		a, b, dst := markov(n, 0.5), random(n, n), mat.New(n, n)
		f := factor(t, a, chol.WithWorkers(1))
		for name, op := range map[string]func(){
			"Mul":             func() { mat.Mul(dst, a, b) },
			"Mul in place":    func() { mat.Mul(dst, a, mat.Copy(dst, b)) },
			"MulT of views":   func() { mat.MulT(dst.View(0, 0, 1, n), a.View(0, 0, 1, n), b) },
			"MulVec":          func() { mat.MulVec(dst.Row(0), a, b.Row(0)) },
			"MulVec in place": func() { mat.MulVec(dst.Row(0), a, dst.Row(0)) },
			"TMul":            func() { mat.TMul(dst, a, b) },
			"TMul in place":   func() { mat.TMul(dst, mat.Copy(dst, a), b) },
			"Add":             func() { mat.Add(dst, a, b) },
			"Sub of a shift":  func() { mat.Sub(dst.View(0, 1, n, n-1), a.View(0, 0, n, n-1), dst.View(0, 0, n, n-1)) },
			"Scale":           func() { mat.Scale(dst, 2, mat.FromRaw(a.Raw())) },
			"Identity":        func() { mat.Identity(dst, n) },
			"Transpose":       func() { mat.Transpose(dst, dst) },
			"Copy of a shift": func() { mat.Copy(dst.View(0, 1, n, n-1), dst.View(0, 0, n, n-1)) },
			"Refactorize":     func() { _ = f.Refactorize(a) },
			"Solve":           func() { f.Solve(dst, b) },
			"Solve in place":  func() { f.Solve(dst, dst) },
			"Solve a column":  func() { f.Solve(dst.View(0, 0, n, 1), b.View(0, 0, n, 1)) },
			"SolveVec":        func() { f.SolveVec(dst.Row(0), b.Row(0)) },
			"Inverse":         func() { f.Inverse(dst) },
			"Update":          func() { _ = f.Update(b.Row(0)) },
		} {
			fewest := math.Inf(1)
			for try := 0; try < 200 && fewest > 0; try++ { // the race detector empties pools at random
				fewest = min(fewest, testing.AllocsPerRun(1, op))
			}
			if fewest > 0 {
				t.Errorf("%s of %d rows allocates %v times", name, n, fewest)
			}
		}
	}
}

func TestManyGoroutinesShareAFactor(t *testing.T) {
	f, b := factor(t, markov(150, 0.9)), random(150, 200)
	want := f.Solve(nil, b)
	var wg sync.WaitGroup
	for range 8 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if !reflect.DeepEqual(f.Solve(nil, b), want) {
				t.Error("a concurrent solve differs")
			}
		}()
	}
	wg.Wait()
}

func identity(row int, panel *mat.Dense) {
	rows, cols := panel.Dims()
	for j := range rows {
		clear(panel.Row(j))
	}
	for r := range cols {
		panel.Set(row+r, r, 1)
	}
}

func TestFillStopsWhenCancelledOrPanicking(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	ctx, cancel := context.WithCancel(context.Background())
	f := chol.New()
	err := f.Fill(ctx, 600, func(row int, panel *mat.Dense) { identity(row, panel); cancel() })
	if !errors.Is(err, context.Canceled) || f.Size() != 0 {
		t.Errorf("error %v, size %d", err, f.Size())
	}
	defer func() {
		if p := recover(); p != "boom" {
			t.Errorf("recovered %v", p)
		}
	}()
	_ = f.Fill(context.Background(), 600, func(row int, panel *mat.Dense) {
		if identity(row, panel); row == 304 {
			panic("boom")
		}
	})
}

func TestSmallProblemsStartNoGoroutine(t *testing.T) {
	before := runtime.NumGoroutine()
	err := chol.New().Fill(context.Background(), 100, func(row int, panel *mat.Dense) {
		if identity(row, panel); runtime.NumGoroutine() > before {
			t.Error("a goroutine was started")
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImpossibleSizeIsRefused(t *testing.T) {
	if err := chol.New().Fill(context.Background(), math.MaxInt32-8, identity); err == nil {
		t.Error("no error")
	}
}
