package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/mat"
)

// sums are all that the bound needs of some rows, and those of two sets of rows
// add. After three scalars comes the lower triangle, row by row, of Σ a·aᵀ/d,
// where a is a row's v and then its targets, and d is its noise.
type sums []float64

const (
	rowsAt     = iota // Σ 1
	logNoiseAt        // Σ log d
	traceAt           // Σ (k(x, x) - |v|²)/d
	scalars
)

// noSums returns the sums over no rows.
func (b *basis) noSums() sums { return make(sums, scalars+triangle(b.size+b.targets)) }

func triangle(n int) int { return n * (n + 1) / 2 }

// check returns an error if a sum has overflowed.
func (s sums) check() error {
	if !check.AllFinite(s) {
		return data.ErrTooLarge
	}
	return nil
}

// row returns row i of the triangle.
func (s sums) row(i int) []float64 { return s[scalars+triangle(i):][:i+1] }

// sum returns the sums over p's rows, in 2m² operations a row.
func (b *basis) sum(ctx context.Context, p *solve.Problem) (sums, error) {
	size := b.size + b.targets
	scalarsAt := panel.TriangleSize(size) // a total is the triangle in panels, negated, and then the scalars
	total := make([]float64, scalarsAt+scalars)
	err := b.sweep(ctx, p, p.X, nil, total, func(in *block, share []float64) step {
		products := panel.TriangleIn(share, size)
		a := in.borrow(size, batch)
		return func() error {
			if err := in.weigh(p, share[scalarsAt:]); err != nil {
				return err
			}
			a.Transpose(in.v)
			return products.SubGram(ctx, a, in.count, 1)
		}
	})
	if err != nil {
		return nil, err
	}
	s := b.noSums()
	copy(s, total[scalarsAt:])
	products := panel.TriangleIn(total, size)
	for i := range size {
		row := s.row(i)
		for j := range row {
			row[j] = -products.At(i, j)
		}
	}
	return s, s.check()
}

const (
	// A kernel is invalid if the points explain this share more than its variance.
	overExplained = 1e-3
	// leastNoise is the share of the variance below which rounding swamps a noise.
	leastNoise = nugget / 100
)

// weigh turns each row's v into a/√d, and adds to the scalar sums.
func (b *block) weigh(p *solve.Problem, sums []float64) error {
	var noise, logNoise, scale float64 // of the last row
	for i, v := range b.v {
		first, count := panel.Span(i, b.count)
		var scales panel.Lanes
		for r := range count {
			row := b.first + first + r
			prior, left := b.prior[first+r], b.left[first+r]
			if p.NoiseAt(row) != noise {
				noise = p.NoiseAt(row)
				logNoise, scale = math.Log(noise), 1/math.Sqrt(noise)
			}
			switch {
			case !check.Finite(left):
				return solve.CheckPivot(row, 0, left, prior)
			case left < -overExplained*prior, noise <= leastNoise*prior:
				return &check.RowError{Row: row, Err: check.ErrSingular}
			}
			sums[rowsAt]++
			sums[logNoiseAt] += logNoise
			sums[traceAt] += max(left, 0) / noise
			scales[r] = scale
			for t, target := range p.Targets {
				v[(b.size+t)*width+r] = target[row]
			}
		}
		panel.Scale(v, &scales)
	}
	return nil
}

// remix returns what the sums would be for other targets: mix times their own.
func (b *basis) remix(s sums, mix *mat.Dense, workers mat.Workers) sums {
	m, t := b.size, b.targets
	across, among := mat.New(t, m), mat.New(t, t)
	for i := range t {
		copy(across.Row(i), s.row(m+i))
		for j, v := range s.row(m + i)[m:] {
			among.Row(i)[j], among.Row(j)[i] = v, v
		}
	}
	workers.Mul(across, mix, across)
	workers.Mul(among, mix, among)
	workers.MulT(among, among, mix)
	s = slices.Clone(s)
	for i := range t {
		copy(s.row(m+i), across.Row(i))
		copy(s.row(m + i)[m:], among.Row(i))
	}
	return s
}
