package gpr_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var askPoints = mat.FromSlice(3, 2, []float64{0.3, 0.6, 0.45, 0.6, 1.6, -0.4})

// askCheckDraws compares draws with a mean and covariance, to five standard errors.
func askCheckDraws(t *testing.T, draws *mat.Dense, want []gpr.Prediction, c *mat.Dense) {
	t.Helper()
	count, points := draws.Dims()
	n := float64(count)
	for i := range points {
		for j := range i + 1 {
			var mean, product float64
			for s := range count {
				mean += draws.At(s, i) / n
				product += (draws.At(s, i) - want[i].Mean) * (draws.At(s, j) - want[j].Mean) / n
			}
			near(t, fmt.Sprint("mean ", i), mean, want[i].Mean, 5*math.Sqrt(c.At(i, i)/n))
			near(t, fmt.Sprint("covariance ", i, j), product, c.At(i, j), 5*math.Sqrt((c.At(i, i)*c.At(j, j)+c.At(i, j)*c.At(i, j))/n))
		}
	}
}

func askCheckSample(t *testing.T, m *gpr.Model, x *mat.Dense) {
	t.Helper()
	askCheckDraws(t, must(m.Sample(rand.NewPCG(1, 2), x, 5000)), must(m.Predict(x)), must(m.Covariance(x)))
}

func askCheckSampleFunc(t *testing.T, m *gpr.Model, x *mat.Dense) {
	t.Helper()
	count, source := 150, rand.NewPCG(3, 4)
	if testing.Short() {
		count = 15
	}
	points, _ := x.Dims()
	draws := mat.New(count, points)
	for s := range count {
		f := must(m.SampleFunc(source))
		for i := range points {
			draws.Set(s, i, must(f(x.Row(i))))
		}
	}
	askCheckDraws(t, draws, must(m.Predict(x)), must(m.Covariance(x)))
}

func TestSamplesHaveThePosteriorsMoments(t *testing.T) {
	askModels(t, func(t *testing.T, m *gpr.Model) { askCheckSample(t, m, askPoints) })
}

func TestSampledFunctionsHaveThePosteriorsMoments(t *testing.T) {
	x, y := table(1, 12, 2)
	for _, name := range []string{"matern", "user's"} {
		noises := tabulate(12, func(i float64) float64 { return i / 20 })
		askCheckSampleFunc(t, must(gpr.New(x, y, askKernels[name], 0.01, gpr.WithMean(askMeans["basis"]), gpr.WithPointNoise(noises))), askPoints)
	}
}

// Between dense exact data the variance is 1e-10 of the prior's. One draw must
// show it, not just the average of very many.
func TestOneSampledFunctionKeepsATinyVariance(t *testing.T) {
	const n = 150
	x := column(tabulate(n, func(i float64) float64 { return i / 100 })...)
	m := must(gpr.New(x, tabulate(n, func(i float64) float64 { return math.Sin(i / 50) }), kernel.Matern52(), 0))
	f, square := must(m.SampleFunc(rand.NewPCG(1, 2))), 0.0
	for i := range n - 1 {
		between := (float64(i) + 0.5) / 100
		p := at(m, between)
		square += math.Pow(must(f([]float64{between}))-p.Mean, 2) / p.Variance / (n - 1)
	}
	near(t, "mean squared z-score", square, 1, 0.5)
}

func TestSampledFunctionIsOneSmoothFunction(t *testing.T) {
	gaussian := evalOnly(func(x, y []float64) float64 { return math.Exp(-(x[0] - y[0]) * (x[0] - y[0]) * 8) })
	for _, k := range []kernel.Kernel{kernel.RBF(0.25), gaussian} {
		f := must(must(gpr.New(column(0, 0.5, 1), []float64{1, 2, 0}, k, 0)).SampleFunc(rand.NewPCG(1, 2)))
		var group sync.WaitGroup
		var runs [3][]float64
		for r := range runs {
			group.Add(1)
			go func() {
				defer group.Done()
				runs[r] = tabulate(2001, func(i float64) float64 { return must(f([]float64{i / 1000})) })
			}()
		}
		group.Wait()
		v := runs[0]
		near(t, "at the data", v[500], 2, 1e-5)
		for i := 1; i < 2000 && !t.Failed(); i++ {
			near(t, "another caller's value", runs[1+i%2][i], v[i], 0)
			near(t, "second difference", v[i-1]-2*v[i]+v[i+1], 0, 2e-4) // sd √3·(h/length)², or 3e-5
		}
		wantError(t, failure(f([]float64{1, 2})), "x has 2 columns")
		wantError(t, failure(f([]float64{math.Inf(1)})), "x[0][0] is +Inf")
	}
}

