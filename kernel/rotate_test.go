package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/kernel/kerneltest"
	"github.com/krige-go/krige/mat"
)

func TestRotationMeasuresAlongAndAcrossItsAngle(t *testing.T) {
	k := kernel.Rotate(kernel.Matern12(4, 0.5), 30)
	sin, cos := 0.5, math.Sqrt(3)/2
	near(t, "along", k.Eval([]float64{1, 1}, []float64{1 + 2*cos, 1 + 2*sin}), math.Exp(-2./4), 1e-14)
	near(t, "across", k.Eval([]float64{1, 1}, []float64{1 - 2*sin, 1 + 2*cos}), math.Exp(-2/0.5), 1e-14)
	if text := fmt.Sprint(k); text != "rotate(matern12(4, 0.5), angle=30)" {
		t.Errorf("it is written as %s", text)
	}
}

func TestRotationsOfManyColumnsHaveTheRightGradients(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, columns := range []int{3, 8, 9, 17} {
		lengths, angles := make([]float64, columns), make([]float64, anatomy.Angles(columns, 2))
		for i := range lengths {
			lengths[i] = 1 + 3*rng.Float64()
		}
		for i := range angles {
			angles[i] = 60 * rng.NormFloat64()
		}
		x := points(3, 11, columns)
		if err := kerneltest.Check(kernel.Rotate(kernel.Matern32(lengths...), angles...), x); err != nil {
			t.Errorf("%d columns: %v", columns, err)
		}
		clear(lengths) // so that all are alike
		nearMatrix(t, "a turned ball", kernel.Matrix(nil, kernel.Rotate(kernel.RBF(lengths...), angles...), x, x), kernel.Matrix(nil, kernel.RBF(), x, x), 1e-13)
	}
}

func TestUnscaledRotationIsTheSameFunction(t *testing.T) {
	x := points(1, 9, 2)
	for _, text := range []string{
		"2*rotate(rq(0.5, 2, alpha=3), angle=-100, scale=[2, 0.5])", "rotate(rbf(1e100, 0.3), angle=20, scale=[1, 300])",
		"rbf() + warp(rotate(matern12(1, 1), scale=[1, 3]), 2)",
	} {
		k := parse(t, text)
		unscaled := anatomy.Unscaled(k)
		nearMatrix(t, fmt.Sprint(unscaled), kernel.Matrix(nil, unscaled, x, x), kernel.Matrix(nil, k, x, x), 1e-12)
	}
	if got := fmt.Sprint(anatomy.Unscaled(parse(t, "rotate(rbf(1, 1), scale=[1, 4])"))); got != "rotate(rbf(4, 1), angle=-90)" {
		t.Errorf("a grain along the second column is %s", got)
	}
}

func TestCoregionMultipliesTheOutputsWeights(t *testing.T) {
	x := points(2, 19, 2)
	for i := range 19 {
		x.Set(i, 1, float64(i/5))
	}
	weights := []float64{0, -2, 0.5, 0}
	k := kernel.Columns(kernel.Coregion(1, -2, 0.5), 1)
	want := mat.New(19, 19)
	for i := range 19 {
		for j := range 19 {
			want.Set(i, j, weights[i/5]*weights[j/5])
		}
	}
	nearMatrix(t, "values", kernel.Matrix(nil, k, x, x), want, 0)
	model := "columns(coregion(1, 0, -0.3, 2), 1)*columns(rbf(), 0) + 2*columns(coregion(fixed(1), first=3), 1)*columns(matern32(), 0)"
	for i := range 19 {
		x.Set(i, 1, x.At(i, 1)+0.5) // so that a small step stays within an output
	}
	if err := kerneltest.Check(parse(t, model), x); err != nil || fmt.Sprint(parse(t, model)) != model {
		t.Errorf("%v: %v", parse(t, model), err)
	}
}

func TestMisusedRotationsAndCoregionsAreRefused(t *testing.T) {
	for want, k := range map[string]kernel.Kernel{
		"one radial kernel":         kernel.Rotate(kernel.Scale(2, kernel.RBF())),
		"2 columns take at most 1":  kernel.Rotate(kernel.RBF(), 10, 20),
		"takes no bounds":           kernel.Bound(kernel.Rotate(kernel.RBF()), "rotate.angle", 1, 2),
		"rotate.angle: NaN":         kernel.Rotate(kernel.RBF(1, 2), math.NaN()),
		"coregion needs 1 column":   kernel.Coregion(0, 1, 2),
		"coregion.first is -1, not": kernel.Columns(kernel.Coregion(-1, 1), 0),
	} {
		wantError(t, want, kernel.Validate(k, 2), want)
	}
	wantError(t, "wide", kernel.Validate(kernel.Rotate(kernel.RBF()), 33), "from 2 to 32 columns")
}

func TestASuppliedKernelHidesABuiltIn(t *testing.T) {
	k, err := kernel.ParseWith("rotate(2)", map[string]kernel.Kernel{"rotate": cauchy{1}})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "value", k.Eval([]float64{0}, []float64{1}), cauchy{2}.Eval([]float64{0}, []float64{1}), 0)
}
