package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// warp gives its part monotonically warped columns.
type warp struct {
	part   *node
	curves []curve // one for each column, or one for all
	bends  int     // the number of its own parameters
}

// A curve maps x = origin + span·u to origin + span·f(u), where
// f(u) = log(1 + b·u)/a on [0, 1] and b = eᵃ - 1. A bend below 1 is its
// reciprocal seen from the other end of the range, so a ≥ 0 and nothing is singular.
type curve struct{ origin, span, a, b float64 }

func buildWarp(n *node) (engine, float64) {
	bend, low, high := n.effective(0), n.effective(1), n.effective(2)
	k := &warp{part: n.parts[0], bends: len(bend), curves: make([]curve, max(len(bend), len(low), len(high)))}
	for c := range k.curves {
		origin, end, a := at(low, c), at(high, c), math.Log(at(bend, c))
		if a < 0 {
			origin, end, a = end, origin, -a
		}
		k.curves[c] = curve{origin, end - origin, a, math.Expm1(a)}
	}
	return k, k.part.level
}

// apply warps x in place. It multiplies speed by the slope of the warp, and sets
// tangent to the derivative in log bend, unless they are nil.
func (f curve) apply(x, speed, tangent []float64, s *scratch) {
	if math.Abs(f.span) < smallestParam || f.a == 0 && tangent == nil {
		clear(tangent)
		return
	}
	defer s.release(s.used)
	u, beyond, rise, slope := s.take(len(x)), s.take(len(x)), s.take(len(x)), s.take(len(x))
	simd.Affine(beyond, x, 1, -f.origin)
	simd.Affine(u, beyond, 1/f.span, 0)
	clear(beyond)
	for i, v := range u {
		if v < 0 {
			u[i], beyond[i] = 0, v
		} else if v > 1 {
			u[i], beyond[i] = 1, v-1
		}
	}
	steepest := 1.0 // f′(0)
	if f.a > 0 {
		steepest = f.b / f.a
		simd.Log1p(rise, u, f.b)
		multiply(rise, 1/f.a)
	}
	simd.Affine(slope, u, f.b/steepest, 1/steepest)
	simd.Div(slope, ones[:len(x)], slope)
	simd.Mul(beyond, beyond, slope)
	if speed != nil {
		simd.Mul(speed, speed, slope)
	}
	if tangent != nil {
		// With m = eᵃu/(1 + b·u), ∂f/∂a = (m - f)/a and ∂log f′/∂a = eᵃ/b - 1/a - m.
		// Both cancel for a small a, where their series take over.
		m, lead := slope, 0.5+f.a/12
		simd.MulQuadratic(m, slope, u, 0, (1+f.b)/steepest, 0)
		if f.a < 1e-5 {
			simd.MulQuadratic(tangent, u, u, 0.5+f.a/3, -0.5-f.a, 2*f.a/3)
		} else {
			lead = 1 + 1/f.b - 1/f.a
			simd.Affine(tangent, m, 1/f.a, 0)
			simd.AddScaled(tangent, rise, -1/f.a)
		}
		simd.Affine(m, m, -1, lead)
		simd.AddMul(tangent, beyond, m)
		multiply(tangent, math.Abs(f.span)) // from the other end, both a and span change sign
	}
	if f.a > 0 {
		simd.AddScaled(rise, beyond, 1)
		simd.Affine(x, rise, f.span, f.origin)
	}
}

func (k *warp) curve(c int) curve { return k.curves[min(c, len(k.curves)-1)] }

// warped returns the tile that the part sees, in scratch.
func (k *warp) warped(t tile) tile {
	points := t.toSheet(t.Pairs)
	for c := range t.columns {
		k.curve(c).apply(points.column(c), nil, nil, t.scratch)
	}
	return t.with(t.fromSheet(points))
}

func (k *warp) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.part.engine.values(dst, k.warped(t), factor)
}

func (k *warp) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	k.part.diagonal(dst, k.warped(t))
}

// derive is asked for parameters or for a motion, never both: only an enclosing
// warp could want both, and warps do not nest.
func (k *warp) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	points, inner := t.toSheet(t.Pairs), out.slice(0, k.part.count)
	var motion sheet
	if out.along != nil {
		motion = t.toSheet(out.motion)
		for c := range t.columns {
			k.curve(c).apply(points.column(c), motion.column(c), nil, t.scratch)
		}
	} else {
		motion, inner.along = t.newSheet(t.columns), t.zeros(len(t.Y))
		for c := range t.columns {
			k.curve(c).apply(points.column(c), nil, motion.column(c), t.scratch)
		}
	}
	inner.motion = t.fromSheet(motion)
	result := k.part.engine.derive(inner, w, t.with(t.fromSheet(points)), factor)
	if out.params != nil {
		addLanes(out.params[k.part.count:][:k.bends], inner.along)
	}
	return result
}
