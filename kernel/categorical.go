package kernel

import "github.com/krige-go/krige/internal/simd"

// categorical is exp(-Σ_c rate_c·[x_c ≠ y_c]).
type categorical struct{ rate []float64 }

func buildCategorical(n *node) (engine, float64) {
	return &categorical{reciprocals(1, n.effective(0))}, 1
}

// simd.Distances saturates at saturated, and the scale saturating takes every
// difference there, so together they test for inequality.
const saturated = 1e200

var saturating = []float64{1e300}

func (k *categorical) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	differs := t.buffer()
	clear(dst)
	for c := range t.columns {
		t.column(c).distances(differs, saturating)
		simd.AddScaled(dst, differs, at(k.rate, c)/saturated)
	}
	simd.Exp(dst, dst, -1)
	multiply(dst, factor)
}

// derive adds nothing along a motion, since codes have no slope.
func (k *categorical) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	weighted, differs := t.buffer(), t.buffer()
	k.values(weighted, t, factor)
	simd.Mul(weighted, weighted, w)
	for c := 0; c < t.columns && out.params != nil; c++ {
		t.column(c).distances(differs, saturating)
		multiply(differs, 1/saturated)
		out.params[min(c, len(k.rate)-1)] += at(k.rate, c) * simd.Dot(weighted, differs)
	}
	return total(weighted)
}
