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

// Mul sets dst to s·src. They may overlap if no row is read after it is written.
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
		entries := program[1:][:2*program[0]]
		for j := 0; j < width; j += 4 {
			var s0, s1, s2, s3 float64
			for e := 1; e < len(entries); e += 2 {
				row, v := (*[4]float64)(src[entries[e-1]>>3+j:]), values[entries[e]>>3]
				s0, s1, s2, s3 = s0+v*row[0], s1+v*row[1], s2+v*row[2], s3+v*row[3]
			}
			*(*[4]float64)(dst[j:]) = [4]float64{s0, s1, s2, s3}
		}
	}
}
