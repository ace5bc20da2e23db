package chol_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func inBatches(t *testing.T, a *mat.Dense, rank, batch int) *chol.LowRank {
	n, _ := a.Dims()
	f := chol.NewLowRank(rank, 1)
	for i := 0; i < n; i += batch {
		rows := min(batch, n-i)
		if err := f.Extend(a.View(i, 0, rows, i+rows)); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func plusNoise(a *mat.Dense, noise float64) *mat.Dense {
	n, _ := a.Dims()
	a = a.Clone()
	for i := range n {
		a.Row(i)[i] += noise
	}
	return a
}

func TestLowRankIsExactWhenTheRankIsEnough(t *testing.T) {
	thin := random(90, 4)
	for rank, a := range map[int]*mat.Dense{50: markov(50, 0.8), 4: mat.MulT(nil, thin, thin), 2: mat.New(20, 20)} {
		f := inBatches(t, a, rank, 13)
		exact, b := factor(t, plusNoise(a, 0.1)), random(f.Size(), 2)
		expect(t, "Solve", f.Solve(nil, b, 0.1), 1e-9, exact.Solve(nil, b).At)
		if !(math.Abs(f.LogDet(0.1)-exact.LogDet()) < 1e-9) {
			t.Errorf("rank %d: log determinant %v, want %v", rank, f.LogDet(0.1), exact.LogDet())
		}
	}
}

func TestLowRankErrorIsNearTheFirstDroppedEigenvalue(t *testing.T) {
	x := random(150, 2)
	a := kernel.Matrix(nil, kernel.Matern52(2), x, x)
	f := inBatches(t, a, 20, 30)
	residual := factor(t, f.Solve(nil, plusNoise(mat.New(150, 150), 1), 1)).Inverse(nil) // USUᵀ + I
	for i := range 150 {
		for j, v := range plusNoise(a, 1).Row(i) {
			residual.Row(i)[j] -= v
		}
	}
	errors, _, _ := mat.SymmetricEigen(context.Background(), residual)
	values, _, _ := mat.SymmetricEigen(context.Background(), a)
	if worst := max(errors[0], -errors[149]); !(worst < 2*values[20] && f.Dropped() > values[20]/3 && f.Dropped() < 2*values[20]) {
		t.Errorf("error %v, dropped %v, eigenvalue %v", worst, f.Dropped(), values[20])
	}
	bad := mat.New(1, 151)
	bad.Set(0, 7, math.NaN())
	if f.Extend(bad) == nil || f.Extend(mat.New(1, 150)) == nil || f.Size() != 150 {
		t.Error("a bad batch was taken")
	}
}

func TestPivotedFindsTheRank(t *testing.T) {
	thin := random(53, 35)
	a, diagonal := mat.MulT(nil, thin, thin), make([]float64, 53)
	for i := range diagonal {
		diagonal[i] = a.At(i, i)
	}
	l, pivots, err := chol.Pivoted(context.Background(), diagonal, func(dst []float64, j int) { copy(dst, a.Row(j)) }, 100, 1e-9)
	if err != nil || len(pivots) != 35 {
		t.Fatalf("rank %d, error %v", len(pivots), err)
	}
	expect(t, "L·Lᵀ", mat.MulT(nil, l, l), 1e-11, a.At)
}

// A Gaussian process on points that arrive in batches, for three length scales.
func ExampleLowRank() {
	const n, batch, noise = 400, 100, 0.01
	x, y := mat.New(n, 1), mat.New(n, 1)
	for i := range n {
		x.Set(i, 0, 10*math.Mod(float64(i)*math.Phi, 1))
		y.Set(i, 0, math.Sin(2*x.At(i, 0))+0.14*math.Sin(float64(i*i)))
	}
	for _, length := range []float64{0.5, 1, 4} {
		k, f := kernel.RBF(length), chol.NewLowRank(40, 1)
		for i := 0; i < n; i += batch {
			if err := f.Extend(kernel.Matrix(nil, k, x.View(i, 0, batch, 1), x.View(0, 0, i+batch, 1))); err != nil {
				panic(err)
			}
		}
		weights := f.Solve(nil, y, noise)
		misfit := mat.Mul(nil, mat.Transpose(nil, y), weights).At(0, 0)
		mean := mat.Mul(nil, kernel.Matrix(nil, k, mat.Column([]float64{4}), x), weights).At(0, 0)
		fmt.Printf("length %g: log likelihood %.0f, mean at 4 is %.2f\n", length, -(misfit+f.LogDet(noise)+n*math.Log(2*math.Pi))/2, mean)
	}
	// Output:
	// length 0.5: log likelihood 286, mean at 4 is 1.00
	// length 1: log likelihood 308, mean at 4 is 0.99
	// length 4: log likelihood -8382, mean at 4 is -0.08
}

// Only three rows are not zero, so rounding cannot supply the missing directions.
func TestLowRankTakesAnyScaleOfADeficientMatrix(t *testing.T) {
	for _, scale := range []float64{1e-140, 1, 1e90} {
		a, want := mat.New(30, 30), 30*math.Log(1e-12*scale)
		for i, v := range []float64{1, 1e-5, 1e-9} {
			a.Set(9*i, 9*i, v*scale)
			want += math.Log1p(v / 1e-12)
		}
		if got := inBatches(t, a, 5, 13).LogDet(1e-12 * scale); !(math.Abs(got-want) < 1e-3) {
			t.Errorf("at scale %v: log determinant %v, want %v", scale, got, want)
		}
	}
}
