package main

import (
	"math"
	"slices"
)

// The routines on panels. Their Go twins say what each computes.

const (
	column      = 64 // bytes in a column of a panel
	half        = 32 // and in one vector
	sliceHeader = 24
)

// mulSub works on 12×4 pieces of a 24×8 tile, or 8×4 pieces of an 8×8 one.
// Twelve sums, three vectors of a and one of b fill the sixteen registers.
func mulSub(a *asm, panels int, down bool) {
	const (
		b, next, count, side, bSide, cSide, t, bList reg = 4, 5, 6, 7, 8, 9, 10, 11
		bValue                                       vec = 15
	)
	aAt, cAt := [2]reg{0, 1}, [2]reg{2, 3}
	height := min(3, 2*panels)
	if down {
		a.set(next, -8*column) // the tile to the left comes next
	} else {
		a.get(next, "next_base")
	}
	for top := 0; top < 2*panels; top += height {
		// Vector i of the piece is in its panel(i), at offset(i) in the column.
		panel := func(i int) int { return (top+i)/2 - top/2 }
		offset := func(i int) int { return (top + i) % 2 * half }
		used := panel(height-1) + 1
		point := func(to [2]reg, list, index string) {
			a.getBytes(t, index)
			for p := range used {
				a.get(to[p], list+"_base")
				a.deref(to[p], to[p], (top/2+p)*sliceHeader)
				a.advanceBy(to[p], t)
			}
		}
		a.set(bSide, 0)
		a.set(cSide, 0)
		a.set(side, 2)
		a.loop(side, 1, func() {
			point(aAt, "a", "ai")
			point(cAt, "c", "ci")
			for p := range used {
				a.advanceBy(cAt[p], cSide)
				for j := range 4 {
					a.prefetch(cAt[p], j*column, 1)
				}
			}
			for s := range 4 * height {
				a.zero(vec(s))
			}
			a.get(count, "b_len")
			step, kStride, jStride := 64, column, 8
			if down {
				step, kStride, jStride = 1, 8, column
				a.get(bList, "b_base")
				a.getBytes(t, "bi")
				a.advanceBy(t, bSide)
			} else {
				a.get(b, "b_base")
				a.advanceBy(b, bSide)
			}
			a.loop(count, step, func() {
				ahead := next
				if down {
					ahead = 12
					a.deref(b, bList, 0)
					a.advance(bList, sliceHeader)
					a.advanceBy(b, t)
					a.copy(ahead, b)
					a.advanceBy(ahead, next)
				}
				for k := range 8 {
					if k%4 == 0 {
						a.prefetch(ahead, k/4*column, 2)
					}
					for i := range height {
						a.load(vec(12+i), aAt[panel(i)], k*column+offset(i))
					}
					for j := range 4 {
						a.splat(bValue, b, k*kStride+j*jStride)
						for i := range height {
							a.do(addMul, vec(j*height+i), vec(12+i), bValue)
						}
					}
				}
				for p := range used {
					a.advance(aAt[p], 8*column)
				}
				if !down {
					a.advance(b, 8*column)
					a.advance(next, 2*column)
				}
			})
			for s := range 4 * height {
				i, j := s%height, s/height
				a.load(12, cAt[panel(i)], j*column+offset(i))
				a.do(sub, 12, 12, vec(s))
				a.store(12, cAt[panel(i)], j*column+offset(i))
			}
			a.advance(bSide, 4*jStride)
			a.advance(cSide, 4*column)
		})
		if down {
			a.advance(next, 2*column)
		}
	}
}

// factor keeps the tile's lower triangle in twelve registers. Dividing by each
// pivot itself keeps the square roots off the chain of dependent steps.
func factor(a *asm) {
	const (
		t, out       reg = 0, 1
		ratio, d, at vec = 12, 14, 15
	)
	a.get(t, "t")
	a.get(out, "out")
	each := func(j int, do func(v, h vec, offset int)) { // half of column j that reaches the diagonal
		for h := j / 4; h < 2; h++ {
			do(vec(j+8*(1-h)), vec(h), j*column+h*half)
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
		a.store(d, out, 3*j*half)
		a.do(sqrt, d, d, d)
		a.store(d, out, (3*j+1)*half)
		a.word(2, "$constants<>(SB)")
		a.splat(at, 2, a.constant(math.Float64bits(1)))
		a.do(div, d, at, d)
		a.store(d, out, (3*j+2)*half)
		each(j, func(v, _ vec, _ int) { a.do(mul, v, v, d) })
	}
	// Zeros go above the diagonal. Those that spill into the column before are overwritten.
	a.zero(at)
	for j := 7; j >= 0; j-- {
		each(j, func(v, _ vec, offset int) { a.store(v, t, offset) })
		for end := j; end > 0; end -= 4 {
			a.store(at, t, j*column+8*(end-4))
		}
	}
}

// solve takes half of each column at a time. Its steps wait on each other, so
// the halves are interleaved: the second starts as the first frees registers.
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
			a.load(v(c), x, order[c]*column+h*half)
		}
		a.splat(t, inv, 8*j)
		a.do(mul, v(i), v(i), t)
		for c := i + 1; c < 8; c++ {
			a.splat(t, l, min(j, order[c])*column+8*max(j, order[c]))
			a.do(subMul, v(c), v(i), t)
		}
		a.do(add, v(i), v(i), grain)
		a.do(sub, v(i), v(i), grain)
		a.store(v(i), x, j*column+h*half)
	}
	for i := range 8 + lag - 1 {
		step(0, i)
		step(1, i-lag+1)
	}
}

