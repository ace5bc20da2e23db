package model

import (
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
)

// LeaveOneOut shows visit the prediction of each row from the others.
func (m *Model) LeaveOneOut(ctx context.Context, visit func(i int, p likelihood.Prediction)) error {
	if err := m.needRows("LeaveOneOut"); err != nil {
		return err
	}
	l := &m.Function.likelihood
	return m.leftOut(ctx, true, func(i int, f likelihood.Latent) {
		f.Noise = l.NoiseAt(m.Rows.X.Row(i)) + l.Warp.RowAt(&m.Rows, i).Noise
		visit(i, l.Observe(f))
	})
}

// leftOut is LeaveOneOut for the latent function. With A for Ky⁻¹ less what the trend
// takes of it, if that is uncertain, a site's miss is (A·t)_i/A_ii, and its variance 1/A_ii.
// Each Noise is that of the site.
func (m *Model) leftOut(ctx context.Context, uncertainTrend bool, visit func(i int, f likelihood.Latent)) error {
	const rounding = 1e-12 // of a precision, once the trend's share is taken
	weights, precisions, err := solve.Invert(ctx, m.Posterior)
	if err != nil {
		return err
	}
	gls, p := &m.Function.gls, m.Problem(m.Hyper)
	residuals := solve.Mix(weights, gls.Mix)
	basis := make([]float64, m.Trend.Size())
	for i, target := range m.Sites.Targets {
		for j := range basis {
			basis[j] = weights[1+j][i]
		}
		precision := precisions[i]
		if uncertainTrend {
			precision -= gls.Variance(basis)
		}
		if !(precision > rounding*precisions[i]) {
			return fmt.Errorf("row %d cannot be left out: the others do not determine the mean", i)
		}
		visit(i, likelihood.Latent{
			Mean:     target - residuals[i]/precision,
			Variance: max(1/precision-p.NoiseAt(i), 0),
			Noise:    p.NoiseAt(i) - p.Jitter,
		})
	}
	return nil
}

// Weights returns Ky⁻¹ times what the trend leaves of the sites, and those standardised.
func (m *Model) Weights(ctx context.Context) (weights, standardised []float64, err error) {
	columns, precisions, err := solve.Invert(ctx, m.Posterior)
	if err != nil {
		return nil, nil, err
	}
	weights = solve.Mix(columns, m.Function.gls.Mix)
	for i, precision := range precisions {
		standardised = append(standardised, weights[i]/math.Sqrt(precision))
	}
	return weights, standardised, nil
}

// Residuals returns how far each site is from what the others predict, in standard deviations.
func (m *Model) Residuals(ctx context.Context) ([]float64, error) {
	residuals := make([]float64, m.Rows.Len())
	err := m.leftOut(ctx, true, func(i int, f likelihood.Latent) {
		residuals[i] = (m.Sites.Targets[i] - f.Mean) / math.Sqrt(f.Variance+f.Noise+m.Jitter)
	})
	if err != nil {
		return nil, err
	}
	return residuals, nil
}
