package main

import "math"

// The routines that multiply. Their Go twins say what each computes.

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
