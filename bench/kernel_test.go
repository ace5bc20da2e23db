package bench_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const kernelRows = 1000

var kernelCases = []struct{ name, text string }{
	{"rbf", "rbf()"},
	{"matern12", "matern12()"},
	{"matern32", "matern32()"},
	{"matern52", "matern52()"},
	{"rq", "rq()"},
	{"spherical", "spherical()"},
	{"periodic", "periodic()"},
	{"cosine", "cosine()"},
	{"spectral", "spectral()"},
	{"categorical", "categorical()"},
	{"constant", "2"},
	{"linear", "linear()"},
	{"polynomial", "polynomial(degree=3)"},
	{"relu", "relu(depth=3)"},
	{"erf", "erf(depth=3)"},
	{"globe", "columns(globe(matern52()), 0, 1)"},
	{"warp", "warp(matern52())"},
	{"rotate", "columns(rotate(matern52(1, 2), angle=30), 0, 1)"},
	{"sum", "rbf() + matern32()"},
	{"product", "rbf()*matern32()"},
	{"user", "user()"},
}

// kernelUser has only Eval.
type kernelUser struct{}

func (kernelUser) Eval(x, y []float64) float64 { return 1 / (1 + (x[0]-y[0])*(x[0]-y[0])) }

func kernelPoints(rows, columns int) *mat.Dense {
	random, data := rand.New(rand.NewPCG(uint64(rows), 1)), make([]float64, rows*columns)
	for i := range data {
		data[i] = random.Float64()
	}
	return mat.FromSlice(rows, columns, data)
}

// kernelTime reports the time of work for each of the pairs that it covers.
func kernelTime(b *testing.B, pairs int, work func()) {
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		work()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/float64(pairs), "ns/pair")
}

// kernelEach times each kernel as a fit would hold it, with a variance and a
// length for each column, on kernelRows points against width others.
func kernelEach(b *testing.B, width int, prepare func(k kernel.Kernel, x, y *mat.Dense) func()) {
	for _, c := range kernelCases {
		for _, columns := range []int{1, 8, 100} {
			k, err := kernel.ParseWith(c.text, map[string]kernel.Kernel{"user": kernelUser{}})
			if err != nil {
				b.Fatal(err)
			}
			if kernel.Validate(k, columns) != nil {
				continue
			}
			b.Run(fmt.Sprintf("%s/d=%d", c.name, columns), func(b *testing.B) {
				x := kernelPoints(kernelRows, columns)
				k, roles := kernel.Adapt(k, x)
				values := make([]float64, len(roles))
				for i, role := range roles {
					values[i] = 0.7 * role.Scale * math.Sqrt(float64(columns))
				}
				kernelTime(b, kernelRows*width, prepare(k.(kernel.Tunable).WithParams(values), x, kernelPoints(width, columns)))
			})
		}
	}
}

func kernelValues(k kernel.Kernel, x, y *mat.Dense) func() {
	dst := kernel.Matrix(nil, k, x, y)
	return func() { kernel.Matrix(dst, k, x, y) }
}

func BenchmarkKernelMatrix(b *testing.B) { kernelEach(b, 8, kernelValues) }

func BenchmarkKernelOnePoint(b *testing.B) { kernelEach(b, 1, kernelValues) }

func BenchmarkKernelDiagonal(b *testing.B) {
	kernelEach(b, 1, func(k kernel.Kernel, x, _ *mat.Dense) func() {
		dst := make([]float64, kernelRows)
		return func() { kernel.Diagonal(dst, k, x) }
	})
}

func BenchmarkKernelGradient(b *testing.B) {
	kernelEach(b, 8, func(k kernel.Kernel, x, y *mat.Dense) func() {
		grad, w := make([]float64, len(kernel.Params(k))), kernelPoints(kernelRows, 8)
		return func() { kernel.AddGradient(grad, k, w, x, y) }
	})
}

func BenchmarkKernelInputGradient(b *testing.B) {
	kernelEach(b, 8, func(k kernel.Kernel, x, y *mat.Dense) func() {
		dst, w := mat.New(y.Dims()), kernelPoints(kernelRows, 8)
		return func() { kernel.AddInputGradient(dst, k, w, x, y) }
	})
}

// BenchmarkKernelShortLengths shows that values near underflow cost no more than others.
func BenchmarkKernelShortLengths(b *testing.B) {
	x := kernelPoints(kernelRows, 1)
	for _, length := range []float64{0.0005, 0.0015, 0.02, 0.25} {
		k := kernel.RBF(length)
		b.Run(fmt.Sprint("rbf/length=", length), func(b *testing.B) {
			kernelTime(b, kernelRows*8, kernelValues(k, x, kernelPoints(8, 1)))
		})
		b.Run(fmt.Sprint("product/length=", length), func(b *testing.B) {
			kernelTime(b, kernelRows*8, kernelValues(kernel.Product(k, k, k, k), x, kernelPoints(8, 1)))
		})
	}
}

func BenchmarkKernelParse(b *testing.B) {
	b.ReportAllocs()
	for range b.N {
		if _, err := kernel.Parse("2500*rbf(50) + 4*rbf(100)*periodic(1, period=fixed(1)) + 0.25*rq(1, alpha=1)"); err != nil {
			b.Fatal(err)
		}
	}
}
