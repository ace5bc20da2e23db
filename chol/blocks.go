package chol

import "github.com/krige-go/krige/internal/simd"

// maxHeight is the most panels in a block. One slice of them takes 144 KiB, and
// stays in the second-level cache while the other operand streams past.
const maxHeight = 4 * simd.Group

// blocks cuts panels into runs of equal height. The first run is the short one,
// since the top of a triangle holds the least work.
type blocks struct{ count, height, missing int }

// cut gives each worker several blocks, so that they end at about the same time.
func cut(panels, workers int) blocks {
	height := maxHeight
	if workers > 1 {
		height = min(maxHeight, max(1, panels/(4*workers*simd.Group))*simd.Group)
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
