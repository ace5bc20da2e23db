package gpr

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var errNoSource = errors.New("gpr: the random source is nil")

// Sample returns count joint draws of the function at the rows of x, one in each
// row of the result, with no noise in them. Their covariance is that of
// [Model.Covariance], which may be singular; equal points get equal values. For r
// points it takes r³/3 operations more than that.
func (m *Model) Sample(source rand.Source, x *mat.Dense, count int) (*mat.Dense, error) {
	if err := cmp.Or(infer.CheckPoints(x, m.columns), m.checkSample(source, x, count)); err != nil {
		return nil, err
	}
	z, c, err := m.joint(x)
	if err != nil {
		return nil, err
	}
	draws, err := deviations(rand.New(source), &m.problem, x, c, count)
	if err != nil {
		return nil, err
	}
	for s := range count {
		for i, v := range draws.Row(s) {
			if draws.Row(s)[i], err = m.unwarp(z[i].mean + v); err != nil {
				return nil, fmt.Errorf("%w at x[%d]", err, i)
			}
		}
	}
	copyToEqualPoints(draws, x)
	return draws, nil
}

// SamplePrior is [Model.Sample] for a process of mean zero that has seen no data.
// It takes WithWorkers and WithMemoryLimit.
func SamplePrior(source rand.Source, k kernel.Kernel, x *mat.Dense, count int, opts ...Option) (*mat.Dense, error) {
	set, err := option.Collect("gpr.SamplePrior", opts, option.Resources)
	if err != nil {
		return nil, err
	}
	rows, columns := 0, 0
	if x != nil {
		rows, columns = x.Dims()
	}
	if err := infer.CheckData(x, rows); err != nil {
		return nil, err
	}
	prior := Model{problem: infer.Problem{Kernel: k, Workers: set.Workers, Memory: set.Memory}}
	if err := cmp.Or(kernel.Validate(k, columns), prior.checkSample(source, x, count)); err != nil {
		return nil, err
	}
	draws, err := deviations(rand.New(source), &prior.problem, x, nil, count)
	if err == nil {
		copyToEqualPoints(draws, x)
	}
	return draws, err
}

func (m *Model) checkSample(source rand.Source, x *mat.Dense, count int) error {
	switch {
	case source == nil:
		return errNoSource
	case count < 0:
		return fmt.Errorf("gpr: the number of samples is %d", count)
	case x == nil:
		return nil
	}
	rows, _ := x.Dims()
	r := float64(max(rows, 1))
	return m.afford(8*r*(3*r+2*float64(count)), fmt.Sprintf("%d samples at %d points", count, rows))
}

// unwarp returns E[y|f], which is what a prediction's Variance is of.
func (m *Model) unwarp(f float64) (float64, error) {
	if m.warp.width != 0 {
		f = m.warp.predict(latent{mean: f, noise: m.problem.Noise}).Mean
	}
	if !infer.Finite(f) {
		return 0, fmt.Errorf("gpr: the sample is %w", infer.ErrNotFinite)
	}
	return f, nil
}

// deviations returns count draws of mean zero, given their covariance at x in the
// lower triangle of c. A nil c stands for the prior's, which is never stored.
func deviations(rng *rand.Rand, p *infer.Problem, x, c *mat.Dense, count int) (*mat.Dense, error) {
	root, err := squareRoot(p, x, c)
	if err != nil {
		return nil, err
	}
	_, rank := root.Dims()
	normals := make([]float64, count*rank)
	for i := range normals {
		normals[i] = rng.NormFloat64()
	}
	return mat.MulT(nil, mat.FromSlice(count, rank, normals), root), nil
}

// squareRoot returns L with L·Lᵀ = c. A plain Cholesky that succeeds is backward
// stable, however small its pivots, and here nothing is ever divided by them.
func squareRoot(p *infer.Problem, x, c *mat.Dense) (*mat.Dense, error) {
	n, columns := x.Dims()
	f := chol.New(chol.WithWorkers(p.Workers))
	if f.Fill(context.Background(), n, func(row int, panel *mat.Dense) {
		if end, count := panel.Dims(); c == nil {
			kernel.Matrix(panel, p.Kernel, x.View(0, 0, end, columns), x.View(row, 0, count, columns))
		} else {
			mat.Transpose(panel, c.View(row, 0, count, end))
		}
	}) == nil {
		return f.L(), nil
	}
	// Rounding errors in c are a share of the prior variance, so measure in that.
	units, diagonal := kernel.Diagonal(nil, p.Kernel, x), make([]float64, n)
	for i, variance := range units {
		if c != nil {
			variance = c.At(i, i)
		}
		units[i] = cmp.Or(math.Sqrt(max(units[i], variance)), 1)
		diagonal[i] = variance / units[i] / units[i]
	}
	column := func(dst []float64, j int) {
		if c == nil {
			kernel.Matrix(mat.Column(dst), p.Kernel, x, x.View(j, 0, 1, columns))
		} else {
			for i := range dst {
				dst[i] = c.At(max(i, j), min(i, j))
			}
		}
		simd.Div(dst, dst, units)
		simd.Affine(dst, dst, 1/units[j], 0)
	}
	// A pivot below the errors in c magnifies them, which shows on the diagonal.
	worst := 0
	for tolerance := float64(len(units)) * 0x1p-52; tolerance < 1e-4; tolerance *= 100 {
		l, _, err := chol.Pivoted(context.Background(), diagonal, column, len(units), tolerance)
		if err != nil {
			return nil, fmt.Errorf("gpr: the covariance of the samples is %w: %w", infer.ErrNotFinite, err)
		}
		sound := true
		for i, unit := range units {
			if row := l.Row(i); math.Abs(simd.Dot(row, row)-diagonal[i]) <= 10*tolerance {
				simd.Affine(row, row, unit, 0)
			} else {
				sound, worst = false, i
			}
		}
		if sound {
			return l, nil
		}
	}
	return nil, fmt.Errorf("gpr: the covariance of the samples is not positive semi-definite at x[%d]: check the kernel with kerneltest", worst)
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
		}
		for s := 0; seen && s < count; s++ {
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
