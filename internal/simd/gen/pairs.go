package main

import "math"

// A term is what each column adds to a pair's sum, in the order of simd's constants.
type term int

const (
	distances term = iota
	differences
	products
)

func pairs(a *asm) {
	for kind := range products + 1 {
		a.when("kind", int(kind), func() { sumPairs(a, kind) })
	}
}

// sumPairs sets four points at a time against eight others.
func sumPairs(a *asm, kind term) {
	const (
		dst, x, stride, rows, y, s, count, table reg = 4, 5, 6, 7, 8, 9, 10, 11
		others, scale, most, value, gap, least   vec = 8, 10, 11, 12, 13, 15
		farthest                                     = 1e200
	)
	parts := vec(a.parts())
	a.get(dst, "dst_base")
	a.get(x, "x_base")
	a.getBytes(stride, "stride")
	a.get(rows, "dst_len")
	a.word(table, "$constants<>(SB)")
	a.splat(most, table, a.constant(math.Float64bits(farthest)))
	a.splat(least, table, a.constant(math.Float64bits(-farthest)))
	addTerm := func(sum, h vec) {
		switch kind {
		case distances:
			a.do(sub, gap+h, value, others+h)
			a.do(mul, gap+h, gap+h, scale)
			a.do(addMul, sum, gap+h, gap+h)
		case differences:
			a.do(sub, gap+h, value, others+h)
			a.do(addMul, sum, gap+h, scale)
		case products:
			a.do(addMul, sum, value, others+h)
		}
	}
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
					a.load(others+h, y, int(h)*a.bytes())
				}
				a.splat(scale, s, 0)
				for i := range points {
					a.splat(value, reg(i), 0)
					a.advance(reg(i), 8)
					if kind == products {
						a.do(sub, value, value, scale)
					}
					for h := range parts {
						addTerm(vec(i)*parts+h, h)
					}
				}
				a.advance(y, column)
				a.advance(s, 8)
			})
			for v := range vec(points) * parts {
				if kind != products {
					a.do(lesser, v, most, v)
				}
				if kind == differences {
					a.do(larger, v, least, v)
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
