package likelihood

import (
	"iter"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
)

// A Prediction is gpr.Prediction, which documents it.
type Prediction struct {
	Mean, Variance, NoiseVariance float64
	Shape                         Shape
}

// A Shape is a curve of a Gaussian. The zero value stands for a plain one.
type Shape struct {
	Curve  Curve
	Latent Latent
}

// Finite reports whether p's moments are.
func (p Prediction) Finite() bool {
	return check.Finite(p.Mean) && check.Finite(p.Variance+p.NoiseVariance)
}

// WithoutNoise returns the prediction of the function alone. E[y|f] is a wider curve of
// f. That is exact between the knees, and beyond them is made to have the right moments.
func (p Prediction) WithoutNoise() Prediction {
	c, f := p.Shape.Curve, p.Shape.Latent
	p.NoiseVariance = 0
	if c.Identity() || f.Noise == 0 {
		return p
	}
	c.Low = min(c.Low+f.Noise/2, 0) // the widening steepens it by exp(noise/2)
	c.High = max(c.High-f.Noise/2, 0)
	mean, variance := c.moments(f.Mean, f.Variance)
	p.Shape = Shape{}
	if variance > 0 && p.Variance > 0 {
		p.Shape = Shape{c.moved(mean, p.Mean, math.Sqrt(p.Variance/variance)), Latent{Mean: f.Mean, Variance: f.Variance}}
	}
	return p
}

// A Distribution is that of a new observation: a curve of a Gaussian, plus an
// independent Gaussian error.
type Distribution struct {
	curve    Curve
	mean, sd float64 // of z
	errorSD  float64
}

// unedited is the share by which two ways to a shape's moments may differ.
const unedited = 1e-7

// Distribution returns one that has p's mean and total variance, even if the caller
// has changed them. Variance beyond the shape's own is an error added to it. With
// less, the shape shrinks.
func (p Prediction) Distribution() Distribution {
	total := p.Variance + p.NoiseVariance
	c, f := p.Shape.Curve, p.Shape.Latent
	if c.Identity() || !(total > 0) {
		return Distribution{mean: p.Mean, sd: math.Sqrt(total)}
	}
	d := Distribution{curve: c, mean: f.Mean, sd: math.Sqrt(f.Variance + f.Noise)}
	ownMean, own := c.moments(f.Mean, f.Variance+f.Noise)
	if total < own*(1-unedited) {
		d.curve = c.moved(ownMean, p.Mean, math.Sqrt(total/own))
	} else if p.Mean != ownMean {
		d.curve = c.moved(ownMean, p.Mean, 1)
	}
	if total > own*(1+unedited) {
		d.errorSD = math.Sqrt(total - own)
	}
	return d
}

// CDF returns the probability of y or less.
func (d Distribution) CDF(y float64) float64 {
	if d.errorSD > 0 {
		sum := 0.0
		for logWeight, part := range d.mixture(y) {
			sum += math.Exp(logWeight) * part.CDF(y)
		}
		return min(sum, 1)
	}
	z, _ := d.curve.Apply(y)
	if d.sd == 0 && z == d.mean {
		return 1
	}
	return normalCDF((z - d.mean) / d.sd)
}

// LogDensity returns the log density at y.
func (d Distribution) LogDensity(y float64) float64 {
	if d.errorSD > 0 {
		sum := math.Inf(-1)
		for logWeight, part := range d.mixture(y) {
			term := logWeight + part.LogDensity(y)
			if !math.IsInf(term, -1) {
				sum = max(sum, term) + math.Log1p(math.Exp(-math.Abs(sum-term)))
			}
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
func (d Distribution) mixture(y float64) iter.Seq2[float64, Distribution] {
	const step, reach = 0.1, 8
	_, slope := d.curve.Apply(y)
	errorIsWider := d.errorSD*slope > d.sd
	return func(yield func(float64, Distribution) bool) {
		for t, weight := range normalNodes(step, reach) {
			part := Distribution{curve: d.curve, mean: d.mean, sd: d.sd}
			part.curve.Center += t * d.errorSD
			if errorIsWider {
				part = Distribution{mean: d.curve.Undo(d.mean + t*d.sd), sd: d.errorSD}
			}
			if !yield(math.Log(weight), part) {
				return
			}
		}
	}
}

// Quantile undoes CDF.
func (d Distribution) Quantile(q float64) float64 {
	// bound adds up the same quantile of both parts.
	bound := func(q float64) float64 {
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
	if d.errorSD == 0 || q == 0 || q == 1 {
		return bound(q)
	}
	low, high := bound(q/2), bound((1+q)/2)
	const halvings = 50 // to rounding
	for range halvings {
		middle := (low + high) / 2
		if d.CDF(middle) < q {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// Interval returns the central interval that has this probability.
func (d Distribution) Interval(level float64) (low, high float64) {
	return d.Quantile((1 - level) / 2), d.Quantile((1 + level) / 2)
}
