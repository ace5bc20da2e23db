package mat

import (
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
)

// A task makes a block of the product. Its share of a stays in the
// second-level cache while b streams past.
const (
	blockPanels = 8 * simd.Group // of rows
	blockTiles  = 128            // of columns
	depth       = simd.Depth * simd.Width

	// Each worker has blocksEach at least, so that the others make up for one that wakes late.
	blocksEach = 4
)

// A product is cut into blocks, so many down and across.
type product struct {
	dst, a       Dense
	down, across int
	packed       []float64 // b, in the order of its use: by slice of the inner dimension, then by panel
}

func multiplyInBlocks(dst, a, b *Dense, turned bool, workers int) {
	panels, slices := simd.Panels(dst.cols), ceilDiv(a.cols, depth)
	buffer := scratch.Get(simd.Panels(a.cols) * panels * simd.TileSize)
	defer buffer.Release()
	p := product{dst: *dst, a: *a, packed: buffer.Data}
	p.down = par.Parts(p.groups(), blockPanels/simd.Group, workers)
	if workers > 1 {
		p.down = max(p.down, min(p.groups(), blocksEach*workers))
	}
	p.across = min(panels, max(ceilDiv(panels, blockTiles), ceilDiv(workers, p.down)))
	if workers > 1 {
		p.share(*b, turned, workers)
		return
	}
	for s := range slices {
		packRight(p.slice(s), b, turned, s*depth, panels)
	}
	for block := range p.down * p.across {
		p.makeBlock(block, func(int) {})
	}
}

// share has some workers pack b's slices, and then make the blocks.
func (p product) share(b Dense, turned bool, workers int) {
	var team par.Team
	ready := make([]par.Counter, ceilDiv(p.a.cols, depth))
	_ = team.Run(context.Background(), workers, len(ready)+p.down*p.across, func(t int) {
		if t < len(ready) {
			packRight(p.slice(t), &b, turned, t*depth, simd.Panels(p.dst.cols))
			team.Publish(&ready[t], 1)
			return
		}
		p.makeBlock(t-len(ready), func(s int) { team.Await(&ready[s], 1) })
	})
}

func (p *product) groups() int { return ceilDiv(simd.Panels(p.a.rows), simd.Group) }

// slice returns the part of packed that holds one.
func (p *product) slice(s int) []float64 {
	size := depth * simd.Panels(p.dst.cols) * simd.Width
	return p.packed[s*size : min((s+1)*size, len(p.packed))]
}

// makeBlock calls await before it reads a slice of b.
func (p *product) makeBlock(block int, await func(slice int)) {
	p0, p1 := par.Share(p.groups(), p.down, block%p.down)
	p0, p1 = p0*simd.Group, min(p1*simd.Group, simd.Panels(p.a.rows))
	j0, j1 := par.Share(simd.Panels(p.dst.cols), p.across, block/p.down)
	inner := simd.Panels(p.a.cols) * simd.Width
	sums, part := scratch.Get((p1-p0)*(j1-j0)*simd.TileSize), scratch.Get((p1-p0)*min(depth, inner)*simd.Width)
	defer sums.Release()
	defer part.Release()
	simd.Clear(sums.Data)
	var lists [2][blockPanels][]float64
	c := scratch.Split(lists[0][:p1-p0], sums.Data)
	for k := 0; k < inner; k += depth {
		size := min(depth, inner-k) * simd.Width
		negated, right := part.Data[:size*len(c)], p.slice(k/depth)
		packRows(negated, &p.a, k, p0, len(c))
		simd.Affine(negated, negated, -1, 0)
		left := scratch.Split(lists[1][:len(c)], negated)
		await(k / depth)
		for j := j0; j < j1; j++ {
			simd.MulSub(c, j-j0, left, 0, right[j*size:][:size], right[min(j+1, j1-1)*size:])
		}
	}
	dst := &p.dst
	for q, panel := range c {
		i, j := (p0+q)*simd.Width, j0*simd.Width
		simd.Transpose(dst.data[i*dst.stride+j:], dst.stride, panel, simd.Width, min(j1*simd.Width, dst.cols)-j, min(simd.Width, dst.rows-i))
	}
}

// packRight fills dst with panels of a product's columns of b, from k on in the inner dimension.
func packRight(dst []float64, b *Dense, turned bool, k, panels int) {
	if turned {
		packRows(dst, b, k, 0, panels)
	} else {
		packColumns(dst, b, k, panels)
	}
}

// packRows fills dst with panels of m's rows, from column k, padded with zeros.
func packRows(dst []float64, m *Dense, k, first, panels int) {
	size := len(dst) / panels
	for p := range panels {
		i := (first + p) * simd.Width
		panel, rows, cols := dst[p*size:][:size], min(simd.Width, m.rows-i), min(size/simd.Width, m.cols-k)
		pad(panel, rows, cols)
		simd.Transpose(panel, simd.Width, m.data[i*m.stride+k:], m.stride, rows, cols)
	}
}

// packColumns is packRows on the transpose of m.
func packColumns(dst []float64, m *Dense, k, panels int) {
	const run = 32 // rows at a time, whose cache lines serve the next panel too
	size := len(dst) / panels
	rows := min(size/simd.Width, m.rows-k)
	for i := 0; i < rows; i += run {
		for p := range panels {
			j := p * simd.Width
			panel, cols := dst[p*size:][:size], min(simd.Width, m.cols-j)
			if i == 0 {
				pad(panel, cols, rows)
			}
			simd.CopyMatrix(panel[i*simd.Width:], simd.Width, m.data[(k+i)*m.stride+j:], m.stride, min(run, rows-i), cols)
		}
	}
}

// pad clears at least what lies outside a panel's first rows and columns.
func pad(panel []float64, rows, cols int) {
	if rows < simd.Width {
		cols = 0
	}
	clear(panel[cols*simd.Width:])
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
