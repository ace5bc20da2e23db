package latent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// starts is how many of the nearest rows in the table a new row is tried from.
const starts = 3

const (
	// A point moves up to longestStep at a time, to stay by its own optimum, until it
	// gains under leastGain or has taken mostSteps. About half as many are usual.
	longestStep, leastGain, mostSteps = 0.25, 1e-6, 100
	usualSteps                        = mostSteps / 2
)

// Place returns the most probable point for each of some new rows, and leaves the
// model as it is. Each row takes some tens of n² operations. If ctx is
// cancelled, Place returns its error.
func (m *Model) Place(ctx context.Context, rows *mat.Dense) (*mat.Dense, error) {
	if err := check.Matrix("rows", rows, len(m.units)); err != nil {
		return nil, failed(err)
	}
	count, _ := rows.Dims()
	n, dimensions := m.posterior.X.Dims()
	points, errs := mat.New(count, dimensions), make([]error, count)
	workers := par.Workers(m.limits.Workers, usualSteps*float64(count)*float64(n)*float64(n+solve.KernelFlops))
	err := par.For(ctx, workers, count, func(i int) { errs[i] = m.place(ctx, points.Row(i), rows.Row(i)) })
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if err != nil {
			return nil, failed(fmt.Errorf("rows[%d] is too far from the table to place: %w", i, err))
		}
	}
	return points, nil
}

func (m *Model) place(ctx context.Context, point, row []float64) error {
	y := make([]float64, len(m.live))
	for t, j := range m.live {
		y[t] = (row[j] - m.units[j].mean) / m.units[j].scale
	}
	distances := make([]float64, m.rows())
	for t, column := range m.targets {
		for i, v := range column {
			distances[i] += (v - y[t]) * (v - y[t])
		}
	}
	settings := lbfgs.Settings{
		Low: slices.Repeat([]float64{-reach}, len(point)), High: slices.Repeat([]float64{reach}, len(point)),
		Tolerance: leastGain, MaxStep: longestStep, Evaluations: mostSteps,
	}
	surprise := func(z, grad []float64) (float64, error) { return m.surprise(grad, z, y), par.Err(ctx) }
	least := math.Inf(1)
	for range min(starts, len(distances)) {
		nearest := slices.Index(distances, slices.Min(distances))
		distances[nearest] = math.Inf(1)
		found, err := lbfgs.Minimize(surprise, m.posterior.X.Row(nearest), settings)
		if err != nil {
			return err
		}
		if found.Value < least {
			least = found.Value
			copy(point, found.X)
		}
	}
	return nil
}

// surprise returns -log p(y, z) up to a constant, for a standardised row y and its
// point z, and sets grad. It is (D·log v + |y - μ|²/v + |z|²)/2, where μ and v
// are the mean and the variance of a new row at z.
func (m *Model) surprise(grad, z, y []float64) float64 {
	e := m.posterior.Expansion()
	k, factor := m.Kernel(), m.factor
	at := mat.FromSlice(1, len(z), z)
	residuals := make([]float64, len(y))
	cross := e.MeansAt(residuals, at)
	defer cross.Release()
	simd.AddScaled(residuals, y, -1)
	w := factor.ForwardVec(cross.Data, cross.Data)
	variance := max(k.Eval(z, z)-simd.Dot(w, w), 0) + m.posterior.NoiseAt(0)
	cols, misfit := float64(len(y)), simd.Dot(residuals, residuals)/variance

	// w becomes the derivative in each k(point, z).
	slope := (cols - misfit) / variance // twice that in v
	simd.Affine(w, factor.BackwardVec(w, w), -slope, 0)
	for t, residual := range residuals {
		simd.AddScaled(w, e.Weights[t], residual/variance)
	}
	copy(grad, z)
	sum := mat.FromSlice(1, len(z), grad)
	kernel.AddInputGradient(sum, k, mat.Column(w), e.Centers, at)
	kernel.AddInputGradient(sum, k, mat.Column([]float64{slope}), at, at)
	return (cols*math.Log(variance) + misfit + simd.Dot(z, z)) / 2
}
