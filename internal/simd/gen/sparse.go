package main

// sparse runs a Sparse's program once for each strip of columns, widest first.
func sparse(a *asm) {
	const (
		dst, src, values, left, stride, out, program, rest, count, row, value reg = 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
		scale, loaded                                                         vec = 8, 9
	)
	a.get(dst, "dst_base")
	a.get(src, "src_base")
	a.get(values, "values_base")
	a.get(left, "width")
	a.getBytes(stride, "width")
	for numbers := 8 * a.lanes; numbers >= narrow.lanes; numbers /= 2 {
		if numbers < a.lanes {
			a.size = narrow
		}
		vectors := vec(numbers / a.lanes)
		a.loop(left, numbers, func() {
			a.copy(out, dst)
			a.get(program, "program_base")
			a.get(rest, "program_len")
			a.loop(rest, 1, func() {
				for v := range vectors {
					a.zero(v)
				}
				a.deref(count, program, 0)
				a.loop(count, 1, func() {
					a.deref(row, program, 8)
					a.deref(value, program, 16)
					a.advanceBy(row, src)
					a.advanceBy(value, values)
					a.splat(scale, value, 0)
					for v := range vectors {
						a.load(loaded, row, int(v)*a.bytes())
						a.do(addMul, v, loaded, scale)
					}
					a.advance(program, 16)
					a.advance(rest, -2)
				})
				for v := range vectors {
					a.store(v, out, int(v)*a.bytes())
				}
				a.advance(program, 8)
				a.advanceBy(out, stride)
			})
			a.advance(dst, int(vectors)*a.bytes())
			a.advance(src, int(vectors)*a.bytes())
		})
	}
}
