package kernel_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/kernel/kerneltest"
	"github.com/krige-go/krige/mat"
)

func TestValuesAndGradientsMatchScikitLearn(t *testing.T) {
	for _, c := range []struct {
		text    string
		columns int
		value   float64
		grad    []float64
	}{
		{"2.5*rbf(0.7, 1.9)", 2, 0.9127063065273859, []float64{0.9127063065273859, 1.1921061962806676, 0.6472377132160966}},
		{"matern12(0.7, 1.9)", 2, 0.24181075904363195, []float64{0.2224813292604853, 0.120793187077715}},
		{"matern32(0.7, 1.9)", 2, 0.29585321547919397, []float64{0.33516109369185004, 0.18197112012078281}},
		{"matern52(1.3)", 2, 0.33343580782336263, []float64{0.5931353758767626}},
		{"rq(0.9, alpha=2)", 2, 0.25311523475174563, []float64{0.5030861808730348, -0.09621456820760826}},
		{"periodic(1.3, period=1.7)", 1, 0.3093268284761506, []float64{0.7259015146493998, 0.09944387208395115}},
	} {
		k, x, y := parse(t, c.text), []float64{0.3, -1.2}[:c.columns], []float64{1.1, 0.4}[:c.columns]
		near(t, c.text, k.Eval(x, y), c.value, 1e-14)
		grad, _ := gradients(k, x, y)
		for p, want := range c.grad {
			near(t, c.text+" gradient", grad[p], want, 1e-14)
		}
	}
}

func TestValuesMatchClosedForms(t *testing.T) {
	x, y := []float64{0.25, 2}, []float64{1, 3} // 1.25 apart
	bent := func(u float64) float64 { return math.Log(1+2*u) / math.Log(3) }
	for _, c := range []struct {
		k    kernel.Kernel
		want float64
	}{
		{kernel.RBF(), math.Exp(-1.25 * 1.25 / 2)},
		{kernel.Matern12(1.25), 1 / math.E},
		{kernel.Matern32(1.25), (1 + math.Sqrt(3)) * math.Exp(-math.Sqrt(3))},
		{kernel.Matern52(1.25), (1 + math.Sqrt(5) + 5.0/3) * math.Exp(-math.Sqrt(5))},
		{kernel.RationalQuadratic(2, 1.25), 0.64},
		{kernel.Spherical(2.5), 1 - 0.75 + 0.0625},
		{kernel.Spherical(1.2), 0},
		{kernel.Periodic(3, 2), math.Exp(-2 * (0.5 + 0.75) / 4)},
		{kernel.Cosine(3, 8), math.Cos(2 * math.Pi * (0.25 + 0.125))},
		{kernel.Spectral(3, 1.25), math.Exp(-0.5) * math.Cos(2*math.Pi*1.75/3)},
		{kernel.SpectralMixture(1.75, 7), math.Exp(-1.25 * 1.25 / 2)},
		{kernel.Categorical(2, 4), math.Exp(-0.75)},
		{kernel.Sum(kernel.Constant(0.5), kernel.Scale(2, kernel.Linear(1))), 0.5 + 2*2},
		{kernel.Polynomial(3, 0.75), 343},
		{kernel.Polynomial(2, 0, 0, 1), 2.25 * 2.25},
		{kernel.Product(kernel.Columns(kernel.Linear(), 1), kernel.Columns(kernel.Matern12(), 0)), 6 * math.Exp(-0.75)},
		{kernel.Columns(kernel.Warp(kernel.Linear(), 3), 0), bent(0.25)},
		{kernel.Columns(kernel.Warp(kernel.Linear(), 1.0/3), 0), 1 - bent(0.75)},
		{kernel.Columns(kernel.Warp(kernel.Linear(), 3), 1), (1 + 2/(3*math.Log(3))) * (1 + 4/(3*math.Log(3)))},
	} {
		near(t, fmt.Sprint(c.k), c.k.Eval(x, y), c.want, 1e-14)
	}
	near(t, "one code differs", kernel.Categorical(2, 4).Eval([]float64{7, 1}, []float64{7, 900}), math.Exp(-0.25), 1e-15)
}