// reduce sums the columns of a panel, times numbers or times another's columns.
func reduce(a *asm, byNumbers bool) {
	const sum, panel, x, count reg = 0, 1, 2, 3
	a.get(sum, "sum")
	a.get(panel, "panel_base")
	a.get(x, "x_base")
	a.get(count, "panel_len")
	for s := range 8 {
		a.zero(vec(s))
	}
	for _, columns := range []int{4, 1} {
		a.loop(count, 8*columns, func() {
			for s := range 2 * columns {
				if !byNumbers {
					a.load(8, x, s*half)
				} else if s%2 == 0 {
					a.splat(8, x, s/2*8)
				}
				a.load(9, panel, s*half)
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
	for s := vec(7); s >= 2; s-- {
		a.do(add, (s/2-1)/2*2+s%2, (s/2-1)/2*2+s%2, s)
	}
	addInto(a, sum)
}

// addInto adds vectors 0 and 1 to the eight numbers at sum.
func addInto(a *asm, sum reg) {
	for h := range 2 {
		a.load(8, sum, h*half)
		a.do(add, 8, 8, vec(h))
		a.store(8, sum, h*half)
	}
}

func subMulVec(a *asm) {
	const x, panel, count reg = 0, 1, 2
	a.get(x, "v")
	a.load(8, x, 0)
	a.load(9, x, half)
	a.get(x, "x_base")
	a.get(panel, "panel_base")
	a.get(count, "x_len")
	a.loop(count, 4, func() {
		for j := range 4 {
			a.load(vec(j), panel, j*column)
			a.load(10, panel, j*column+half)
			a.do(mul, vec(j), vec(j), 8)
			a.do(addMul, vec(j), 10, 9)
		}
		a.transpose([4]vec{0, 1, 2, 3}, [4]vec{4, 5, 6, 7})
		a.load(10, x, 0)
		for j := range 4 {
			a.do(sub, 10, 10, vec(j))
		}
		a.store(10, x, 0)
		a.advance(x, half)
		a.advance(panel, 4*column)
	})
}

// rotate keeps v in vectors 0 and 1, where each column costs it one operation's delay.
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
	a.load(0, v, 0)
	a.load(1, v, half)
	a.loop(count, 8, func() {
		a.splat(c, turns, 0)
		a.splat(s, turns, 8)
		for h := range 2 {
			a.load(l, src, h*half)
			a.do(mul, sl, l, s)
			a.do(mul, l, l, c)
			a.do(subMul, l, vec(h), s)
			a.do(horner, vec(h), c, sl)
			a.store(l, dst, h*half)
		}
		a.advance(dst, column)
		a.advance(src, column)
		a.advance(turns, 16)
	})
	a.store(0, v, 0)
	a.store(1, v, half)
}

func transpose(a *asm) {
	const dst, dstStride, src, srcStride, rows, cols, to, from, t reg = 0, 1, 2, 3, 4, 5, 6, 7, 8
	a.get(dst, "dst_base")
	a.getBytes(dstStride, "dstStride")
	a.get(src, "src_base")
	a.getBytes(srcStride, "srcStride")
	a.get(rows, "rows")
	a.loop(rows, 4, func() {
		a.copy(to, dst)
		a.copy(from, src)
		a.get(cols, "cols")
		a.loop(cols, 4, func() {
			a.copy(t, from)
			for i := range 4 {
				a.load(vec(i), t, 0)
				a.prefetch(t, 6*column, 1)
				a.advanceBy(t, srcStride)
			}
			a.transpose([4]vec{0, 1, 2, 3}, [4]vec{4, 5, 6, 7})
			for i := range 4 {
				a.store(vec(i), to, 0)
				a.advanceBy(to, dstStride)
			}
			a.advance(from, half)
		})
		a.advance(dst, half)
		for range 4 {
			a.advanceBy(src, srcStride)
		}
	})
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
		for h := range 2 {
			a.load(vec(h), src, h*half)
			a.store(vec(h), dst, h*half)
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
