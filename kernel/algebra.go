package kernel

import "github.com/krige-go/krige/internal/simd"

type constant float64

func buildConstant(n *node) (engine, float64) {
	variance := n.effective(0)[0]
	return constant(variance), variance
}

func (k constant) values(dst []float64, _ tile, factor float64) { fill(dst, factor*float64(k)) }

func (k constant) derive(out derivatives, w []float64, _ tile, factor float64) float64 {
	sum := factor * float64(k) * total(w)
	if out.params != nil {
		out.params[0] += sum
	}
	return sum
}

type sum struct{ terms []*node }

func buildSum(n *node) (engine, float64) {
	level := 0.0
	for _, term := range n.parts {
		if term.level == 0 {
			return &sum{n.parts}, 0
		}
		level += term.level
	}
	return &sum{n.parts}, level
}

func (k *sum) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.terms[0].engine.values(dst, t, factor)
	next := t.buffer()
	for _, term := range k.terms[1:] {
		if !term.vanishes(t) {
			term.engine.values(next, t, factor)
			simd.AddScaled(dst, next, 1)
		}
	}
}

func (k *sum) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	next := t.take(len(dst))
	clear(dst)
	for _, term := range k.terms {
		term.diagonal(next, t)
		simd.AddScaled(dst, next, 1)
	}
}

func (k *sum) derive(out derivatives, w []float64, t tile, factor float64) (result float64) {
	first := 0
	for _, term := range k.terms {
		if !term.vanishes(t) {
			result += term.engine.derive(out.slice(first, term.count), w, t, factor)
		}
		first += term.count
	}
	return result
}

// product hands its constants to the first of its other factors as a number, so
// that a scaled kernel costs no more than a plain one.
type product struct {
	variance  float64 // the product of the constants
	constants []int   // the indices of their parameters
	factors   []*node
	firsts    []int // the index of each factor's first parameter
	level     float64
}

func buildProduct(n *node) (engine, float64) {
	k, first := &product{variance: 1, level: 1}, 0
	for i, part := range n.parts {
		if c, ok := part.engine.(constant); ok && (len(k.factors) > 0 || i < len(n.parts)-1) {
			k.variance *= float64(c)
			k.constants = append(k.constants, first)
		} else {
			k.factors, k.firsts = append(k.factors, part), append(k.firsts, first)
		}
		k.level *= part.level
		first += part.count
	}
	return k, k.level
}

func (k *product) values(dst []float64, t tile, factor float64) {
	k.factors[0].engine.values(dst, t, factor*k.variance)
	if len(k.factors) == 1 {
		return
	}
	defer t.release(t.used)
	next := t.buffer()
	for _, f := range k.factors[1:] {
		f.engine.values(next, t, 1)
		simd.Mul(dst, dst, next)
	}
	// Small factors can multiply to a subnormal number, which would slow all that
	// reads it. Adding and removing this rounds what is below about 1e-100 of the
	// diagonal to 0.
	if floor := 1e-84 * factor * k.level; floor > 0 {
		simd.Affine(dst, dst, 1, floor)
		simd.Affine(dst, dst, 1, -floor)
	}
}

func (k *product) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	next := t.take(len(dst))
	fill(dst, k.variance)
	for _, f := range k.factors {
		f.diagonal(next, t)
		simd.Mul(dst, dst, next)
	}
}

func (k *product) derive(out derivatives, w []float64, t tile, factor float64) (result float64) {
	defer t.release(t.used)
	// Each factor is weighted by w times all the others: those after it are
	// multiplied up in after, and those before it are folded into w on the way.
	last, size := len(k.factors)-1, t.size()
	after := t.take(last * size)
	for i := last - 1; i >= 0; i-- {
		k.factors[i+1].engine.values(after[i*size:][:size], t, 1)
		if i < last-1 {
			simd.Mul(after[i*size:][:size], after[i*size:][:size], after[(i+1)*size:][:size])
		}
	}
	for i, f := range k.factors[:last] {
		weights := after[i*size:][:size]
		simd.Mul(weights, weights, w)
		f.engine.derive(out.slice(k.firsts[i], f.count), weights, t, factor*k.variance)
		f.engine.values(weights, t, 1)
		simd.Mul(weights, weights, w)
		w = weights
	}
	f := k.factors[last]
	result = f.engine.derive(out.slice(k.firsts[last], f.count), w, t, factor*k.variance)
	if out.params != nil {
		for _, p := range k.constants {
			out.params[p] += result
		}
	}
	return result
}
