package gpr

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/infer"
)

// LeaveOneOut returns, for each observation, the prediction of a model with the
// same parameters that never saw it. The closed form costs about as much as New.
// Each NoiseVariance is that of its observation.
func (m *Model) LeaveOneOut() ([]Prediction, error) {
	weights, precision, err := m.posterior.LeaveOneOut()
	if err != nil {
		return nil, err
	}
	residuals := infer.Mix(weights, m.gls.mix)
	out, basis := make([]Prediction, len(m.y)), make([]float64, len(weights)-1)
	for i, y := range m.y {
		for j := range basis {
			basis[j] = weights[1+j][i]
		}
		left := precision[i] - m.gls.variance(basis) // the trend is estimated without the row too
		if !(left > 1e-12*precision[i]) {
			return nil, fmt.Errorf("gpr: row %d cannot be left out: the others do not determine the mean", i)
		}
		z, _ := m.warp.apply(y)
		noise := m.problem.NoiseAt(i)
		out[i] = m.warp.predict(latent{z - residuals[i]/left, max(1/left-noise, 0), noise - m.problem.Jitter})
	}
	return out, nil
}

// Scores say how well some predictions did.
type Scores struct {
	RMSE       float64
	LogDensity float64 // the mean for a row; higher is better
	Coverage   float64 // the share of rows inside their 95% interval
}

// Score compares predictions of new observations, from [Model.Predict] or
// [Model.LeaveOneOut], with what was observed.
func Score(predictions []Prediction, y []float64) (Scores, error) {
	if len(predictions) != len(y) || len(y) == 0 {
		return Scores{}, fmt.Errorf("gpr: there are %d predictions and %d values of y: Score needs as many, and at least one", len(predictions), len(y))
	}
	if err := infer.CheckValues("y", y); err != nil {
		return Scores{}, err
	}
	misses, density, covered := make([]float64, len(y)), 0.0, 0.0
	for i, p := range predictions {
		if variance := p.Variance + p.NoiseVariance; !infer.Finite(p.Mean) || !infer.Finite(variance) || variance < 0 {
			return Scores{}, fmt.Errorf("gpr: prediction %d has mean %v and variance %v", i, p.Mean, variance)
		}
		misses[i], density = y[i]-p.Mean, density+p.LogDensity(y[i])
		if low, high := p.Interval(0.95); low <= y[i] && y[i] <= high {
			covered++
		}
	}
	if math.IsNaN(density) { // an impossible row outweighs a certain one
		density = math.Inf(-1)
	}
	return Scores{rootMeanSquare(misses), density / float64(len(y)), covered / float64(len(y))}, nil
}
