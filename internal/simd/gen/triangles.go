package main

import (
	"math"
	"slices"
)

// The routines that make, solve with and update a triangular factor. Their Go twins say what each computes.

// factor keeps the tile's lower triangle in twelve registers or fewer. Dividing by each
// pivot itself keeps the square roots off the chain of dependent steps.
func factor(a *asm) {
	const (
		t, inv, pivots, table reg = 0, 1, 2, 3
		ratio, d, at          vec = 12, 14, 15
	)
	a.get(t, "t")
	a.get(inv, "inv")
	a.get(pivots, "pivots")
	a.word(table, "$constants<>(SB)")
	each := func(j int, do func(v, h vec, offset int)) { // part of column j that reaches the diagonal
		for h := j / a.lanes; h < a.parts(); h++ {
			do(vec(j+8*(a.parts()-1-h)), vec(h), j*column+h*a.bytes())
		}
	}
	for j := range 8 {
		each(j, func(v, _ vec, offset int) { a.load(v, t, offset) })
	}
	for j := range 8 {
		each(j, func(v, _ vec, offset int) { a.store(v, t, offset) })
		a.splat(d, t, j*column+8*j)
		if j < 7 {
			each(j, func(v, h vec, _ int) { a.do(div, ratio+h, v, d) })
		}
		for k := j + 1; k < 8; k++ {
			a.splat(at, t, j*column+8*k)
			each(k, func(v, h vec, _ int) { a.do(subMul, v, ratio+h, at) })
		}
		a.storeFirst(d, pivots, 8*j)
		a.do(sqrt, d, d, d)
		a.splat(at, table, a.constant(math.Float64bits(1)))
		a.do(div, at, at, d)
		a.storeFirst(at, inv, 8*j)
		each(j, func(v, _ vec, _ int) { a.do(mul, v, v, at) })
	}
	// Zeros go above the diagonal. Those that spill into the column before are overwritten.
	a.zero(at)
	for j := 7; j >= 0; j-- {
		each(j, func(v, _ vec, offset int) { a.store(v, t, offset) })
		for end := j; end > 0; end -= a.lanes {
			a.store(at, t, j*column+8*(end-a.lanes))
		}
	}
}

// solve takes one part of each column at a time. Its steps wait on each other, so
// the parts are interleaved: a second starts as the first frees registers.
func solve(a *asm, backward bool) {
	const (
		x, l, inv reg = 0, 1, 2
		t, grain  vec = 14, 15
		lag           = 2
	)
	a.get(x, "x")
	a.get(l, "l")
	a.get(inv, "inv")
	a.splatArg(grain, a.arg("grain"))
	order := []int{0, 1, 2, 3, 4, 5, 6, 7}
	if backward {
		slices.Reverse(order)
	}
	step := func(h, i int) {
		if i < 0 || i >= 8 {
			return
		}
		v, j := func(i int) vec { return vec((8*h + i) % 14) }, order[i]
		for c := 0; c < 8 && i == 0; c++ {
			a.load(v(c), x, order[c]*column+h*a.bytes())
		}
		a.splat(t, inv, 8*j)
		a.do(mul, v(i), v(i), t)
		for c := i + 1; c < 8; c++ {
			a.splat(t, l, min(j, order[c])*column+8*max(j, order[c]))
			a.do(subMul, v(c), v(i), t)
		}
		a.do(add, v(i), v(i), grain)
		a.do(sub, v(i), v(i), grain)
		a.store(v(i), x, j*column+h*a.bytes())
	}
	for i := range 8 + lag - 1 {
		for h := range a.parts() {
			step(h, i-h*(lag-1))
		}
	}
}

// rotate keeps v in the first vectors, where each column costs it one operation's delay.
func rotate(a *asm) {
	const (
		dst, src, v, turns, count reg = 0, 1, 2, 3, 4
		c, s, l, sl               vec = 2, 3, 4, 5
	)
	a.get(dst, "dst_base")
	a.get(src, "src_base")
	a.get(v, "v")
	a.get(turns, "turns_base")
	a.get(count, "dst_len")
	for h := range a.parts() {
		a.load(vec(h), v, h*a.bytes())
	}
	a.loop(count, 8, func() {
		a.splat(c, turns, 0)
		a.splat(s, turns, 8)
		for h := range a.parts() {
			a.load(l, src, h*a.bytes())
			a.do(mul, sl, l, s)
			a.do(mul, l, l, c)
			a.do(subMul, l, vec(h), s)
			a.do(horner, vec(h), c, sl)
			a.store(l, dst, h*a.bytes())
		}
		a.advance(dst, column)
		a.advance(src, column)
		a.advance(turns, 16)
	})
	for h := range a.parts() {
		a.store(vec(h), v, h*a.bytes())
	}
}
