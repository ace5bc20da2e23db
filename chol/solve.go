package chol

import (
	"cmp"
	"context"
	"fmt"

	"github.com/krige-go/krige/internal/alias"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A sweep is the triangular solves to make, in this order.
type sweep struct{ forward, backward bool }

// Solve sets dst to A⁻¹·b, in 2n² operations a column.
func (f *Factor) Solve(dst, b *mat.Dense) *mat.Dense { return f.solve(dst, b, sweep{true, true}) }

// Forward sets dst to L⁻¹·b.
func (f *Factor) Forward(dst, b *mat.Dense) *mat.Dense { return f.solve(dst, b, sweep{forward: true}) }

// Backward sets dst to L⁻ᵀ·b.
func (f *Factor) Backward(dst, b *mat.Dense) *mat.Dense {
	return f.solve(dst, b, sweep{backward: true})
}

// ForwardPanels is Forward for an n×cols matrix B that is never stored. For
// each 8 columns or fewer, it calls fill to set element (i, r) of a panel to
// B[i][col+r], and later visit with the same part of L⁻¹·B. Both are called
// from several goroutines at once, and must not keep the panel. Results below
// 1e-150 may be given as 0.
func (f *Factor) ForwardPanels(ctx context.Context, cols int, fill, visit func(col int, panel *mat.Dense)) error {
	parts, workers := f.cutColumns(cols)
	err := par.For(ctx, workers, parts, func(part int) {
		view := new(mat.Dense)
		f.solvePart(ctx, share{cols, parts, part}, sweep{forward: true}, f.floor(),
			func(col, count int, panel []float64) { fill(col, asMatrix(view, panel, f.n, count)) },
			func(col, count int, panel []float64) { visit(col, asMatrix(view, panel, f.n, count)) })
	})
	return cmp.Or(err, ctx.Err())
}

func (f *Factor) solve(dst, b *mat.Dense, s sweep) *mat.Dense {
	const mostAsVectors = 2 // columns, for which a panel would be mostly padding
	n, cols := b.Dims()
	f.checkRows("the right-hand side", n)
	dst = sized(dst, n, cols)
	to, stride := dst.Data()
	from, _ := b.Data()
	switch {
	case len(to) == 0:
	case len(f.panels) == 1:
		mat.Copy(dst, b)
		f.solveTile(to, stride, cols, s)
	case cols <= mostAsVectors:
		mat.Copy(dst, b)
		x := scratch.Get(n)
		defer x.Release()
		for j := range cols {
			simd.CopyMatrix(x.Data, 1, to[j:], stride, n, 1)
			f.solveVecShared(x.Data, s)
			simd.CopyMatrix(to[j:], stride, x.Data, 1, n, 1)
		}
	case alias.Overlap(to, from):
		mat.Copy(dst, b)
		f.solveColumns(*dst, *dst, s)
	default:
		f.solveColumns(*dst, *b, s)
	}
	return dst
}

// solveColumns reads each column before it writes it, so dst may be the very same matrix as b.
func (f *Factor) solveColumns(dst, b mat.Dense, s sweep) {
	_, cols := b.Dims()
	parts, workers := f.cutColumns(cols)
	if workers > 1 {
		dst, b := dst, b // only these copies move to the heap
		_ = par.For(context.Background(), workers, parts, func(part int) { f.solveStored(dst, b, share{cols, parts, part}, s) })
		return
	}
	for part := range parts { // with no closure to allocate
		f.solveStored(dst, b, share{cols, parts, part}, s)
	}
}

func (f *Factor) solveStored(dst, b mat.Dense, own share, s sweep) {
	to, toStride := dst.Data()
	from, fromStride := b.Data()
	f.solvePart(context.Background(), own, s, 0,
		func(col, count int, panel []float64) {
			simd.CopyMatrix(panel, width, from[col:], fromStride, f.n, count)
		},
		func(col, count int, panel []float64) { simd.CopyMatrix(to[col:], toStride, panel, width, f.n, count) })
}

// A share is one part of so many, of some columns.
type share struct{ cols, parts, part int }

func columnGroups(cols int) int { return (simd.Panels(cols) + simd.Group - 1) / simd.Group }

// cutColumns returns into how many parts to cut a solve, and for how many workers.
func (f *Factor) cutColumns(cols int) (parts, workers int) {
	size := float64(f.n)
	workers = f.workersFor(float64(cols) * size * (size + callbackFlops))
	return par.Parts(columnGroups(cols), mostHeight()/simd.Group, workers), workers
}

// solvePart solves for its share of the columns, in panels of count columns from col on.
func (f *Factor) solvePart(ctx context.Context, own share, s sweep, floor float64, fill, visit func(col, count int, panel []float64)) {
	p0, p1 := par.Share(columnGroups(own.cols), own.parts, own.part)
	p0, p1 = p0*simd.Group, min(p1*simd.Group, simd.Panels(own.cols))
	buffer := scratch.Get((p1 - p0) * len(f.panels) * tile)
	defer buffer.Release()
	var list [maxHeight][]float64
	x := scratch.Split(list[:p1-p0], buffer.Data)
	for i, panel := range x {
		col, count := span(p0+i, own.cols)
		if count < width {
			clear(panel)
		}
		clear(panel[f.n*width:])
		fill(col, count, panel)
	}
	if s.forward {
		f.forward(ctx, x, floor)
	}
	if s.backward {
		f.backward(x)
	}
	for i := 0; i < len(x) && ctx.Err() == nil; i++ {
		col, count := span(p0+i, own.cols)
		visit(col, count, x[i])
	}
}

// forward sets x to x·L⁻ᵀ, or gives up if ctx is cancelled. A group of x's
// panels may be short: it then lacks leading tiles, which are zero.
func (f *Factor) forward(ctx context.Context, x [][]float64, floor float64) {
	count := len(f.panels)
	for k0 := 0; k0 < count && par.Err(ctx) == nil; k0 += f.depth() {
		k1 := k0 + f.depth()
		for col := max(k0, count-len(x[0])/tile); col < count; col++ {
			next := f.panels[min(col+1, count-1)][k0*tile:]
			for rest := x; len(rest) > 0; next = nil {
				var rows [][]float64
				rows, rest = sameLength(rest)
				first := count - len(rows[0])/tile
				if first > col || first >= k1 {
					break
				}
				from := max(k0, first)
				simd.MulSub(rows, col-first, rows, from-first, f.panels[col][from*tile:min(col, k1)*tile], next)
				if col >= k1 {
					continue
				}
				for _, panel := range rows {
					simd.Forward(simd.TileAt(panel, col-first), simd.TileAt(f.panels[col], col), &f.rows[col].inv, floor)
				}
			}
		}
	}
}

// sameLength cuts off the first panels, if all are as long, or else one group.
func sameLength(x [][]float64) (first, rest [][]float64) {
	if len(x[0]) == len(x[len(x)-1]) {
		return x, nil
	}
	return x[:simd.Group], x[simd.Group:]
}

// backward sets x to x·L⁻¹.
func (f *Factor) backward(x [][]float64) {
	for k1 := len(f.panels); k1 > 0; k1 -= f.depth() {
		k0 := max(0, k1-f.depth())
		for col := k1 - 1; col >= 0; col-- {
			from := max(k0, col+1)
			simd.MulSubDown(x, col, x, from, f.panels[from:k1])
			if col < k0 {
				continue
			}
			for _, panel := range x {
				simd.Backward(simd.TileAt(panel, col), simd.TileAt(f.panels[col], col), &f.rows[col].inv, 0)
			}
		}
	}
}

// floor returns the size below which an entry of L⁻¹ may be dropped.
func (f *Factor) floor() float64 {
	floor := negligible
	for i := range f.rows {
		floor = min(floor, f.rows[i].floor)
	}
	return floor
}

func (f *Factor) checkRows(what string, n int) {
	if n != f.n {
		panic(fmt.Sprintf("chol: %s has %d rows, but the factor has %d", what, n, f.n))
	}
}

// sized returns dst, or a new matrix if it is nil.
func sized(dst *mat.Dense, rows, cols int) *mat.Dense {
	if dst == nil {
		return mat.New(rows, cols)
	}
	if r, c := dst.Dims(); r != rows || c != cols {
		panic(fmt.Sprintf("chol: the destination is %d×%d, but the result is %d×%d", r, c, rows, cols))
	}
	return dst
}
