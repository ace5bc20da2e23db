package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// earthRadius is the Earth's mean radius in kilometres.
const earthRadius = 6371.0088

// globe gives its part points in space. A kernel of the chord is positive
// definite wherever it is in three dimensions; one of the arc need not be.
type globe struct{ part *node }

func buildGlobe(n *node) (engine, float64) { return &globe{n.parts[0]}, n.parts[0].level }

// place returns R·(cos φ cos λ, cos φ sin λ, sin φ) in scratch, for the tile's
// latitudes φ and longitudes λ. If c is 0 or 1, it returns instead the velocity
// of that point when column c moves at the given speeds, in degrees.
func place(t tile, c int, speed []float64) simd.Pairs {
	angles, trig, space := t.toSheet(t.Pairs), t.newSheet(4), t.newSheet(3)
	for a := range 2 {
		turn := 0.0
		if a == c {
			turn = 90 // a quarter turn differentiates a sine or a cosine
		}
		simd.Affine(trig.column(2*a), angles.column(a), 1, turn)
		simd.Affine(trig.column(2*a+1), angles.column(a), 1, turn+90)
	}
	simd.SinPi(trig.data, trig.data, 1.0/180)
	simd.Mul(space.column(0), trig.column(1), trig.column(3))
	simd.Mul(space.column(1), trig.column(1), trig.column(2))
	copy(space.column(2), trig.column(0))
	multiply(space.data, earthRadius)
	if c == 1 {
		clear(space.column(2))
	}
	if c >= 0 {
		multiply(space.data, math.Pi/180)
		for axis := range 3 {
			simd.Mul(space.column(axis), space.column(axis), speed)
		}
	}
	return t.fromSheet(space)
}

func (*globe) inner(t tile) tile { return t.with(place(t, -1, nil)) }

func (k *globe) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.part.engine.values(dst, k.inner(t), factor)
}

func (k *globe) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	k.part.diagonal(dst, k.inner(t))
}

func (k *globe) derive(out derivatives, w []float64, t tile, factor float64) (result float64) {
	defer t.release(t.used)
	space := k.inner(t)
	if out.along == nil {
		return k.part.engine.derive(out, w, space, factor)
	}
	speeds := t.toSheet(out.motion)
	for c := range 2 {
		inner := derivatives{params: out.params, along: t.zeros(3 * lanes), motion: place(t, c, speeds.column(c))}
		result = k.part.engine.derive(inner, w, space, factor)
		for i, v := range inner.along {
			out.along[c*lanes+i%lanes] += v
		}
		out.params = nil // they are added once
	}
	return result
}