func TestPriorSamplesOnADenseGridAreSmooth(t *testing.T) {
	x := column(tabulate(200, func(i float64) float64 { return i / 199 })...)
	for _, size := range []float64{1e-30, 1, 1e30} {
		draws := must(gpr.SamplePrior(rand.NewPCG(1, 2), kernel.Scale(size*size, kernel.RBF()), x, 1000))
		square := 0.0
		for s := range 1000 {
			square += math.Pow(draws.At(s, 0)-draws.At(s, 199), 2) / 1000
		}
		near(t, "variance of the rise", square/size/size, 2-2*math.Exp(-0.5), 0.15)
		for i, v := 1, draws.Row(0); i < 199; i++ {
			near(t, "second difference", (v[i-1]-2*v[i]+v[i+1])/size, 0, 3e-4)
		}
	}
}

func TestSingularSamplesKeepSmallVariances(t *testing.T) {
	k := kernel.Product(kernel.Linear(), kernel.RBF())
	x := column(1e-9, 1e9, 1e9, 0)
	draws := must(gpr.SamplePrior(rand.NewPCG(1, 2), k, x, 2000))
	askCheckDraws(t, draws, make([]gpr.Prediction, 4), kernel.Matrix(nil, k, x, x))
}

func TestEqualPointsGetEqualSamples(t *testing.T) {
	for _, noise := range []float64{0, 0.1} {
		m := must(gpr.New(column(0, 0.7, 1), []float64{1, 2, 0}, kernel.RBF(0.3), noise))
		draws := must(m.Sample(rand.NewPCG(1, 2), column(0.3, 0.3, 0.7), 20))
		for s := range 20 {
			near(t, "the same point", draws.At(s, 1), draws.At(s, 0), 0)
			if noise == 0 {
				near(t, "an exact observation", draws.At(s, 2), 2, 1e-6)
			}
		}
	}
	certain := must(gpr.New(column(0), []float64{3}, kernel.RBF(), 0))
	near(t, "a covariance of rank 0", must(certain.Sample(rand.NewPCG(1, 2), column(0), 1)).At(0, 0), 3, 1e-15)
}

func TestSamplesRefuseBadInput(t *testing.T) {
	m, source := must(gpr.New(column(0, 1), []float64{1, 2}, kernel.RBF(), 0.1)), rand.NewPCG(1, 2)
	many := column(make([]float64, 100_000)...)
	wantError(t, failure(m.Sample(source, many, 1)), "1 samples at 100000 points need")
	wantError(t, failure(m.Sample(source, column(1), math.MaxInt)), "iB limit")
	wantError(t, failure(gpr.SamplePrior(source, kernel.RBF(), many, 1)), "iB limit")
	wantError(t, failure(m.Sample(source, column(1), -1)), "number of samples is -1")
	wantError(t, failure(m.Sample(nil, column(1), 1)), "source is nil")
	wantError(t, failure(m.SampleFunc(nil)), "source is nil")
	wantError(t, failure(m.Sample(source, nil, 1)), "x is nil")
	wantError(t, failure(gpr.SamplePrior(source, nil, column(1), 1)), "kernel is nil")
	wantError(t, failure(gpr.SamplePrior(source, kernel.RBF(), column(math.NaN()), 1)), "x[0][0] is NaN")
	box := evalOnly(func(x, y []float64) float64 { return max(0, math.Copysign(1, 1.5-math.Abs(x[0]-y[0]))) })
	wantError(t, failure(gpr.SamplePrior(source, box, column(0, 1, 2), 1)), "not positive semi-definite")
	if count, points := must(m.Sample(source, mat.New(0, 1), 3)).Dims(); count != 3 || points != 0 {
		t.Errorf("3 samples at no points are %d×%d", count, points)
	}

	small := must(gpr.New(column(0, 1), []float64{1, 2}, kernel.Spherical(), 0.1, gpr.WithMemoryLimit(1<<16)))
	f, err := small.SampleFunc(source)
	for i := 0.0; i < 1000 && err == nil; i++ {
		_, err = f([]float64{i})
	}
	wantError(t, err, "iB limit")
}
