package mat_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/krige-go/krige/mat"
)

// integers returns a strided view of small whole numbers, whose products are exact.
func integers(rows, cols int) *mat.Dense {
	rng, m := rand.New(rand.NewPCG(uint64(rows), uint64(cols))), mat.New(rows+1, cols+3)
	data, _ := m.Data()
	for i := range data {
		data[i] = float64(rng.IntN(19) - 9)
	}
	return m.View(1, 2, rows, cols)
}

func naive(a, b *mat.Dense) *mat.Dense {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	c := mat.New(rows, cols)
	for i := range rows {
		for k, u := range a.Row(i) {
			for j, v := range b.Row(k) {
				c.Row(i)[j] += u * v
			}
		}
	}
	return c
}

func same(a, b *mat.Dense) bool { return reflect.DeepEqual(a.Clone(), b.Clone()) }

func TestProductsAreExactOnIntegers(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	shapes := [][3]int{{200, 130, 150}, {3, 300, 1100}, {9, 2000, 700}}
	for i := range 7 * 7 * 7 {
		sizes := []int{0, 1, 3, 8, 14, 25, 41}
		shapes = append(shapes, [3]int{sizes[i%7], sizes[i/7%7], sizes[i/49]})
	}
	for _, s := range shapes {
		a, b, dst := integers(s[0], s[1]), integers(s[1], s[2]), integers(s[0], s[2])
		for i := range s[0] {
			for j := range s[2] {
				dst.Set(i, j, math.NaN()) // never read
			}
		}
		want := naive(a, b)
		if !same(mat.Mul(dst, a, b), want) || !same(mat.MulT(nil, a, mat.Transpose(nil, b)), want) || !same(mat.Mul(nil, a, b.Clone()), want) {
			t.Errorf("shape %v differs", s)
		}
		if !same(mat.TMul(mat.Scale(dst, math.NaN(), dst), mat.Transpose(integers(s[1], s[0]), a), b), want) {
			t.Errorf("shape %v differs in TMul", s)
		}
		if x := integers(1, s[1]).Row(0); !same(mat.Column(mat.MulVec(nil, a, x)), naive(a, mat.Column(x))) {
			t.Errorf("shape %v differs on a vector", s)
		}
	}
}

func TestDestinationMayOverlapItsInputs(t *testing.T) {
	for name, op := range map[string]func(dst, a *mat.Dense) *mat.Dense{
		"Copy": mat.Copy, "Transpose": mat.Transpose,
		"Mul":   func(dst, a *mat.Dense) *mat.Dense { return mat.Mul(dst, a, a) },
		"MulT":  func(dst, a *mat.Dense) *mat.Dense { return mat.MulT(dst, a, a) },
		"TMul":  func(dst, a *mat.Dense) *mat.Dense { return mat.TMul(dst, a, a) },
		"Scale": func(dst, a *mat.Dense) *mat.Dense { return mat.Scale(dst, 3, a) },
	} {
		for _, n := range []int{1, 2, 8, 13, 210} {
			for shift := range 3 {
				parent := integers(n+2, n+2)
				a := parent.View(1, 1, n, n)
				want := op(nil, a.Clone())
				if op(parent.View(shift, shift, n, n), a); !same(parent.View(shift, shift, n, n), want) {
					t.Errorf("%s, n = %d, shifted by %d", name, n, shift-1)
				}
			}
		}
	}
}

func TestConcurrentProductsAgree(t *testing.T) {
	a := integers(150, 150)
	want := naive(a, a)
	var wg sync.WaitGroup
	for range 16 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if !same(mat.Mul(nil, a, a), want) {
				t.Error("a concurrent product differs")
			}
		}()
	}
	wg.Wait()
}

func TestWrongShapesPanicWithTheirCause(t *testing.T) {
	m := mat.New(2, 3)
	for want, call := range map[string]func(){
		"row 2 is outside":        func() { m.At(2, 0) },
		"index out of range":      func() { m.View(0, 0, 2, 2).At(0, 2) },
		"5 values":                func() { mat.FromSlice(2, 3, make([]float64, 5)) },
		"2×2 view at (1, 1)":      func() { m.View(1, 1, 2, 2) },
		"multiply 2×3 by 2×3":     func() { mat.Mul(nil, m, m) },
		"transpose of 2×3 by 1×3": func() { mat.TMul(nil, m, mat.New(1, 3)) },
		"subtract 2×3 and 3×2":    func() { mat.Add(nil, m, mat.New(3, 2)) },
		"the result is 2×2":       func() { mat.Identity(m, 2) },
		"destination is 2×3":      func() { mat.Transpose(m, m) },
		"that memory can hold":    func() { mat.New(math.MaxInt/2, 4) },
		"-1×2 matrix is not a s":  func() { mat.New(-1, 2) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic %q lacks %q", got, want)
				}
			}()
			call()
		}()
	}
	if _, err := mat.FromRows([][]float64{{1, 2}, {3}}); err == nil || !strings.Contains(err.Error(), "row 1") {
		t.Errorf("ragged rows gave %v", err)
	}
}

func Example() {
	a := mat.FromSlice(2, 3, []float64{1, 2, 3, 4, 5, 6})
	fmt.Println(mat.MulT(nil, a, a))

	left := a.View(0, 0, 2, 2)
	mat.Mul(left, left, left) // a sees the result
	fmt.Println(a)
	fmt.Println(mat.MulVec(nil, a, []float64{1, 0, -1}))
	// Output:
	// [14 32]
	// [32 77]
	// [9 12 3]
	// [24 33 6]
	// [6 18]
}
