package sparse

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Sums are all that the bound needs of some rows, and those of two sets of rows
// add. After three scalars comes the lower triangle, row by row, of Σ a·aᵀ/d,
// where a is a row's v and then its targets, and d is its noise.
type Sums []float64

const (
	rowsAt     = iota // Σ 1
	logNoiseAt        // Σ log d
	traceAt           // Σ (k(x, x) - |v|²)/d
	scalars
)

// Empty returns the sums over no rows.
func (b *Basis) Empty() Sums { return make(Sums, scalars+triangle(b.size+b.targets)) }

func triangle(n int) int { return n * (n + 1) / 2 }

// Rows returns how many rows were summed.
func (s Sums) Rows() int64 { return int64(s[rowsAt]) }

// Check returns an error if a sum has overflowed.
func (s Sums) Check() error {
	if slices.ContainsFunc(s, notFinite) {
		return fmt.Errorf("gpr: the likelihood is %w: y is too large for this kernel and noise", infer.ErrNotFinite)
	}
	return nil
}

func notFinite(v float64) bool { return !infer.Finite(v) }

// row returns row i of the triangle.
func (s Sums) row(i int) []float64 { return s[scalars+triangle(i):][:i+1] }

// Sum returns the sums over p's rows, in 2m² operations a row.
func (b *Basis) Sum(ctx context.Context, p *infer.Problem) (Sums, error) {
	size := b.size + b.targets
	count := simd.Panels(size)
	// A total is the triangle in panels, negated, and then the scalars.
	split := func(total []float64) (panels [][]float64, rest []float64) {
		for i := range count {
			panels = append(panels, total[triangle(i)*tile:triangle(i+1)*tile])
		}
		return panels, total[triangle(count)*tile:]
	}
	total := make([]float64, triangle(count)*tile+scalars)
	err := b.sweep(ctx, p, p.X, nil, total, func(in *block, share []float64) step {
		products, rest := split(share)
		a := in.panels(count, batch/width)
		return func() error {
			if err := in.weigh(p, rest); err != nil {
				return err
			}
			transpose(a, in.v)
			subtractSquare(products, a, len(in.v))
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	sums := b.Empty()
	products, rest := split(total)
	copy(sums, rest)
	for i := range size {
		row := sums.row(i)
		for j := range row {
			row[j] = -products[i/width][j*width+i%width]
		}
	}
	return sums, sums.Check()
}

// weigh turns each row's v into a/√d, and adds to the scalar sums.
func (b *block) weigh(p *infer.Problem, sums []float64) error {
	var noise, logNoise, scale float64
	for i, panel := range b.v {
		var scales simd.Lanes
		for r := range min(width, b.count-i*width) {
			row, prior, left := b.first+i*width+r, b.prior[i*width+r], b.left[i*width+r]
			if d := p.NoiseAt(row); d != noise {
				noise, logNoise, scale = d, math.Log(d), 1/math.Sqrt(d)
			}
			switch {
			case !infer.Finite(left):
				return fmt.Errorf("gpr: the kernel is %w at x[%d]", infer.ErrNotFinite, row)
			case left < -1e-3*prior, noise <= nugget/100*prior: // an invalid kernel, or noise that rounding would swamp
				return fmt.Errorf("gpr: %w at x[%d]", infer.ErrSingular, row)
			}
			sums[rowsAt]++
			sums[logNoiseAt] += logNoise
			sums[traceAt] += max(left, 0) / noise
			scales[r] = scale
			for t, target := range p.Targets {
				panel[(b.size+t)*width+r] = target[row]
			}
		}
		scaleRows(panel, &scales)
	}
	return nil
}

// Remix returns what the sums would be for other targets: mix times their own.
func (b *Basis) Remix(sums Sums, mix *mat.Dense) Sums {
	m, t := b.size, b.targets
	across, among := mat.New(t, m), mat.New(t, t)
	for i := range t {
		copy(across.Row(i), sums.row(m+i))
		for j, v := range sums.row(m + i)[m:] {
			among.Row(i)[j], among.Row(j)[i] = v, v
		}
	}
	across, among, sums = mat.Mul(nil, mix, across), mat.MulT(nil, mat.Mul(nil, mix, among), mix), slices.Clone(sums)
	for i := range t {
		copy(sums.row(m+i), across.Row(i))
		copy(sums.row(m + i)[m:], among.Row(i))
	}
	return sums
}

// subtractSquare takes the lower triangle of a·aᵀ from c, over a's first tiles.
// One group of a's panels stays in the first-level cache while the rest pass.
func subtractSquare(c, a [][]float64, tiles int) {
	for end := len(c); end > 0; end -= simd.Group {
		for j := range end {
			from := max(end-simd.Group, j)
			simd.MulSub(c[from:end], j, a[from:end], 0, a[j][:tiles*tile], a[min(j+1, end-1)])
		}
	}
}
