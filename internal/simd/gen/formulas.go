package main

import (
	"math"
	"slices"
)

// A group is some vectors that take each step together, to hide its latency.
type group []vec

const dstAt, aAt, bAt, tableAt reg = 0, 1, 2, 3

// lanes writes a formula on groups.
type lanes struct {
	a          *asm
	g0, g1, g2 group
	c0, c1, c2 group // the arguments, each in one vector
}

// The constants come first, and then the groups.
const spare, firstArgument, firstGroup vec = 0, 1, 4

// newLanes has groups of so many vectors.
func newLanes(a *asm, size int) lanes {
	var groups, arguments [3]group
	for i := range groups {
		for v := range size {
			groups[i] = append(groups[i], firstGroup+vec(i*size+v))
			arguments[i] = append(arguments[i], firstArgument+vec(i))
		}
	}
	return lanes{a, groups[0], groups[1], groups[2], arguments[0], arguments[1], arguments[2]}
}

func (l lanes) do(o op, d, a, b group) {
	for i := range d {
		l.a.do(o, d[i], a[i], b[i])
	}
}

func (l lanes) load(d group, from reg) {
	for i, v := range d {
		l.a.load(v, from, i*l.a.bytes())
	}
}

func (l lanes) store(s group, to reg) {
	for i, v := range s {
		l.a.store(v, to, i*l.a.bytes())
	}
}

// bits returns a constant, which lasts until the next one.
func (l lanes) bits(b uint64) group {
	l.a.splat(spare, tableAt, l.a.constant(b))
	return slices.Repeat(group{spare}, len(l.g0))
}

func (l lanes) number(x float64) group { return l.bits(math.Float64bits(x)) }

// polynomial sets d to Σ c[i]·xⁱ.
func (l lanes) polynomial(d, x group, c []float64) {
	last := len(c) - 1
	l.do(mul, d, x, l.number(c[last]))
	l.do(add, d, d, l.number(c[last-1]))
	for i := last - 2; i >= 0; i-- {
		l.do(horner, d, x, l.number(c[i]))
	}
}

// series returns n coefficients: first, and then each ratio(i) times the last.
func series(n int, first float64, ratio func(i float64) float64) []float64 {
	c := []float64{first}
	for i := 1; i < n; i++ {
		c = append(c, c[i-1]*ratio(float64(i)))
	}
	return c
}

// formulas are in the order of simd's constants. Each takes a in g0, and leaves
// its result there.
var formulas = []func(lanes){
	exp, log1p, sinPi,
	func(l lanes) { l.do(sqrt, l.g0, l.g0, l.g0) },
	func(l lanes) { l.load(l.g1, bAt); l.do(mul, l.g0, l.g0, l.g1) },
	func(l lanes) { l.load(l.g1, bAt); l.do(div, l.g0, l.g0, l.g1) },
	func(l lanes) { l.load(l.g1, bAt); l.load(l.g2, dstAt); l.do(horner, l.g0, l.g1, l.g2) },
	func(l lanes) { l.load(l.g2, bAt); l.do(horner, l.g0, l.c0, l.g2) },
	func(l lanes) { l.do(horner, l.g0, l.c0, l.c1) },
	func(l lanes) {
		l.load(l.g1, bAt)
		l.do(mul, l.g2, l.g1, l.c2)
		l.do(add, l.g2, l.g2, l.c1)
		l.do(horner, l.g2, l.g1, l.c0)
		l.do(mul, l.g0, l.g0, l.g2)
	},
	func(l lanes) { l.do(xor, l.g0, l.g0, l.g0) },
	func(l lanes) { l.do(sqrt, l.g0, l.g0, l.g0); l.store(l.g0, bAt); exp(l) },
	func(l lanes) { l.do(larger, l.g0, l.c0, l.g0) },
	atan, addSineSquared,
}

// exp is 2ⁿ·eʳ with |r| ≤ ln2/2. The power of two is built with a bias of 332
// rather than 1023, so it is exactly 0 at n = -332; the series makes up the rest.
func exp(l lanes) {
	g0, g1, g2 := l.g0, l.g1, l.g2
	const bias, ln2High = 332, 0x1.62e42feep-1
	const rounder = 0x1.8p52 + bias // adding it leaves n + bias in the low bits
	l.do(mul, g0, g0, l.c0)
	l.do(larger, g0, l.number(-bias*math.Ln2), g0)
	l.do(lesser, g0, l.number(710), g0)
	l.do(mul, g1, g0, l.number(math.Log2E))
	r := l.number(rounder)
	l.do(add, g1, g1, r)
	l.do(sub, g2, g1, r)
	l.do(subMul, g0, g2, l.number(ln2High))
	l.do(subMul, g0, g2, l.number(math.Ln2-ln2High))
	l.do(shl52, g1, g1, g1)
	l.polynomial(g2, g0, series(14, math.Ldexp(1, 1023-bias), func(i float64) float64 { return 1 / i }))
	l.do(mul, g0, g2, g1)
}

