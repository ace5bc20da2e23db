package main

import "slices"

// The routines that move numbers. Their Go twins say what each computes.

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
