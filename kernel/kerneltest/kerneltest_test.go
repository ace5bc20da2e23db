package kerneltest_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/kernel/kerneltest"
	"github.com/krige-go/krige/mat"
)

type function func(x, y []float64) float64

func (f function) Eval(x, y []float64) float64 { return f(x, y) }

// slope is v·x·y, with one method broken at a time.
type slope struct {
	v      float64
	broken string
}

func (k *slope) off(method string) float64 {
	if k.broken == method {
		return 1.01
	}
	return 1
}

func (k *slope) Eval(x, y []float64) float64 { return k.v * x[0] * y[0] }
func (k *slope) Params() []kernel.Param      { return []kernel.Param{{Name: "v", Value: k.v}} }
func (k *slope) builtin(method string) kernel.Kernel {
	return kernel.Scale(k.v*k.off(method), kernel.Columns(kernel.Linear(), 0))
}

func (k *slope) WithParams(values []float64) kernel.Kernel {
	if k.broken == "mutates" {
		k.v = values[0]
		return k
	}
	return &slope{values[0] * k.off("WithParams"), k.broken}
}

func (k *slope) Matrix(dst, x, y *mat.Dense) { kernel.Matrix(dst, k.builtin("Matrix"), x, y) }

func (k *slope) Diagonal(dst []float64, x *mat.Dense) { kernel.Diagonal(dst, k.builtin("Diagonal"), x) }

func (k *slope) AddGradient(grad []float64, w, x, y *mat.Dense) {
	kernel.AddGradient(grad, k.builtin("AddGradient"), w, x, y)
}

func (k *slope) AddInputGradient(dst, w, x, y *mat.Dense) {
	kernel.AddInputGradient(dst, k.builtin("AddInputGradient"), w, x, y)
}

func TestEachFaultIsNamed(t *testing.T) {
	x := mat.FromSlice(4, 2, []float64{0, 0, 1, 0, 0, 1, 0.4, 0.7})
	if err := kerneltest.Check(kernel.Sum(&slope{v: 2}, kernel.RBF()), x); err != nil {
		t.Errorf("a sound kernel: %v", err)
	}
	for want, k := range map[string]kernel.Kernel{
		"is nil":            nil,
		"is NaN":            function(func(x, y []float64) float64 { return x[0] / y[0] }),
		"its arguments":     function(func(x, y []float64) float64 { x[0]++; return 1 }),
		"not symmetric":     function(func(x, y []float64) float64 { return x[0] }),
		"semi-definite":     function(func(x, y []float64) float64 { return math.Cos(2 * math.Pi * math.Hypot(x[0]-y[0], x[1]-y[1])) }),
		"Matrix differs":    &slope{2, "Matrix"},
		"Diagonal differs":  &slope{2, "Diagonal"},
		"gradient in log v": &slope{2, "AddGradient"},
		"gradient in x[0]":  &slope{2, "AddInputGradient"},
		"does not set v":    &slope{2, "WithParams"},
		"is called on":      &slope{2, "mutates"},
	} {
		if err := kerneltest.Check(k, x); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func ExampleCheck() {
	x := mat.Column([]float64{0.5, 1, 2, 4})
	fmt.Println(kerneltest.Check(function(func(x, y []float64) float64 { return min(x[0], y[0]) }), x))
	fmt.Println(kerneltest.Check(function(func(x, y []float64) float64 { return max(x[0], y[0]) }), x))
	// Output:
	// <nil>
	// kerneltest: the matrix of rows 0 to 1 is not positive semi-definite: its last pivot is -1
}
