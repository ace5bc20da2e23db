package bayesopt

import "math"

// A side is the log of an expected length, with its derivatives.
type side struct{ value, byMean, byDeviation float64 }

// logSide is for the length of the part of [low, high] that lies above a normal variable.
// That is the expected improvement on high, less that on low.
func logSide(low, high, mean, deviation float64) side {
	whole := logImprovement(high, mean, deviation)
	if math.IsInf(low, -1) {
		return whole
	}
	part := logImprovement(low, mean, deviation)
	share := math.Exp(part.value - whole.value)
	rest := max(1-share, 0)
	return side{
		value:       whole.value + math.Log(rest),
		byMean:      (whole.byMean - share*part.byMean) / rest,
		byDeviation: (whole.byDeviation - share*part.byDeviation) / rest,
	}
}

// logImprovement is for how far a normal variable falls below best.
func logImprovement(best, mean, deviation float64) side {
	z := (best - mean) / deviation
	value, slope := logH(z)
	return side{value + math.Log(deviation), -slope / deviation, (1 - z*slope) / deviation}
}

// logCDF returns log Φ(z) and its derivative φ/Φ, which is h/Φ - z.
func logCDF(z float64) (value, slope float64) {
	logH, ratio := logH(z)
	return logH + math.Log(ratio), max(1/ratio-z, 0)
}

// logH returns the log of h(z) = φ(z) + zΦ(z), and its derivative Φ/h.
func logH(z float64) (value, slope float64) {
	logDensity := -(z*z + math.Log(2*math.Pi)) / 2
	const cancels = -5
	if z > cancels {
		below := math.Erfc(-z/math.Sqrt2) / 2
		h := math.Exp(logDensity) + z*below
		return math.Log(h), below / h
	}
	// Here the sum cancels, and then underflows. With t = -z, Laplace's continued
	// fraction is Φ/φ = 1/(t + 1/c) for c = t + 2/(t + 3/(t + …)), so h = φ/(tc + 1).
	depth := 4 + math.Floor(-100/z) // that is exact to rounding
	c := -z
	for k := depth; k >= 2; k-- {
		c = k/c - z
	}
	return logDensity - math.Log(1-z*c), c
}
