package kernel_test

import (
	"fmt"
	"math"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestEveryShapeAgreesWithSinglePairs(t *testing.T) {
	k := parse(t, "2*matern52(0.5, 2)*periodic() + warp(linear() + cosine(), 2) + columns(cauchy(2)*relu(), 1, 0) + globe(rbf(90))")
	for _, shape := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {1, 17}, {7, 7}, {128, 1}, {129, 8}, {257, 1}, {130, 10}} {
		rows, cols := shape[0], shape[1]
		x, y, w := points(1, rows, 2), points(2, cols, 2), points(3, rows, cols)
		values, grad, inputs := mat.New(rows, cols), make([]float64, len(kernel.Params(k))), mat.New(cols, 2)
		for i := range rows {
			for j, weight := range w.Row(i) {
				values.Set(i, j, k.Eval(x.Row(i), y.Row(j)))
				params, slopes := gradients(k, x.Row(i), y.Row(j))
				for p, v := range params {
					grad[p] -= weight * v
				}
				for c, v := range slopes {
					inputs.Row(j)[c] -= weight * v
				}
			}
		}
		parent := mat.FromSlice(rows, cols+1, slices.Repeat([]float64{math.NaN()}, rows*(cols+1)))
		nearMatrix(t, fmt.Sprint("strided ", shape), kernel.Matrix(parent.View(0, 0, rows, cols), k, x, y), values, 1e-13)
		nearMatrix(t, fmt.Sprint("contiguous ", shape), kernel.Matrix(nil, k, x, y), values, 1e-13)
		for i, v := range kernel.Diagonal(nil, k, x) {
			near(t, "diagonal", v, k.Eval(x.Row(i), x.Row(i)), 1e-13)
			if !math.IsNaN(parent.At(i, cols)) {
				t.Fatalf("%v: Matrix wrote outside dst", shape)
			}
		}
		contiguous := w.Clone()
		kernel.AddGradient(grad, k, contiguous, x, y)
		kernel.AddInputGradient(inputs, k, w, x, y)
		nearMatrix(t, "w", contiguous, w, 0)
		nearMatrix(t, fmt.Sprint("gradient ", shape), mat.Column(grad), mat.New(len(grad), 1), 1e-8)
		nearMatrix(t, fmt.Sprint("input gradient ", shape), inputs, mat.New(cols, 2), 1e-6)
	}
}

func TestBuiltInsAllocateNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes pools drop their contents")
	}
	x, y, w, slopes, diagonal := points(1, 9, 2), points(2, 9, 2), points(3, 9, 9), mat.New(9, 2), make([]float64, 9)
	for _, text := range slices.Concat(anyWidth, twoColumns) {
		k := parse(t, text)
		grad := make([]float64, len(kernel.Params(k)))
		if n := testing.AllocsPerRun(5, func() {
			kernel.Matrix(w, k, x, y)
			kernel.Matrix(mat.FromSlice(9, 1, diagonal), k, x, y.View(0, 0, 1, 2))
			kernel.Diagonal(diagonal, k, x)
			kernel.AddGradient(grad, k, w, x, y)
			kernel.AddInputGradient(slopes, k, w, x, y)
			k.Eval(x.Row(0), y.Row(0))
		}); n != 0 {
			t.Errorf("%s: %v allocations", text, n)
		}
	}
}

func TestResultsMayOverwriteInputs(t *testing.T) {
	k := parse(t, "rbf(3) + linear()")
	x := points(1, 20, 20).Clone()
	want, slopes := kernel.Matrix(nil, k, x, x), x.Clone()
	a := x.Clone()
	nearMatrix(t, "Matrix", kernel.Matrix(a, k, a, a), want, 0)
	kernel.AddInputGradient(slopes, k, x, x, x)
	a = x.Clone()
	kernel.AddInputGradient(a, k, a, a, a)
	nearMatrix(t, "AddInputGradient", a, slopes, 0)
	a = x.Clone()
	near(t, "Diagonal", kernel.Diagonal(a.Row(0), k, a)[0], want.At(0, 0), 1e-15)
}

// vandal is x·y on one column, and overwrites all that it is given.
type vandal struct{}

func spoil(matrices ...*mat.Dense) {
	for _, m := range matrices {
		data, _ := m.Data()
		clear(data[:cap(data)])
	}
}

func (vandal) Eval(x, y []float64) float64 {
	defer spoil(mat.Column(x), mat.Column(y))
	return x[0] * y[0]
}

type blockVandal struct{ vandal }

func (blockVandal) Matrix(dst, x, y *mat.Dense) {
	kernel.Matrix(dst, kernel.Linear(), x, y)
	spoil(x, y)
}

func (blockVandal) Diagonal(dst []float64, x *mat.Dense) {
	kernel.Diagonal(dst, kernel.Linear(), x)
	spoil(x)
}

