package likelihood

import "math"

// A Factor is a row's log probability as a concave function of f, with its slope, and its
// curvature as a positive number.
type Factor func(f float64) (value, slope, curvature float64)

// faintest is the least precision of a site, so that its variance is finite.
const faintest = 1e-12

// mode returns that of a factor times a cavity, by Newton's method within a bracket.
func mode(factor Factor, cavity Latent) float64 {
	const (
		mostSteps = 200
		precise   = 1e-9 // in standard deviations
	)
	if cavity.Variance == 0 {
		return cavity.Mean
	}
	f, low, high := cavity.Mean, math.Inf(-1), math.Inf(1)
	longest := 2.0 // a step up an exponential would overshoot by far
	for range mostSteps {
		_, slope, curvature := factor(f)
		gain := 1 + cavity.Variance*curvature
		step := (cavity.Variance*slope - (f - cavity.Mean)) / gain
		if !(step*step*gain > precise*precise*cavity.Variance) {
			break
		}
		if step > 0 {
			low = f
		} else {
			high = f
		}
		if math.Abs(step) > longest {
			step = math.Copysign(longest, step)
			longest *= 2
		}
		next := f + step
		if next == f {
			break
		}
		if next <= low || next >= high {
			next = (low + high) / 2
		}
		f = next
	}
	return f
}

// Laplace returns the site that has a factor's slope and curvature at the mode, and that
// approximation of the row's log probability.
func Laplace(factor Factor, cavity Latent) (Site, float64) {
	f := mode(factor, cavity)
	value, slope, curvature := factor(f)
	curvature = max(curvature, faintest)
	prior := -slope * (f - cavity.Mean) / 2 // at the mode, the slopes cancel
	return Site{Target: f + slope/curvature, Extra: 1 / curvature}, value + prior - math.Log1p(cavity.Variance*curvature)/2
}

// Propagate returns the site that gives a cavity the mean and variance that the factor
// would, and the row's log probability. By Stein's lemma, the site's precision is minus the
// regression of the factor's slope on f, in which nothing cancels.
func Propagate(factor Factor, cavity Latent) (Site, float64) {
	const (
		certain = 1e-10 // a variance across which no factor bends
		// Steps of widest resolve exp(-exp f) to nine digits, but a cavity takes at most mostNodes to an sd.
		widest, mostNodes = 0.5, 64
	)
	if cavity.Variance < certain {
		return Laplace(factor, cavity)
	}
	center := mode(factor, cavity)
	top, _, curvature := factor(center)
	offset, sd := center-cavity.Mean, math.Sqrt(cavity.Variance)
	step := min(sd/math.Sqrt(1+cavity.Variance*curvature), max(widest, sd/mostNodes))
	var total, first, second, slopes, products float64
	walkOut(step, func(t float64) float64 {
		value, slope, _ := factor(center + t)
		weight := math.Exp(value - top - t*(offset+t/2)/cavity.Variance)
		total += weight
		first += weight * t
		second += weight * t * t
		slopes += weight * slope
		products += weight * slope * t
		return weight
	})
	mean, slope := first/total, slopes/total
	precision := max((slope*mean-products/total)/(second/total-mean*mean), faintest)
	logProbability := top + normalLogDensity(offset/sd) + math.Log(total*step/sd)
	return Site{Target: center + mean + slope/precision, Extra: 1 / precision}, logProbability
}

// walkOut calls term at 0, ±step, ±2·step and so on. It ends each way once the terms are
// falling, and no longer count beside the largest.
func walkOut(step float64, term func(t float64) float64) {
	const negligible = 1e-10
	largest := term(0)
	for _, stride := range [...]float64{step, -step} {
		for t := stride; ; t += stride {
			value := term(t)
			largest = max(largest, value)
			if !(value > negligible*largest) {
				break
			}
		}
	}
}
