package simd

// Pairs sets some points against eight others.
type Pairs struct {
	X      []float64 // the points, row-major
	Stride int
	Y      []float64 // the eight, as a panel
}

// farthest bounds a sum, so that a polynomial in it stays finite.
const farthest = 1e200

// Distances sets dst[8i+r] to Σ ((x_i - y_r)·scale)², or farthest if that is less.
func Distances(dst []float64, p Pairs, scale []float64) { p.sum(distances, dst, scale) }

// Differences sets dst[8i+r] to Σ (x_i - y_r)·scale, held within ±farthest.
func Differences(dst []float64, p Pairs, scale []float64) { p.sum(differences, dst, scale) }

// Products sets dst[8i+r] to (x_i - center)·y_r.
func Products(dst []float64, p Pairs, center []float64) { p.sum(products, dst, center) }

// A term is what each column adds to a pair's sum.
type term int

const ( // in the generator's order
	distances term = iota
	differences
	products
)

func (p Pairs) sum(kind term, dst, s []float64) {
	rows, cols := len(dst)/Width, len(p.Y)/Width
	if rows == 0 {
		return
	}
	if cols == 0 {
		clear(dst)
		return
	}
	checkMatrix(p.X, rows, cols, p.Stride)
	s = s[:cols]
	step := max(4, span/cols&^3)
	for i := 0; i < rows; i += step {
		out, x := dst[i*Width:min(i+step, rows)*Width], p.X[i*p.Stride:]
		if useAsm {
			pairsAsm(kind, out, x, p.Stride, p.Y, s)
		} else {
			pairsGo(kind, out, x, p.Stride, p.Y, s)
		}
	}
}

func pairsGo(kind term, dst, x []float64, stride int, y, s []float64) {
	switch kind {
	case distances:
		distancesGo(dst, x, stride, y, s)
	case differences:
		differencesGo(dst, x, stride, y, s)
	case products:
		productsGo(dst, x, stride, y, s)
	}
}

// The Go forms spell out the lanes, since a loop over them would keep their sums in memory.

func distancesGo(dst, x []float64, stride int, y, scale []float64) {
	for i := range len(dst) / Width {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for c, v := range x[i*stride:][:len(scale)] {
			s, u := scale[c], (*Lanes)(y[c*Width:])
			d0, d1, d2, d3 := (v-u[0])*s, (v-u[1])*s, (v-u[2])*s, (v-u[3])*s
			s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
			d4, d5, d6, d7 := (v-u[4])*s, (v-u[5])*s, (v-u[6])*s, (v-u[7])*s
			s4, s5, s6, s7 = s4+d4*d4, s5+d5*d5, s6+d6*d6, s7+d7*d7
		}
		storeWithin((*Lanes)(dst[i*Width:]), s0, s1, s2, s3, s4, s5, s6, s7)
	}
}

func differencesGo(dst, x []float64, stride int, y, scale []float64) {
	for i := range len(dst) / Width {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for c, v := range x[i*stride:][:len(scale)] {
			s, u := scale[c], (*Lanes)(y[c*Width:])
			s0, s1, s2, s3 = s0+(v-u[0])*s, s1+(v-u[1])*s, s2+(v-u[2])*s, s3+(v-u[3])*s
			s4, s5, s6, s7 = s4+(v-u[4])*s, s5+(v-u[5])*s, s6+(v-u[6])*s, s7+(v-u[7])*s
		}
		storeWithin((*Lanes)(dst[i*Width:]), s0, s1, s2, s3, s4, s5, s6, s7)
	}
}

// storeWithin holds each sum within ±farthest.
func storeWithin(out *Lanes, s0, s1, s2, s3, s4, s5, s6, s7 float64) {
	out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = s0, s1, s2, s3, s4, s5, s6, s7
	if s0*s0+s1*s1+s2*s2+s3*s3+s4*s4+s5*s5+s6*s6+s7*s7 <= farthest {
		return
	}
	for r, sum := range out {
		out[r] = max(-farthest, min(sum, farthest))
	}
}

func productsGo(dst, x []float64, stride int, y, center []float64) {
	for i := range len(dst) / Width {
		var s0, s1, s2, s3, s4, s5, s6, s7 float64
		for c, v := range x[i*stride:][:len(center)] {
			d, u := v-center[c], (*Lanes)(y[c*Width:])
			s0, s1, s2, s3 = s0+d*u[0], s1+d*u[1], s2+d*u[2], s3+d*u[3]
			s4, s5, s6, s7 = s4+d*u[4], s5+d*u[5], s6+d*u[6], s7+d*u[7]
		}
		out := (*Lanes)(dst[i*Width:])
		out[0], out[1], out[2], out[3], out[4], out[5], out[6], out[7] = s0, s1, s2, s3, s4, s5, s6, s7
	}
}

// Moments sets dst[8c+r] to Σ_i w[8i+r] times the scaled difference of p's
// points i and r in column c, times the same of q's.
func Moments(dst, w []float64, p, q Pairs, scale []float64) {
	rows, cols := len(w)/Width, len(p.Y)/Width
	clear(dst[:cols*Width])
	if rows == 0 {
		return
	}
	checkMatrix(p.X, rows, cols, p.Stride)
	checkMatrix(q.X, rows, cols, q.Stride)
	const step = span / Width
	for i := 0; i < rows; i += step {
		w := w[i*Width : min(i+step, rows)*Width]
		for c := range cols {
			sum, py, qy := (*Lanes)(dst[c*Width:]), (*Lanes)(p.Y[c*Width:]), (*Lanes)(q.Y[c*Width:])
			if px, qx := p.X[i*p.Stride+c:], q.X[i*q.Stride+c:]; useAsm {
				momentsAsm(sum, w, px, p.Stride, py, qx, q.Stride, qy, scale[c])
			} else {
				momentsGo(sum, w, px, p.Stride, py, qx, q.Stride, qy, scale[c])
			}
		}
	}
}

func momentsGo(sum *Lanes, w, px []float64, ps int, py *Lanes, qx []float64, qs int, qy *Lanes, s float64) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for i := range len(w) / Width {
		p, q, u := px[i*ps], qx[i*qs], (*Lanes)(w[i*Width:])
		s0 += (p - py[0]) * s * u[0] * (q - qy[0])
		s1 += (p - py[1]) * s * u[1] * (q - qy[1])
		s2 += (p - py[2]) * s * u[2] * (q - qy[2])
		s3 += (p - py[3]) * s * u[3] * (q - qy[3])
		s4 += (p - py[4]) * s * u[4] * (q - qy[4])
		s5 += (p - py[5]) * s * u[5] * (q - qy[5])
		s6 += (p - py[6]) * s * u[6] * (q - qy[6])
		s7 += (p - py[7]) * s * u[7] * (q - qy[7])
	}
	for r, total := range [...]float64{s0, s1, s2, s3, s4, s5, s6, s7} {
		sum[r] += total * s
	}
}
