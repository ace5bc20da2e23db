package sparse

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	width = simd.Width
	tile  = simd.TileSize

	// batch is the rows that go through each step together: one block of
	// chol.ForwardPanels, which stays in the second-level cache.
	batch = 4 * simd.Group * width
	// chunk is the rows in a task. Adding up its share costs about 1% of making it.
	chunk = 8 * batch
)

// A block is one worker's batch of rows.
type block struct {
	*Basis
	first, count int
	x            mat.Dense
	v            [][]float64 // a panel for each 8 rows, with room for the targets after the m columns
	means        []float64   // of each row and weight vector
	left         []float64   // k(x, x) - |v|²: the variance that the points do not explain
	prior        []float64   // k(x, x)

	view, part mat.Dense
	borrowed   []*scratch.Buffer
}

// panels borrows count panels of this many tiles, until the block's task ends.
func (b *block) panels(count, tiles int) [][]float64 {
	buffer := scratch.Get(count * tiles * tile)
	b.borrowed = append(b.borrowed, buffer)
	return scratch.Split(make([][]float64, count), buffer.Data)
}

// rows returns the rows of panel i, until the next call.
func (b *block) rows(i int) *mat.Dense {
	b.part = *rowsOf(&b.x, i*width, min(width, b.count-i*width))
	return &b.part
}

// matrix returns the start of a panel as a matrix, until the next call.
func (b *block) matrix(panel []float64, rows, cols int) *mat.Dense {
	b.view = *mat.FromSlice(rows, width, panel[:rows*width]).View(0, 0, rows, cols)
	return &b.view
}

// load makes the block hold these rows of x, with their means for some weights.
func (b *block) load(ctx context.Context, x *mat.Dense, first, count int, weights [][]float64) error {
	b.first, b.count, b.x, b.v = first, count, *rowsOf(x, first, count), b.v[:simd.Panels(count)]
	kernel.Diagonal(b.prior[:count], b.kernel, &b.x)
	clear(b.means)
	return b.factor.ForwardPanels(ctx, count, func(i int, panel *mat.Dense) {
		kernel.Matrix(panel, b.kernel, b.points, b.rows(i/width))
		infer.AddMeans(b.means[i*len(weights):], panel, weights, 0)
	}, func(i int, panel *mat.Dense) {
		v := b.v[i/width]
		clear(v[copy(v, infer.Whole(panel)):])
		for r, explained := range squares(v) {
			b.left[i+r] = b.prior[i+r] - explained
		}
	})
}

// squares returns the squared length of each row of a panel.
func squares(panel []float64) (sum simd.Lanes) {
	simd.AddDots(&sum, panel, panel)
	return sum
}

// scaleRows multiplies each row of a panel by its factor.
func scaleRows(panel []float64, factors *simd.Lanes) {
	var repeated [4 * tile]float64
	for filled := copy(repeated[:], factors[:]); filled < len(repeated); filled *= 2 {
		copy(repeated[filled:], repeated[:filled])
	}
	for ; len(panel) > 0; panel = panel[min(len(panel), len(repeated)):] {
		part := panel[:min(len(panel), len(repeated))]
		simd.Mul(part, part, repeated[:len(part)])
	}
}

// transpose sets the panels dst to the transpose of the panels src.
func transpose(dst, src [][]float64) {
	for i, from := range src {
		for j, to := range dst {
			simd.Transpose(to[i*tile:], width, from[j*tile:], width, width, width)
		}
	}
}

// A step does the work on a loaded block, and adds to its task's share of a total.
type step func() error

// sweep loads each batch of x's rows, and runs a step on it. Start makes the step
// for one task. The shares are added to total in the order of the rows, so that
// the bits do not depend on the workers.
func (b *Basis) sweep(ctx context.Context, p *infer.Problem, x *mat.Dense, weights [][]float64, total []float64, start func(in *block, share []float64) step) error {
	n, _ := x.Dims()
	var team par.Team
	var added par.Counter
	return team.Run(ctx, b.workers(p, n), (n+chunk-1)/chunk, func(task int) {
		share := scratch.Get(len(total))
		clear(share.Data)
		in := &block{Basis: b, borrowed: []*scratch.Buffer{share},
			means: make([]float64, batch*len(weights)), left: make([]float64, batch), prior: make([]float64, batch)}
		defer func() {
			for _, buffer := range in.borrowed {
				buffer.Release()
			}
		}()
		in.v = in.panels(batch/width, simd.Panels(b.size+b.targets))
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
