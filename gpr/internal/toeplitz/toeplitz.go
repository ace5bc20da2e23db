// Package toeplitz solves an evenly spaced series under a stationary kernel and even noise.
// Ky is then constant along each diagonal, so it takes n kernel values and O(n²) operations,
// however sharp the seasons. It serves to learn and to rank: it predicts only means,
// and only at the later of its own rows.
//
// Durbin's recursion gives the filter b_k that predicts row k from all before it, with an
// error of variance s_k. Then the inverse is T⁻¹ = Σ b_k·b_kᵀ/s_k. Where a few rows are missing,
// Ky⁻¹ is the Schur complement of their block of that.
package toeplitz

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const name = "toeplitz"

func (Solver) Name() string { return name }

func (s Solver) Footprint(p *solve.Problem) (solve.Footprint, error) {
	const vectors = 8 // of the recursion and the gradient
	if p.RowNoise != nil {
		return solve.Footprint{}, check.Unsupported("the %s solver needs even noise", name)
	}
	size, _ := s.grid.Dims()
	return solve.Footprint{Solver: name, Bytes: 8 * float64(size*(vectors+len(p.Targets)+size-len(s.places)))}, nil
}

// A posterior's vectors are on the grid.
type posterior struct {
	Solver
	problem solve.Problem
	lags    *mat.Dense // the part of the grid that its rows span
	weights [][]float64
	gram    *mat.Dense
	logDet  float64

	// By Gohberg and Semencul, T⁻¹ is (A·Aᵀ - B·Bᵀ)/variance, for the lower triangular
	// Toeplitz matrices that have these first columns.
	a, b     []float64
	variance float64
	// Ky⁻¹ is that, less v·vᵀ for each of these.
	lost [][]float64
}

func (s Solver) Condition(_ context.Context, p solve.Problem) (solve.Posterior, error) {
	var targets [][]float64
	for _, target := range p.Targets {
		targets = append(targets, s.Spread(target))
	}
	n, empty := len(targets[0]), s.empty(p.Rows())
	t := &posterior{Solver: s, problem: p, lags: data.Slice(s.grid, 0, n), weights: data.RowsOf(mat.New(len(targets), n))}
	columns := mat.New(len(empty), n) // of T⁻¹, at the empty places
	err := t.durbin(func(filter []float64) {
		end := len(filter)
		for j, target := range targets {
			simd.AddScaled(t.weights[j][:end], filter, simd.Dot(filter, target[:end])/t.variance)
		}
		for j := 0; j < len(empty) && empty[j] < end; j++ {
			simd.AddScaled(columns.Row(j)[:end], filter, filter[empty[j]]/t.variance)
		}
	})
	if err == nil && empty != nil {
		err = t.leaveOut(empty, columns)
	}
	if err != nil {
		return nil, err
	}
	t.gram = solve.Gram(nil, targets, t.weights)
	return t, nil
}

// covariances returns the kernel at the first lags.
func (t *posterior) covariances(count int) []float64 {
	values := make([]float64, count)
	kernel.Matrix(mat.Column(values), t.problem.Kernel, data.Slice(t.grid, 0, count), data.Slice(t.grid, 0, 1))
	return values
}

// durbin shows visit each filter in turn, while t.variance is that of its error.
func (t *posterior) durbin(visit func(filter []float64)) error {
	n, _ := t.lags.Dims()
	covariances := t.covariances(n)
	covariances[0] += t.problem.NoiseAt(0)
	// The filter grows leftwards from the end of its memory, and a is its mirror image.
	filters, before := make([]float64, n), make([]float64, n)
	t.a = make([]float64, n)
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
			return err
		}
		t.logDet += math.Log(t.variance)
		visit(filter)
	}
	t.b = slices.Insert(filters[:n-1], 0, 0)
	return nil
}

// leaveOut takes the empty places out of the weights and the determinant.
func (t *posterior) leaveOut(empty []int, columns *mat.Dense) error {
	block := mat.New(len(empty), len(empty))
	for j, column := range data.RowsOf(columns) {
		copy(block.Row(j), data.Pick(column, empty))
	}
	factor, err := chol.Factorize(block, chol.WithWorkers(1))
	if err != nil {
		return solve.Explain(err, "among the missing rows")
	}
	t.logDet += factor.LogDet()
	t.lost = data.RowsOf(factor.Forward(columns, columns))
	for _, weights := range t.weights {
		for j, share := range factor.ForwardVec(nil, data.Pick(weights, empty)) {
			simd.AddScaled(weights, t.lost[j], -share)
		}
	}
	return nil
}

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
		for _, v := range t.lost {
			inverse -= simd.Dot(v[:n-lag], v[lag:])
		}
		sums[lag] = simd.Dot(alpha[:n-lag], alpha[lag:]) - inverse // for both triangles
	}
	sums[0] /= 2
	g := solve.Gradient{Params: make([]float64, len(kernel.Params(t.problem.Kernel))), Noise: sums[0]}
	kernel.AddGradient(g.Params, t.problem.Kernel, mat.Column(sums), t.lags, data.Slice(t.lags, 0, 1))
	return g, nil
}

// Predict takes q's points for the rows that come next.
func (t *posterior) Predict(_ context.Context, q solve.Query) error {
	points, _ := q.X.Dims()
	places := t.places[t.problem.Rows():][:points]
	last := places[points-1]
	covariances := t.covariances(last + 1)
	slices.Reverse(covariances)
	for i, place := range places {
		for j, weights := range t.weights {
			q.Means[i*len(t.weights)+j] = simd.Dot(weights, covariances[last-place:][:len(weights)])
		}
	}
	return nil
}

func (t *posterior) Invert(context.Context) (weights [][]float64, precision []float64, err error) {
	places := t.places[:t.problem.Rows()]
	diagonal, sum := make([]float64, len(t.a)), 0.0
	for i := range diagonal {
		sum += (t.a[i] - t.b[i]) * (t.a[i] + t.b[i])
		diagonal[i] = sum / t.variance
		for _, v := range t.lost {
			diagonal[i] -= v[i] * v[i]
		}
	}
	for _, spread := range t.weights {
		weights = append(weights, data.Pick(spread, places))
	}
	return weights, data.Pick(diagonal, places), nil
}
