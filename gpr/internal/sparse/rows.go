package sparse

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	width = panel.Width

	// batch is the rows that go through each step together: one block of
	// chol.ForwardPanels, which stays in the second-level cache.
	batch = 4 * simd.Group * width
	// chunk is the rows in a task. Adding up its share costs about 1% of making it.
	chunk = 8 * batch
)

// A block is one worker's batch of rows.
type block struct {
	*basis
	first, count int
	x            mat.Dense
	v            panel.Matrix // a row for each, with room for the targets after the m columns
	means        []float64    // of each row and weight vector
	left         []float64    // k(x, x) - |v|²: the variance that the points do not explain
	prior        []float64    // k(x, x)

	borrowed []*scratch.Buffer
}

// borrow returns a matrix that lasts until the block's task ends.
func (b *block) borrow(rows, cols int) panel.Matrix {
	m, memory := panel.Borrow(rows, cols)
	b.borrowed = append(b.borrowed, memory)
	return m
}

func (b *block) release() {
	for _, memory := range b.borrowed {
		memory.Release()
	}
}

// load makes the block hold these rows of x, with their means for some weights.
func (b *block) load(ctx context.Context, x *mat.Dense, first, count int, weights [][]float64) error {
	b.first, b.count = first, count
	b.x = *data.Slice(x, first, count)
	b.v = b.v[:panel.Count(count)]
	kernel.Diagonal(b.prior[:count], b.kernel, &b.x)
	clear(b.means)
	fill := func(i int, view *mat.Dense) {
		_, rows := view.Dims()
		kernel.Matrix(view, b.kernel, b.points, data.Slice(&b.x, i, rows))
		solve.AddMeans(b.means[i*len(weights):], view, weights, 0)
	}
	keep := func(i int, view *mat.Dense) {
		p := i / width
		b.v.SetPanel(p, view)
		for r, explained := range panel.Dots(b.v[p], b.v[p]) {
			b.left[i+r] = b.prior[i+r] - explained
		}
	}
	return b.factor.ForwardPanels(ctx, count, fill, keep)
}

// A step does the work on a loaded block, and adds to its task's share of a total.
type step func() error

// sweep loads each batch of x's rows, and runs a step on it. Start makes the step
// for one task. The shares are added to total in the order of the rows, so that
// the bits do not depend on the workers.
func (b *basis) sweep(ctx context.Context, p *solve.Problem, x *mat.Dense, weights [][]float64, total []float64, start func(in *block, share []float64) step) error {
	n, _ := x.Dims()
	var team par.Team
	var added par.Counter
	return team.Run(ctx, b.workers(p, n), (n+chunk-1)/chunk, func(task int) {
		share := scratch.Get(len(total))
		defer share.Release()
		clear(share.Data)
		in := &block{basis: b, means: make([]float64, batch*len(weights)), left: make([]float64, batch), prior: make([]float64, batch)}
		defer in.release()
		in.v = in.borrow(batch, b.size+b.targets)
		work := start(in, share.Data)
		for first := task * chunk; first < min(n, (task+1)*chunk); first += batch {
			err := in.load(ctx, x, first, min(batch, n-first), weights)
			if err == nil {
				err = work()
			}
			if err != nil {
				team.Await(&added, task) // so that an earlier row's error comes first
				team.Stop(err)
				return
			}
		}
		if team.Await(&added, task) {
			simd.AddScaled(total, share.Data, 1)
			team.Publish(&added, task+1)
		}
	})
}
