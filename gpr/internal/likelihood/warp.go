package likelihood

import (
	"cmp"
	"math"
	"slices"
)

// A Warp is the map z = asinh((y - Center)/Width), under which a skewed y is
// Gaussian. It is straight near its center and a logarithm far from it, yet
// takes any y. Predictions go back through a Curve. The zero value is z = y.
type Warp struct{ Center, Width float64 }

// Identity reports whether z is y.
func (w Warp) Identity() bool { return w.Width == 0 }

// Apply returns z and dz/dy.
func (w Warp) Apply(y float64) (z, slope float64) {
	if w.Identity() {
		return y, 1
	}
	return math.Asinh((y - w.Center) / w.Width), 1 / math.Hypot(y-w.Center, w.Width)
}

// Undo turns values of z into y, in place.
func (w Warp) Undo(values []float64) []float64 {
	whole := Curve{Warp: w, Low: math.Inf(-1), High: math.Inf(1)}
	for i, z := range values {
		values[i] = whole.Undo(z)
	}
	return values
}

// Following returns the warp that stands to some new values as w does to the old.
func (w Warp) Following(old, values []float64) Warp {
	if w.Identity() {
		return w
	}
	oldLow, low := slices.Min(old), slices.Min(values)
	ratio := cmp.Or((slices.Max(values)-low)/(slices.Max(old)-oldLow), 1)
	return Warp{Center: low + ratio*(w.Center-oldLow), Width: ratio * w.Width}
}
