package statespace

import (
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/kernel"
)

// maxStates bounds the state, since each point costs its square.
const maxStates = 256

var errTooManyStates = fmt.Errorf("the kernel needs over %d states", maxStates)

// A process is a kernel of one column, as a sum of independent linear stochastic
// differential equations. Across a gap its state z becomes A·z plus noise of
// covariance Q. The function is hᵀz, the sum of each block's first state.
type process struct {
	blocks []block
	column int
	params int
	states int

	// Of all blocks, which lie along the diagonal.
	cells []cell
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
func newProcess(problem *infer.Problem) (*process, error) {
	_, columns := problem.X.Dims()
	all := make([]int, columns)
	for c := range all {
		all[c] = c
	}
	p := &process{column: -1}
	var err error
	if p.blocks, err = p.expand(problem.Kernel, all); err != nil {
		return nil, err
	}
	for i := range p.blocks {
		p.place(&p.blocks[i])
	}
	if p.column = max(p.column, 0); p.single() {
		p.states = 3 // padded
	}
	return p, nil
}

// place gives b the next states.
func (p *process) place(b *block) {
	b.head, b.at = p.states, len(p.cells)
	p.states += b.size
	for _, c := range b.cells {
		p.cells = append(p.cells, cell{b.head + c.row, b.head + c.col})
	}
}

// widthFor returns the length of a row of the state: the states, then the targets,
// and then the padding that sparse products need.
func (p *process) widthFor(targets int) int {
	if p.single() {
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

// single reports whether the process is one Matérn term, which has unrolled loops.
func (p *process) single() bool {
	return len(p.blocks) == 1 && len(p.blocks[0].factors) == 1 && p.blocks[0].factors[0].order > 0
}

// expand multiplies k out into terms, and numbers its parameters.
func (p *process) expand(k kernel.Kernel, columns []int) ([]block, error) {
	form, param := kernel.Inspect(k), p.params
	p.params += len(form.Values)
	switch form.Name {
	case "constant":
		return []block{constant(form.Values[0], power{param, 1})}, nil
	case "columns":
		for i, c := range form.Columns {
			form.Columns[i] = columns[c]
		}
		return p.expand(form.Parts[0], form.Columns)
	case "sum", "product":
		return p.combine(form, columns)
	case "":
		return nil, fmt.Errorf("the user's kernel %T has no state-space form", k)
	}
	order := slices.Index([]string{"cosine", "matern12", "matern32", "matern52"}, form.Name)
	switch {
	case order < 0 && form.Name != "periodic":
		return nil, fmt.Errorf("%v has no state-space form", k)
	case len(columns) > 1:
		return nil, fmt.Errorf("%v reads %d columns, not one", k, len(columns))
	case p.column >= 0 && p.column != columns[0]:
		return nil, fmt.Errorf("%v reads column %d, but an earlier term reads column %d", k, columns[0], p.column)
	}
	if p.column = columns[0]; order >= 0 {
		return []block{newFactor(order, form.Values[0]).block(param)}, nil
	}
	blocks := harmonics(form.Values[0], form.Values[1], param)
	if blocks == nil {
		return nil, fmt.Errorf("%w for the harmonics of %v", errTooManyStates, k)
	}
	return blocks, nil
}

// combine expands a sum or a product.
func (p *process) combine(form kernel.Form, columns []int) (blocks []block, err error) {
	for i, part := range form.Parts {
		next, err := p.expand(part, columns)
		if err != nil {
			return nil, err
		}
		adds, states := i == 0 || form.Name == "sum", countStates(blocks)*countStates(next)
		if adds {
			states = countStates(blocks) + countStates(next)
		}
		if states > maxStates {
			return nil, fmt.Errorf("%w once it takes in %v", errTooManyStates, part)
		}
		if adds {
			blocks = append(blocks, next...)
			continue
		}
		var products []block
		for _, a := range blocks {
			for _, b := range next {
				products = append(products, a.times(b))
			}
		}
		blocks = products
	}
	return blocks, nil
}

func countStates(blocks []block) (states int) {
	for _, b := range blocks {
		states += b.size
	}
	return states
}

func constant(variance float64, powers ...power) block {
	return block{size: 1, cells: []cell{{}}, stationary: []float64{variance}, powers: powers}
}

// harmonics returns the cosine series of a periodic kernel, down to its rounding
// error, or nil if that is too long. With z = 1/length², harmonic j has variance
// 2·exp(-z)·I_j(z), or half that for j = 0. The ratios of the Bessel functions
// are a continued fraction, and the variances add up to 1.
func harmonics(length, period float64, param int) (blocks []block) {
	z := 1 / (length * length)
	if z > maxStates {
		return nil
	}
	var ratios [maxStates + 1]float64 // I_(j+1)/I_j
	total := 0.0                      // of the harmonics past j, over harmonic j
	for j := maxStates - 1; j >= 0; j-- {
		ratios[j] = z / (2*float64(j+1) + z*ratios[j+1])
		total = ratios[j] * (1 + total)
	}
	variance := 1 / (1 + 2*total)
	for j := 0; variance > 0x1p-52; j++ {
		if 2*j+1 > maxStates {
			return nil
		}
		b := constant(variance, power{param, -2 * (float64(j) + z*(ratios[j]-1))})
		if variance *= ratios[j]; j == 0 {
			variance *= 2
		} else {
			b = b.times(newFactor(0, period/float64(j)).block(param + 1))
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// times returns the product of two terms. The cells of a run fastest.
func (a block) times(b block) block {
	c := block{
		factors:    slices.Concat(a.factors, b.factors),
		size:       a.size * b.size,
		stationary: kronecker(a.stationary, b.stationary),
		powers:     slices.Concat(a.powers, b.powers),
	}
	for _, outer := range b.cells {
		for _, inner := range a.cells {
			c.cells = append(c.cells, cell{outer.row*a.size + inner.row, outer.col*a.size + inner.col})
		}
	}
	for _, d := range a.drifts {
		c.drifts = append(c.drifts, drift{d.param, kronecker(d.matrix, b.identity())})
	}
	for _, d := range b.drifts {
		c.drifts = append(c.drifts, drift{d.param, kronecker(a.identity(), d.matrix)})
	}
	return c
}

func (b block) identity() []float64 {
	m := make([]float64, len(b.cells))
	for e, c := range b.cells {
		if c.row == c.col {
			m[e] = 1
		}
	}
	return m
}

func kronecker(inner, outer []float64) (product []float64) {
	for _, u := range outer {
		for _, v := range inner {
			product = append(product, u*v)
		}
	}
	return product
}

// addPowers adds to grad what follows from the slope in the log of b's variance.
func (b *block) addPowers(grad []float64, slope float64) {
	for _, p := range b.powers {
		grad[p.param] += p.value * slope
	}
}

// variance returns the kernel's value at distance 0.
func (p *process) variance() (sum float64) {
	for _, b := range p.blocks {
		sum += b.stationary[0]
	}
	return sum
}
