package fuzz_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A regression is a random problem whose noise keeps it well conditioned.
type regression struct {
	x, at  *mat.Dense
	y      []float64
	kernel kernel.Kernel
	noise  float64
	opts   []gpr.Option
}

// fuzzRegressions draws rows from a grid, so that some repeat, with any kind of mean and
// perhaps point noise. A kernel's text has a %v for each length.
func fuzzRegressions(f *testing.F, mostRows, columns int, kernels []string, check func(t *testing.T, r regression, seed uint64)) {
	for i := range uint8(6) {
		f.Add(uint64(i), uint16(mostRows-1)>>i, i)
	}
	f.Fuzz(func(t *testing.T, seed uint64, size uint16, form uint8) {
		random := seeded(seed)
		n := columns + 4 + int(size)%mostRows
		onGrid := func(i, _ int) float64 { return float64(random.IntN(4000))/1000 + float64(i%2) }
		r := regression{x: tabulate(n, columns, onGrid), at: tabulate(5, columns, onGrid), noise: math.Pow(10, -3*random.Float64())}
		r.y = tabulate(1, n, func(_, i int) float64 { return math.Sin(2*r.x.At(i, 0)) + 0.3*random.NormFloat64() }).Row(0)
		text := kernels[int(form)%len(kernels)]
		for strings.Contains(text, "%v") {
			text = strings.Replace(text, "%v", fmt.Sprint(0.5+2*random.Float64()), 1)
		}
		r.kernel = must(kernel.Parse(text))
		r.opts = []gpr.Option{gpr.WithMean([]gpr.Mean{{}, gpr.ConstantMean(), gpr.LinearMean()}[random.IntN(3)])}
		if random.IntN(2) == 0 {
			r.opts = append(r.opts, gpr.WithPointNoise(tabulate(1, n, func(_, _ int) float64 { return random.Float64() }).Row(0)))
		}
		check(t, r, seed)
	})
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (r regression) solve(solver gpr.Solver) *gpr.Model {
	return must(gpr.New(r.x, r.y, r.kernel, r.noise, append(r.opts, gpr.WithSolver(solver))...))
}

// agree holds means to a share of a standard deviation, and variances to a share of themselves.
func agree(t *testing.T, got, want []gpr.Prediction, share float64) {
	t.Helper()
	for i, p := range want {
		within(t, "a mean's error", math.Abs(got[i].Mean-p.Mean)/math.Sqrt(p.Variance), share)
		within(t, "a variance's error", math.Abs(got[i].Variance/p.Variance-1), share)
	}
}

// equal checks all that an exact solver shares with the dense one.
func (r regression) equal(t *testing.T, m *gpr.Model, tolerance float64) {
	t.Helper()
	dense := r.solve(gpr.Dense())
	agree(t, must(m.Predict(r.at)), must(dense.Predict(r.at)), tolerance)
	agree(t, must(m.LeaveOneOut()), must(dense.LeaveOneOut()), tolerance)
	size := 1 + math.Abs(dense.LogLikelihood())
	within(t, "the likelihood's error", math.Abs(m.LogLikelihood()-dense.LogLikelihood())/size, tolerance)
	within(t, "the gradient's error", distance(mat.Column(must(m.LogLikelihoodGradient())), mat.Column(must(dense.LogLikelihoodGradient())))/size, tolerance)
	within(t, "the covariance's error", distance(must(m.Covariance(r.at)), must(dense.Covariance(r.at))), tolerance)
}

func FuzzStateSpace(f *testing.F) {
	kernels := []string{
		"matern12(%v)", "2*matern32(%v)", "matern52(%v)", "matern32(%v) + 0.5*matern12(%v) + 1",
		"matern52(%v)*cosine(period=%v)", "matern12(%v)*periodic(2, period=%v)",
	}
	fuzzRegressions(f, 600, 1, kernels, func(t *testing.T, r regression, _ uint64) {
		r.equal(t, r.solve(gpr.StateSpace()), 1e-6)
	})
}

var tableKernels = []string{"matern52(%v, %v)", "3*rbf(%v)", "matern12(%v, %v)", "rq(%v) + 0.1*matern32(%v)"}

// FuzzSparse uses too few points to be exact, so it checks what the bound promises. The
// distance between the two posteriors is at most the gap, as a Kullback-Leibler divergence.
func FuzzSparse(f *testing.F) {
	fuzzRegressions(f, 300, 2, tableKernels, func(t *testing.T, r regression, seed uint64) {
		r.opts[0] = gpr.WithMean(gpr.Mean{}) // with a trend, the two estimate it differently
		dense, m := r.solve(gpr.Dense()), r.solve(gpr.Sparse(1+int(seed*37%150)))
		rounding := 1e-6 * (1 + math.Abs(m.LogLikelihood()))
		gap := dense.LogLikelihood() - m.LogLikelihood()
		within(t, "the bound's excess", -gap, rounding)
		within(t, "the true gap over the reported one", gap-m.Report().Gap, rounding)
		got := must(m.Predict(r.at))
		for i, p := range must(dense.Predict(r.at)) {
			ratio, miss := got[i].Variance/p.Variance, got[i].Mean-p.Mean
			within(t, "a point's divergence over the gap", (ratio-1-math.Log(ratio)+miss*miss/p.Variance)/2-gap, rounding)
		}
	})
}

// FuzzNeighbors has as many as there are rows.
func FuzzNeighbors(f *testing.F) {
	fuzzRegressions(f, 200, 2, tableKernels, func(t *testing.T, r regression, _ uint64) {
		r.equal(t, r.solve(gpr.Neighbors(len(r.y))), 1e-6)
	})
}

// FuzzIterative passes 256 rows, from which its preconditioner is no longer exact.
func FuzzIterative(f *testing.F) {
	fuzzRegressions(f, 450, 2, tableKernels, func(t *testing.T, r regression, _ uint64) {
		agree(t, must(r.solve(gpr.Iterative()).Predict(r.at)), must(r.solve(gpr.Dense()).Predict(r.at)), 0.01)
	})
}
