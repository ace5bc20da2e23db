package simd

// A Sparse is the pattern of a small sparse matrix, whose values come with each product.
type Sparse struct {
	program                []int // for each row a count, and then each entry's offsets in bytes
	width                  int
	dstLen, values, srcLen int
}

// An Entry is a column of a Sparse, and the index of its value.
type Entry struct{ Column, Value int }

// NewSparse lists the entries of each row. It will multiply row-major matrices of
// this width, which must be a multiple of 4.
func NewSparse(rows [][]Entry, width int) *Sparse {
	if width%4 != 0 {
		panic("simd: width not a multiple of 4")
	}
	s := &Sparse{width: width, dstLen: len(rows) * width}
	for _, row := range rows {
		s.program = append(s.program, len(row))
		for _, e := range row {
			s.program = append(s.program, 8*e.Column*width, 8*e.Value)
			s.values, s.srcLen = max(s.values, e.Value+1), max(s.srcLen, (e.Column+1)*width)
		}
	}
	return s
}

// Mul sets dst to s·src. A row of dst may share memory with a row of src that only
// its own first entry reads.
func (s *Sparse) Mul(dst, values, src []float64) {
	switch {
	case len(dst) < s.dstLen || len(values) < s.values || len(src) < s.srcLen:
		panic("simd: matrix outside its slice")
	case useAsm:
		sparseAsm(dst, values, src, s.program, s.width)
	default:
		sparseGo(dst, values, src, s.program, s.width)
	}
}

func sparseGo(dst, values, src []float64, program []int, width int) {
	for ; len(program) > 0; dst, program = dst[width:], program[1+2*program[0]:] {
		entries, out := program[1:][:2*program[0]], dst[:width]
		if len(entries) == 0 {
			clear(out)
		}
		for e := 0; e < len(entries); e += 4 { // two at a time, to halve the stores
			a, u := src[entries[e]>>3:][:width], values[entries[e+1]>>3]
			b, v := a, 0.0
			if e+2 < len(entries) {
				b, v = src[entries[e+2]>>3:][:width], values[entries[e+3]>>3]
			}
			for j := 0; j+4 <= width; j += 4 {
				x, y, to := (*[4]float64)(a[j:j+4]), (*[4]float64)(b[j:j+4]), (*[4]float64)(out[j:j+4])
				s0, s1, s2, s3 := u*x[0]+v*y[0], u*x[1]+v*y[1], u*x[2]+v*y[2], u*x[3]+v*y[3]
				if e > 0 {
					s0, s1, s2, s3 = s0+to[0], s1+to[1], s2+to[2], s3+to[3]
				}
				to[0], to[1], to[2], to[3] = s0, s1, s2, s3
			}
		}
	}
}
