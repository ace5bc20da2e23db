package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// A profile is a radial kernel's formula f(s), given s². It sets value to
// factor·f(s), and slope, unless it is nil, to -factor·f′(s)/s. value may be
// the same slice as square when slope is nil.
type profile func(value, slope, square []float64, factor float64, s *scratch)

// radial is the engine of every kernel f(s) with s² = Σ ((x_c - y_c)·scale_c)².
type radial struct {
	scale   []float64 // one for each length
	profile profile
	// shape returns Σ w ∂k/∂log θ, if the profile has a parameter θ. It may
	// overwrite value.
	shape func(w, value, slope, square []float64, s *scratch) float64
}

// reciprocals returns numerator/v for each v, or the largest finite number.
func reciprocals(numerator float64, values []float64) []float64 {
	result := make([]float64, len(values))
	for i, v := range values {
		result[i] = min(numerator/v, math.MaxFloat64)
	}
	return result
}

// buildRadial is for a profile with s² = stretch·r².
func buildRadial(stretch float64, f profile) func(*node) (engine, float64) {
	return func(n *node) (engine, float64) {
		return &radial{scale: reciprocals(math.Sqrt(stretch), n.effective(0)), profile: f}, 1
	}
}

func (k *radial) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	t.distances(dst, t.perColumn(k.scale))
	k.profile(dst, nil, dst, factor, t.scratch)
}

func (k *radial) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	sum, _ := k.slopes(out, w, t, factor)
	return sum
}

// slopes is derive, and also returns deriveRadial's slope, in scratch.
func (k *radial) slopes(out derivatives, w []float64, t tile, factor float64) (sum float64, slope []float64) {
	square, value, slope, scale := t.buffer(), t.buffer(), t.buffer(), t.perColumn(k.scale)
	t.distances(square, scale)
	k.profile(value, slope, square, 1, t.scratch)
	sum = factor * simd.Dot(w, value)
	if k.shape != nil && out.params != nil {
		out.params[len(k.scale)] += factor * k.shape(w, value, slope, square, t.scratch)
	}
	simd.Mul(slope, slope, w)
	t.deriveRadial(out.slice(0, len(k.scale)), slope, square, scale, factor)
	return sum, slope
}

// deriveRadial adds the derivatives in the lengths and along the motion, given
// slope = -w·f′(s)/s. With u = (x - y)·scale, ∂k/∂log length_c is slope·u_c²,
// and ∂k/∂x_c is -slope·u_c·scale_c.
func (t tile) deriveRadial(out derivatives, slope, square, scale []float64, factor float64) {
	defer t.release(t.used)
	if len(out.params) == 1 {
		out.params[0] += factor * simd.Dot(slope, square)
	} else if out.params != nil {
		byLane := t.zeros(len(t.Y))
		t.addMoments(byLane, factor, slope, t.Pairs, t.Pairs, scale)
		addLanes(out.params, byLane)
	}
	if out.along != nil {
		t.addMoments(out.along, -factor, slope, t.Pairs, out.motion, scale)
	}
}

func gaussian(value, slope, square []float64, factor float64, _ *scratch) {
	simd.Exp(value, square, -0.5)
	multiply(value, factor)
	copy(slope, value)
}

func matern12(value, slope, square []float64, factor float64, _ *scratch) {
	simd.Sqrt(value, square)
	if slope != nil {
		simd.Affine(slope, value, 1, tiny)
	}
	simd.Exp(value, value, -1)
	multiply(value, factor)
	if slope != nil {
		simd.Div(slope, value, slope)
	}
}

var (
	matern32 = smoothMatern(0, 1, 0)
	matern52 = smoothMatern(1.0/3, 1.0/3, 1.0/3)
)

// smoothMatern returns the profile (1 + s + c2·s²)e⁻ˢ, whose slope is (g0 + g1·s)e⁻ˢ.
func smoothMatern(c2, g0, g1 float64) profile {
	return func(value, slope, square []float64, factor float64, s *scratch) {
		decay := s.take(len(value))
		simd.RootDecay(decay, value, square)
		if slope != nil {
			simd.MulQuadratic(slope, decay, value, factor*g0, factor*g1, 0)
		}
		if factor > 1e100 { // factor·s² could overflow, far out where the decay is 0
			defer multiply(value, factor)
			factor = 1
		}
		simd.MulQuadratic(value, decay, value, factor, factor, factor*c2)
	}
}

// spherical works in the gap g = 1 - s, as g²(3 - g)/2, which is exactly 0 from s = 1 on.
func spherical(value, slope, square []float64, factor float64, s *scratch) {
	root := s.take(len(value))
	simd.Sqrt(root, square)
	simd.Affine(value, root, -1, 1)
	for i, gap := range value {
		bits := math.Float64bits(gap)
		value[i] = math.Float64frombits(bits &^ uint64(int64(bits)>>63)) // max(gap, 0) with no branch
	}
	if slope != nil {
		simd.MulQuadratic(slope, value, value, 3*factor, -1.5*factor, 0)
		simd.Affine(root, root, 1, tiny)
		simd.Div(slope, slope, root)
	}
	simd.MulQuadratic(value, value, value, 0, 1.5, -0.5)
	multiply(value, factor)
}

// buildRationalQuadratic uses f = (1 + s²)^-α, with s² = r²/2α.
func buildRationalQuadratic(n *node) (engine, float64) {
	alpha := n.effective(1)[0]
	return &radial{
		scale: reciprocals(math.Sqrt(0.5/alpha), n.effective(0)),
		profile: func(value, slope, square []float64, factor float64, _ *scratch) {
			simd.Log1p(value, square, 1)
			simd.Exp(value, value, -alpha)
			multiply(value, factor)
			if slope != nil {
				simd.Affine(slope, square, 0.5/alpha, 0.5/alpha)
				simd.Div(slope, value, slope)
			}
		},
		// ∂k/∂log α = slope·s²/2 - α·f·log(1 + s²)
		shape: func(w, value, slope, square []float64, s *scratch) float64 {
			term := s.take(len(w))
			simd.Log1p(term, square, 1)
			simd.Mul(value, value, term)
			simd.Mul(term, slope, square)
			simd.AddScaled(term, value, -2*alpha)
			return simd.Dot(w, term) / 2
		},
	}, 1
}
