package simd

import "math"

// Each function here works element by element, over the length of dst, which
// may be the same slice as an input. An element's result does not depend on its
// position.

// Exp sets dst to exp(scale·x). Results under about 1e-100 are 0, so that they
// and their products never become subnormal numbers, which are slow.
func Exp(dst, x []float64, scale float64) { apply(exp, dst, x, x, scale, 0, 0) }

// Log1p sets dst to log(1 + scale·x), for scale·x above -1 and up to 1e300.
func Log1p(dst, x []float64, scale float64) { apply(log1p, dst, x, x, scale, 0, 0) }

// SinPi sets dst to sin(π·scale·x).
func SinPi(dst, x []float64, scale float64) { apply(sinPi, dst, x, x, scale, 0, 0) }

// AddSineSquared adds scale·sin²(π·x) to dst.
func AddSineSquared(dst, x []float64, scale float64) { apply(addSineSquared, dst, x, x, scale, 0, 0) }

// Atan sets dst to the inverse tangent of x, which may be infinite.
func Atan(dst, x []float64) { apply(atan, dst, x, x, 0, 0, 0) }

// AtLeast sets dst to max(x, floor).
func AtLeast(dst, x []float64, floor float64) { apply(atLeast, dst, x, x, floor, 0, 0) }

// Sqrt sets dst to √x.
func Sqrt(dst, x []float64) { apply(sqrt, dst, x, x, 0, 0, 0) }

// Mul sets dst to a·b.
func Mul(dst, a, b []float64) { apply(mul, dst, a, b, 0, 0, 0) }

// Div sets dst to a/b.
func Div(dst, a, b []float64) { apply(div, dst, a, b, 0, 0, 0) }

// AddMul adds a·b to dst.
func AddMul(dst, a, b []float64) { apply(addMul, dst, a, b, 0, 0, 0) }

// AddScaled adds scale·a to dst.
func AddScaled(dst, a []float64, scale float64) { ScaledSum(dst, a, dst, scale) }

// ScaledSum sets dst to scale·a + b.
func ScaledSum(dst, a, b []float64, scale float64) { apply(addScaled, dst, a, b, scale, 0, 0) }

// Affine sets dst to scale·a + shift.
func Affine(dst, a []float64, scale, shift float64) { apply(affine, dst, a, a, scale, shift, 0) }

// MulQuadratic sets dst to a·(c0 + c1·s + c2·s²).
func MulQuadratic(dst, a, s []float64, c0, c1, c2 float64) {
	apply(mulQuadratic, dst, a, s, c0, c1, c2)
}

// Clear is the built-in clear, which for long slices takes an instruction that
// is slow on some CPUs.
func Clear(dst []float64) { apply(zero, dst, dst, dst, 0, 0, 0) }

// RootDecay sets root to √x and dst to Exp(-root). Together they keep the divider
// and the multipliers busy at once. Only one of the two may be x.
func RootDecay(dst, root, x []float64) { apply(rootExp, dst, x, root, -1, 0, 0) }

type formula int

const ( // in the generator's order
	exp formula = iota
	log1p
	sinPi
	sqrt
	mul
	div
	addMul
	addScaled
	affine
	mulQuadratic
	zero
	rootExp
	atLeast
	atan
	addSineSquared
)

func apply(f formula, dst, a, b []float64, c0, c1, c2 float64) {
	const step = Width // the assembly takes whole steps
	if len(a) < len(dst) || len(b) < len(dst) {
		panic("simd: input shorter than its result")
	}
	if !useAsm {
		applyGo(f, dst, a, b, c0, c1, c2)
		return
	}
	whole := len(dst) / step * step
	for i := 0; i < whole; i += span {
		applyAsm(f, dst[i:min(i+span, whole)], a[i:], b[i:], c0, c1, c2)
	}
	if whole < len(dst) {
		var tail [3][step]float64
		for i, v := range dst[whole:] {
			tail[0][i], tail[1][i], tail[2][i] = v, a[whole+i], b[whole+i]
		}
		applyAsm(f, tail[0][:], tail[1][:], tail[2][:], c0, c1, c2)
		if copy(dst[whole:], tail[0][:]); f == rootExp {
			copy(b[whole:len(dst)], tail[2][:])
		}
	}
}

func applyGo(f formula, dst, a, b []float64, c0, c1, c2 float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	switch f {
	case exp:
		expGo(dst, a, c0)
	case rootExp:
		applyGo(sqrt, b, a, a, 0, 0, 0)
		expGo(dst, b, c0)
	case zero:
		clear(dst)
	case log1p:
		for i, x := range a {
			dst[i] = math.Log1p(min(c0*x, 1e300))
		}
	case sinPi:
		for i, x := range a {
			t := float64(c0 * x)
			whole := math.RoundToEven(t)
			odd := math.Abs(whole - 2*math.RoundToEven(whole/2))
			dst[i] = (1 - 2*odd) * sinPiGo(t-whole)
		}
	case atan:
		for i, x := range a {
			dst[i] = math.Atan(x)
		}
	case addSineSquared:
		for i, x := range a {
			sine := sinPiGo(x - math.RoundToEven(x))
			dst[i] += c0 * (sine * sine)
		}
	case atLeast:
		for i, x := range a {
			dst[i] = max(x, c0)
		}
	case sqrt:
		for i, x := range a {
			dst[i] = math.Sqrt(x)
		}
	case mul:
		for i, x := range a {
			dst[i] = x * b[i]
		}
	case div:
		for i, x := range a {
			dst[i] = x / b[i]
		}
	case addMul:
		for i, x := range a {
			dst[i] += x * b[i]
		}
	case addScaled:
		for i, x := range a {
			dst[i] = c0*x + b[i]
		}
	case affine:
		for i, x := range a {
			dst[i] = c0*x + c1
		}
	case mulQuadratic:
		for i, x := range a {
			dst[i] = x * ((c2*b[i]+c1)*b[i] + c0)
		}
	}
}

// sinPiGo sums the series, for x within ±1/2. It is several times faster than math.Sin.
func sinPiGo(x float64) float64 {
	x *= math.Pi
	s := x * x
	q := s * s // the even and the odd terms are two shorter chains
	even := 1./120 + q*(1./362880+q*(1./6227020800+q*(1./355687428096000+q*(1./51090942171709440000))))
	odd := 1./6 + q*(1./5040+q*(1./39916800+q*(1./1307674368000+q*(1./121645100408832000))))
	return x + x*s*(s*even-odd)
}

var roots = func() (r [64]float64) {
	for i := range r {
		r[i] = math.Exp2(float64(i) / 64)
	}
	return r
}()

// expGo is 2^(n/64)·eʳ, from a table and a short series: several times faster
// than math.Exp.
func expGo(dst, a []float64, scale float64) {
	const ln2High, rounder = 0x1.62e42feep-1, 0x1.8p52
	for i, x := range a {
		switch x = float64(x * scale); {
		case x < -331.5*math.Ln2:
			dst[i] = 0
		case x < 700:
			t := x*(64/math.Ln2) + rounder
			bits, n := math.Float64bits(t), t-rounder
			r := x - n*(ln2High/64) - n*((math.Ln2-ln2High)/64)
			power := math.Float64frombits(math.Float64bits(roots[bits%64]) + bits>>6<<52)
			dst[i] = power + power*(r+r*r*(1./2+r*(1./6+r*(1./24+r*(1./120)))))
		default:
			dst[i] = math.Exp(x)
		}
	}
}
