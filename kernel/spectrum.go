package kernel

import (
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/internal/simd"
)

// radialFeatures returns waves in uniformly random directions.
func radialFeatures(s spectrum, scale []float64, origin tile, rng *rand.Rand) features {
	squares, amplitudes := s(rng)
	slopes := normals(origin.columns*featureCount, 1, rng)
	for j, square := range squares {
		norm := tiny
		for i := j; i < len(slopes); i += featureCount {
			norm += slopes[i] * slopes[i]
		}
		for i, factor := j, math.Sqrt(square/norm)/math.Pi; i < len(slopes); i += featureCount {
			slopes[i] *= factor
		}
		amplitudes[j] = math.Sqrt(2 * amplitudes[j])
	}
	return waves(amplitudes, slopes, scale, origin, rng)
}

// A spectrum draws each feature's squared frequency, with its importance weight.
type spectrum func(*rand.Rand) (squares, weights []float64)

// spectrum returns that of a radial node's profile f(s), or nil.
func (n *node) spectrum(columns int) spectrum {
	half := float64(columns) / 2
	if nu, ok := map[string]float64{"matern12": 0.5, "matern32": 1.5, "matern52": 2.5}[n.family.name]; ok {
		return tabulated(half/nu, 1, func(t, log float64) float64 { return half*log - (half+nu)*math.Log(1+t) })
	}
	switch n.family.name {
	case "rbf":
		return gaussianSpectrum(columns)
	case "rq": // a mixture of exp(-g·s²), for a gamma variable g
		return func(rng *rand.Rand) (squares, weights []float64) {
			squares, weights = gaussianSpectrum(columns)(rng)
			mixing, shares := twiceGamma(n.effective(1)[0])(rng)
			simd.Mul(squares, squares, mixing)
			simd.Mul(weights, weights, shares)
			return squares, weights
		}
	}
	return nil
}

func gaussianSpectrum(columns int) spectrum { return twiceGamma(float64(columns) / 2) }

func twiceGamma(shape float64) spectrum {
	return tabulated(2*shape, min(1, 1/math.Sqrt(shape)), func(t, log float64) float64 { return shape*log - t/2 })
}

// tabulated draws positive numbers t, given the log density of log t up to a
// constant, and the peak and rough width of that. It takes one from each stratum,
// draws far too many large ones, and weighs them down. Without that, a draw would
// miss the rare high frequencies, which are all that dense data leaves uncertain.
func tabulated(peak, width float64, logDensity func(t, log float64) float64) spectrum {
	const cells, reach = 1024, 16
	center := math.Log(peak)
	top := logDensity(peak, center)
	// The cells widen as a cosh away from the peak, to hold any tail.
	at := func(cell float64) (t, density, stretch float64) {
		e := math.Exp(reach * (2*cell/cells - 1))
		log := center + width*(e-1/e)/2
		t = math.Exp(log)
		return t, math.Exp(logDensity(t, log) - top), e + 1/e
	}
	return func(rng *rand.Rand) (values, weights []float64) {
		var chances [cells]float64
		var mass, sum float64
		for i := range chances {
			t, density, stretch := at(float64(i) + 0.5)
			if mass += density * stretch; t > peak {
				density = math.Sqrt(math.Sqrt(math.Sqrt(density)))
			}
			chances[i] = density * stretch
			sum += chances[i]
		}
		values, weights = make([]float64, featureCount), make([]float64, featureCount)
		i, below := 0, 0.0
		for stratum, j := range rng.Perm(featureCount) {
			quantile := (float64(stratum) + rng.Float64()) / featureCount * sum
			for ; below+chances[i] <= quantile && below+chances[i] < sum; i++ {
				below += chances[i]
			}
			t, density, stretch := at(float64(i) + (quantile-below)/chances[i])
			values[j], weights[j] = min(t, 1e100), density*stretch/mass*sum/chances[i]
		}
		return values, weights
	}
}
