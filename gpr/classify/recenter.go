package classify

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/par"
)

// recenter moves the posterior's mean off the mode. Where classes separate, the
// posterior is skewed and its mode lies much nearer the boundary than its mass,
// so averages about the mode are timid. This keeps the covariance, and takes the
// mean that maximises the variational bound. Averaged over a variance v, the
// likelihood's slope is nearly that at κf, for κ = 1/√(1 + πv/8), so the same
// Newton steps find it.
func (m *Model) recenter(ctx context.Context, l *laplace) error {
	for first := 0; first < m.rows; first += batch {
		if err := par.Err(ctx); err != nil {
			return err
		}
		size := min(batch, m.rows-first)
		means, covariances := m.latent(data.Slice(m.x, first, size))
		for i, own := range m.indices[first:][:size] {
			l.sharpness[first+i] = sharpness(own, means.Row(i), covariances.Row(i))
		}
	}
	atMode := slices.Clone(l.curvature)
	l.evaluate()
	if err := l.findMode(ctx); err != nil {
		return err
	}
	m.weights = l.weights
	l.curvature = atMode
	return l.factorize(ctx) // m shares the factors
}

// sharpness returns κ for the log odds of a row's own class. With several rivals
// it is an average, weighted by each one's odds of winning.
func sharpness(own int, mean, covariance []float64) float64 {
	kappa := func(variance float64) float64 { return 1 / math.Sqrt(1+math.Pi/8*max(variance, 0)) }
	count := len(mean)
	if count == 1 {
		return kappa(covariance[0])
	}
	var sum, total float64
	for c := range mean {
		if c != own {
			k := kappa(covariance[own*count+own] - 2*covariance[own*count+c] + covariance[c*count+c])
			const finite = 300 // a log of odds that can still be added up
			odds := math.Exp(min(max(mean[c]-mean[own], -finite), finite))
			sum += odds * k
			total += odds
		}
	}
	return sum / total
}
