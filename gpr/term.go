package gpr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// MeanTerm stands for the model's mean function in [Model.Term].
const MeanTerm = -1

// A Term is the posterior of a part of a model's function. It has no noise. Its
// methods are those of Model, and it is safe for concurrent use.
type Term struct{ function *model.Function }

// Term returns the posterior of the sum of some terms, such as the trend without
// the season. Each index is MeanTerm, or a position in [kernel.Terms] of the
// model's kernel. The means of all the terms add up to the model's. Their
// variances do not, since the data says more about a sum than about its parts.
//
// Under a warp of y, counts or censoring, terms do not add up. MeanTerm must then be
// among them, and the result is what y would be with only those.
func (m *Model) Term(indices ...int) (*Term, error) {
	if !m.solved.Likelihood.Identity() && !slices.Contains(indices, MeanTerm) {
		return nil, failed(check.Unsupported("a Term without MeanTerm does not combine with %s, under which terms do not add up", m.solved.Likelihood.Transform()))
	}
	chosen, err := chooseTerms(kernel.Terms(m.Kernel()), indices)
	if err != nil {
		return nil, failed(err)
	}
	return &Term{m.solved.Function.Part(chosen, slices.Contains(indices, MeanTerm))}, nil
}

func chooseTerms(all []kernel.Kernel, indices []int) (chosen []kernel.Kernel, err error) {
	if len(indices) == 0 {
		return nil, errors.New("a Term needs the index of a term")
	}
	for at, i := range indices {
		switch {
		case i < MeanTerm || i >= len(all):
			return nil, fmt.Errorf("there is no term %d: the kernel has terms 0 to %d", i, len(all)-1)
		case slices.Contains(indices[:at], i):
			return nil, fmt.Errorf("term %d is given twice", i)
		case i != MeanTerm:
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// Predict returns the term's posterior at each row of x.
func (t *Term) Predict(x *mat.Dense) ([]Prediction, error) {
	predictions, err := predict(t.function, x)
	for i, p := range predictions {
		predictions[i] = p.WithoutNoise()
	}
	return predictions, err
}

// Median returns the term's posterior median at each row of x. That takes no variance, and is
// the mean wherever terms add up.
func (t *Term) Median(x *mat.Dense) ([]float64, error) {
	if err := check.Matrix("x", x, t.function.Columns()); err != nil {
		return nil, failed(err)
	}
	medians := t.function.Medians(x)
	if i := check.FirstNotFinite(medians); i >= 0 {
		return nil, failed(fmt.Errorf("the prediction at x[%d] is %w", i, check.ErrNotFinite))
	}
	return medians, nil
}

// GradientAt returns the term's posterior at one point, with its gradient.
func (t *Term) GradientAt(x []float64) (Prediction, Gradient, error) {
	p, g, err := gradientAt(t.function, x)
	return p.WithoutNoise(), g, err
}

// Covariance returns the term's posterior covariance between the rows of x.
func (t *Term) Covariance(x *mat.Dense) (*mat.Dense, error) {
	c, err := t.function.Covariance(x, false)
	return c, failed(err)
}

// Sample returns count joint draws of the term at the rows of x.
func (t *Term) Sample(source rand.Source, x *mat.Dense, count int) (*mat.Dense, error) {
	draws, err := t.function.Sample(source, x, count)
	return draws, failed(err)
}
