package gpr

import (
	"fmt"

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
