package statespace

import (
	"fmt"

	"github.com/krige-go/krige/gpr/internal/solve"
)

// maxStates bounds the state, since each point costs its square.
const maxStates = 256

var errTooManyStates = fmt.Errorf("the kernel needs over %d states", maxStates)

// A process is a kernel of one column, as a sum of independent linear stochastic
// differential equations. Across a gap its state z becomes A·z plus noise of
// covariance Q. The function is hᵀz, the sum of each block's first state.
type process struct {
	blocks []block
	column int    // the only one that varies, of those that the kernel reads
	output int    // -1, or the column that says which output a row is of
	held   []held // the rest of them
	params int
	states int
	single bool // one Matérn term, which has unrolled loops on three states

	// Of all blocks, which lie along the diagonal.
	cells []cell
}

// A held column is the same in every row, so the process leaves it out.
type held struct {
	column int
	reach  float64 // the shortest length or period on it
}

// A block is one term: a variance times a product of factors. Its matrices are
// Kronecker products, listed in the order of its cells.
type block struct {
	factors    []factor
	size       int
	cells      []cell
	stationary []float64 // P∞, the prior covariance of the state
	powers     []power   // of its variance
	drifts     []drift   // one for each factor
	loading    loading

	head, at int // its first state and cell in the process
}

type cell struct{ row, col int }

// A power is ∂log(variance)/∂log θ.
type power struct {
	param int
	value float64
}

// A drift is the matrix F with ∂A/∂log θ = gap·F·A.
type drift struct {
	param  int
	matrix []float64
}

// newProcess restates a problem's kernel, or says which part of it stands in the way.
func newProcess(problem *solve.Problem) (*process, error) {
	_, columns := problem.X.Dims()
	all := make([]int, columns)
	for c := range all {
		all[c] = c
	}
	p := &process{column: -1, output: -1}
	var err error
	if p.blocks, err = p.expand(problem.Kernel, problem.X, all); err != nil {
		return nil, err
	}
	for i := range p.blocks {
		p.place(&p.blocks[i])
	}
	p.column = max(p.column, 0)
	p.single = !p.mixed() && len(p.blocks) == 1 && len(p.blocks[0].factors) == 1 && p.blocks[0].factors[0].order > 0
	if p.single {
		p.states = 3 // padded
	}
	return p, nil
}

// place gives b the next states.
func (p *process) place(b *block) {
	b.head = p.states
	b.at = len(p.cells)
	p.states += b.size
	for _, c := range b.cells {
		p.cells = append(p.cells, cell{b.head + c.row, b.head + c.col})
	}
}

// widthFor returns the length of a row of the state: the states, then the targets,
// and then the padding that sparse products need.
func (p *process) widthFor(targets int) int {
	if p.single {
		return p.states + targets
	}
	return (p.states + targets + 3) &^ 3
}

// moves reports whether a cell of b's A can be other than 0.
func (b *block) moves(c cell) bool {
	for _, f := range b.factors {
		if f.order > 0 && c.col%f.size < c.row%f.size {
			return false
		}
		c = cell{c.row / f.size, c.col / f.size}
	}
	return true
}

// unpadded returns p without the unrolled loops of a single term.
func (p process) unpadded() *process {
	if p.single {
		p.single = false
		p.states = p.blocks[0].size
	}
	return &p
}

// addPowers adds to grad what follows from the slope in the log of b's variance.
func (b *block) addPowers(grad []float64, slope float64) {
	for _, p := range b.powers {
		grad[p.param] += p.value * slope
	}
}

// variance returns the kernel's value at distance 0, for an output.
func (p *process) variance(output float64) (sum float64) {
	for k := range p.blocks {
		b := &p.blocks[k]
		weight := b.loading.of(output)
		sum += weight * weight * b.stationary[0]
	}
	return sum
}