func TestGlobeMeasuresChords(t *testing.T) {
	const radius = 6371.0088
	k := kernel.Globe(kernel.Matern12(radius))
	near(t, "pole to equator", k.Eval([]float64{90, 12}, []float64{0, -77}), math.Exp(-math.Sqrt2), 1e-14)
	near(t, "across the date line", k.Eval([]float64{60, 179}, []float64{60, -179}), math.Exp(-math.Sin(math.Pi/180)), 1e-14)
	near(t, "one pole", k.Eval([]float64{90, 0}, []float64{90, 135}), 1, 1e-14)
}

func TestReLUCorrelationsOfOrthogonalInputs(t *testing.T) {
	x, y := []float64{1, 0}, []float64{0, 1}
	for i, want := range []float64{0.3183098862, 0.4937310902, 0.6048257201} {
		k := kernel.ReLUNetwork(i+1, 2, 0)
		near(t, fmt.Sprint(k), k.Eval(x, y)/k.Eval(x, x), want, 1e-10)
	}
}

func TestNetworksMatchAWideRandomLayer(t *testing.T) {
	const weight, bias, width = 1.5, 0.3, 100_000
	x, y := []float64{0.9, -0.4}, []float64{0.2, 1.1}
	for k, activation := range map[kernel.Kernel]func(float64) float64{
		kernel.ReLUNetwork(1, weight, bias): func(v float64) float64 { return max(v, 0) },
		kernel.ErfNetwork(1, weight, bias):  math.Erf,
	} {
		random, sum := rand.New(rand.NewPCG(3, 4)), 0.0
		for range width {
			u, v, b := random.NormFloat64()*math.Sqrt(weight/2), random.NormFloat64()*math.Sqrt(weight/2), random.NormFloat64()*math.Sqrt(bias)
			sum += activation(u*x[0]+v*x[1]+b) * activation(u*y[0]+v*y[1]+b)
		}
		near(t, fmt.Sprint(k), k.Eval(x, y), bias+weight*sum/width, 0.01) // about four standard errors
	}
}

func TestEveryKernelIsSymmetricDefiniteAndHasTheRightGradients(t *testing.T) {
	for _, backend := range simd.Backends() {
		t.Run(backend, func(t *testing.T) {
			defer simd.Use(backend)()
			for columns, texts := range map[int][]string{1: anyWidth, 2: slices.Concat(anyWidth, twoColumns, withUsers), 5: anyWidth} {
				if testing.Short() && columns != 2 {
					continue
				}
				x := points(1, 11, columns)
				copy(x.Row(4), x.Row(2))
				for _, text := range texts {
					if err := kerneltest.Check(parse(t, text), x); err != nil {
						t.Errorf("%s on %d columns: %v", text, columns, err)
					}
				}
			}
		})
	}
}

func TestKernelsThatAreOftenMiswrittenStayDefinite(t *testing.T) {
	corners := mat.FromSlice(3, 2, []float64{0, 0, 1, 0, 0, 1})
	for _, k := range []kernel.Kernel{kernel.Periodic(1), kernel.Cosine(1)} {
		nearMatrix(t, fmt.Sprint(k), kernel.Matrix(nil, k, corners, corners), mat.FromSlice(3, 3, slices.Repeat([]float64{1}, 9)), 1e-15)
	}
	var grid []float64
	for i := range 9 {
		grid = append(grid, float64(i/3)/2, float64(i%3)/2)
	}
	if err := kerneltest.Check(kernel.Matern32(), mat.FromSlice(9, 2, grid)); err != nil {
		t.Error(err)
	}
}

func TestLargeOffsetsLoseNoDigits(t *testing.T) {
	near(t, "Unix seconds", kernel.RBF().Eval([]float64{1.7e9}, []float64{1.7e9 + 3}), math.Exp(-4.5), 1e-16)
	near(t, "microseconds", kernel.Matern12(3).Eval([]float64{1.7e15}, []float64{1.7e15 + 1}), math.Exp(-1.0/3), 1e-15)
	for _, n := range []int{1, 7, 9, 129} {
		x, far := mat.New(n, 1), mat.New(n, 1)
		for i := range n {
			x.Set(i, 0, float64(i)/64)
			far.Set(i, 0, 1e8+float64(i)/64)
		}
		const stationary = "rbf(0.3) + matern52(0.7)*periodic(period=0.9) + rq(3) + spherical(0.7) + spectral(period=0.3)"
		got := kernel.Matrix(nil, parse(t, stationary+"+ linear(3, center=1e8)"), far, far)
		nearMatrix(t, "shifted", got, kernel.Matrix(nil, parse(t, stationary+"+ linear(3)"), x, x), 0)
	}
}