func (blockVandal) AddInputGradient(dst, w, x, y *mat.Dense) {
	kernel.AddInputGradient(dst, kernel.Linear(), w, x, y)
	spoil(w, x, y)
}

func TestUsersKernelsCannotChangeTheirCallersData(t *testing.T) {
	results := func(k kernel.Kernel) []*mat.Dense {
		k = kernel.Sum(k, kernel.Product(kernel.RBF(), kernel.Warp(k, 2)))
		x, w, slopes, grad := points(1, 8, 1).Clone(), points(2, 8, 8).Clone(), mat.New(8, 1), make([]float64, 2)
		kernel.AddInputGradient(slopes, k, w, x, x)
		kernel.AddGradient(grad, k, w, x, x)
		return []*mat.Dense{x, w, slopes, mat.Column(grad), kernel.Matrix(nil, k, x, x), mat.Column(kernel.Diagonal(nil, k, x))}
	}
	for _, k := range []kernel.Kernel{vandal{}, blockVandal{}} {
		got := results(k)
		for i, want := range results(kernel.Linear()) {
			nearMatrix(t, fmt.Sprintf("%T, result %d", k, i), got[i], want, 1e-8)
		}
	}
}

func TestFiniteDifferencesFollowTheUnitAndOrigin(t *testing.T) {
	for _, c := range []struct{ origin, unit float64 }{{0, 1e-9}, {1.7e9, 10}, {0, 1e9}} {
		_, slope := gradients(cauchy{c.unit}, []float64{c.origin}, []float64{c.origin + c.unit})
		near(t, fmt.Sprint(c), slope[0]*c.unit, -0.5, 1e-8)
	}
	edge := function(func(x, y []float64) float64 { return x[0] * y[0] * math.Sqrt(1+x[0]) * math.Sqrt(1+y[0]) })
	if _, slope := gradients(edge, []float64{1}, []float64{-1}); !(slope[0] < 0) {
		t.Errorf("the slope at the edge of the domain is %v", slope[0])
	}
}

func TestConstructorsCopyTheirArguments(t *testing.T) {
	lengths, columns := []float64{1, 2}, []int{0, 1}
	k := kernel.Columns(kernel.RBF(lengths...), columns...).(kernel.Tunable)
	other := k.WithParams(lengths)
	k.WithParams([]float64{5, 5})
	lengths[0], columns[0], k.Params()[0].Value, anatomy.Of(k).Columns[0] = 9, 9, 9, 9
	for _, k := range []kernel.Kernel{k, other} {
		near(t, fmt.Sprint(k), k.Eval([]float64{0, 0}, []float64{1, 2}), math.Exp(-1), 1e-15)
	}
}

func TestConcurrentCallersGetTheSerialAnswer(t *testing.T) {
	k, x := parse(t, "rbf()*cauchy(2) + warp(matern32(), 2)"), points(1, 40, 3)
	want := kernel.Matrix(nil, k, x, x)
	got := make([]*mat.Dense, 8)
	var group sync.WaitGroup
	for i := range got {
		group.Add(1)
		go func() {
			defer group.Done()
			got[i] = kernel.Matrix(nil, k, x, x)
		}()
	}
	group.Wait()
	for _, m := range got {
		nearMatrix(t, "concurrent", m, want, 0)
	}
}

func TestWrongShapesPanicWithTheReason(t *testing.T) {
	x := points(1, 4, 3)
	for want, call := range map[string]func(){
		"2 values of length for 3 columns": func() { kernel.Matrix(nil, kernel.RBF(1, 2), x, x) },
		"y is 4×2":                         func() { kernel.Matrix(nil, kernel.RBF(), x, points(1, 4, 2)) },
		"dst is 4×3":                       func() { kernel.Matrix(x, kernel.RBF(), x, x) },
		"dst has 1 values":                 func() { kernel.Diagonal([]float64{0}, kernel.RBF(), x) },
		"grad has 0 values":                func() { kernel.AddGradient(nil, kernel.RBF(), mat.New(4, 4), x, x) },
		"y has 1":                          func() { kernel.RBF().Eval(x.Row(0), []float64{1}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s, want a panic with %q", got, want)
				}
			}()
			call()
		}()
	}
}

func TestOnePointOfManyColumnsMatchesAPanel(t *testing.T) {
	const rows, columns = 29, 21
	x := mat.New(rows, columns)
	for i := range rows * columns {
		x.Set(i/columns, i%columns, math.Sin(float64(i*i)))
	}
	k := kernel.Matern52(3)
	all, one := kernel.Matrix(nil, k, x, x), kernel.Matrix(nil, k, x, x.View(4, 0, 1, columns))
	for i := range rows {
		if one.At(i, 0) != all.At(i, 4) {
			t.Errorf("row %d: got %v, want %v", i, one.At(i, 0), all.At(i, 4))
		}
	}
}
