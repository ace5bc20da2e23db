package iterative

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/kernel"
)

const (
	width = panel.Width
	side  = panel.Depth // of a block of the kernel's matrix
)

// subProduct takes Ky times each row of v from that row of out. Each block of the
// lower triangle is computed once, and serves its own rows and its mirror's. Blocks
// (i, j) with the same i+j share no rows, so they make a round with one writer for each.
func subProduct(ctx context.Context, p *solve.Problem, out, v panel.Matrix) error {
	n := p.Rows()
	blocks := (n + side - 1) / side
	outs, ins := make([]panel.Matrix, blocks), make([]panel.Matrix, blocks)
	for i := range blocks {
		end := min((i+1)*side, n)
		outs[i], ins[i] = out.Columns(i*side, end), v.Columns(i*side, end)
	}
	workers := par.Workers(p.Workers, solve.KernelFlops*float64(n)*side/2)
	for round := range blocks {
		err := par.For(ctx, workers, blocks, func(i int) {
			j := (round - i + blocks) % blocks
			if j > i {
				return
			}
			rows, cols := min(side, n-i*side), min(side, n-j*side)
			block, memory := panel.Borrow(rows, cols)
			defer memory.Release()
			if rows < side {
				block.Clear()
			}
			for t := range block {
				first, count := panel.Span(i*side/width+t, n)
				view := panel.View(block[t], cols, count)
				kernel.Matrix(view, p.Kernel, data.Slice(p.X, j*side, cols), data.Slice(p.X, first, count))
				for r := 0; r < count && i == j; r++ {
					view.Row(t*width + r)[r] += p.NoiseAt(first + r)
				}
			}
			outs[i].SubProduct(ins[j], block, cols)
			if i != j {
				outs[j].SubPlainProduct(ins[i], block)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
