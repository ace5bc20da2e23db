package classify

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/par"
)

// kappa is a row's sharpness. Where classes separate, the posterior is skewed and its mode lies
// much nearer the boundary than its mass, so averages about the mode are timid. Recentring keeps
// the covariance, and takes the mean that maximises the variational bound. Averaged over a
// variance, the likelihood's slope is nearly that at κf, so the search for a mode finds it.
func kappa(variance float64) float64 { return 1 / math.Sqrt(1+math.Pi/8*max(variance, 0)) }

func (l *laplace) recenter(ctx context.Context) error {
	for first := 0; first < l.rows; first += batch {
		if err := par.Err(ctx); err != nil {
			return err
		}
		size := min(batch, l.rows-first)
		means, covariances := l.latent(data.Slice(l.x, first, size))
		for i, own := range l.classes[first:][:size] {
			l.sharpness[first+i] = sharpness(own, means.Row(i), covariances.Row(i))
		}
	}
	atMode := slices.Clone(l.curvature)
	l.evaluate()
	if err := l.findMode(ctx); err != nil {
		return err
	}
	l.curvature = atMode
	return l.factorize(ctx)
}

// sharpness returns κ for the log odds of a row's own class. It is an average
// over the rivals, weighted by each one's odds of winning.
func sharpness(own int, mean, covariance []float64) float64 {
	count := len(mean)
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
