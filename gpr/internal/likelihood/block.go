package likelihood

import (
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
)

// Shaped returns a weighted sum of E[y|f] at some points, whose moments are known, with a shape.
// As Fenton and Wilkinson do for log-normal terms, it is that of one point with the same moments.
// Weights of both signs cancel skew and limits, and leave it Gaussian.
func (l *Likelihood) Shaped(sum Prediction, points []Latent, weights []float64) Prediction {
	const (
		rounds  = 50   // far more than the five or so that are usual
		matched = 1e-6 // in standard deviations
	)
	total := data.Sum(weights)
	if l.Plain() || slices.Min(weights) < 0 || !(sum.Variance > 0) {
		return sum
	}
	var f Latent
	for i, p := range points {
		share := weights[i] / total
		f = Latent{f.Mean + share*p.Mean, f.Variance + share*p.Variance, f.Noise + share*p.Noise}
	}
	mean, sd := sum.Mean/total, math.Sqrt(sum.Variance)/total
	p := l.Observe(f)
	for range rounds {
		shift, stretch := (mean-p.Mean)/math.Sqrt(p.Variance), sd/math.Sqrt(p.Variance)
		if !(math.Abs(shift)+math.Abs(stretch-1) > matched) {
			break
		}
		f.Mean += math.Sqrt(f.Variance) * min(max(shift, -1), 1)
		f.Variance *= min(stretch, 2) // half of the step in logs, since y's variance may grow faster
		p = l.Observe(f)
	}
	if p.Finite() && p.Variance > 0 {
		sum.Shape = p.WithoutNoise().Shape.times(total)
	}
	return sum
}

// times returns the shape of a positive multiple of a prediction with no noise.
func (s Shape) times(factor float64) Shape {
	if s.Curve.Identity() {
		s.Latent = Latent{Mean: factor * s.Latent.Mean, Variance: factor * factor * s.Latent.Variance}
		s.Curve.Low *= factor
		s.Curve.High *= factor
	}
	s.Curve = s.Curve.moved(0, 0, factor)
	s.Range.Floor *= factor
	s.Range.Ceiling *= factor
	s.Mean *= factor
	s.Total *= factor * factor
	return s
}
