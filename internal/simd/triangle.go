package simd

import "math"

// Factor overwrites t with the Cholesky factor of its lower triangle, and sets inv to the
// reciprocals of its diagonal. Past so many rows, t must be the identity. Factor returns
// the first column whose pivot is not positive and finite, with that pivot, or else Width.
func Factor(t *Tile, inv *Lanes, rows int) (column int, pivot float64) {
	const leastRows = 6 // for which the whole tile's chain of divisions is the quicker
	var pivots Lanes
	if useAsm && rows >= leastRows {
		factorAsm(t, inv, &pivots, rows)
	} else {
		factorGo(t, inv, &pivots, rows)
	}
	for j, pivot := range pivots[:rows] {
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return j, pivot
		}
		t[j*Width+j] = math.Sqrt(pivot) // with one rounding
	}
	return Width, 0
}

func factorGo(t *Tile, inv, pivots *Lanes, rows int) {
	*inv = Lanes{1, 1, 1, 1, 1, 1, 1, 1}
	for j := range rows {
		column := (*Lanes)(t[j*Width:])
		pivots[j] = column[j]
		inv[j] = 1 / math.Sqrt(column[j])
		for k := j + 1; k < rows; k++ {
			later, ratio := (*Lanes)(t[k*Width:]), column[k]/pivots[j]
			for r := k; r < rows; r++ {
				later[r] -= ratio * column[r]
			}
			later[j] = 0
			column[k] *= inv[j]
		}
	}
}

// Forward sets x to x·l⁻ᵀ, for a lower triangle l whose diagonal is 1/inv.
// It rounds results to about a multiple of floor, so those far below become 0.
func Forward(x, l *Tile, inv *Lanes, floor float64) {
	if useAsm {
		forwardAsm(x, l, inv, floor*0x1p52)
	} else {
		forwardGo(x, l, inv, floor*0x1p52)
	}
}

// Backward is Forward with l⁻¹ for l⁻ᵀ.
func Backward(x, l *Tile, inv *Lanes, floor float64) {
	if useAsm {
		backwardAsm(x, l, inv, floor*0x1p52)
	} else {
		backwardGo(x, l, inv, floor*0x1p52)
	}
}

// Adding grain and taking it away again drops whatever is below its last bit.
func forwardGo(x, l *Tile, inv *Lanes, grain float64) {
	for r := range Width {
		x0 := x[r] * inv[0]
		x1 := (x[8+r] - x0*l[1]) * inv[1]
		x2 := (x[16+r] - x0*l[2] - x1*l[10]) * inv[2]
		x3 := (x[24+r] - x0*l[3] - x1*l[11] - x2*l[19]) * inv[3]
		x4 := (x[32+r] - x0*l[4] - x1*l[12] - x2*l[20] - x3*l[28]) * inv[4]
		x5 := (x[40+r] - x0*l[5] - x1*l[13] - x2*l[21] - x3*l[29] - x4*l[37]) * inv[5]
		x6 := (x[48+r] - x0*l[6] - x1*l[14] - x2*l[22] - x3*l[30] - x4*l[38] - x5*l[46]) * inv[6]
		x7 := (x[56+r] - x0*l[7] - x1*l[15] - x2*l[23] - x3*l[31] - x4*l[39] - x5*l[47] - x6*l[55]) * inv[7]
		x[r], x[8+r], x[16+r], x[24+r] = x0+grain-grain, x1+grain-grain, x2+grain-grain, x3+grain-grain
		x[32+r], x[40+r], x[48+r], x[56+r] = x4+grain-grain, x5+grain-grain, x6+grain-grain, x7+grain-grain
	}
}

func backwardGo(x, l *Tile, inv *Lanes, grain float64) {
	for j := Width - 1; j >= 0; j-- {
		for r, sum := range columnGo(x[(j+1)*Width:], l[j*Width+j+1:], 1) {
			x[j*Width+r] = (x[j*Width+r]-sum)*inv[j] + grain - grain
		}
	}
}
