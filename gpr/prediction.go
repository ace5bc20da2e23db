package gpr

import (
	"fmt"
	"math"
)

// A Prediction is a model's belief about one point. It is Gaussian, unless the
// model warps y. Then Mean is E[y], Variance is Var E[y|f] and NoiseVariance is
// E Var[y|f], so the two still add up.
type Prediction struct {
	Mean          float64
	Variance      float64 // of the function
	NoiseVariance float64 // add it for a new observation

	warp   warp
	latent latent // only with a warp
}

// gaussian returns the mean and variance of a new observation, after the warp.
func (p Prediction) gaussian() (mean, variance float64) {
	if p.warp.width == 0 {
		return p.Mean, p.Variance + p.NoiseVariance
	}
	return p.latent.mean, p.latent.variance + p.latent.noise
}

// LogDensity returns the log density of a new observation at y. With no
// variance at all it is +Inf at the mean, and -Inf elsewhere.
func (p Prediction) LogDensity(y float64) float64 {
	mean, variance := p.gaussian()
	z, logSlope := p.warp.apply(y)
	switch {
	case variance == 0 && z == mean:
		return math.Inf(1)
	case variance == 0:
		return math.Inf(-1)
	}
	return logSlope - ((z-mean)*(z-mean)/variance+math.Log(2*math.Pi*variance))/2
}

// Interval returns the central interval that holds a new observation with
// probability level, such as 0.95. It panics unless level is from 0 to 1.
func (p Prediction) Interval(level float64) (low, high float64) {
	if !(level >= 0 && level <= 1) {
		panic(fmt.Sprintf("gpr: an interval's level is a probability, such as 0.95, not %v", level))
	}
	mean, variance := p.gaussian()
	half := 0.0
	if variance != 0 {
		half = math.Sqrt(2*variance) * math.Erfinv(level)
	}
	return p.warp.undo(mean - half), p.warp.undo(mean + half)
}

// WithoutNoise returns the prediction of the function alone, whose Interval and
// LogDensity are those of the function.
func (p Prediction) WithoutNoise() Prediction {
	p.warp.width *= math.Exp(p.latent.noise / 2) // E[y|f] is y with this wider warp
	p.NoiseVariance, p.latent.noise = 0, 0
	return p
}

// String prints the mean, and a new observation's standard deviation.
func (p Prediction) String() string {
	return fmt.Sprintf("%.6g ± %.3g", p.Mean, math.Sqrt(p.Variance+p.NoiseVariance))
}
