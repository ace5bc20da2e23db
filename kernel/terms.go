package kernel

import "slices"

// Terms returns kernels that add up to k, from left to right. It looks inside
// wrappers, and inside a product in which just one factor is a sum, so
// 2*(a + b) has the terms 2*a and 2*b. k must be valid.
func Terms(k Kernel) (terms []Kernel) {
	for _, term := range asNode(k).terms() {
		terms = append(terms, term)
	}
	return terms
}

func (n *node) terms() (terms []*node) {
	sums := 0
	for i, part := range n.parts {
		inner := part.terms()
		if n.family == sumFamily {
			terms = append(terms, inner...)
		} else if len(inner) > 1 {
			sums++
			for _, term := range inner {
				terms = append(terms, n.withPart(i, term))
			}
		}
	}
	if len(terms) == 0 || sums > 1 {
		return []*node{n}
	}
	return terms
}

func (n *node) withPart(i int, part *node) *node {
	with := []*node{part}
	if n.family == productFamily && part.family == productFamily {
		with = part.parts
	}
	return newNode(n.family, slices.Concat(n.parts[:i], with, n.parts[i+1:]), n.args...)
}
