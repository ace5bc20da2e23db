package likelihood

import (
	"cmp"
	"math"
	"slices"
)

// A Warp is the map z = asinh((y - Center)/Width), under which a skewed y is
// Gaussian. It is straight near its center and a logarithm far from it, yet
// takes any y, and its moments have closed forms. The zero value is z = y.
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

// Undo returns y.
func (w Warp) Undo(z float64) float64 {
	if w.Identity() {
		return z
	}
	return w.Center + w.Width*math.Sinh(z)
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

// predict returns the prediction of y.
func (w Warp) predict(f Latent) Prediction {
	if w.Identity() {
		return Prediction{Mean: f.Mean, Variance: f.Variance, NoiseVariance: f.Noise}
	}
	return Prediction{
		Mean:          w.Center + w.Width*math.Exp((f.Variance+f.Noise)/2)*math.Sinh(f.Mean),
		Variance:      w.covariance(f, f, f.Variance),
		NoiseVariance: w.Width * w.Width / 2 * math.Expm1(f.Noise) * (math.Exp(2*f.Variance+f.Noise)*math.Cosh(2*f.Mean) + 1),
		Shape:         Shape{w, f},
	}
}

// covariance returns that of E[y|f] at two points, given that of f.
func (w Warp) covariance(a, b Latent, c float64) float64 {
	if w.Identity() {
		return c
	}
	gain := w.Width * w.Width / 2 * math.Exp((a.Variance+a.Noise+b.Variance+b.Noise)/2)
	return gain * (math.Expm1(c)*math.Cosh(a.Mean+b.Mean) - math.Expm1(-c)*math.Cosh(a.Mean-b.Mean))
}

// slopes is the chain rule through predict.
func (w Warp) slopes(f Latent, dMean, dVariance float64) (mean, variance float64) {
	if w.Identity() {
		return dMean, dVariance
	}
	gain := w.Width * math.Exp((f.Variance+f.Noise)/2)
	mean = gain * (math.Cosh(f.Mean)*dMean + math.Sinh(f.Mean)*dVariance/2)
	throughMean := math.Expm1(f.Variance) * math.Sinh(2*f.Mean)
	throughVariance := ((2*math.Exp(f.Variance)-1)*math.Cosh(2*f.Mean) + 1) / 2
	return mean, gain * gain * (throughMean*dMean + throughVariance*dVariance)
}
