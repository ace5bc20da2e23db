package chol

import (
	"cmp"
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Inverse sets dst to A⁻¹, which is exactly symmetric, in 2n³/3 operations. To
// apply A⁻¹, Solve is quicker and more accurate.
func (f *Factor) Inverse(dst *mat.Dense) *mat.Dense {
	dst = sized(dst, f.n, f.n)
	_ = f.InversePanels(context.Background(), func(row int, panel *mat.Dense) {
		cols, rows := panel.Dims()
		mat.Transpose(dst.View(row, 0, rows, cols), panel)
		mat.Copy(dst.View(0, row, row, rows), panel.View(0, 0, row, rows))
	})
	return dst
}

// InversePanels shows A⁻¹ to visit without storing it, in one more triangle of
// memory. The panels are those of Fill: element (j, r) is A⁻¹[row+r][j]. Visit
// is called from several goroutines at once. It may change the panel, but must
// not keep it.
func (f *Factor) InversePanels(ctx context.Context, visit func(row int, panel *mat.Dense)) error {
	// A⁻¹ is U·Uᵀ, with U = L⁻ᵀ. The second half of the tasks form it, each
	// waiting for the blocks of U down to its own.
	count, size := len(f.panels), float64(f.n)
	workers := f.workersFor(size * size * (size*2/3 + callbackFlops))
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
func (f *Factor) visitProduct(ctx context.Context, u [][]float64, p0 int, memory []float64, visit func(int, *mat.Dense)) {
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
	view := new(mat.Dense)
	for i, panel := range sums {
		row, rows := span(p0+i, f.n)
		panel = panel[:(row+width)*width]
		simd.Affine(panel, panel, -1, 0)
		visit(row, asMatrix(view, panel, row+rows, rows))
	}
}
