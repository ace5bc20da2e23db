package likelihood

import (
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
)

// A Prediction is gpr.Prediction, which documents it.
type Prediction struct {
	Mean, Variance, NoiseVariance float64
	Shape                         Shape
}

// A Shape is all that a prediction has beyond its moments. The zero value is a plain Gaussian.
type Shape struct {
	Latent     Latent
	Curve      Curve   `json:",omitzero"`
	Range      Range   `json:",omitzero"`
	Freedom    float64 `json:",omitzero"` // of Student-t noise
	Dispersion float64 `json:",omitzero"` // of a count, whose mean the curve gives

	// Mean and Total are the prediction's mean and whole variance as it was made, which
	// show any later change.
	Mean, Total float64
}

// sealed returns p with its moments noted in its shape, if it has one.
func (p Prediction) sealed() Prediction {
	if p.Shape != (Shape{}) {
		p.Shape.Mean, p.Shape.Total = p.Mean, p.Variance+p.NoiseVariance
	}
	return p
}

// Finite reports whether p's moments are.
func (p Prediction) Finite() bool {
	return check.Finite(p.Mean) && check.Finite(p.Variance+p.NoiseVariance)
}

// WithoutNoise returns the prediction of the function alone. Under a warp, E[y|f] is a wider
// curve of f. That is exact between the knees, and beyond them is made to have the right
// moments. Under censoring, the distribution is that of a reading with no noise.
func (p Prediction) WithoutNoise() Prediction {
	s, noise := &p.Shape, p.Shape.Latent.Noise
	if s.Dispersion > 0 {
		s.Range = NewRange(0, math.Inf(1))
	}
	s.Latent.Noise, s.Freedom, s.Dispersion = 0, 0, 0
	p.NoiseVariance = 0
	switch {
	case s.Curve.Identity() && s.Range == (Range{}):
		p.Shape = Shape{}
		return p
	case s.Range.Censors:
		s.Total = p.Variance
		return p
	case s.Curve.Identity():
		s.Total = s.Latent.Variance
		return p
	}
	s.Curve.Low = min(s.Curve.Low+noise/2, 0) // the widening steepens it by exp(noise/2)
	s.Curve.High = max(s.Curve.High-noise/2, 0)
	mean, variance := s.Curve.moments(s.Latent.Mean, s.Latent.Variance)
	if !(variance > 0 && p.Variance > 0) {
		p.Shape = Shape{}
		return p
	}
	s.Curve = s.Curve.moved(mean, p.Mean, math.Sqrt(p.Variance/variance))
	s.Range = s.Range.shifted(p.Mean - s.Mean)
	return p.sealed()
}

// Mix returns a prediction with the moments of an even mixture, and with its Range. A mixture
// of counts is a count, and any other is Gaussian. The spread of the means counts as noise.
func Mix(parts []Prediction) (mixed Prediction) {
	if len(parts) == 1 {
		return parts[0]
	}
	n := float64(len(parts))
	for _, p := range parts {
		mixed.Mean += p.Mean / n
	}
	for _, p := range parts {
		deviation := p.Mean - mixed.Mean
		mixed.Variance += p.Variance / n
		mixed.NoiseVariance += (p.NoiseVariance + deviation*deviation) / n
	}
	switch first := parts[0].Shape; {
	case first.Dispersion > 0:
		mixed.Shape = first
	case first.Range != Range{}:
		mixed.Shape = Shape{Latent: Latent{mixed.Mean, mixed.Variance, mixed.NoiseVariance}, Range: first.Range}
		mixed = mixed.sealed()
	}
	return mixed
}
