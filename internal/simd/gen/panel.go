package main

import (
	"math"
	"slices"
)

// The routines on panels. Their Go twins say what each computes.

const (
	column      = 64 // bytes in a column of a panel
	sliceHeader = 24
)

// mulSub works on pieces of its tiles, whose sums fill all but four registers: those hold
// up to three vectors of a, and one of b. A narrow piece is 12×4, and a wide one 24×8.
func mulSub(a *asm, panels int, down bool) {
	const b, next, count, side, t, bList, ahead reg = 6, 7, 8, 9, 10, 11, 12
	aAt, cAt := [3]reg{0, 1, 2}, [3]reg{3, 4, 5}
	aValues, bValue := a.vectors-4, a.vectors-1
	height := min(3, a.parts()*panels)
	across := min(8, int(aValues)/3)
	step, kStride, jStride := 64, column, 8 // of b
	if down {
		step, kStride, jStride = 1, 8, column
		a.set(next, -8*column) // the tile to the left comes next
	} else {
		a.get(next, "next_base")
	}
	// The pieces share the fetching of the next b, a line at a time.
	pieces := a.parts() * panels / height * 8 / across
	lines := 8 / pieces
	for top := 0; top < a.parts()*panels; top += height {
		// Vector i of the piece is in its panel(i), at offset(i) in the column.
		panel := func(i int) int { return (top+i)/a.parts() - top/a.parts() }
		offset := func(i int) int { return (top + i) % a.parts() * a.bytes() }
		used := panel(height-1) + 1
		point := func(to [3]reg, list, index string) {
			a.getBytes(t, index)
			for p := range used {
				a.get(to[p], list+"_base")
				a.deref(to[p], to[p], (top/a.parts()+p)*sliceHeader)
				a.advanceBy(to[p], t)
			}
		}
		tile := func() {
			fetch := next
			if down {
				fetch = ahead
				a.deref(b, bList, 0)
				a.advance(bList, sliceHeader)
				a.advanceBy(b, t)
				a.copy(ahead, b)
				a.advanceBy(ahead, next)
			}
			for k := range 8 {
				if k%(8/lines) == 0 {
					a.prefetch(fetch, k/(8/lines)*column, 2)
				}
				for i := range height {
					a.load(aValues+vec(i), aAt[panel(i)], k*column+offset(i))
				}
				for j := range across {
					a.splat(bValue, b, k*kStride+j*jStride)
					for i := range height {
						a.do(addMul, vec(j*height+i), aValues+vec(i), bValue)
					}
				}
			}
			for p := range used {
				a.advance(aAt[p], 8*column)
			}
			if !down {
				a.advance(b, 8*column)
				a.advance(next, lines*column)
			}
		}
		point(cAt, "c", "ci")
		a.set(side, 0) // bytes into b
		again := a.label()
		a.place(again)
		point(aAt, "a", "ai")
		for p := range used {
			for j := range across {
				a.prefetch(cAt[p], j*column, 1)
			}
		}
		for s := range across * height {
			a.zero(vec(s))
		}
		if down {
			a.get(bList, "b_base")
			a.getBytes(t, "bi")
			a.advanceBy(t, side)
		} else {
			a.get(b, "b_base")
			a.advanceBy(b, side)
		}
		a.get(count, "b_len")
		a.loop(count, step, tile)
		for s := range across * height {
			i, j := s%height, s/height
			a.load(bValue, cAt[panel(i)], j*column+offset(i))
			a.do(sub, bValue, bValue, vec(s))
			a.store(bValue, cAt[panel(i)], j*column+offset(i))
		}
		for p := range used {
			a.advance(cAt[p], across*column)
		}
		a.advance(side, across*jStride)
		a.jumpBelow(side, 8*jStride, again)
		if down {
			a.advance(next, lines*column)
		}
	}
}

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

// reduce sums the columns of a panel, times numbers or times another's columns.
func reduce(a *asm, byNumbers bool) {
	const (
		sum, panel, x, count reg = 0, 1, 2, 3
		sums                     = 8 // hide the latency of two pipes
	)
	a.get(sum, "sum")
	a.get(panel, "panel_base")
	a.get(x, "x_base")
	a.get(count, "panel_len")
	for s := range vec(sums) {
		a.zero(s)
	}
	for _, columns := range []int{sums / a.parts(), 1} {
		a.loop(count, 8*columns, func() {
			for s := range a.parts() * columns {
				if !byNumbers {
					a.load(8, x, s*a.bytes())
				} else if s%a.parts() == 0 {
					a.splat(8, x, s/a.parts()*8)
				}
				a.load(9, panel, s*a.bytes())
				a.do(addMul, vec(s), 8, 9)
			}
			a.advance(panel, columns*column)
			if byNumbers {
				a.advance(x, columns*8)
			} else {
				a.advance(x, columns*column)
			}
		})
	}
	fold(a, sums)
	addInto(a, sum)
}

// fold adds the first vectors in pairs, until they are one column.
func fold(a *asm, vectors vec) {
	for half := vectors / 2; half >= vec(a.parts()); half /= 2 {
		for v := range half {
			a.do(add, v, v, v+half)
		}
	}
}

// addInto adds the column in the first vectors to the eight numbers at sum.
func addInto(a *asm, sum reg) {
	for h := range a.parts() {
		a.load(8, sum, h*a.bytes())
		a.do(add, 8, 8, vec(h))
		a.store(8, sum, h*a.bytes())
	}
}

