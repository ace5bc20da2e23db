package gpr

import "math"

// A warp is the map z = asinh((y - center)/width), under which a skewed y is
// Gaussian. It is straight near its center and a logarithm far from it, yet
// takes any y, and its moments have closed forms. The zero value is z = y.
type warp struct{ center, width float64 }

// apply returns z, and the log of dz/dy.
func (w warp) apply(y float64) (z, logSlope float64) {
	if w.width == 0 {
		return y, 0
	}
	return math.Asinh((y - w.center) / w.width), -math.Log(math.Hypot(y-w.center, w.width))
}

// applyAll returns each z, which may be y itself, and the sum of the log slopes.
func (w warp) applyAll(y []float64) (z []float64, logSlopes float64) {
	if w.width == 0 {
		return y, 0
	}
	z = make([]float64, len(y))
	for i, v := range y {
		var logSlope float64
		z[i], logSlope = w.apply(v)
		logSlopes += logSlope
	}
	return z, logSlopes
}

func (w warp) undo(z float64) float64 {
	if w.width == 0 {
		return z
	}
	return w.center + w.width*math.Sinh(z)
}

// A latent is a prediction of z.
type latent struct{ mean, variance, noise float64 }

// predict returns the prediction of y.
func (w warp) predict(z latent) Prediction {
	if w.width == 0 {
		return Prediction{Mean: z.mean, Variance: z.variance, NoiseVariance: z.noise}
	}
	return Prediction{
		Mean:          w.center + w.width*math.Exp((z.variance+z.noise)/2)*math.Sinh(z.mean),
		Variance:      w.covariance(z, z, z.variance),
		NoiseVariance: w.width * w.width / 2 * math.Expm1(z.noise) * (math.Exp(2*z.variance+z.noise)*math.Cosh(2*z.mean) + 1),
		warp:          w,
		latent:        z,
	}
}

// covariance returns that of E[y|f] at two points, given that of f.
func (w warp) covariance(a, b latent, c float64) float64 {
	if w.width == 0 {
		return c
	}
	return w.width * w.width / 2 * math.Exp((a.variance+a.noise+b.variance+b.noise)/2) *
		(math.Expm1(c)*math.Cosh(a.mean+b.mean) - math.Expm1(-c)*math.Cosh(a.mean-b.mean))
}
