package iterative

import (
	"context"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	width = simd.Width
	side  = simd.Depth * width // of a block of the kernel's matrix
)

// vectors holds columns of n numbers, eight to a panel. The panels are padded
// with zeros to whole tiles.
type vectors [][]float64

func newVectors(n, count int) vectors {
	panels := simd.Panels(count)
	return scratch.Split(make([][]float64, panels), make([]float64, panels*simd.Panels(n)*simd.TileSize))
}

// at returns element i of column c.
func (v vectors) at(i, c int) *float64 { return &v[c/width][i*width+c%width] }

func (v vectors) column(n, c int) []float64 {
	out := make([]float64, n)
	for i := range out {
		out[i] = *v.at(i, c)
	}
	return out
}

func (v vectors) setColumn(c int, values []float64) {
	for i, x := range values {
		*v.at(i, c) = x
	}
}

// from returns the rows from i on.
func (v vectors) from(i int) vectors {
	v = slices.Clone(v)
	for p := range v {
		v[p] = v[p][i*width:]
	}
	return v
}

// subProduct takes Ky·v from out. Each block of the lower triangle is computed
// once, and serves its own rows and its mirror's. Blocks (i, j) with the same
// i+j share no rows, so they make a round with one writer for each.
func subProduct(ctx context.Context, p *infer.Problem, out, v vectors) error {
	n, cols := p.X.Dims()
	blocks := (n + side - 1) / side
	workers := par.Workers(p.Workers, infer.KernelFlops*float64(n)*side/2)
	for round := range blocks {
		err := par.For(ctx, workers, blocks, func(i int) {
			j := (round - i + blocks) % blocks
			if j > i {
				return
			}
			i, j = i*side, j*side
			rows, others := min(side, n-i), min(side, n-j)
			buffer := scratch.Get(simd.Panels(rows) * simd.Panels(others) * simd.TileSize)
			defer buffer.Release()
			if rows < side {
				clear(buffer.Data)
			}
			var list [simd.Depth][]float64
			block := scratch.Split(list[:simd.Panels(rows)], buffer.Data)
			for t, panel := range block {
				first := i + t*width
				count := min(width, n-first)
				dst := mat.FromSlice(len(panel)/width, width, panel).View(0, 0, others, count)
				kernel.Matrix(dst, p.Kernel, p.X.View(j, 0, others, cols), p.X.View(first, 0, count, cols))
				for r := 0; r < count && i == j; r++ {
					panel[(t*width+r)*width+r] += p.NoiseAt(first + r)
				}
				simd.MulSub(out, first/width, v, j/width, panel, nil)
			}
			if i != j {
				mirror := out.from(j)
				for t := range simd.Depth {
					simd.MulSubDown(mirror, t, v, i/width, block)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