func subMulVec(a *asm) {
	const x, panel, count reg = 0, 1, 2
	a.get(x, "v")
	a.load(8, x, 0)
	a.load(9, x, a.bytes())
	a.get(x, "x_base")
	a.get(panel, "panel_base")
	a.get(count, "x_len")
	a.loop(count, 4, func() {
		for j := range 4 {
			a.load(vec(j), panel, j*column)
			a.load(10, panel, j*column+a.bytes())
			a.do(mul, vec(j), vec(j), 8)
			a.do(addMul, vec(j), 10, 9)
		}
		a.transpose([4]vec{0, 1, 2, 3}, [4]vec{4, 5, 6, 7})
		a.load(10, x, 0)
		for j := range 4 {
			a.do(sub, 10, 10, vec(j))
		}
		a.store(10, x, 0)
		a.advance(x, a.bytes())
		a.advance(panel, 4*column)
	})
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

// transpose takes four columns at a time, of as many rows as a vector has lanes.
// A wide machine goes narrow for any last four rows.
func transpose(a *asm) {
	const dst, dstStride, src, srcStride, rows, cols, to, from, upper, lower reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
	a.get(dst, "dst_base")
	a.getBytes(dstStride, "dstStride")
	a.get(src, "src_base")
	a.getBytes(srcStride, "srcStride")
	a.get(rows, "rows")
	skip := func(r reg, count int) {
		for range count {
			a.advanceBy(r, srcStride)
		}
	}
	block := func() {
		pointers := []reg{upper, lower}[:a.lanes/4]
		for i, r := range pointers {
			a.copy(r, from)
			skip(r, 2*i)
		}
		for i := range vec(4) {
			a.loadFours(i, pointers)
			for _, r := range pointers {
				a.prefetch(r, 6*column, 1)
				if i == 1 && a.size == wide {
					skip(r, 3)
				} else if i < 3 {
					skip(r, 1)
				}
			}
		}
		a.transpose([4]vec{0, 1, 2, 3}, [4]vec{4, 5, 6, 7})
		for i := range vec(4) {
			a.store(i, to, 0)
			a.advanceBy(to, dstStride)
		}
		a.advance(from, narrow.bytes())
	}
	for _, a.size = range slices.Compact([]size{a.size, narrow}) {
		a.loop(rows, a.lanes, func() {
			a.copy(to, dst)
			a.copy(from, src)
			a.get(cols, "cols")
			a.loop(cols, 4, block)
			a.advance(dst, a.bytes())
			skip(src, a.lanes)
		})
	}
}

// rowDots takes four rows at a time, and sums their lanes together. Past the last whole
// vector of a row, each lane takes a quarter of the same product.
func rowDots(a *asm) {
	const (
		dst, matrix, stride, rows, x, count reg = 4, 5, 6, 7, 8, 9
		ofX, ofRow, quarter                 vec = 8, 9, 10
	)
	a.get(dst, "dst_base")
	a.get(matrix, "a_base")
	a.getBytes(stride, "stride")
	a.get(rows, "dst_len")
	a.word(x, "$constants<>(SB)")
	a.splat(quarter, x, a.constant(math.Float64bits(0.25)))
	for _, height := range []int{4, 1} {
		step := func(read func(vec, reg, int), bytes int) {
			a.advance(x, bytes)
			for i := range height {
				read(ofRow, reg(i), 0)
				a.advance(reg(i), bytes)
				a.do(addMul, vec(i), ofX, ofRow)
			}
		}
		a.loop(rows, height, func() {
			for i := range height {
				a.copy(reg(i), matrix)
				a.advanceBy(matrix, stride)
			}
			for v := range vec(4) {
				a.zero(v)
			}
			a.get(x, "x_base")
			a.get(count, "x_len")
			a.loop(count, 4, func() {
				a.load(ofX, x, 0)
				step(a.load, a.bytes())
			})
			a.loop(count, 1, func() {
				a.splat(ofX, x, 0)
				a.do(mul, ofX, ofX, quarter)
				step(a.splat, 8)
			})
			a.transpose([4]vec{0, 1, 2, 3}, [4]vec{4, 5, 6, 7})
			a.do(add, 0, 0, 1)
			a.do(add, 2, 2, 3)
			a.do(add, 0, 0, 2)
			if height == 1 {
				a.storeFirst(0, dst, 0)
			} else {
				a.store(0, dst, 0)
			}
			a.advance(dst, 8*height)
		})
	}
}

func copyPanel(a *asm) {
	const dst, dstStride, src, srcStride, rows reg = 0, 1, 2, 3, 4
	a.get(dst, "dst_base")
	a.getBytes(dstStride, "dstStride")
	a.get(src, "src_base")
	a.getBytes(srcStride, "srcStride")
	a.get(rows, "rows")
	a.loop(rows, 1, func() {
		a.prefetch(dst, column, 2) // the next panel's, if the matrix is wide
		for h := range a.parts() {
			a.load(vec(h), src, h*a.bytes())
			a.store(vec(h), dst, h*a.bytes())
		}
		a.advanceBy(src, srcStride)
		a.advanceBy(dst, dstStride)
	})
}

func peak(a *asm) {
	for v := range 14 {
		a.zero(vec(v))
	}
	a.get(0, "rounds")
	a.loop(0, 1, func() {
		for v := range 12 {
			a.do(addMul, vec(v), 12, 13)
		}
	})
}
