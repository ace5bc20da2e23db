package gpr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// MeanTerm stands for the model's mean function in [Model.Term].
const MeanTerm = -1

// A Term is the posterior of a part of a model's function. It has no noise. Its
// methods are those of Model, and it is safe for concurrent use.
type Term struct{ model Model }

// Term returns the posterior of the sum of some terms, such as the trend without
// the season. Each index is MeanTerm, or a position in [kernel.Terms] of the
// model's kernel. The means of all the terms add up to the model's. Their
// variances do not, since the data says more about a sum than about its parts.
func (m *Model) Term(indices ...int) (*Term, error) {
	if m.warp.width != 0 {
		return nil, errors.New("gpr: Term does not combine with a warp of y, under which terms do not add up: Fit this model's Kernel to have it unwarped")
	}
	if len(indices) == 0 {
		return nil, errors.New("gpr: Term needs the index of a term")
	}
	all, chosen := kernel.Terms(m.Kernel()), []kernel.Kernel(nil)
	for at, i := range indices {
		switch {
		case i < MeanTerm || i >= len(all):
			return nil, fmt.Errorf("gpr: there is no term %d: the kernel has terms 0 to %d", i, len(all)-1)
		case slices.Contains(indices[:at], i):
			return nil, fmt.Errorf("gpr: term %d is given twice", i)
		case i != MeanTerm:
			chosen = append(chosen, all[i])
		}
	}
	part, k := *m, kernel.Kernel(nothing{})
	if chosen != nil {
		k = kernel.Sum(chosen...)
	}
	part.problem.Kernel, part.problem.Noise, part.posterior = k, 0, termPosterior{m.posterior, k, m.problem.Workers}
	if dense, ok := m.posterior.(*infer.DensePosterior); ok { // which predicts faster
		own := *dense
		own.Kernel, part.posterior = k, &own
	}
	if !slices.Contains(indices, MeanTerm) { // the basis is zero, but β is no less uncertain
		zero := *m.trend
		zero.Mean, part.trend = infer.Mean{Trend: infer.Custom, Basis: func(_, _ []float64) {}}, &zero
	}
	return &Term{part}, nil
}

// Predict returns the term's posterior at each row of x.
func (t *Term) Predict(x *mat.Dense) ([]Prediction, error) { return t.model.Predict(x) }

// GradientAt returns the term's posterior at one point, with its gradient.
func (t *Term) GradientAt(x []float64) (Prediction, Gradient, error) { return t.model.GradientAt(x) }

// Covariance returns the term's posterior covariance between the rows of x.
func (t *Term) Covariance(x *mat.Dense) (*mat.Dense, error) { return t.model.Covariance(x) }

// Sample returns count joint draws of the term at the rows of x.
func (t *Term) Sample(source rand.Source, x *mat.Dense, count int) (*mat.Dense, error) {
	return t.model.Sample(source, x, count)
}

// nothing is the kernel of no terms.
type nothing struct{}

func (nothing) Eval(_, _ []float64) float64 { return 0 }

// A termPosterior predicts with a part of the kernel, and solves with all of it.
type termPosterior struct {
	infer.Posterior
	kernel  kernel.Kernel
	workers int
}

func (p termPosterior) Predict(means, variances []float64, x *mat.Dense) error {
	centers, weights, err := p.Expansion()
	if err != nil {
		return err
	}
	infer.Means(means, p.kernel, centers, weights, x, p.workers)
	if variances == nil {
		return nil
	}
	const chunk = 48
	_, columns := x.Dims()
	for first := 0; first < len(variances); first += chunk {
		part := variances[first:min(first+chunk, len(variances))]
		c, err := infer.Covariance(p.Posterior, p.kernel, x.View(first, 0, len(part), columns), p.workers)
		if err != nil {
			return err
		}
		for i := range part {
			part[i] = c.At(i, i)
		}
	}
	return nil
}
