package chol

import "github.com/krige-go/krige/internal/simd"

// SolveVec sets dst to A⁻¹·b, in 2n² operations.
func (f *Factor) SolveVec(dst, b []float64) []float64 { return f.solveVec(dst, b, sweep{true, true}) }

// ForwardVec sets dst to L⁻¹·b.
func (f *Factor) ForwardVec(dst, b []float64) []float64 {
	return f.solveVec(dst, b, sweep{forward: true})
}

// BackwardVec sets dst to L⁻ᵀ·b.
func (f *Factor) BackwardVec(dst, b []float64) []float64 {
	return f.solveVec(dst, b, sweep{backward: true})
}

func (f *Factor) solveVec(x, b []float64, s sweep) []float64 {
	f.checkRows("the right-hand side", len(b))
	if x == nil {
		x = make([]float64, f.n)
	}
	f.checkRows("the destination", len(x))
	copy(x, b)
	if s.forward {
		f.forwardVec(x)
	}
	if s.backward {
		f.backwardVec(x)
	}
	return x
}

func (f *Factor) forwardVec(x []float64) {
	for p, panel := range f.panels {
		row, rows := span(p, f.n)
		var sum simd.Lanes
		simd.AddMulVec(&sum, panel, x[:row])
		l, inv := simd.TileAt(panel, p), &f.rows[p].inv
		for j, b := range x[row : row+rows] {
			v := (b - sum[j]) * inv[j]
			x[row+j] = v
			for r := j + 1; r < width; r++ {
				sum[r] += l[j*width+r] * v
			}
		}
	}
}

func (f *Factor) backwardVec(x []float64) {
	for p := len(f.panels) - 1; p >= 0; p-- {
		row, rows := span(p, f.n)
		var v simd.Lanes
		l, inv := simd.TileAt(f.panels[p], p), &f.rows[p].inv
		for j := rows - 1; j >= 0; j-- {
			b := x[row+j]
			for r := rows - 1; r > j; r-- {
				b -= l[j*width+r] * v[r]
			}
			v[j] = b * inv[j]
			x[row+j] = v[j]
		}
		simd.SubMulVec(x[:row], f.panels[p], &v)
	}
}