func TestGradientsAreInLogs(t *testing.T) {
	grad, _ := gradients(kernel.RBF(2), []float64{0}, []float64{2})
	near(t, "d/dlog length", grad[0], math.Exp(-0.5), 1e-15)
}

func TestGradientsVanishAtEqualPointsAndFarApart(t *testing.T) {
	for _, name := range []string{"rbf", "matern12", "matern32", "matern52", "rq", "spherical", "spectral"} {
		for _, text := range []string{name + "()", name + "(0.5, 2)", "fixed(1e200)*" + name + "(1e-20, 1e-6)"} {
			k := parse(t, text)
			for _, y := range [][]float64{{1, 2}, {1e160, 2}, {1, -1e300}} {
				params, inputs := gradients(k, []float64{1, 2}, y)
				value := k.Eval([]float64{1, 2}, y)
				if y[0] == 1 && y[1] == 2 {
					value = 0
				}
				if kernel.Params(k)[0].Fixed {
					params = params[1:]
				}
				if slices.ContainsFunc(append(append(params, inputs...), value), func(v float64) bool { return v != 0 }) {
					t.Errorf("%s at %v: value %v, gradients %v and %v", text, y, value, params, inputs)
				}
			}
		}
	}
}

func TestNoValueIsSmallEnoughToHaveASubnormalSquare(t *testing.T) {
	x := mat.New(2000, 1)
	for i := range 2000 {
		x.Set(i, 0, float64(i))
	}
	for _, text := range []string{"rbf(1)", "rbf(3)", "matern12()", "matern52(3)", "rq(alpha=100)", "periodic(0.01, period=4000)",
		"rbf(9)*rbf(9)*rbf(9)*rbf(9)", "spectral(3, period=7)"} {
		values, _ := kernel.Matrix(nil, parse(t, text), x, x.View(0, 0, 8, 1)).Data()
		if i := slices.IndexFunc(values, func(v float64) bool { return v != 0 && !(math.Abs(v) > 1e-120) }); i >= 0 {
			t.Errorf("%s gives %v", text, values[i])
		}
	}
}

func TestStraightWarpIsExact(t *testing.T) {
	x := points(2, 20, 3)
	k, _ := kernel.Adapt(kernel.Warp(kernel.Matern52()), x)
	nearMatrix(t, "bend 1", kernel.Matrix(nil, k, x, x), kernel.Matrix(nil, kernel.Matern52(), x, x), 0)
}

func TestWarpKeepsItsRangeAndOrderAtAnyBend(t *testing.T) {
	for _, bend := range []float64{1e-200, 1e-20, 0.5, 1 - 1e-12, 1 + 1e-7, 40, 1e200} {
		k := parse(t, fmt.Sprintf("warp(linear(), %v, low=1, high=5)", bend))
		warped := func(v float64) float64 { return k.Eval([]float64{v}, []float64{1}) }
		near(t, "low", warped(1), 1, 1e-13)
		near(t, "high", warped(5), 5, 1e-13)
		if !(warped(1.5) < warped(2) && warped(2) < warped(4.9) && warped(0) <= warped(1) && warped(5) <= warped(6)) {
			t.Errorf("%v is not monotone", k)
		}
	}
}

// For the points (1, 0) and (cos θ, sin θ), one layer gives (sin θ + (π - θ)·cos θ)/π.
func TestReLUKeepsItsDigitsAtSmallAngles(t *testing.T) {
	k := kernel.ReLUNetwork(1, 2, 0)
	for angle := 3.0; angle > 1e-12; angle /= 3 {
		sin, cos := math.Sincos(angle)
		if got, want := k.Eval([]float64{1, 0}, []float64{cos, sin}), (sin+(math.Pi-angle)*cos)/math.Pi; !(math.Abs(got-want) < 5e-16) {
			t.Errorf("at %v: got %v, want %v", angle, got, want)
		}
	}
}
