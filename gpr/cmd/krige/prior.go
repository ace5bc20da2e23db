package main

import (
	"cmp"
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A prior is what a model expects of the values at some sites before it sees them, after any warp.
type prior struct {
	values      []float64 // that were seen, on that scale
	moments     []likelihood.Prediction
	covariances *mat.Dense // below the diagonal
}

func newPrior(m *gpr.Model, x *mat.Dense, y []float64) (*prior, error) {
	report := m.Report()
	warp := likelihood.Warp{Center: report.WarpCenter, Width: report.WarpWidth}
	levels, errLevels := latentLevels(m, x, warp)
	predictions, err := m.Predict(x)
	if err := cmp.Or(errLevels, err); err != nil {
		return nil, err
	}
	p := &prior{covariances: kernel.Matrix(nil, m.Kernel(), x, x)}
	var latents []likelihood.Latent
	for i, prediction := range predictions {
		z, _ := warp.Apply(y[i])
		p.values = append(p.values, z)
		noise := prediction.Shape.Latent.Noise
		if prediction.Shape == (likelihood.Shape{}) {
			noise = prediction.NoiseVariance
		}
		latents = append(latents, likelihood.Latent{Mean: levels[i], Variance: p.covariances.At(i, i), Noise: noise})
	}
	l := likelihoodAfter(warp, predictions[0].Shape).Over(p.values)
	for _, f := range latents {
		p.moments = append(p.moments, l.Observe(f))
	}
	if !l.Identity() {
		likelihood.Covariance(&l, latents, p.covariances)
	}
	return p, nil
}

// likelihoodAfter returns the one that gave a prediction its shape, as it is for warped values.
func likelihoodAfter(warp likelihood.Warp, s likelihood.Shape) (l likelihood.Likelihood) {
	switch {
	case s.Freedom > 0:
		l.Law = likelihood.StudentT{Freedom: s.Freedom}
	case s.Dispersion > 0:
		l.Law = likelihood.Counts{Dispersion: s.Dispersion}
	case s.Range.Censors:
		l.Law = likelihood.Censored{}
		l.Range = s.Range
		l.Range.Floor, _ = warp.Apply(s.Range.Floor)
		l.Range.Ceiling, _ = warp.Apply(s.Range.Ceiling)
	}
	return l
}

// latentLevels returns the model's mean function at the rows of x, on the kernel's scale.
func latentLevels(m *gpr.Model, x *mat.Dense, warp likelihood.Warp) ([]float64, error) {
	term, err := m.Term(gpr.MeanTerm)
	if err != nil {
		return nil, err
	}
	levels, errMedian := term.Median(x)
	predictions, err := term.Predict(x)
	if err := cmp.Or(errMedian, err); err != nil {
		return nil, err
	}
	areCounts := m.Report().Likelihood == likelihood.Counts{}.Name()
	for i, p := range predictions {
		switch {
		case areCounts:
			levels[i] = math.Log(levels[i])
		case p.Shape.Range.Censors: // the median may be held at a limit
			levels[i] = p.Shape.Latent.Mean
		default:
			levels[i], _ = warp.Apply(levels[i])
		}
	}
	return levels, nil
}

// semivariance returns half the expected square of the difference at two sites, for j < i.
func (p *prior) semivariance(i, j int) float64 {
	a, b := &p.moments[i], &p.moments[j]
	variances := a.Variance + a.NoiseVariance + b.Variance + b.NoiseVariance
	return (variances+(a.Mean-b.Mean)*(a.Mean-b.Mean))/2 - p.covariances.At(i, j)
}

// nugget returns the mean variance of the noise.
func (p *prior) nugget() (mean float64) {
	for _, m := range p.moments {
		mean += m.NoiseVariance / float64(len(p.moments))
	}
	return mean
}
