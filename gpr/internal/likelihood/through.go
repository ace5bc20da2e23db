package likelihood

import (
	"cmp"
	"math"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// This file carries covariances and slopes through any likelihood, by its Observe alone.

// hermiteTerms reach rounding for a logarithm with an sd of 1, and 99.7% of the variance
// even for a sharp corner.
const hermiteTerms = 24

// Covariance turns the lower triangle of c from the covariance of f into that of E[y|f].
// By Mehler's formula that is Σ a_k·b_k·ρᵏ, for the correlation ρ and each point's Hermite
// coefficients, so it stays positive semi-definite.
func Covariance(l *Likelihood, f []Latent, c *mat.Dense) {
	series := make([][hermiteTerms]float64, len(f))
	for i := range f {
		series[i] = hermiteSeries(l, f[i])
		row := c.Row(i)
		for j := range i {
			correlation := row[j] / cmp.Or(math.Sqrt(f[i].Variance)*math.Sqrt(f[j].Variance), 1)
			correlation = min(max(correlation, -1), 1)
			row[j] = 0
			for k := hermiteTerms - 1; k >= 0; k-- {
				row[j] = correlation * (row[j] + series[i][k]*series[j][k])
			}
		}
	}
}

// hermiteSeries returns the coefficients of E[y|f] on the orthonormal Hermite polynomials
// from degree 1, scaled so that their squares add up to its variance.
func hermiteSeries(l *Likelihood, f Latent) (series [hermiteTerms]float64) {
	const step, reach = 0.25, 12 // the last polynomial has five nodes to a wave, and dies out by there
	p, sd := l.Observe(f), math.Sqrt(f.Variance)
	for t, weight := range normalNodes(step, reach) {
		deviation := l.Observe(Latent{Mean: f.Mean + t*sd, Noise: f.Noise}).Mean - p.Mean
		before, polynomial := 1.0, t
		for k := range series {
			series[k] += weight * deviation * polynomial
			degree := float64(k + 1)
			before, polynomial = polynomial, (t*polynomial-math.Sqrt(degree)*before)/math.Sqrt(degree+1)
		}
	}
	size := cmp.Or(simd.Dot(series[:], series[:]), 1)
	simd.Affine(series[:], series[:], math.Sqrt(p.Variance/size), 0)
	return series
}

// A Chain holds the derivatives of a prediction's Mean and Variance in the latent mean,
// the latent variance and the log of the noise.
type Chain struct{ byMean, byVariance, byNoise [2]float64 }

// NewChain takes central differences, unless the likelihood is the identity.
func NewChain(l *Likelihood, f Latent) Chain {
	if l.Identity() {
		c := Chain{byVariance: [2]float64{0, 1}}
		if l.Range.Hold(f.Mean) == f.Mean {
			c.byMean[0] = 1
		}
		return c
	}
	const step = 1e-5 // near the cube root of rounding
	unit := 1.0       // of f, which under a curve is a factor of e or so
	if l.curve.Identity() {
		unit = cmp.Or(math.Sqrt(f.Variance+f.Noise), 1)
	}
	difference := func(below, above Latent, gap float64) [2]float64 {
		p, q := l.Observe(below), l.Observe(above)
		return [2]float64{(q.Mean - p.Mean) / gap, (q.Variance - p.Variance) / gap}
	}
	shift, change := step*unit, step*(unit*unit+f.Variance)
	least, most := max(f.Variance-change, 0), f.Variance+change
	return Chain{
		byMean:     difference(Latent{f.Mean - shift, f.Variance, f.Noise}, Latent{f.Mean + shift, f.Variance, f.Noise}, 2*shift),
		byVariance: difference(Latent{f.Mean, least, f.Noise}, Latent{f.Mean, most, f.Noise}, most-least),
		byNoise:    difference(Latent{f.Mean, f.Variance, f.Noise * (1 - step)}, Latent{f.Mean, f.Variance, f.Noise * (1 + step)}, 2*step),
	}
}

// Apply turns slopes of those three into the slopes of the prediction's Mean and Variance.
func (c Chain) Apply(mean, variance, logNoise float64) (float64, float64) {
	along := func(i int) float64 { return c.byMean[i]*mean + c.byVariance[i]*variance + c.byNoise[i]*logNoise }
	return along(0), along(1)
}
