package simd

import "math"

// pivots holds, for each column of a tile, its pivot, root and reciprocal root.
// The assembly stores each as a whole vector.
type pivots [Width][3][4]float64

// Factor overwrites t with the Cholesky factor of its lower triangle, and sets inv
// to the reciprocals of its diagonal. It returns the first column whose pivot is
// not positive and finite, with that pivot, or else Width.
func Factor(t *Tile, inv *Lanes) (column int, pivot float64) {
	var out pivots
	if useAsm {
		factorAsm(t, &out)
	} else {
		factorGo(t, &out)
	}
	for j := range out {
		if pivot := out[j][0][0]; !(pivot > 0 && pivot <= math.MaxFloat64) {
			return j, pivot
		}
		t[j*Width+j], inv[j] = out[j][1][0], out[j][2][0]
	}
	return Width, 0
}

func factorGo(t *Tile, out *pivots) {
	for j := range Width {
		sum := columnGo(t[:j*Width], t[j:], Width)
		pivot := t[j*Width+j] - sum[j]
		root := math.Sqrt(pivot)
		out[j][0][0], out[j][1][0], out[j][2][0] = pivot, root, 1/root
		finishColumn(t, j, sum, 1/root, 0)
		clear(t[j*Width:][:j])
	}
}

// Forward sets x to x·l⁻ᵀ, for a lower triangle l whose diagonal is 1/inv.
// It stores results smaller than floor as 0.
func Forward(x, l *Tile, inv *Lanes, floor float64) {
	if useAsm {
		forwardAsm(x, l, inv, floor)
	} else {
		forwardGo(x, l, inv, floor)
	}
}

// Backward is Forward with l⁻¹ for l⁻ᵀ.
func Backward(x, l *Tile, inv *Lanes, floor float64) {
	if useAsm {
		backwardAsm(x, l, inv, floor)
	} else {
		backwardGo(x, l, inv, floor)
	}
}

func forwardGo(x, l *Tile, inv *Lanes, floor float64) {
	for j := range Width {
		finishColumn(x, j, columnGo(x[:j*Width], l[j:], Width), inv[j], floor)
	}
}

func backwardGo(x, l *Tile, inv *Lanes, floor float64) {
	for j := Width - 1; j >= 0; j-- {
		finishColumn(x, j, columnGo(x[(j+1)*Width:], l[j*Width+j+1:], 1), inv[j], floor)
	}
}

func finishColumn(x *Tile, j int, sum Lanes, inv, floor float64) {
	out := (*Lanes)(x[j*Width:])
	for r, s := range sum {
		v := (out[r] - s) * inv
		if math.Abs(v) < floor {
			v = 0
		}
		out[r] = v
	}
}
