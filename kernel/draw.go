package kernel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// featureCount keeps one vector of features in the first-level cache.
const featureCount = 2048

// Draw returns a random function whose mean is zero and whose covariance is k.
// It is a sum of 2048 random features, so nearly Gaussian, and is safe for
// concurrent use. Origin is any point among those of interest; it keeps the digits
// of large coordinates. The result is nil if k holds a spherical, a network or a
// user's kernel, which have no features.
func Draw(k Kernel, origin []float64, rng *rand.Rand) func(x []float64) float64 {
	var f features
	n, columns := mustFit(k, len(origin)), len(origin)
	atPoint(origin, columns, func(t tile) { f = n.features(t, rng) })
	if f == nil {
		return nil
	}
	return func(x []float64) (value float64) {
		atPoint(x, columns, func(t tile) {
			values := t.take(featureCount)
			f(values, t)
			value = (total(values[:featureCount/2]) + total(values[featureCount/2:])) / math.Sqrt(featureCount)
		})
		return value
	}
}

// atPoint visits the tile that pairs x with itself.
func atPoint(x []float64, columns int, visit func(tile)) {
	point := mat.FromSlice(1, len(x), x)
	mustBe("x", point, 1, columns)
	eachTile(*point, *point, func(t tile, _, _ int) { visit(t) })
}

// Features sets dst to featureCount uncorrelated random functions φ at a tile's
// first row. Each has E φ(x) = 0 and E φ(x)φ(y) = k(x, y), so they add and
// multiply as kernels do.
type features func(dst []float64, t tile)

func (n *node) features(origin tile, rng *rand.Rand) features {
	through := func(see func(tile) tile, inner func(tile, *rand.Rand) features) features {
		f := inner(see(origin), rng)
		if f == nil {
			return nil
		}
		return func(dst []float64, t tile) { f(dst, see(t)) }
	}
	var parts []features
	for _, part := range n.parts {
		if !n.family.wraps {
			parts = append(parts, part.features(origin, rng))
		}
	}
	switch k := n.engine.(type) {
	case constant:
		values := signs(make([]float64, featureCount), math.Sqrt(float64(k)), rng)
		return func(dst []float64, _ tile) { copy(dst, values) }
	case *sum:
		return fold(parts, func(dst, next []float64) { simd.AddScaled(dst, next, 1) })
	case *product:
		if n.family != productFamily { // a spectral kernel
			envelope := &node{family: families["rbf"], engine: k.factors[0].engine}
			parts = []features{envelope.features(origin, rng), k.factors[1].engine.(*cosine).features(origin, rng)}
		}
		return fold(parts, multiplyBy)
	case wrapping:
		return through(k.inner, n.parts[0].features)
	case *periodic:
		start := slices.Clone(origin.X[:origin.columns])
		return through(func(t tile) tile { return k.onCircles(t, start) }, func(t tile, rng *rand.Rand) features {
			return radialFeatures(gaussianSpectrum(t.columns), []float64{1}, t, rng)
		})
	case *radial:
		if s := n.spectrum(origin.columns); s != nil {
			return radialFeatures(s, k.scale, origin, rng)
		}
	case *cosine:
		return k.features(origin, rng)
	case *polynomial:
		return k.features(origin, rng)
	case *categorical:
		return k.features(origin, rng)
	}
	return nil
}

func multiplyBy(dst, next []float64) { simd.Mul(dst, dst, next) }

// fold joins the features of each part in turn, unless one has none.
func fold(parts []features, join func(dst, next []float64)) features {
	if slices.ContainsFunc(parts, func(f features) bool { return f == nil }) {
		return nil
	}
	return func(dst []float64, t tile) {
		defer t.release(t.used)
		next := t.take(len(dst))
		parts[0](dst, t)
		for _, part := range parts[1:] {
			part(next, t)
			join(dst, next)
		}
	}
}

func normals(count int, deviation float64, rng *rand.Rand) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = deviation * rng.NormFloat64()
	}
	return values
}

func signs(dst []float64, size float64, source rand.Source) []float64 {
	for i := range dst {
		dst[i] = math.Copysign(size, float64(int64(source.Uint64())))
	}
	return dst
}

// planes returns offset + Σ_c (x_c - center_c)·scale_c·slopes[c], where slopes has
// a row of featureCount for each column.
func planes(offsets, slopes, center, scale []float64) features {
	return func(dst []float64, t tile) {
		copy(dst, offsets)
		for c, x := range t.X[:t.columns] {
			simd.AddScaled(dst, slopes[c*featureCount:][:featureCount], (x-at(center, c))*at(scale, c))
		}
	}
}

// waves returns amplitude·sin(π·plane), for planes of random phase.
func waves(amplitudes, slopes, scale []float64, origin tile, rng *rand.Rand) features {
	phases := make([]float64, featureCount)
	for j := range phases {
		phases[j] = 2 * rng.Float64()
	}
	plane := planes(phases, slopes, slices.Clone(origin.X[:origin.columns]), scale)
	return func(dst []float64, t tile) {
		plane(dst, t)
		simd.SinPi(dst, dst, 1)
		simd.Mul(dst, dst, amplitudes)
	}
}

func (k *cosine) features(origin tile, rng *rand.Rand) features {
	return waves(fill(make([]float64, featureCount), math.Sqrt2), fill(make([]float64, origin.columns*featureCount), 2), k.frequency, origin, rng)
}

func (k *polynomial) features(origin tile, rng *rand.Rand) features {
	factors := make([]features, k.degree)
	for i := range factors {
		factors[i] = planes(normals(featureCount, math.Sqrt(k.offset), rng), normals(origin.columns*featureCount, 1, rng), k.center, k.scale)
	}
	return fold(factors, multiplyBy)
}

// In each column, a part of variance exp(-rate) is shared, and the rest is the code's own.
func (k *categorical) features(origin tile, rng *rand.Rand) features {
	factors := make([]features, origin.columns)
	for c := range factors {
		shared, seed := signs(make([]float64, featureCount), math.Exp(-at(k.rate, c)/2), rng), rng.Uint64()
		factors[c] = func(dst []float64, t tile) {
			signs(dst, math.Sqrt(-math.Expm1(-at(k.rate, c))), rand.NewPCG(seed, math.Float64bits(cmp.Or(t.X[c], 0)))) // -0 is 0
			simd.AddScaled(dst, shared, 1)
		}
	}
	return fold(factors, multiplyBy)
}

// onCircles puts each column of the first row on a circle, where the periodic
// kernel is the Gaussian one.
func (k *periodic) onCircles(t tile, origin []float64) tile {
	p := simd.Pairs{X: t.take(2 * t.columns), Y: t.take(2 * t.columns * lanes)}
	for c, start := range origin {
		sin, cos := math.Sincos(2 * math.Pi * (t.X[c] - start) * at(k.frequency, c))
		radius := math.Sqrt(at(k.rate, c) / 2)
		p.X[2*c], p.X[2*c+1] = radius*sin, radius*cos
	}
	return t.with(p)
}
