package model

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var errNoSource = errors.New("the random source is nil")

// Sample returns count joint draws of E[y|f] at the rows of x, one in each row.
func (f *Function) Sample(source rand.Source, x *mat.Dense, count int) (*mat.Dense, error) {
	if err := f.check(x); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	sampler, inSequence := f.process.(solve.Sampler)
	inSequence = inSequence && sampler.Repays(f.query(x), count)
	if err := checkSample(f.limits, source, rows, count, inSequence); err != nil {
		return nil, err
	}
	deviations := f.drawJointly
	if inSequence {
		deviations = f.drawInSequence
	}
	z, draws, err := deviations(rand.New(source), x, count)
	if err != nil {
		return nil, err
	}
	for _, draw := range data.RowsOf(draws) {
		for i, deviation := range draw {
			if draw[i], err = f.expected(z[i].Mean+deviation, z[i].Noise); err != nil {
				return nil, &check.RowError{Row: i, Err: err}
			}
		}
	}
	copyToEqualPoints(draws, x)
	return draws, nil
}

// drawJointly returns the latent prediction at each row of x, and draws of the deviation from it.
func (f *Function) drawJointly(rng *rand.Rand, x *mat.Dense, count int) ([]likelihood.Latent, *mat.Dense, error) {
	z, c, err := f.joint(x)
	if err != nil {
		return nil, nil, err
	}
	draws, err := gaussian{f.kernel, x, c, f.limits.Workers}.draw(rng, count)
	return z, draws, err
}

// drawInSequence is drawJointly for a solve.Sampler.
func (f *Function) drawInSequence(rng *rand.Rand, x *mat.Dense, count int) ([]likelihood.Latent, *mat.Dense, error) {
	rows, _ := x.Dims()
	q := f.query(x)
	draws := mat.New(rows, count)
	if err := f.process.(solve.Sampler).Draw(context.Background(), q, rng, draws); err != nil {
		return nil, nil, err
	}
	z, errorsOfTrend := make([]likelihood.Latent, rows), normals(rng, f.trend.Size(), count)
	q.Variances = make([]float64, rows)
	err := f.latents(new(workspace), q, func(i int, at likelihood.Latent, whitened []float64) {
		z[i] = at
		for t, v := range whitened {
			simd.AddScaled(draws.Row(i), errorsOfTrend.Row(t), v)
		}
	})
	return z, mat.Transpose(nil, draws), err
}

func normals(rng *rand.Rand, rows, columns int) *mat.Dense {
	values := make([]float64, rows*columns)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return mat.FromSlice(rows, columns, values)
}

// SamplePrior is Sample for a process of mean zero that has seen no data.
func SamplePrior(limits check.Limits, source rand.Source, k kernel.Kernel, x *mat.Dense, count int) (*mat.Dense, error) {
	if err := check.Filled("x", x); err != nil {
		return nil, err
	}
	rows, columns := x.Dims()
	if err := cmp.Or(kernel.Validate(k, columns), checkSample(limits, source, rows, count, false)); err != nil {
		return nil, err
	}
	draws, err := gaussian{kernel: k, x: x, workers: limits.Workers}.draw(rand.New(source), count)
	if err != nil {
		return nil, err
	}
	copyToEqualPoints(draws, x)
	return draws, nil
}

func checkSample(limits check.Limits, source rand.Source, rows, count int, inSequence bool) error {
	if source == nil {
		return errNoSource
	}
	if count < 0 {
		return fmt.Errorf("the number of samples is %d", count)
	}
	const sequenceNumbers = 32 // for each point: its place, block, prediction and key
	r := float64(max(rows, 1))
	work := 3 * r * r // the covariance, its factor and the root
	if inSequence {
		work = sequenceNumbers * r
	}
	draws := 2 * r * float64(count) // and the normal numbers behind them
	return claim(limits, 8*(work+draws), "%d samples at %d points", count, rows)
}

// expected returns E[y|f], which is what a prediction's Variance is of.
func (f *Function) expected(latent, noise float64) (float64, error) {
	y := f.likelihood.Observe(likelihood.Latent{Mean: latent, Noise: noise}).Mean
	if !check.Finite(y) {
		return 0, fmt.Errorf("the sample is %w", check.ErrNotFinite)
	}
	return y, nil
}

