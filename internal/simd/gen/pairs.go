package main

import "math"

// pairs sums, over the columns, squared differences or centred products of
// four points at a time with eight others.
func pairs(a *asm, distances bool) {
	const (
		dst, x, stride, rows, y, s, count, table reg = 4, 5, 6, 7, 8, 9, 10, 11
		scale, limit, value                      vec = 10, 11, 12
	)
	parts := vec(a.parts())
	a.get(dst, "dst_base")
	a.get(x, "x_base")
	a.getBytes(stride, "stride")
	a.get(rows, "dst_len")
	a.word(table, "$constants<>(SB)")
	a.splat(limit, table, a.constant(math.Float64bits(1e200)))
	for _, points := range []int{4, 1} {
		a.loop(rows, 8*points, func() {
			for i := range points {
				a.copy(reg(i), x)
				a.advanceBy(x, stride)
			}
			for v := range vec(points) * parts {
				a.zero(v)
			}
			a.get(y, "y_base")
			a.get(s, "s_base")
			a.get(count, "y_len")
			a.loop(count, 8, func() {
				for h := range parts {
					a.load(8+h, y, int(h)*a.bytes())
				}
				a.splat(scale, s, 0)
				for i := range points {
					a.splat(value, reg(i), 0)
					a.advance(reg(i), 8)
					if !distances {
						a.do(sub, value, value, scale)
					}
					for h := range parts {
						if distances {
							a.do(sub, 13+h, value, 8+h)
							a.do(mul, 13+h, 13+h, scale)
							a.do(addMul, vec(i)*parts+h, 13+h, 13+h)
						} else {
							a.do(addMul, vec(i)*parts+h, value, 8+h)
						}
					}
				}
				a.advance(y, column)
				a.advance(s, 8)
			})
			for v := range vec(points) * parts {
				if distances {
					a.do(lesser, v, limit, v)
				}
				a.store(v, dst, int(v)*a.bytes())
			}
			a.advance(dst, points*column)
		})
	}
}

func moments(a *asm) {
	const (
		w, px, ps, qx, qs, count, t reg = 0, 1, 2, 3, 4, 5, 6
		py, qy, scale, p, q         vec = 4, 6, 9, 10, 11
		sums                            = 4
	)
	parts := vec(a.parts())
	for _, v := range []vec{py, qy} {
		a.get(t, map[vec]string{py: "py", qy: "qy"}[v])
		for h := range parts {
			a.load(v+h, t, int(h)*a.bytes())
		}
	}
	a.splatArg(scale, a.arg("s"))
	a.get(w, "w_base")
	a.get(count, "w_len")
	a.get(px, "px_base")
	a.getBytes(ps, "ps")
	a.get(qx, "qx_base")
	a.getBytes(qs, "qs")
	for s := range vec(sums) {
		a.zero(s)
	}
	for _, points := range []int{sums / a.parts(), 1} {
		a.loop(count, 8*points, func() {
			for i := range points {
				a.splat(p, px, 0)
				a.splat(q, qx, 0)
				a.advanceBy(px, ps)
				a.advanceBy(qx, qs)
				for h := range parts {
					a.load(14, w, i*column+int(h)*a.bytes())
					a.do(sub, 12, p, py+h)
					a.do(sub, 13, q, qy+h)
					a.do(mul, 12, 12, scale)
					a.do(mul, 12, 12, 14)
					a.do(addMul, vec(i)*parts+h, 12, 13)
				}
			}
			a.advance(w, points*column)
		})
	}
	fold(a, sums)
	for h := range parts {
		a.do(mul, h, h, scale)
	}
	a.get(t, "sum")
	addInto(a, t)
}
