package likelihood

import (
	"iter"
	"math"
)

// A Distribution is that of a new observation. It is a count, or has Student-t noise, or
// else is curved.
type Distribution struct {
	counted counted // if it has a dispersion
	student student // if it has degrees of freedom; it goes through the curve
	curved  curved
	limits  Range
}

// unedited is the share of a variance that is only rounding.
const unedited = 1e-12

// Distribution returns one that has p's mean and total variance, even if the caller
// has changed them. Variance beyond the shape's own is an error added to it. With
// less, the shape shrinks. A count stays a count, and a warped Student's t is stretched.
func (p Prediction) Distribution() Distribution {
	s, f := p.Shape, p.Shape.Latent
	total, shift := p.Variance+p.NoiseVariance, p.Mean-s.Mean
	d := Distribution{limits: s.Range.shifted(shift)}
	if s == (Shape{}) || !(total > 0) && !s.Range.Censors || s.Dispersion > 0 && !(p.Mean > 0) {
		d.curved = curved{mean: p.Mean, sd: math.Sqrt(total)}
		return d
	}
	shrink, added := 1.0, 0.0 // both of the variance
	if total < s.Total*(1-unedited) {
		shrink = total / s.Total
	} else if total > s.Total*(1+unedited) {
		added = total - s.Total
	}
	edited := shift != 0 || shrink != 1 || added != 0
	switch {
	case s.Dispersion > 0 && edited:
		d.counted = countedWith(p.Mean, total, s.Dispersion)
	case s.Dispersion > 0:
		d.counted = counted{f.Mean - logOffset, f.Variance, s.Curve.High - logOffset, s.Dispersion}
	case s.Freedom > 0 && !s.Curve.Identity():
		d.student = student{f.Mean, f.Variance, f.Noise, s.Freedom}
		d.curved.curve = s.Curve
		if edited {
			d.curved.curve = s.Curve.moved(s.Mean, p.Mean, math.Sqrt(total/s.Total))
		}
	case s.Freedom > 0 && f.Noise > 0:
		d.student = student{f.Mean + shift, shrink*f.Variance + added, shrink * f.Noise, s.Freedom}
	case s.Curve.Identity():
		d.curved = curved{mean: f.Mean + shift, sd: math.Sqrt(shrink*(f.Variance+f.Noise) + added)}
	case edited:
		d.curved = curved{s.Curve.moved(s.Mean, p.Mean, math.Sqrt(shrink)), f.Mean, math.Sqrt(f.Variance + f.Noise), math.Sqrt(added)}
	default:
		d.curved = curved{s.Curve, f.Mean, math.Sqrt(f.Variance + f.Noise), 0}
	}
	return d
}

// Counts reports whether d gives only whole numbers.
func (d Distribution) Counts() bool { return d.counted.dispersion > 0 }

// CDF returns the probability of y or less.
func (d Distribution) CDF(y float64) float64 {
	floor, ceiling := d.limits.Limits()
	switch {
	case y < floor:
		return 0
	case y >= ceiling:
		return 1
	}
	return d.unheldCDF(y)
}

// unheldCDF is CDF with no floor or ceiling.
func (d Distribution) unheldCDF(y float64) float64 {
	switch {
	case math.IsNaN(y):
		return y
	case d.Counts():
		return d.counted.cdf(y)
	case d.student.freedom > 0:
		z, _ := d.curved.curve.Apply(y)
		return d.student.cdf(z)
	}
	return d.curved.cdf(y)
}

// LogDensity returns the log density at y. For a count, or a limit that censors, it is
// the log of a probability.
func (d Distribution) LogDensity(y float64) float64 {
	floor, ceiling := d.limits.Limits()
	switch {
	case math.IsNaN(y):
		return y
	case d.limits.Censors && (y < floor || y > ceiling):
		return math.Inf(-1)
	case d.limits.Censors && y == floor:
		return d.LogBetween(math.Inf(-1), y)
	case d.limits.Censors && y == ceiling:
		return d.LogBetween(y, math.Inf(1))
	case d.Counts():
		return d.counted.logProbability(y)
	case d.student.freedom > 0:
		z, slope := d.curved.curve.Apply(y)
		return d.student.logDensity(z) + math.Log(slope)
	}
	return d.curved.logDensity(y)
}

// LogBetween returns the log probability of a value above low and up to high, before any
// censoring. That of a plain curve keeps its digits in both tails.
func (d Distribution) LogBetween(low, high float64) float64 {
	c := d.curved
	if c.sd == 0 || c.errorSD > 0 {
		return math.Log(d.unheldCDF(high) - d.unheldCDF(low))
	}
	low, _ = c.curve.Apply(low)
	high, _ = c.curve.Apply(high)
	low, high = (low-c.mean)/c.sd, (high-c.mean)/c.sd
	if low > 0 {
		low, high = -high, -low
	}
	upToHigh := normalLogCDF(high)
	return upToHigh + math.Log(-math.Expm1(normalLogCDF(low)-upToHigh))
}