// log1p is k·ln2 + 2·atanh(f/(2+f)), where 1+x = 2ᵏ(1+f) and 1+f is within √2 of 1.
func log1p(l lanes) {
	g0, g1, g2 := l.g0, l.g1, l.g2
	l.do(mul, g0, g0, l.c0)
	l.do(lesser, g0, l.number(1e300), g0)
	l.do(add, g1, g0, l.number(1))
	l.do(addInt, g1, g1, l.bits(math.Float64bits(1)-math.Float64bits(math.Sqrt2/2)))
	l.do(shr52, g1, g1, g1) // k + 1023
	l.do(subInt, g2, l.bits(2046), g1)
	l.do(shl52, g2, g2, g2) // 2⁻ᵏ
	l.do(mul, g0, g0, g2)
	l.do(sub, g2, g2, l.number(1))
	l.do(add, g0, g0, g2) // f, without the rounding of 1+x
	l.do(addInt, g1, g1, l.number(0x1p52))
	l.do(sub, g1, g1, l.number(0x1p52+1023))
	l.do(mul, g1, g1, l.number(math.Ln2))
	l.store(g1, dstAt)
	l.do(add, g2, g0, l.number(2))
	l.do(div, g0, g0, g2)
	l.do(mul, g1, g0, g0)
	l.polynomial(g2, g1, series(11, 2, func(i float64) float64 { return (2*i - 1) / (2*i + 1) }))
	l.load(g1, dstAt)
	l.do(horner, g0, g2, g1)
}

// sinPi folds its argument into [-1/2, 1/2], which is exact, and sums the series.
func sinPi(l lanes) {
	g0, g1, g2 := l.g0, l.g1, l.g2
	l.do(mul, g0, g0, l.c0)
	l.do(mul, g1, g0, l.number(0.5))
	l.do(round, g1, g1, g1)
	l.do(subMul, g0, g1, l.number(2))
	l.do(sub, g1, l.number(1), g0)
	l.do(lesser, g0, g1, g0)
	l.do(sub, g1, l.number(-1), g0)
	l.do(larger, g0, g1, g0)
	l.do(mul, g1, g0, g0)
	l.polynomial(g2, g1, series(11, math.Pi, func(i float64) float64 { return -math.Pi * math.Pi / (2 * i * (2*i + 1)) }))
	l.do(mul, g0, g0, g2)
}

// addSineSquared takes the nearest whole number from its argument, and sums the series of
// (1 - cos 2πx)/2, which has no constant term to lose a small x.
func addSineSquared(l lanes) {
	g0, g1, g2 := l.g0, l.g1, l.g2
	l.do(round, g1, g0, g0)
	l.do(sub, g0, g0, g1)
	l.do(mul, g1, g0, g0)
	l.polynomial(g2, g1, series(13, math.Pi*math.Pi, func(i float64) float64 { return -4 * math.Pi * math.Pi / ((2*i + 1) * (2*i + 2)) }))
	l.do(mul, g0, g1, g2)
	l.load(g2, dstAt)
	l.do(horner, g0, l.c0, g2)
}

// atan turns the point (1, x) by the multiple of π/4 that brings it nearest the
// axis, and sums the series of what is left, which is at most tan(π/8).
func atan(l lanes) {
	g0, g1, g2 := l.g0, l.g1, l.g2
	clamp := func(d group, limit float64) {
		l.do(larger, d, l.number(-limit), d)
		l.do(lesser, d, l.number(limit), d)
	}
	signBeyond := func(d group, edge float64) { // or else 0
		l.do(mul, d, g0, l.number(0.5/edge))
		clamp(d, 1)
		l.do(round, d, d, d)
	}
	clamp(g0, 1e100)
	signBeyond(g1, math.Sqrt2-1) // the turn's sine, in proportion
	signBeyond(g2, math.Sqrt2+1)
	l.do(add, g2, g2, g1)
	l.store(g2, dstAt) // the multiple
	l.do(sub, g2, g2, g1)
	l.do(mul, g2, g2, g2)
	l.do(sub, g2, l.number(1), g2) // its cosine
	for i, x := range g0 {
		l.a.do(mul, spare, x, g2[i])
		l.a.do(addMul, g2[i], x, g1[i])
		l.a.do(sub, x, spare, g1[i])
	}
	l.do(div, g0, g0, g2)
	l.do(mul, g1, g0, g0)
	l.polynomial(g2, g1, series(20, 1, func(i float64) float64 { return (1 - 2*i) / (2*i + 1) }))
	l.do(mul, g0, g0, g2)
	l.load(g1, dstAt)
	l.do(addMul, g0, g1, l.number(math.Pi/4))
}

// apply takes the largest groups that the registers hold, and then a column at a time.
func apply(a *asm) {
	const count reg = 4
	a.get(dstAt, "dst_base")
	a.get(aAt, "a_base")
	a.get(bAt, "b_base")
	a.word(tableAt, "$constants<>(SB)")
	a.get(count, "dst_len")
	for i, name := range []string{"c0", "c1", "c2"} {
		a.splatArg(firstArgument+vec(i), a.arg(name))
	}
	for i, formula := range formulas {
		a.when("f", i, func() {
			for _, size := range []int{int(a.vectors) / 4, a.parts()} {
				l := newLanes(a, size)
				a.loop(count, size*a.lanes, func() {
					l.load(l.g0, aAt)
					formula(l)
					l.store(l.g0, dstAt)
					for _, r := range []reg{dstAt, aAt, bAt} {
						a.advance(r, size*a.bytes())
					}
				})
			}
		})
	}
}
