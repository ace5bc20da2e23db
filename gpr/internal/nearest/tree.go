package nearest

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// A Tree is some points in an order, as one k-d tree or as several, one after another.
// Each leaf is a run of places in that order.
type Tree struct {
	Rows   []int32    // at each place
	Points *mat.Dense // likewise
	Leaves []*Node    // in order

	roots []*Node
}

// A Span is the places from First to before End.
type Span struct{ First, End int }

// A Node is a part of space, with the points in it.
type Node struct {
	Span

	low, high   []float64 // the corners of their box
	cut         Cut
	left, right *Node // nil in a leaf
}

// NewTree returns one k-d tree, whose leaves have up to so many points.
func NewTree(ctx context.Context, points *mat.Dense, leaf, workers int) (*Tree, error) {
	n, _ := points.Dims()
	return build(ctx, points, Sequence[int](n), []*Node{{Span: Span{0, n}}}, leaf, workers)
}

// levelGrowth is how many times more points there are after each level than before.
const levelGrowth = 2

// newLevels shuffles the points, and makes a tree of each of some ever larger levels. So
// the points before a leaf surround it, and those before the first leaves are far apart.
// That order suits Vecchia's approximation.
func newLevels(ctx context.Context, points *mat.Dense, leaf, workers int) (*Tree, error) {
	n, _ := points.Dims()
	var levels []*Node
	for first, end := 0, leaf; first < n; first, end = end, levelGrowth*end {
		levels = append(levels, &Node{Span: Span{first, min(end, n)}})
	}
	return build(ctx, points, rand.New(rand.NewPCG(1, 1)).Perm(n), levels, leaf, workers)
}

const (
	// tasks is how many parts the workers share, at least.
	tasks = 16
	// pointFlops is about as many operations as take as long as placing a point in a tree.
	pointFlops = 10_000
)

func build(ctx context.Context, points *mat.Dense, order []int, roots []*Node, leaf, workers int) (*Tree, error) {
	n, dims := points.Dims()
	hits := make([]Hit, n)
	for i, row := range order {
		hits[i].Row = int32(row)
	}
	var divide func(node *Node, size int)
	divide = func(node *Node, size int) {
		if node.End-node.First <= size || ctx.Err() != nil {
			return
		}
		node.cut = Split(points, hits[node.First:node.End], leaf)
		middle := node.First + node.cut.Count
		node.left, node.right = &Node{Span: Span{node.First, middle}}, &Node{Span: Span{middle, node.End}}
		divide(node.left, size)
		divide(node.right, size)
	}
	t := &Tree{Rows: make([]int32, n), Points: mat.New(n, dims), roots: roots}
	for _, root := range roots {
		divide(root, max(n/tasks, leaf))
	}
	parts := leavesOf(nil, roots...)
	err := par.For(ctx, par.Workers(workers, pointFlops*float64(n)), len(parts), func(i int) {
		part := parts[i]
		divide(part, leaf)
		for place := part.First; place < part.End; place++ {
			t.Rows[place] = hits[place].Row
			copy(t.Points.Row(place), points.Row(int(hits[place].Row)))
		}
		t.enclose(part)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	for _, root := range roots {
		t.enclose(root)
	}
	t.Leaves = leavesOf(nil, roots...)
	return t, nil
}

// leavesOf appends the leaves under some nodes.
func leavesOf(leaves []*Node, nodes ...*Node) []*Node {
	for _, node := range nodes {
		if node.left == nil {
			leaves = append(leaves, node)
		} else {
			leaves = leavesOf(leaves, node.left, node.right)
		}
	}
	return leaves
}

// enclose sets the boxes under a node that have none.
func (t *Tree) enclose(node *Node) {
	if node.low != nil {
		return
	}
	first := t.Points.Row(node.First)
	corners := slices.Concat(first, first)
	node.low, node.high = corners[:len(first)], corners[len(first):]
	if node.left == nil {
		for place := node.First + 1; place < node.End; place++ {
			node.widen(t.Points.Row(place))
		}
		return
	}
	for _, child := range [...]*Node{node.left, node.right} {
		t.enclose(child)
		node.widen(child.low)
		node.widen(child.high)
	}
}

func (n *Node) widen(point []float64) {
	for axis, v := range point {
		n.low[axis] = min(n.low[axis], v)
		n.high[axis] = max(n.high[axis], v)
	}
}

// Center sets dst to the middle of a node's box.
func (n *Node) Center(dst []float64) {
	for axis := range dst {
		dst[axis] = (n.low[axis] + n.high[axis]) / 2
	}
}

// LeafAt returns the leaf of the first tree in whose part of space a point lies.
func (t *Tree) LeafAt(point []float64) *Node {
	node := t.roots[0]
	for node.left != nil {
		if point[node.cut.Axis] < node.cut.Value {
			node = node.left
		} else {
			node = node.right
		}
	}
	return node
}