// Quantile returns the least y at which CDF reaches q, held within the range.
func (d Distribution) Quantile(q float64) float64 {
	c := d.curved
	switch {
	case d.Counts():
		return d.counted.quantile(q)
	case d.student.freedom > 0:
		sd := math.Sqrt(d.student.variance + d.student.noise)
		return d.limits.Hold(c.curve.Undo(invert(d.student.cdf, d.student.logDensity, q, d.student.mean+sd*normalQuantile(q), sd)))
	case c.errorSD > 0:
		return d.limits.Hold(invert(c.cdf, c.logDensity, q, c.quantile(q), c.errorSD))
	}
	return d.limits.Hold(c.quantile(q))
}

// invert undoes a distribution function by Newton's method, from a guess. It keeps a
// bracket, and until it has one, its longest step doubles.
func invert(cdf, logDensity func(float64) float64, q, y, longest float64) float64 {
	const (
		mostSteps = 1100  // could double from any scale to the largest number
		precise   = 1e-11 // of the smaller tail
	)
	low, high := math.Inf(-1), math.Inf(1)
	for steps := 0; steps < mostSteps && !math.IsInf(y, 0); steps++ {
		short := q - cdf(y)
		if !(math.Abs(short) > precise*min(q, 1-q)) {
			break
		}
		if short > 0 {
			low = y
		} else {
			high = y
		}
		next := y + math.Copysign(min(math.Abs(short)/math.Exp(logDensity(y)), longest), short)
		longest *= 2
		if next != y && (next <= low || next >= high) {
			next = (low + high) / 2
		}
		if next == low || next == high {
			break
		}
		y = next
	}
	return y
}

// Interval returns the central interval that has this probability.
func (d Distribution) Interval(level float64) (low, high float64) {
	return d.Quantile((1 - level) / 2), d.Quantile((1 + level) / 2)
}

// Covers reports whether y is in Interval, more quickly.
func (d Distribution) Covers(y, level float64) bool {
	floor, ceiling := d.limits.Limits()
	under := y // the largest value below y
	if d.Counts() {
		under = math.Ceil(y) - 1
	}
	aboveLow := y == ceiling || d.unheldCDF(y) >= (1-level)/2
	belowHigh := y == floor || d.unheldCDF(under) <= (1+level)/2
	return aboveLow && belowHigh && floor <= y && y <= ceiling
}

// A curved is a curve of a Gaussian, plus an independent Gaussian error.
type curved struct {
	curve    Curve
	mean, sd float64 // of z
	errorSD  float64
}

func (d curved) cdf(y float64) float64 {
	if d.errorSD > 0 {
		sum := 0.0
		for logWeight, part := range d.mixture(y) {
			sum += math.Exp(logWeight) * part.cdf(y)
		}
		return min(sum, 1)
	}
	z, _ := d.curve.Apply(y)
	if d.sd == 0 && z == d.mean {
		return 1
	}
	return normalCDF((z - d.mean) / d.sd)
}

func (d curved) logDensity(y float64) float64 {
	if d.errorSD > 0 {
		sum := math.Inf(-1)
		for logWeight, part := range d.mixture(y) {
			sum = addLogs(sum, logWeight+part.logDensity(y))
		}
		return sum
	}
	z, slope := d.curve.Apply(y)
	switch {
	case d.sd == 0 && z == d.mean:
		return math.Inf(1)
	case d.sd == 0:
		return math.Inf(-1)
	}
	return normalLogDensity((z-d.mean)/d.sd) + math.Log(slope/d.sd)
}

// mixture states d as a mix of distributions with no error, each with its log weight.
// It holds still whichever of its two parts is the narrower near y, so that the
// trapezoid rule sums a smooth function.
func (d curved) mixture(y float64) iter.Seq2[float64, curved] {
	const step, reach = 0.1, 8
	_, slope := d.curve.Apply(y)
	errorIsWider := d.errorSD*slope > d.sd
	return func(yield func(float64, curved) bool) {
		for t, weight := range normalNodes(step, reach) {
			part := curved{curve: d.curve, mean: d.mean, sd: d.sd}
			part.curve.Center += t * d.errorSD
			if errorIsWider {
				part = curved{mean: d.curve.Undo(d.mean + t*d.sd), sd: d.errorSD}
			}
			if !yield(math.Log(weight), part) {
				return
			}
		}
	}
}

// quantile adds up that of both parts, which is exact if there is no error.
func (d curved) quantile(q float64) float64 {
	t := normalQuantile(q)
	y := d.curve.Undo(d.mean)
	if d.sd > 0 {
		y = d.curve.Undo(d.mean + t*d.sd)
	}
	if d.errorSD > 0 {
		y += t * d.errorSD
	}
	return y
}
