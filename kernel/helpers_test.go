package kernel_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

type function func(x, y []float64) float64

func (f function) Eval(x, y []float64) float64 { return f(x, y) }

// cauchy is a user's Tunable kernel, 1/(1 + r²/length²).
type cauchy struct{ length float64 }

func (k cauchy) Eval(x, y []float64) float64 {
	sum := 1.0
	for c := range x {
		sum += (x[c] - y[c]) * (x[c] - y[c]) / (k.length * k.length)
	}
	return 1 / sum
}
func (k cauchy) Params() []kernel.Param               { return []kernel.Param{{Name: "length", Value: k.length}} }
func (k cauchy) WithParams(v []float64) kernel.Kernel { return cauchy{v[0]} }

var users = map[string]kernel.Kernel{
	"cauchy": cauchy{1},
	"plain":  function(func(x, y []float64) float64 { return 1 + x[0]*y[0] }),
}

func parse(t *testing.T, text string) kernel.Kernel {
	t.Helper()
	k, err := kernel.ParseWith(text, users)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return k
}

// anyWidth lists kernels that take any number of columns.
var anyWidth = []string{
	"rbf(0.8)", "matern12(0.8)", "matern32(0.8)", "matern52(0.8)", "rq(2, alpha=0.5)",
	"periodic(1.3, period=0.7)", "cosine(period=1.7)", "spectral(0.9, period=1.1)", "categorical(2)",
	"linear()", "linear(2, center=1)", "polynomial(degree=3, offset=0.5)", "polynomial(2, offset=0)",
	"relu(depth=3, weight=2, bias=0.1)", "relu(0.7, center=0.2, bias=0)", "erf(0.7, depth=2, weight=1.5, bias=0.3)",
	"1.5", "2*3", "0.5 + 2*linear(center=1)", "2*rbf(0.7)*3*periodic(2)*linear()*matern32()",
	"2*(rbf() + 0.3*matern12())*(1 + cosine())", "2*columns(linear(), 0)",
	"warp(2*matern52(0.8), 3, low=-0.5, high=0.6)", "warp(rbf(), 0.2)", "warp(rbf())", "warp(rbf(), 1.000001)",
	"warp(periodic()*linear() + cosine() + erf(), 0.5)",
}

// twoColumns lists kernels for exactly two.
var twoColumns = []string{
	"3*rbf(0.5, 2)", "matern12(0.5, 2)", "matern32(0.5, 2)", "matern52(0.5, 2)", "rq(0.5, 2, alpha=3)",
	"spherical(1.5)", "2*spherical(1, 2)", "periodic(0.8, 2, period=[1.1, 0.6])", "periodic(0.8, 2)", "periodic(period=[1.1, 0.6])",
	"cosine(period=[1, 3])", "spectral(1, 2, period=[0.7, 3])", "categorical(0.5, 2)", "linear(0.5, 2, center=[1, -1])",
	"polynomial(0.5, 2)", "relu(0.5, 2, depth=2)", "erf(0.5, 2, bias=0)", "columns(rbf(0.5, 2), 1, 0)*columns(linear(), 1)",
	"globe(2*matern32(150))", "globe(rbf(100, 200, 300) + 1e-8*linear())", "warp(globe(rbf(150)), 2, 0.5)",
	"warp(columns(rq(0.5, 2), 1, 0) + columns(rbf(), 1), 0.3, 4, low=[-1, 0], high=[0.5, 2])", "warp(rbf(), 2, low=[0, 1], high=1)",
	"rotate(matern52(0.5, 2), angle=30)", "2*rotate(rq(0.5, 2, alpha=3), angle=-100, scale=[2, 0.5]) + rotate(spherical(1, 3))",
	"rotate(rbf(), angle=10)", "warp(rotate(matern12(2, 0.5), angle=45), 2, 0.5)", "globe(rotate(rbf(100, 200, 300), angle=[10, -20, 30]))",
}

// withUsers lists kernels that hold users' own.
var withUsers = []string{"2*cauchy(0.7)*rbf() + plain()", "warp(cauchy(0.7) + columns(plain(), 1), 2, 0.4)"}

// points returns a matrix with a stride, and entries in [-1, 1).
func points(seed uint64, rows, columns int) *mat.Dense {
	random := rand.New(rand.NewPCG(seed, 0))
	data := make([]float64, rows*(columns+1))
	for i := range data {
		data[i] = 2*random.Float64() - 1
	}
	return mat.FromSlice(rows, columns+1, data).View(0, 0, rows, columns)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func nearMatrix(t *testing.T, what string, got, want *mat.Dense, tolerance float64) {
	t.Helper()
	rows, _ := want.Dims()
	for i := range rows {
		for j, v := range want.Row(i) {
			if !(math.Abs(got.At(i, j)-v) <= tolerance*max(1, math.Abs(v))) {
				t.Fatalf("%s: [%d][%d] is %v, want %v", what, i, j, got.At(i, j), v)
			}
		}
	}
}

// gradients returns both gradients of k at one pair.
func gradients(k kernel.Kernel, x, y []float64) (params, inputs []float64) {
	params, inputs = make([]float64, len(kernel.Params(k))), make([]float64, len(y))
	w, a, b := mat.Column([]float64{1}), mat.FromSlice(1, len(x), x), mat.FromSlice(1, len(y), y)
	kernel.AddGradient(params, k, w, a, b)
	kernel.AddInputGradient(mat.FromSlice(1, len(y), inputs), k, w, a, b)
	return params, inputs
}
