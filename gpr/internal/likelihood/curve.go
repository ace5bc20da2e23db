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
	low, high := newKnee(c.Low, mean, sd, -1), newKnee(c.High, mean, sd, 1)
	between := func(power float64) float64 { return expBetween(power, mean, sd, low, high) }
	lowFirst, lowSecond := low.beyond(sd, -1, c.levelBelow)
	highFirst, highSecond := high.beyond(sd, 1, c.levelAbove)
	first := (between(1)-between(-1))/2 + lowFirst + highFirst
	second := (between(2)+between(-2))/4 - (1-low.tail-high.tail)/2 + lowSecond + highSecond
	return c.Center + c.Width*first, c.Width * c.Width * max(second-first*first, 0)
}

// A knee is where the curve becomes straight, as a normal z sees it.
type knee struct {
	z, t           float64 // its place, and that in standard deviations from the mean
	tail, density  float64 // the probability beyond it, away from the other knee, and the normal's density there
	value, stretch float64 // its sinh and cosh
}

// newKnee takes a side of 1 for the high one, and -1 for the low.
func newKnee(z, mean, sd, side float64) knee {
	const negligible = 9 // standard deviations, beyond which a tail is under 1e-18
	k := knee{z: z, t: (z - mean) / sd}
	if side*k.t < negligible+2*sd {
		k.tail, k.density = normalCDF(-side*k.t), math.Exp(normalLogDensity(k.t))
		k.value, k.stretch = math.Sinh(z), math.Cosh(z)
	}
	return k
}

// beyond returns the first two moments of the straight part past a knee, with unit width.
func (k knee) beyond(sd, side float64, level bool) (first, second float64) {
	slope := side * k.stretch * sd
	if level {
		slope = 0
	}
	excess := k.density - side*k.t*k.tail // the mean distance past the knee, where it is passed
	squared := k.tail - side*k.t*excess   // and its mean square
	return k.value*k.tail + slope*excess, k.value*k.value*k.tail + 2*k.value*slope*excess + slope*slope*squared
}

// expBetween returns the mean of exp(power·z) between two knees. No step overflows.
func expBetween(power, mean, sd float64, low, high knee) float64 {
	const mostPeak = 6 // past which a tail may underflow
	peak := power * sd // of the integrand, in standard deviations
	whole := math.Exp(power*mean + peak*peak/2)
	// outside returns the part on the side of a knee that is away from that peak.
	outside := func(k knee) float64 {
		switch {
		case k.density == 0:
			return 0
		case math.Abs(peak) < mostPeak && whole < math.MaxFloat64:
			return whole * normalCDF(-math.Abs(k.t-peak))
		}
		return math.Exp(power*k.z+normalLogDensity(k.t)) * millsRatio(math.Abs(k.t-peak))
	}
	switch {
	case peak > high.t:
		return outside(high) - outside(low)
	case peak < low.t:
		return outside(low) - outside(high)
	}
	return whole - outside(low) - outside(high)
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
		// The fine step gives three digits at a knee. Noise rounds that off, and then the coarse one does too.
		const fine, coarse = 0.4, 0.7
		sd := math.Sqrt(f.Variance)
		step := min(max(2*math.Sqrt(f.Noise)/sd, fine), coarse)
		for t, weight := range normalNodes(step, reach) {
			expected, noise := c.moments(f.Mean+t*sd, f.Noise)
			ofFunction += weight * (expected - mean) * (expected - mean)
			ofNoise += weight * noise
		}
	}
	scale := total / cmp.Or(ofFunction+ofNoise, 1)
	return Prediction{Mean: mean, Variance: scale * ofFunction, NoiseVariance: scale * ofNoise, Shape: Shape{Curve: c, Latent: f}}
}
