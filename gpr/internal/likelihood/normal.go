package likelihood

import (
	"iter"
	"math"
)

var logTwoPi = math.Log(2 * math.Pi)

func normalCDF(t float64) float64 { return math.Erfc(-t/math.Sqrt2) / 2 }

func normalLogDensity(t float64) float64 { return -(t*t + logTwoPi) / 2 }

// normalQuantile keeps its digits in the tails, where math.Erfinv has none.
func normalQuantile(q float64) float64 {
	if q > 0.5 {
		return -normalQuantile(1 - q)
	}
	const tail = 1e-3 // below which 2q - 1 would lose three digits
	if q >= tail || q == 0 {
		return math.Sqrt2 * math.Erfinv(2*q-1)
	}
	t := -math.Sqrt(-2 * math.Log(q))
	for range 6 { // Newton's steps on the log, which double the digits
		cdf := max(normalCDF(t), math.SmallestNonzeroFloat64)
		t -= math.Log(cdf/q) * math.Exp(math.Log(cdf)-normalLogDensity(t))
	}
	return t
}

// millsRatio returns the standard normal's upper tail over its density, for t ≥ 0.
func millsRatio(t float64) float64 {
	const underflows = 30 // and from there four terms of the series reach 1e-10
	if t < underflows {
		return normalCDF(-t) * math.Exp(-normalLogDensity(t))
	}
	u := 1 / (t * t)
	return (1 - u*(1-3*u*(1-5*u))) / t
}

// normalNodes yields the trapezoid rule for a standard normal, with its weights.
func normalNodes(step, reach float64) iter.Seq2[float64, float64] {
	return func(yield func(t, weight float64) bool) {
		count := int(reach / step)
		for i := -count; i <= count; i++ {
			t := step * float64(i)
			if !yield(t, step*math.Exp(-t*t/2)/math.Sqrt(2*math.Pi)) {
				return
			}
		}
	}
}

// normalLogCDF keeps its digits in the lower tail.
func normalLogCDF(t float64) float64 {
	if t > 0 || math.IsInf(t, -1) {
		return math.Log1p(-normalCDF(-t))
	}
	return normalLogDensity(t) + math.Log(millsRatio(-t))
}

// addLogs returns the log of the sum of two exponentials.
func addLogs(a, b float64) float64 {
	if math.IsInf(b, -1) {
		return a
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// stirlingError returns log Γ(x) less Stirling's formula, (x - ½)·log x - x + log(2π)/2.
func stirlingError(x float64) float64 {
	const converges = 15 // from there four terms of the series reach 1e-14
	if x < converges {
		logGamma, _ := math.Lgamma(x)
		return logGamma - (x-0.5)*math.Log(x) + x - logTwoPi/2
	}
	u := 1 / (x * x)
	return (1./12 - u*(1./360-u*(1./1260-u/1680))) / x
}
