package chol

import (
	"cmp"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
)

// depth returns the tiles in a slice of the columns. The workers need a few slices to keep busy.
func (f *Factor) depth() int {
	const leastSlices = 4
	return cmp.Or(par.Forced.Depth, min(max(len(f.panels)/leastSlices, simd.Depth), simd.MostDepth()))
}

// mostHeight returns the most panels in a block.
func mostHeight() int { return cmp.Or(par.Forced.Groups*simd.Group, maxHeight) }

// workersFor returns how many goroutines should share this many operations.
func (f *Factor) workersFor(flops float64) int {
	return cmp.Or(par.Forced.Workers, par.Workers(f.workers, flops))
}

// maxHeight is the most panels in a block. One slice of them takes 144 KiB, and
// stays in the second-level cache while the other operand streams past.
const maxHeight = 4 * simd.Group

// blocks cuts panels into runs of equal height. The first run is the short one,
// since the top of a triangle holds the least work.
type blocks struct{ count, height, missing int }

// cut gives each worker several blocks, so that they end at about the same time.
func (f *Factor) cut(workers int) blocks {
	panels, height := len(f.panels), mostHeight()
	if workers > 1 && par.Forced.Groups == 0 {
		height = min(height, max(1, panels/(4*workers*simd.Group))*simd.Group)
	}
	count := (panels + height - 1) / height
	return blocks{count, height, count*height - panels}
}

// bounds returns a block's first panel, and the one after its last.
func (b blocks) bounds(block int) (p0, p1 int) {
	p1 = (block+1)*b.height - b.missing
	return max(0, p1-b.height), p1
}

// of returns the block that holds a panel.
func (b blocks) of(panel int) int { return (panel + b.missing) / b.height }
