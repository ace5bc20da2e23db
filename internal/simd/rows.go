package simd

// RowDots sets dst[i] to the dot product of x with row i of a, which is row-major. The
// three must not overlap.
func RowDots(dst, a []float64, stride int, x []float64) {
	rows, cols := len(dst), len(x)
	switch {
	case cols < 4: // which no call repays
		for i := range dst {
			sum := 0.0
			for j, v := range x {
				sum += a[i*stride+j] * v
			}
			dst[i] = sum
		}
	case !useAsm || cols > span:
		rowDotsGo(dst, a, stride, x)
	case len(a) <= span:
		checkMatrix(a, rows, cols, stride)
		rowDotsAsm(dst, a, stride, x)
	default:
		checkMatrix(a, rows, cols, stride)
		step := max(4, span/cols&^3)
		for i := 0; i < rows; i += step {
			rowDotsAsm(dst[i:min(i+step, rows)], a[i*stride:], stride, x)
		}
	}
}

func rowDotsGo(dst, a []float64, stride int, x []float64) {
	for i := range dst {
		dst[i] = Dot(x, a[i*stride:])
	}
}

// Dot returns Σ a[i]·b[i], over the length of a.
func Dot(a, b []float64) float64 {
	const leastLength = 4 * Width // that repays a call
	if len(a) < leastLength || !useAsm {
		return dotGo(a, b)
	}
	var s Lanes
	whole := len(a) / Width * Width
	AddDots(&s, a[:whole], b)
	return ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7])) + dotGo(a[whole:], b[whole:])
}

func dotGo(a, b []float64) float64 {
	var s0, s1, s2, s3 float64
	b = b[:len(a)]
	for len(a) >= 4 && len(b) >= 4 {
		s0, s1, s2, s3 = s0+a[0]*b[0], s1+a[1]*b[1], s2+a[2]*b[2], s3+a[3]*b[3]
		a, b = a[4:], b[4:]
	}
	for i, v := range a {
		s0 += v * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}
