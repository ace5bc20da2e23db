package neighbors

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
)

// A shape is how many rows a block has at most, and how many it is conditioned on.
type shape struct{ block, count int }

// sizes are all the numbers of rows.
type sizes struct {
	ordered shape // for the likelihood, and for samples
	leftOut shape

	near, far int // for a prediction among the rows, and in a gap
}

// On generated data, twice the neighbours move the learned model's error by under 1%, and so
// do twice as many for a prediction on a map. On a smooth table they would gain a few percent,
// for four times the time. With α and β, an ordered block fills whole panels of the gradient.
var (
	forMaps   = sizes{ordered: shape{14, 50}, leftOut: shape{32, 96}, near: 128, far: 512}
	forTables = sizes{ordered: shape{30, 98}, leftOut: shape{8, 376}, near: 384, far: 384}
)

// mapColumns is the most that a map has: two of space, and depth or time.
const mapColumns = 3

// blockFor returns how many rows may share so many neighbours, and still be surrounded by them.
func blockFor(count int) int { return max(count/4, panel.Width) }

func (s Solver) sizesFor(p *solve.Problem) sizes {
	if s.Count > 0 {
		count := min(s.Count, p.Rows())
		blocks := shape{blockFor(count), count}
		return sizes{blocks, blocks, count, count}
	}
	if len(data.Varying(p.X)) <= mapColumns && !anatomy.Coregional(p.Kernel) { // several outputs share out the neighbours
		return forMaps
	}
	return forTables
}

func (s Solver) Footprint(p *solve.Problem) (solve.Footprint, error) {
	if s.Count < 0 {
		return solve.Footprint{}, fmt.Errorf("Neighbors(%d) needs a count of 1 or more, or 0 for the default", s.Count)
	}
	if int64(p.Rows()) > math.MaxInt32 {
		return solve.Footprint{}, fmt.Errorf("the neighbors solver takes up to %d rows, not %d", math.MaxInt32, p.Rows())
	}
	const (
		treeNumbers = 6 // for a row, beside its coordinates: its place, its key and its share of the nodes
		triangles   = 4 // for a worker: a factor, the gradient's weights, and what makes those
	)
	size := s.sizesFor(p)
	_, columns := p.X.Dims()
	tree := 2*nearest.NewMetric(p.Kernel, p.X).Dims() + treeNumbers
	pools := 2 * (columns + len(p.Targets) + 2)
	blocks := 1 + size.leftOut.count/size.leftOut.block/2
	side := float64(min(size.far+size.leftOut.block, p.Rows()))
	workers := float64(par.Workers(p.Workers, float64(p.Rows())*side*solve.KernelFlops))
	bytes := 8*float64(p.Rows())*float64(tree+pools+blocks) + workers*triangles*4*side*side
	return solve.Footprint{Solver: name, Bytes: bytes, Advice: "use WithSolver(Sparse(m))"}, nil
}
