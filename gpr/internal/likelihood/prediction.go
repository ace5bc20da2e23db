package likelihood

import (
	"fmt"
	"iter"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
)

// A Prediction is gpr.Prediction, which documents it.
type Prediction struct {
	Mean, Variance, NoiseVariance float64
	Shape                         Shape
}

// A Shape is a warp of a Gaussian. The zero value stands for a plain one.
type Shape struct {
	Warp   Warp
	Latent Latent
}

// Finite reports whether p's moments are.
func (p Prediction) Finite() bool {
	return check.Finite(p.Mean) && check.Finite(p.Variance+p.NoiseVariance)
}

// WithoutNoise returns the prediction of the function alone.
func (p Prediction) WithoutNoise() Prediction {
	p.Shape.Warp.Width *= math.Exp(p.Shape.Latent.Noise / 2) // E[y|f] is y with this wider warp
	p.Shape.Latent.Noise = 0
	p.NoiseVariance = 0
	return p
}

// A Distribution is that of a new observation: a warp of a Gaussian, plus an
// independent Gaussian error.
type Distribution struct {
	warp     Warp
	mean, sd float64 // of z
	errorSD  float64
}

// unedited is the share by which two CPUs may differ on a shape's moments.
const unedited = 1e-9

// Distribution returns one that has p's mean and total variance, even if the caller
// has changed them. Variance beyond the shape's own is an error added to it. With
// less, the shape shrinks.
func (p Prediction) Distribution() Distribution {
	total := p.Variance + p.NoiseVariance
	w, f := p.Shape.Warp, p.Shape.Latent
	if w.Identity() || !(total > 0) {
		return Distribution{mean: p.Mean, sd: math.Sqrt(total)}
	}
	d := Distribution{warp: w, mean: f.Mean, sd: math.Sqrt(f.Variance + f.Noise)}
	own := w.predict(f)
	ownTotal := own.Variance + own.NoiseVariance
	if math.Abs(p.Mean-own.Mean) > unedited*math.Abs(own.Mean-w.Center) {
		d.warp.Center += p.Mean - own.Mean
	}
	if total > ownTotal*(1+unedited) {
		d.errorSD = math.Sqrt(total - ownTotal)
	} else if total < ownTotal*(1-unedited) {
		shrink := math.Sqrt(total / ownTotal)
		d.warp.Center = p.Mean + shrink*(d.warp.Center-p.Mean)
		d.warp.Width *= shrink
	}
	return d
}

func normalCDF(t float64) float64 { return math.Erfc(-t/math.Sqrt2) / 2 }

func normalLogDensity(t float64) float64 { return -(t*t + math.Log(2*math.Pi)) / 2 }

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

// CDF returns the probability of y or less.
func (d Distribution) CDF(y float64) float64 {
	if d.errorSD > 0 {
		sum := 0.0
		for logWeight, part := range d.mixture(y) {
			sum += math.Exp(logWeight) * part.CDF(y)
		}
		return min(sum, 1)
	}
	z, _ := d.warp.Apply(y)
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
	z, slope := d.warp.Apply(y)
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
	const step, nodes = 0.1, 80 // on each side: to eight standard deviations
	_, slope := d.warp.Apply(y)
	errorIsWider := d.errorSD*slope > d.sd
	return func(yield func(float64, Distribution) bool) {
		for i := -nodes; i <= nodes; i++ {
			t := step * float64(i)
			part := Distribution{warp: d.warp, mean: d.mean, sd: d.sd}
			part.warp.Center += t * d.errorSD
			if errorIsWider {
				part = Distribution{mean: d.warp.Undo(d.mean + t*d.sd), sd: d.errorSD}
			}
			if !yield(math.Log(step)+normalLogDensity(t), part) {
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
		y := d.warp.Undo(d.mean)
		if d.sd > 0 {
			y = d.warp.Undo(d.mean + t*d.sd)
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

// Scores is gpr.Scores.
type Scores struct{ RMSE, LogDensity, Coverage float64 }

// Score compares the prediction of each row with what was observed there.
func Score(y []float64, prediction func(i int) Prediction) (Scores, error) {
	const level = 0.95
	misses := make([]float64, len(y))
	var density, covered float64
	for i, observed := range y {
		p := prediction(i)
		if variance := p.Variance + p.NoiseVariance; !p.Finite() || variance < 0 {
			return Scores{}, fmt.Errorf("prediction %d has mean %v and variance %v", i, p.Mean, variance)
		}
		d := p.Distribution()
		misses[i] = observed - p.Mean
		density += d.LogDensity(observed)
		if low, high := d.Interval(level); low <= observed && observed <= high {
			covered++
		}
	}
	if math.IsNaN(density) { // an impossible row outweighs a certain one
		density = math.Inf(-1)
	}
	rows := float64(len(y))
	return Scores{data.RootMeanSquare(misses), density / rows, covered / rows}, nil
}
