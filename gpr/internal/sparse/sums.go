package sparse

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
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

// Plus returns the sums over both sets of rows. It overwrites s.
func (s Sums) Plus(other Sums) (Sums, error) {
	simd.AddScaled(s, other, 1)
	return s, s.check()
}

func (s Sums) check() error {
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
	return sums, sums.check()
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

// State returns the numbers from which Restore makes b again: the solver's
// limit, how many points there are, how many were settled, and both sets.
func (b *Basis) State() []float64 {
	points, _ := b.points.Data()
	state := append([]float64{float64(min(b.Solver.Inducing, math.MaxInt32)), float64(b.size), 0}, points...)
	if settled := b.Solver.settled; settled != nil {
		count, _ := settled.Dims()
		points, _ = settled.Data()
		state[2], state = float64(count), state[:len(state):len(state)]
		state = append(state, points...)
	}
	return state
}

// ErrState is the error for a saved state that no solver could have written.
var ErrState = errors.New("gpr: the file's sparse statistics are malformed")

// Whole reports whether v is a whole number from low to high.
func Whole(v, low, high float64) bool { return v >= low && v <= high && v == math.Floor(v) }

// Restore undoes State, given the problem, which may have no rows. It returns
// the numbers that follow.
func Restore(p infer.Problem, state []float64) (b *Basis, rest []float64, err error) {
	_, cols := p.X.Dims()
	if len(state) < 3 || slices.ContainsFunc(state, notFinite) || !Whole(state[0], 1, math.MaxInt32) ||
		!Whole(state[1], 1, state[0]) || !Whole(state[2], 0, state[0]) || (state[1]+state[2])*float64(cols) > float64(len(state)-3) {
		return nil, nil, ErrState
	}
	s, m, settled, rest := Solver{Inducing: int(state[0])}, int(state[1]), int(state[2]), state[3:]
	if err := affordPoints(&p, max(m, settled)); err != nil {
		return nil, nil, err
	}
	take := func(count int) *mat.Dense {
		points := mat.FromSlice(count, cols, slices.Clone(rest[:count*cols]))
		rest = rest[count*cols:]
		return points
	}
	points := take(m)
	if settled > 0 {
		s.settled = take(settled)
	}
	b, err = s.newBasis(context.Background(), p, points)
	return b, rest, err
}

// RestoreSums checks that saved numbers could be sums on b.
func (b *Basis) RestoreSums(state []float64) (Sums, error) {
	if len(state) != scalars+triangle(b.size+b.targets) || !Whole(state[rowsAt], 0, 1<<53) || state[traceAt] < 0 {
		return nil, ErrState
	}
	return slices.Clone(state), nil
}

// Matches reports whether sums on b and on other can be added. Kernels are told
// apart by their parameters and their values, since a user's has no other name.
func (b *Basis) Matches(other *Basis) bool {
	ours, _ := b.points.Data()
	theirs, _ := other.points.Data()
	if b.size != other.size || b.targets != other.targets || !slices.Equal(ours, theirs) ||
		!slices.Equal(kernel.Params(b.kernel), kernel.Params(other.kernel)) {
		return false
	}
	some := rowsOf(b.points, 0, min(b.size, width))
	ours, _ = kernel.Matrix(nil, b.kernel, b.points, some).Data()
	theirs, _ = kernel.Matrix(nil, other.kernel, b.points, some).Data()
	return slices.Equal(ours, theirs)
}
