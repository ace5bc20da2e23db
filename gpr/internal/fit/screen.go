package fit

import (
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
)

// A Screen says what another law might gain over even, normal noise, from one set of cavities.
// That takes far less time than learning it.
type Screen struct {
	estimate Estimate
	task     model.Task
	cavities []likelihood.Latent
}

// NewScreen leaves each of some rows out of a Gaussian estimate.
func NewScreen(ctx context.Context, e Estimate, on model.Spec) (*Screen, error) {
	t, err := e.task(on, e.Hyper().Likelihood)
	if err != nil {
		return nil, err
	}
	cavities, err := t.Cavities(ctx, e.Final(on.Rows), solve.ForSites(e.Solver))
	return &Screen{e, t, cavities}, err
}

// StudentT returns the gain in the rows' log probability from heavy tails.
func (s *Screen) StudentT() float64 {
	const calls = 2 // of tune, since the noise may have far to fall
	l, rows := s.estimate.Hyper().Likelihood, s.task.Observed()
	normal := s.task.Sites.LogRatio
	for i, f := range s.cavities {
		miss, variance := s.task.Sites.Targets[i]-f.Mean, f.Variance+f.Noise
		normal -= (miss*miss/variance + math.Log(2*math.Pi*variance)) / 2
	}
	l.Law = likelihood.NewStudentT()
	for range calls {
		l, _ = tune(rows, l, s.cavities, l.Noise)
	}
	return data.Sum(l.LogProbabilities(rows, s.cavities)) - normal
}

// Uneven returns the gain from a noise function, less its cost, and the estimate with it.
func (s *Screen) Uneven(ctx context.Context) (gain float64, e Estimate, err error) {
	e = s.estimate
	e.Likelihood, gain, err = e.noise.improve(ctx, s.task, e.Hyper().Likelihood, s.cavities)
	return gain, e, err
}
