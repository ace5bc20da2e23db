// Package toeplitz solves an evenly spaced series under a stationary kernel and even noise.
// Ky is then constant along each diagonal, so it takes n kernel values and O(n²) operations,
// however sharp the seasons. It serves to learn and to rank: it predicts only means,
// and only at the later of its own rows.
//
// Durbin's recursion gives the filter b_k that predicts row k from all before it, with an
// error of variance s_k. Then Ky⁻¹ = Σ b_k·b_kᵀ/s_k.
package toeplitz

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const name = "toeplitz"

// A Solver takes the rows that it was made for, or the first of them. The kernel must be
// stationary, and read only their column of time.
type Solver struct{ grid *mat.Dense }

// New returns the solver for rows in the order of time, if those are evenly spaced. It takes
// them to be exactly so, which lets months count as even.
func New(x *mat.Dense, column int) (_ Solver, even bool) {
	const offStep = 0.1 // is how far a row may be from its place; a month's first day is within 0.08
	n, columns := x.Dims()
	first := x.At(0, column)
	step := (x.At(n-1, column) - first) / float64(n-1)
	grid := mat.New(n, columns)
	for i := range n {
		grid.Set(i, column, float64(i)*step)
		if !(math.Abs(x.At(i, column)-first-grid.At(i, column)) < offStep*step) {
			return Solver{}, false
		}
	}
	return Solver{grid}, true
}

func (Solver) Name() string { return name }

func (Solver) Footprint(p *solve.Problem) (solve.Footprint, error) {
	const vectors = 8 // of the recursion and the gradient
	if p.RowNoise != nil {
		return solve.Footprint{}, check.Unsupported("the %s solver needs even noise", name)
	}
	return solve.Footprint{Solver: name, Bytes: 8 * float64(p.Rows()*(vectors+len(p.Targets)))}, nil
}

type posterior struct {
	solve.Problem
	grid, lags *mat.Dense // of all the solver's rows, and of these
	weights    [][]float64
	gram       *mat.Dense
	logDet     float64

	// By Gohberg and Semencul, Ky⁻¹ is (A·Aᵀ - B·Bᵀ)/variance, for the lower triangular
	// Toeplitz matrices that have these first columns.
	a, b     []float64
	variance float64
}

func (s Solver) Condition(_ context.Context, p solve.Problem) (solve.Posterior, error) {
	n, targets := p.Rows(), len(p.Targets)
	t := &posterior{Problem: p, grid: s.grid, lags: data.Slice(s.grid, 0, n), a: make([]float64, n)}
	t.weights = data.RowsOf(mat.New(targets, n))
	covariances := make([]float64, n)
	kernel.Matrix(mat.Column(covariances), p.Kernel, t.lags, data.Slice(s.grid, 0, 1))
	covariances[0] += p.NoiseAt(0)

	// The filter grows leftwards from the end of its memory, and a is its mirror image.
	filters, before := make([]float64, n), make([]float64, n)
	filters[n-1], t.a[0] = 1, 1
	t.variance = covariances[0]
	for k := range n {
		filter, mirror := filters[n-1-k:], t.a[:k+1]
		if k > 0 {
			reflection := -simd.Dot(filter, covariances[:k+1]) / t.variance
			copy(before, mirror)
			simd.AddScaled(mirror, filter, reflection)
			simd.AddScaled(filter, before, reflection)
			t.variance *= (1 - reflection) * (1 + reflection)
		}
		if err := solve.CheckPivot(k, n, t.variance, covariances[0]); err != nil {
			return nil, err
		}
		t.logDet += math.Log(t.variance)
		for j, target := range p.Targets {
			simd.AddScaled(t.weights[j][:k+1], filter, simd.Dot(filter, target[:k+1])/t.variance)
		}
	}
	t.b = slices.Insert(filters[:n-1], 0, 0)
	t.gram = solve.Gram(nil, p.Targets, t.weights)
	return t, nil
}

func (*posterior) Name() string { return name }

func (t *posterior) Evidence() (*mat.Dense, float64) { return t.gram, t.logDet }

// Gradient sums W = (ααᵀ - Ky⁻¹)/2 along each diagonal, since ∂Ky is constant there. For A·Aᵀ,
// the sum at a lag is Σ a_j·a_m·(n - m), over m = j + lag.
func (t *posterior) Gradient(_ context.Context, mix, _ []float64) (solve.Gradient, error) {
	n, alpha := len(t.a), solve.Mix(t.weights, mix)
	taperedA, taperedB, sums := make([]float64, n), make([]float64, n), make([]float64, n)
	for m := range n {
		taper := float64(n-m) / t.variance
		taperedA[m], taperedB[m] = taper*t.a[m], taper*t.b[m]
	}
	for lag := range n {
		inverse := simd.Dot(t.a[:n-lag], taperedA[lag:]) - simd.Dot(t.b[:n-lag], taperedB[lag:])
		sums[lag] = simd.Dot(alpha[:n-lag], alpha[lag:]) - inverse // for both triangles
	}
	sums[0] /= 2
	g := solve.Gradient{Params: make([]float64, len(kernel.Params(t.Kernel))), Noise: sums[0]}
	kernel.AddGradient(g.Params, t.Kernel, mat.Column(sums), t.lags, data.Slice(t.lags, 0, 1))
	return g, nil
}

// Predict takes q's points for the rows that come next.
func (t *posterior) Predict(_ context.Context, q solve.Query) error {
	n := t.Rows()
	points, _ := q.X.Dims()
	lags := data.Slice(t.grid, 0, n+points)
	covariances := make([]float64, n+points)
	kernel.Matrix(mat.Column(covariances), t.Kernel, lags, data.Slice(lags, 0, 1))
	slices.Reverse(covariances)
	for i := range points {
		for j, weights := range t.weights {
			q.Means[i*len(t.weights)+j] = simd.Dot(weights, covariances[points-1-i:][:n])
		}
	}
	return nil
}

func (t *posterior) Invert(context.Context) ([][]float64, []float64, error) {
	precision, sum := make([]float64, len(t.a)), 0.0
	for i := range precision {
		sum += (t.a[i] - t.b[i]) * (t.a[i] + t.b[i])
		precision[i] = sum / t.variance
	}
	return t.weights, precision, nil
}
