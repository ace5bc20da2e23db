package statespace

import (
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// This file turns a kernel into the blocks of a process.

// expand multiplies k out into terms, and numbers its parameters. It reads these columns of x.
func (p *process) expand(k kernel.Kernel, x *mat.Dense, columns []int) ([]block, error) {
	form := anatomy.Of(k)
	switch form.Name {
	case "constant":
		p.params++
		return []block{constant(form.Values[0][0], power{p.params - 1, 1})}, nil
	case "columns":
		for i, c := range form.Columns {
			form.Columns[i] = columns[c]
		}
		return p.expand(form.Parts[0], x, form.Columns)
	case "coregion":
		return p.coregion(form, columns[0])
	case "sum", "product":
		return p.combine(form, x, columns)
	case "":
		return nil, fmt.Errorf("the user's kernel %T has no state-space form", k)
	}
	order := slices.Index([]string{"cosine", "matern12", "matern32", "matern52"}, form.Name)
	if order < 0 && form.Name != "periodic" {
		return nil, fmt.Errorf("%v has no state-space form", k)
	}
	args, err := p.arguments(form, x, columns)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%v %w", k, err)
	case args == nil:
		return []block{constant(1)}, nil
	case order >= 0:
		return []block{newFactor(order, args[0].value).block(args[0].param)}, nil
	}
	blocks := harmonics(args[0], args[1])
	if blocks == nil {
		return nil, fmt.Errorf("%w for the harmonics of %v", errTooManyStates, k)
	}
	return blocks, nil
}

// An argument is a length or a period, and its index among the parameters.
type argument struct {
	value float64
	param int
}

// arguments returns those of a stationary kernel on the column that varies, or nil if
// it reads none. It numbers them all, and notes the columns.
func (p *process) arguments(form anatomy.Form, x *mat.Dense, columns []int) (args []argument, err error) {
	_, width := x.Dims()
	for j, c := range columns {
		var own []argument
		first, reach := p.params, math.Inf(1)
		for _, values := range form.Values {
			at := min(j, len(values)-1) // one value may serve all the columns
			own = append(own, argument{values[at], first + at})
			reach = min(reach, values[at])
			first += len(values)
		}
		switch {
		case width > 1 && !data.Varies(x, c):
			p.held = append(p.held, held{c, reach})
		case args != nil:
			return nil, fmt.Errorf("reads %d columns, not one", len(columns))
		case p.column >= 0 && p.column != c:
			return nil, fmt.Errorf("reads column %d, but an earlier term reads column %d", c, p.column)
		default:
			args, p.column = own, c
		}
	}
	for _, values := range form.Values {
		p.params += len(values)
	}
	return args, nil
}

// combine expands a sum or a product.
func (p *process) combine(form anatomy.Form, x *mat.Dense, columns []int) (blocks []block, err error) {
	for i, part := range form.Parts {
		next, err := p.expand(part, x, columns)
		if err != nil {
			return nil, err
		}
		adds := i == 0 || form.Name == "sum"
		states := countStates(blocks) * countStates(next)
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
		if haveLoadings(blocks) && haveLoadings(next) {
			return nil, fmt.Errorf("multiplies the outputs' weights twice, in %v", part)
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
func harmonics(length, period argument) (blocks []block) {
	z := 1 / (length.value * length.value)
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
		b := constant(variance, power{length.param, -2 * (float64(j) + z*(ratios[j]-1))})
		variance *= ratios[j]
		if j == 0 {
			variance *= 2
		} else {
			b = b.times(newFactor(0, period.value/float64(j)).block(period.param))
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
	c.loading = a.loading
	if b.loading.weights != nil {
		c.loading = b.loading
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
