package chol

import (
	"cmp"
	"context"
	"slices"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Inverse sets dst to A⁻¹, which is exactly symmetric, in 2n³/3 operations. To
// apply A⁻¹, Solve is quicker and more accurate.
func (f *Factor) Inverse(dst *mat.Dense) *mat.Dense {
	dst = sized(dst, f.n, f.n)
	data, stride := dst.Data()
	switch {
	case f.n == 0:
	case len(f.panels) == 1:
		simd.CopyMatrix(data, stride, identity[:], width, f.n, f.n)
		f.solveTile(data, stride, f.n, sweep{true, true})
		simd.Mirror(data, stride, f.n)
	case f.inverseWorkers() > 1:
		_ = f.sharedInverse(context.Background(), func(p int, panel []float64) { f.spread(data, stride, p, panel) })
	default:
		f.plainInverse(data, stride)
	}
	return dst
}

// spread writes panel p of a symmetric matrix on both sides of its diagonal.
func (f *Factor) spread(data []float64, stride, p int, panel []float64) {
	row, rows := span(p, f.n)
	simd.Transpose(data[row*stride:], stride, panel, width, row+rows, rows)
	simd.CopyMatrix(data[row:], stride, panel, width, row, rows)
}

func (f *Factor) inverseWorkers() int {
	size := float64(f.n)
	return f.workersFor(size * size * (size*2/3 + callbackFlops))
}

// plainInverse is sharedInverse for one worker, and up to a few hundred rows allocates nothing.
func (f *Factor) plainInverse(data []float64, stride int) {
	var list [4 * maxHeight][]float64
	count, blocks := len(f.panels), f.cutFromTop(1)
	u := slices.Grow(list[:0], count)[:count]
	inverted, sums := scratch.Get(f.invertedSize(0, count)), f.borrowBlock(blocks.height)
	defer inverted.Release()
	defer sums.Release()
	for block := range blocks.count {
		p0, p1 := blocks.bounds(block)
		p1 = min(p1, count)
		f.invertRows(context.Background(), u[p0:p1], p0, inverted.Data[f.invertedSize(0, p0):])
		f.visitProduct(context.Background(), u[:p1], p0, sums.Data, func(p int, panel []float64) { f.spread(data, stride, p, panel) })
	}
}

// InversePanels shows A⁻¹ to visit without storing it, in one more triangle of
// memory. The panels are those of Fill: element (j, r) is A⁻¹[row+r][j]. Visit
// is called from several goroutines at once. It may change the panel, but must
// not keep it.
func (f *Factor) InversePanels(ctx context.Context, visit func(row int, panel *mat.Dense)) error {
	views := make([]mat.Dense, len(f.panels))
	return f.sharedInverse(ctx, func(p int, panel []float64) {
		row, rows := span(p, f.n)
		visit(row, asMatrix(&views[p], panel, row+rows, rows))
	})
}

// sharedInverse forms A⁻¹ as U·Uᵀ, with U = L⁻ᵀ. The first half of the tasks make U. Each of
// the rest waits for the blocks of U down to its own.
func (f *Factor) sharedInverse(ctx context.Context, visit func(p int, panel []float64)) error {
	count, workers := len(f.panels), f.inverseWorkers()
	blocks := f.cutFromTop(workers)
	u, buffers, done := make([][]float64, count), make([]*scratch.Buffer, blocks.count), make([]par.Counter, blocks.count)
	defer func() {
		for _, b := range buffers {
			if b != nil {
				b.Release()
			}
		}
	}()
	var team par.Team
	err := team.Run(ctx, workers, 2*blocks.count, func(t int) {
		p0, p1 := blocks.bounds(t % blocks.count)
		p1 = min(p1, count)
		if t < blocks.count {
			buffers[t] = scratch.Get(f.invertedSize(p0, p1))
			f.invertRows(ctx, u[p0:p1], p0, buffers[t].Data)
			team.Publish(&done[t], 1)
			return
		}
		for b := range t - blocks.count + 1 {
			if !team.Await(&done[b], 1) {
				return
			}
		}
		buffer := f.borrowBlock(blocks.height)
		defer buffer.Release()
		f.visitProduct(ctx, u[:p1], p0, buffer.Data, visit)
	})
	return cmp.Or(err, ctx.Err())
}

// InverseDiagonal returns the diagonal of A⁻¹, in n³/3 operations and little memory.
func (f *Factor) InverseDiagonal() []float64 {
	count, size := len(f.panels), float64(f.n)
	diagonal := make([]float64, count*width)
	workers := f.workersFor(size * size * size / 3)
	blocks := f.cutFromTop(workers)
	_ = par.For(context.Background(), workers, blocks.count, func(t int) {
		p0, p1 := blocks.bounds(t)
		u := make([][]float64, min(p1, count)-p0)
		buffer := f.borrowBlock(blocks.height)
		defer buffer.Release()
		f.invertRows(context.Background(), u, p0, buffer.Data)
		for i, panel := range u {
			simd.AddDots((*simd.Lanes)(diagonal[(p0+i)*width:]), panel, panel)
		}
	})
	return diagonal[:f.n]
}

// cutFromTop is cut with the short block last, where it overhangs the panels.
func (f *Factor) cutFromTop(workers int) blocks {
	b := f.cut(workers)
	b.missing = 0
	return b
}

// borrowBlock returns room for so many whole panels. Were each block to borrow only
// what it needs, the pools would come to hold one buffer of every size: a triangle in all.
func (f *Factor) borrowBlock(height int) *scratch.Buffer {
	return scratch.Get(min(height, len(f.panels)) * len(f.panels) * tile)
}

// invertedSize returns how many numbers panels p0 to before p1 of L⁻ᵀ take. Each group
// lacks the zero tiles to the left of its first panel's diagonal.
func (f *Factor) invertedSize(p0, p1 int) (size int) {
	for p := p0; p < p1; p++ {
		size += (len(f.panels) - p + p%simd.Group) * tile
	}
	return size
}

// invertRows sets u to the panels of L⁻ᵀ from p0 on, which starts a group, in some memory.
func (f *Factor) invertRows(ctx context.Context, u [][]float64, p0 int, memory []float64) {
	simd.Clear(memory[:f.invertedSize(p0, p0+len(u))])
	for i := range u {
		size := f.invertedSize(p0+i, p0+i+1)
		u[i], memory = memory[:size], memory[size:]
		for r := range width {
			simd.TileAt(u[i], i%simd.Group)[r*width+r] = 1
		}
	}
	f.forward(ctx, u, f.floor())
}

// visitProduct shows visit the lower triangle of u·uᵀ, from panel p0 on.
func (f *Factor) visitProduct(ctx context.Context, u [][]float64, p0 int, memory []float64, visit func(p int, panel []float64)) {
	count, p1 := len(f.panels), len(u)
	memory = memory[:(p1-p0)*p1*tile]
	simd.Clear(memory)
	var list [maxHeight][]float64
	sums := scratch.Split(list[:p1-p0], memory)
	tiles := func(p, from, to int) []float64 { // of u's panel p
		first := p - p%simd.Group
		return u[p][(from-first)*tile : (to-first)*tile]
	}
	depth := f.depth()
	for k0 := p0 / depth * depth; k0 < count; k0 += depth {
		if par.Err(ctx) != nil {
			return
		}
		k1 := min(k0+depth, count)
		for col := range p1 {
			var next []float64
			if col+1 < p0 {
				next = tiles(col+1, max(k0, p0), k1)
			}
			for g := max(p0, col-col%simd.Group); g < min(p1, k1); g += simd.Group {
				from, top, end := max(k0, g), max(g, col), min(g+simd.Group, p1)
				simd.MulSub(sums[top-p0:end-p0], col, u[top:end], from-g, tiles(col, from, k1), next)
				next = nil
			}
		}
	}
	for i, panel := range sums {
		panel = panel[:(p0+i+1)*tile]
		simd.Affine(panel, panel, -1, 0)
		visit(p0+i, panel)
	}
}
