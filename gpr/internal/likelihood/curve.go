package likelihood

import (
	"cmp"
	"math"
)

// A Curve undoes a warp between two knees, and is straight beyond them. Were the sinh to
// go on, the mean of y would grow as the exponential of the variance of z, and one step
// past the data it could be billions of times any y.
type Curve struct {
	Warp
	Low, High float64 // the knees, in z

	levelBelow, levelAbove bool // beyond that knee, y stays as it is there
}

// kneeMargin puts the knees where y is twice as far from the center as any row. So
// the curve is the warp's inverse on all the data, and the likelihood is as it was.
const kneeMargin = math.Ln2

// over returns the curve for a model whose y lie from least to most. Where the sinh flattens towards the
// center, the knee is at the center, since past that it would grow again.
func (w Warp) over(least, most float64) Curve {
	if w.Identity() {
		return Curve{}
	}
	low, _ := w.Apply(least)
	high, _ := w.Apply(most)
	return Curve{Warp: w, Low: min(low-kneeMargin, 0), High: max(high+kneeMargin, 0)}
}

// Undo returns y.
func (c Curve) Undo(z float64) float64 {
	if c.Identity() {
		return z
	}
	knee := min(max(z, c.Low), c.High)
	if z == knee || c.levelAt(z) {
		return c.Center + c.Width*math.Sinh(knee)
	}
	return c.Center + c.Width*(math.Sinh(knee)+math.Cosh(knee)*(z-knee))
}

func (c Curve) levelAt(z float64) bool {
	return c.levelBelow && z < c.Low || c.levelAbove && z > c.High
}

// Apply returns z and dz/dy.
func (c Curve) Apply(y float64) (z, slope float64) {
	z, slope = c.Warp.Apply(y)
	knee := min(max(z, c.Low), c.High)
	if c.Identity() || z == knee {
		return z, slope
	}
	slope = 1 / (c.Width * math.Cosh(knee))
	return knee + slope*(y-c.Undo(knee)), slope
}

// moved returns the curve stretched about one y, which then goes to another.
func (c Curve) moved(from, to, stretch float64) Curve {
	c.Center = to + stretch*(c.Center-from)
	c.Width *= stretch
	return c
}

// reach is how many standard deviations count: all but 1e-11 of the probability.
const reach = 7

// between reports whether the knees are too far from a normal z to matter. The second
// moment of y comes from two variances further out.
func (c Curve) between(mean, variance float64) bool {
	margin := 2*variance + reach*math.Sqrt(variance)
	return mean-margin > c.Low && mean+margin < c.High
}

// moments returns the mean and variance of y, for a normal z.
func (c Curve) moments(mean, variance float64) (float64, float64) {
	const narrow = 1e-4 // an sd across which the curve is straight, and the sums below would cancel
	if c.Identity() {
		return heldMoments(mean, variance, c.Low, c.High)
	}
	if c.between(mean, variance) {
		return c.Center + c.Width*math.Exp(variance/2)*math.Sinh(mean),
			c.Width * c.Width / 2 * math.Expm1(variance) * (math.Exp(variance)*math.Cosh(2*mean) + 1)
	}
	sd := math.Sqrt(variance)
	if sd < narrow || mean-reach*sd > c.High || mean+reach*sd < c.Low {
		slope := c.Width * math.Cosh(min(max(mean, c.Low), c.High))
		if c.levelAt(mean) {
			slope = 0
		}
		return c.Undo(mean), slope * slope * variance
	}
	upFirst, upSecond := rising(mean, sd, c.Low, c.High, c.levelAbove)
	downFirst, downSecond := rising(-mean, sd, -c.High, -c.Low, c.levelBelow)
	first := upFirst - downFirst
	return c.Center + c.Width*first, c.Width * c.Width * max(upSecond+downSecond-first*first, 0)
}

// rising returns half of the first two moments of the curve with unit width: what
// comes from exp(z) between the knees, and from the straight part above them.
func rising(mean, sd, low, high float64, level bool) (first, second float64) {
	between := func(k float64) float64 { return expBelow(k, mean, sd, high) - expBelow(k, mean, sd, low) }
	t := (high - mean) / sd
	above, density := normalCDF(-t), math.Exp(normalLogDensity(t))
	value, slope := math.Sinh(high), math.Cosh(high)*sd
	if level {
		slope = 0
	}
	excess := density - t*above // E (t' - t), over t' > t
	squared := above - t*excess // E (t' - t)²
	first = between(1)/2 + value*above + slope*excess
	second = (between(2)-between(0))/4 + value*value*above + 2*value*slope*excess + slope*slope*squared
	return first, second
}

// expBelow returns the mean of exp(k·z) over z < edge, for k ≥ 0. No step overflows.
func expBelow(k, mean, sd, edge float64) float64 {
	t := (edge - mean) / sd
	if k*sd <= t {
		return math.Exp(k*mean+k*k*sd*sd/2) * normalCDF(t-k*sd)
	}
	return math.Exp(k*edge+normalLogDensity(t)) * millsRatio(k*sd-t)
}

// predict returns the prediction of y. Its mean and total variance have closed forms.
// Near a knee, the function's share of that variance is found by quadrature.
func (c Curve) predict(f Latent) Prediction {
	if c.Identity() && !c.levelBelow && !c.levelAbove {
		return Prediction{Mean: f.Mean, Variance: f.Variance, NoiseVariance: f.Noise}
	}
	mean, total := c.moments(f.Mean, f.Variance+f.Noise)
	var ofFunction, ofNoise float64 // in proportion
	margin := reach * math.Sqrt(f.Variance+f.Noise)
	switch {
	case f.Variance == 0, f.Noise == 0, c.Identity() && c.Low < f.Mean-margin && f.Mean+margin < c.High:
		ofFunction, ofNoise = f.Variance, f.Noise
	case !c.Identity() && c.between(f.Mean, f.Variance+f.Noise):
		cosh := math.Cosh(2 * f.Mean)
		ofFunction = -math.Expm1(-f.Variance) * (cosh + math.Exp(-f.Variance))
		ofNoise = -math.Expm1(-f.Noise) * (cosh + math.Exp(-2*f.Variance-f.Noise))
		ofFunction *= math.Exp(-f.Noise)
	default:
		const step = 0.4 // exact to rounding for an exponential, and to three digits at a knee
		sd := math.Sqrt(f.Variance)
		for t, weight := range normalNodes(step, reach) {
			expected, noise := c.moments(f.Mean+t*sd, f.Noise)
			ofFunction += weight * (expected - mean) * (expected - mean)
			ofNoise += weight * noise
		}
	}
	scale := total / cmp.Or(ofFunction+ofNoise, 1)
	return Prediction{Mean: mean, Variance: scale * ofFunction, NoiseVariance: scale * ofNoise, Shape: Shape{Curve: c, Latent: f}}
}
