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
	raw, u, rise, m := s.take(len(x)), s.take(len(x)), s.take(len(x)), s.take(len(x))
	simd.Affine(raw, x, 1, -f.origin)
	simd.Affine(u, raw, 1/f.span, 0)
	outside := false
	for i, v := range u {
		if v < 0 || v > 1 {
			u[i], outside = min(max(v, 0), 1), true
		}
	}
	steepest := 1.0 // f′(0), which is eᵃ·f′(1)
	if f.a > 0 {
		steepest = f.b / f.a
		simd.Log1p(rise, u, f.b)
		simd.Affine(x, rise, f.span/f.a, f.origin)
	}
	if speed != nil {
		simd.Affine(m, u, f.a, 1/steepest)
		simd.Div(speed, speed, m)
	}
	// With m = eᵃu/(1 + b·u), ∂f/∂a = (m - f)/a and ∂log f′/∂a = lead - m. Both
	// cancel for a small a, where their series take over. Seen from the other
	// end, a and span change sign together.
	width, lead := math.Abs(f.span), 0.5+f.a/12
	if tangent != nil && f.a < 1e-5 {
		simd.MulQuadratic(tangent, u, u, width*(0.5+f.a/3), width*(-0.5-f.a), width*2*f.a/3)
	} else if tangent != nil {
		lead = 1 + 1/f.b - 1/f.a
		simd.Affine(m, u, f.b/(1+f.b), 1/(1+f.b))
		simd.Div(tangent, u, m)
		simd.AddScaled(tangent, rise, -1/f.a)
		multiply(tangent, width/f.a)
	}
	for i := 0; outside && i < len(x); i++ {
		if end := u[i]; end == 0 || end == 1 { // m is the same as u at the ends
			beyond := (raw[i]/f.span - end) * steepest / (1 + f.b*end)
			if f.a > 0 {
				x[i] += f.span * beyond
			}
			if tangent != nil {
				tangent[i] += width * beyond * (lead - end)
			}
		}
	}
}

func (k *warp) curve(c int) curve { return k.curves[min(c, len(k.curves)-1)] }

func (k *warp) inner(t tile) tile {
	points := t.toSheet(t.Pairs)
	for c := range t.columns {
		k.curve(c).apply(points.column(c), nil, nil, t.scratch)
	}
	return t.with(t.fromSheet(points))
}

func (k *warp) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.part.engine.values(dst, k.inner(t), factor)
}

func (k *warp) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	k.part.diagonal(dst, k.inner(t))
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