// A gaussian is a process of mean zero at some points.
type gaussian struct {
	kernel     kernel.Kernel
	x          *mat.Dense
	covariance *mat.Dense // its lower triangle; nil for the prior's, which is never stored
	workers    int
}

// draw returns a draw in each of count rows.
func (g gaussian) draw(rng *rand.Rand, count int) (*mat.Dense, error) {
	root, err := g.root()
	if err != nil {
		return nil, err
	}
	_, rank := root.Dims()
	return mat.Workers(g.workers).MulT(nil, normals(rng, count, rank), root), nil
}

// root returns L with L·Lᵀ for the covariance. A plain Cholesky that succeeds is
// backward stable, however small its pivots, and here nothing is ever divided by them.
func (g gaussian) root() (*mat.Dense, error) {
	n, _ := g.x.Dims()
	factor := chol.New(chol.WithWorkers(g.workers))
	err := factor.Fill(context.Background(), n, func(row int, view *mat.Dense) {
		if g.covariance == nil {
			solve.FillTriangle(row, view, g.kernel, g.x)
			return
		}
		end, count := view.Dims()
		mat.Transpose(view, g.covariance.View(row, 0, count, end))
	})
	if err != nil {
		return g.pivotedRoot()
	}
	return factor.L(), nil
}

// column sets dst to a column of the covariance.
func (g gaussian) column(dst []float64, j int) {
	if g.covariance == nil {
		kernel.Matrix(mat.Column(dst), g.kernel, g.x, data.Slice(g.x, j, 1))
		return
	}
	for i := range dst {
		dst[i] = g.covariance.At(max(i, j), min(i, j))
	}
}

// pivotedRoot is root for a singular covariance. Its rounding errors are a share of
// the prior variance, so it measures in that. A pivot below those errors magnifies
// them, which shows on the diagonal, and then it tries a larger tolerance.
func (g gaussian) pivotedRoot() (*mat.Dense, error) {
	const (
		loosest = 1e-4 // past which the fault is the kernel's
		growth  = 100
		slack   = 10 // tolerances by which a diagonal element may be off
	)
	units := kernel.Diagonal(nil, g.kernel, g.x)
	n := len(units)
	diagonal := make([]float64, n)
	for i, variance := range units {
		if g.covariance != nil {
			variance = g.covariance.At(i, i)
		}
		units[i] = cmp.Or(math.Sqrt(max(units[i], variance)), 1)
		diagonal[i] = variance / units[i] / units[i]
	}
	column := func(dst []float64, j int) {
		g.column(dst, j)
		simd.Div(dst, dst, units)
		simd.Affine(dst, dst, 1/units[j], 0)
	}
	unsound := 0
	for tolerance := float64(n) * 0x1p-52; tolerance < loosest; tolerance *= growth {
		root, _, err := chol.Pivoted(context.Background(), diagonal, column, n, tolerance)
		if err != nil {
			return nil, fmt.Errorf("the covariance of the samples is %w: %w", check.ErrNotFinite, err)
		}
		unsound = -1
		for i, row := range data.RowsOf(root) {
			if !(math.Abs(simd.Dot(row, row)-diagonal[i]) <= slack*tolerance) {
				unsound = i
			}
			simd.Affine(row, row, units[i], 0)
		}
		if unsound < 0 {
			return root, nil
		}
	}
	return nil, fmt.Errorf("%w: that of the samples is not positive semi-definite at x[%d]: check the kernel with kerneltest", check.ErrSingular, unsound)
}

// copyToEqualPoints removes the rounding that sets their draws apart.
func copyToEqualPoints(draws, x *mat.Dense) {
	count, rows := draws.Dims()
	firsts := make(map[string]int, rows)
	for i := range rows {
		key := pointKey(x.Row(i))
		first, seen := firsts[key]
		if !seen {
			firsts[key] = i
			continue
		}
		for s := range count {
			draws.Set(s, i, draws.At(s, first))
		}
	}
}

// pointKey is the same for equal points.
func pointKey(x []float64) string {
	key := make([]byte, 0, 8*len(x))
	for _, v := range x {
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(cmp.Or(v, 0))) // -0 is 0
	}
	return string(key)
}
