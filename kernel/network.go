package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// A layer turns c into E[φ(f)φ(g)], for Gaussian f and g with covariance c and
// variances a and b. If asked, it leaves the derivatives in those three in dc, a
// and b. It overwrites them in any case.
type layer func(c, dc, a, b []float64, derive bool, s *scratch)

// reluLayer is √(ab)·(sin θ + (π - θ)·cos θ)/2π. Near θ = 0 the sine has few
// digits, but θ is taken from that same sine, so their errors cancel.
func reluLayer(c, dc, a, b []float64, derive bool, s *scratch) {
	const least = 0x1p-1022 // a divisor that makes 0/0 into 0
	defer s.release(s.used)
	norm, divisor, across := s.take(len(c)), s.take(len(c)), s.take(len(c))
	simd.Sqrt(norm, a)
	simd.Sqrt(divisor, b)
	simd.Mul(norm, norm, divisor)
	simd.AtLeast(divisor, norm, least)
	simd.Div(dc, c, divisor) // cos θ
	simd.Mul(across, dc, dc)
	simd.Affine(across, across, -1, 1)
	simd.AtLeast(across, across, 0)
	simd.Sqrt(across, across) // sin θ
	simd.Div(dc, dc, across)
	simd.Atan(dc, dc)
	simd.Affine(dc, dc, 0.5/math.Pi, 0.25) // (π - θ)/2π
	simd.Mul(across, across, norm)
	simd.Mul(c, c, dc)
	if simd.AddScaled(c, across, 0.5/math.Pi); !derive {
		return
	}
	simd.Div(norm, norm, divisor) // 0 at the cusp, and else 1
	simd.Mul(dc, dc, norm)
	simd.Affine(across, across, 0.25/math.Pi, 0)
	for _, v := range [][]float64{a, b} {
		simd.AtLeast(v, v, least)
		simd.Div(v, across, v)
	}
}

// erfLayer is 2/π·atan(c/root), where 4·root² = (1+2a)(1+2b) - 4c².
func erfLayer(c, dc, a, b []float64, derive bool, s *scratch) {
	defer s.release(s.used)
	root, tangent := s.take(len(c)), s.take(len(c))
	simd.Mul(root, a, b)
	simd.Mul(dc, c, c)
	simd.AddScaled(root, dc, -1)
	simd.AtLeast(root, root, 0)
	simd.Affine(dc, a, 0.5, 0.25)
	simd.AddScaled(dc, b, 0.5)
	simd.AddScaled(root, dc, 1)
	simd.Sqrt(root, root)
	simd.Div(tangent, c, root)
	simd.Atan(c, tangent)
	if multiply(c, 2/math.Pi); !derive {
		return
	}
	simd.Div(dc, fill(dc, 2/math.Pi), root)
	for _, v := range [][]float64{a, b} {
		simd.Affine(v, v, -math.Pi, -math.Pi/2)
		simd.Div(v, tangent, v)
	}
}

// network starts from K = bias + weight·u·v/columns, and applies
// K ← bias + weight·layer(K) depth times. The bias is a parameter unless it is 0.
type network struct {
	dot
	layer        layer
	depth        int
	weight, bias float64
}

func buildNetwork(f layer) func(*node) (engine, float64) {
	return func(n *node) (engine, float64) {
		return &network{newDot(n), f, int(n.effective(2)[0]), n.effective(3)[0], n.effective(4)[0]}, 0
	}
}

// slopes holds the derivatives of K in u·v, u·u, v·v, log weight and log bias.
type slopes struct{ uv, uu, vv, weight, bias []float64 }

// forward returns K in scratch, with its slopes if asked. A layer needs the
// variances from the one before, so each result lists the tile's pairs, of which
// there are t.size() or 0, then each row with itself, then each lane with itself.
func (k *network) forward(pairs int, derive bool, t tile) (c []float64, d slopes) {
	width, gain := t.size()/t.rows, k.weight/float64(t.columns)
	firstLane := pairs + t.rows
	size := (firstLane + width + 15) &^ 15 // whole steps of the vector routines
	c, dc, a, b := t.take(size), t.take(size), t.take(size), t.take(size)
	clear(c[pairs:])
	k.squares(c[pairs:firstLane], t.X, t.Stride, 1, t)
	k.squares(c[firstLane:][:width], t.Y, 1, lanes, t)
	if pairs > 0 {
		k.products(c[:pairs], t)
	}
	var atRow, atLane []float64
	if derive {
		d, atRow, atLane = slopes{fill(t.take(size), gain), t.zeros(size), t.zeros(size), t.take(size), fill(t.take(size), k.bias)}, t.take(size), t.take(size)
		fill(d.uu[pairs:firstLane], gain)
		fill(d.vv[firstLane:], gain)
		simd.Affine(d.weight, c, gain, 0)
	}
	simd.Affine(c, c, gain, k.bias)
	for range k.depth {
		t.spread(a, b, c, pairs)
		k.layer(c, dc, a, b, derive, t.scratch)
		if derive {
			simd.Mul(d.uv, d.uv, dc)
			multiply(d.uv, k.weight)
			for _, slope := range [][]float64{d.uu, d.vv, d.weight, d.bias} {
				t.spread(atRow, atLane, slope, pairs)
				simd.Mul(slope, slope, dc)
				simd.AddMul(slope, atRow, a)
				simd.AddMul(slope, atLane, b)
				multiply(slope, k.weight)
			}
			simd.AddScaled(d.weight, c, k.weight)
			simd.Affine(d.bias, d.bias, 1, k.bias)
		}
		simd.Affine(c, c, k.weight, k.bias)
	}
	return c, d
}

// spread gives each entry of v, which is laid out as in forward, the values that
// v has for its two points.
func (t tile) spread(atRow, atLane, v []float64, pairs int) {
	own, origin := v[pairs:], [1]float64{}
	copy(atRow[pairs:], own)
	copy(atLane[pairs:], own)
	repeat(atLane[:pairs], own[t.rows:][:t.size()/t.rows])
	if t.narrow {
		copy(atRow[:pairs], own)
	} else {
		simd.Products(atRow[:pairs], simd.Pairs{X: own, Stride: 1, Y: ones[:lanes]}, origin[:])
	}
}

func (k *network) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	c, _ := k.forward(t.size(), false, t)
	simd.Affine(dst, c, factor, 0)
}

func (k *network) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	c, _ := k.forward(0, false, t)
	copy(dst, c)
}

func (k *network) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	n := t.size()
	c, d := k.forward(n, true, t)
	if out.params != nil {
		out.params[k.lengths] += factor * simd.Dot(w, d.weight[:n])
		if k.bias != 0 {
			out.params[k.lengths+1] += factor * simd.Dot(w, d.bias[:n])
		}
	}
	for _, slope := range [][]float64{d.uv, d.uu, d.vv} {
		simd.Mul(slope[:n], slope, w)
	}
	k.chain(out, d.uv[:n], d.uu[:n], d.vv[:n], t, factor)
	return factor * simd.Dot(w, c[:n])
}
