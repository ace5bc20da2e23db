package nearest

import (
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// A Block is some rows, after the neighbours that they are conditioned on.
type Block struct {
	Rows []int32
	Own  int // how many are its own
}

// Blocks orders some points as newLevels does. Each leaf becomes a block, with count earlier
// neighbours where there are so many, and as many more as fill a panel.
func Blocks(ctx context.Context, points *mat.Dense, leaf, count, workers int) ([]Block, error) {
	t, err := newLevels(ctx, points, leaf, workers)
	if err != nil {
		return nil, err
	}
	return t.blocks(ctx, t.Leaves, count, workers, func(leaf *Node) Span { return Span{leaf.First, len(t.Rows)} })
}

// Surroundings is Blocks with no order: any other row may be a neighbour. It returns
// a share of the blocks, spread evenly.
func Surroundings(ctx context.Context, points *mat.Dense, leaf, count int, share float64, workers int) ([]Block, error) {
	t, err := NewTree(ctx, points, leaf, workers)
	if err != nil {
		return nil, err
	}
	some := make([]*Node, int(math.Ceil(min(share, 1)*float64(len(t.Leaves)))))
	for i := range some {
		some[i] = t.Leaves[int64(i)*int64(len(t.Leaves))/int64(len(some))]
	}
	return t.blocks(ctx, some, count, workers, func(leaf *Node) Span { return leaf.Span })
}

func (t *Tree) blocks(ctx context.Context, leaves []*Node, count, workers int, barred func(leaf *Node) Span) ([]Block, error) {
	const together = 16 // leaves, which share a searcher
	blocks := make([]Block, len(leaves))
	workers = par.Workers(workers, pointFlops*float64(len(t.Rows)))
	err := par.For(ctx, workers, (len(blocks)+together-1)/together, func(task int) {
		var s Searcher
		for i := task * together; i < min((task+1)*together, len(blocks)); i++ {
			leaf := leaves[i]
			own := t.Rows[leaf.First:leaf.End]
			size := panel.Count(count+len(own)) * panel.Width
			hits := s.Nearest(t, data.Slice(t.Points, leaf.First, len(own)), size-len(own), barred(leaf))
			rows := make([]int32, 0, len(hits)+len(own))
			for _, hit := range hits {
				rows = append(rows, hit.Row)
			}
			blocks[i] = Block{append(rows, own...), len(own)}
		}
	})
	return blocks, err
}
