package mat

import (
	"context"
	"fmt"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
)

// Mul sets dst to a·b.
func Mul(dst, a, b *Dense) *Dense { return Workers(0).Mul(dst, a, b) }

// MulT sets dst to a·bᵀ.
func MulT(dst, a, b *Dense) *Dense { return Workers(0).MulT(dst, a, b) }

// Workers limits the goroutines of a product, as in Workers(1).Mul(dst, a, b). The
// default, and the meaning of a number below 1, is one for each CPU.
type Workers int

// Mul sets dst to a·b.
func (w Workers) Mul(dst, a, b *Dense) *Dense {
	if a.cols != b.rows {
		panic(fmt.Sprintf("mat: cannot multiply %d×%d by %d×%d", a.rows, a.cols, b.rows, b.cols))
	}
	return w.product(dst, a, b, b.cols, packColumns)
}

// MulT sets dst to a·bᵀ.
func (w Workers) MulT(dst, a, b *Dense) *Dense {
	if a.cols != b.cols {
		panic(fmt.Sprintf("mat: cannot multiply %d×%d by the transpose of %d×%d", a.rows, a.cols, b.rows, b.cols))
	}
	return w.product(dst, a, b, b.rows, func(dst []float64, b *Dense, k, panels int) { packRows(dst, b, k, 0, panels) })
}

// MulVec sets dst to a·x.
func MulVec(dst []float64, a *Dense, x []float64) []float64 {
	if dst == nil {
		dst = make([]float64, a.rows)
	}
	Mul(Column(dst), a, Column(x))
	return dst
}

// A task makes a block of the product. Its share of a stays in the
// second-level cache while b streams past.
const (
	blockPanels = 8 * simd.Group // of rows
	blockTiles  = 128            // of columns
	depth       = simd.Depth * simd.Width
)

func (w Workers) product(dst, a, b *Dense, cols int, packB func(dst []float64, b *Dense, k, panels int)) *Dense {
	dst = sized(dst, a.rows, cols)
	if len(dst.data) == 0 {
		return dst
	}
	a, b = apart(a, dst), apart(b, dst)
	if cols == 1 && len(b.data) == a.cols {
		for i := range a.rows {
			dst.Set(i, 0, simd.Dot(a.Row(i), b.data))
		}
		return dst
	}
	workers := par.Workers(int(w), 2*float64(a.rows)*float64(a.cols)*float64(cols))
	rowPanels, colPanels, inner := simd.Panels(a.rows), simd.Panels(cols), simd.Panels(a.cols)*simd.Width

	// b is packed in the order of its use: by slice of the inner dimension, then by panel.
	packed := scratch.Get(inner * colPanels * simd.Width)
	defer packed.Release()
	slice := func(k int) []float64 {
		return packed.Data[k*colPanels*simd.Width : min(k+depth, inner)*colPanels*simd.Width]
	}
	var team par.Team
	ready := make([]par.Counter, ceilDiv(inner, depth))

	groups := ceilDiv(rowPanels, simd.Group)
	down := par.Parts(groups, blockPanels/simd.Group, workers)
	across := min(colPanels, max(ceilDiv(colPanels, blockTiles), ceilDiv(workers, down)))
	_ = team.Run(context.Background(), workers, len(ready)+down*across, func(t int) {
		if t < len(ready) {
			packB(slice(t*depth), b, t*depth, colPanels)
			team.Publish(&ready[t], 1)
			return
		}
		t -= len(ready)
		p0, p1 := par.Share(groups, down, t%down)
		p0, p1 = p0*simd.Group, min(p1*simd.Group, rowPanels)
		j0, j1 := par.Share(colPanels, across, t/down)
		sums, part := scratch.Get((p1-p0)*(j1-j0)*simd.TileSize), scratch.Get((p1-p0)*depth*simd.Width)
		defer sums.Release()
		defer part.Release()
		simd.Clear(sums.Data)
		var lists [2][blockPanels][]float64
		c := scratch.Split(lists[0][:p1-p0], sums.Data)
		for k := 0; k < inner; k += depth {
			size := min(depth, inner-k) * simd.Width
			negated, right := part.Data[:size*len(c)], slice(k)
			packRows(negated, a, k, p0, len(c))
			simd.Affine(negated, negated, -1, 0)
			left := scratch.Split(lists[1][:len(c)], negated)
			team.Await(&ready[k/depth], 1)
			for j := j0; j < j1; j++ {
				simd.MulSub(c, j-j0, left, 0, right[j*size:][:size], right[min(j+1, j1-1)*size:])
			}
		}
		for p, panel := range c {
			i, j := (p0+p)*simd.Width, j0*simd.Width
			simd.Transpose(dst.data[i*dst.stride+j:], dst.stride, panel, simd.Width, min(j1*simd.Width, cols)-j, min(simd.Width, a.rows-i))
		}
	})
	return dst
}

// packRows fills dst with panels of m's rows, from column k, padded with zeros.
func packRows(dst []float64, m *Dense, k, first, panels int) {
	size := len(dst) / panels
	for p := range panels {
		i := (first + p) * simd.Width
		panel, rows, cols := dst[p*size:][:size], min(simd.Width, m.rows-i), min(size/simd.Width, m.cols-k)
		if clear(panel[cols*simd.Width:]); rows < simd.Width {
			clear(panel)
		}
		simd.Transpose(panel, simd.Width, m.data[i*m.stride+k:], m.stride, rows, cols)
	}
}

// packColumns is packRows on the transpose of m.
func packColumns(dst []float64, m *Dense, k, panels int) {
	size := len(dst) / panels
	rows, whole := min(size/simd.Width, m.rows-k), m.cols/simd.Width
	for p := range panels {
		if panel := dst[p*size:][:size]; p < whole {
			clear(panel[rows*simd.Width:])
		} else {
			clear(panel)
		}
	}
	const run = 32 // rows at a time, whose cache lines serve the next panel too
	for i := 0; i < rows; i += run {
		for p := range whole {
			simd.CopyPanel(dst[p*size+i*simd.Width:], simd.Width, m.data[(k+i)*m.stride+p*simd.Width:], m.stride, min(run, rows-i))
		}
	}
	for i := 0; i < rows && whole < panels; i++ {
		copy(dst[whole*size+i*simd.Width:], m.Row(k + i)[whole*simd.Width:])
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
