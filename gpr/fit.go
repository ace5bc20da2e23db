package gpr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// WithKernel gives Fit a kernel to learn. A number in it is a start, unless it
// is marked fixed, and what it leaves out comes from the data.
func WithKernel(k kernel.Kernel) Option {
	return option.New("WithKernel", func(s *option.Set) error {
		if s.Kernel = k; k == nil {
			return errors.New("the kernel is nil")
		}
		return nil
	})
}

// WithNoiseVariance tells Fit the noise, so that it is not learned.
func WithNoiseVariance(variance float64) Option {
	return option.New("WithNoiseVariance", func(s *option.Set) error { s.Noise = &variance; return checkVariance(variance) })
}

// WithMaximumLikelihood makes Fit drop its weak priors.
func WithMaximumLikelihood() Option {
	return option.New("WithMaximumLikelihood", func(s *option.Set) error { s.MaximumLikelihood = true; return nil })
}

// Fit learns a constant mean, the kernel's parameters and the noise from raw
// data. The default kernel is Matérn 5/2 with a length for each column. If ctx is
// cancelled, Fit returns its error.
func Fit(ctx context.Context, x *mat.Dense, y []float64, opts ...Option) (*Model, error) {
	set, err := option.Collect("gpr.Fit", opts, option.Resources, option.Modelling, option.Learning, []string{"WithNoiseVariance"})
	if err != nil {
		return nil, err
	}
	m, err := prepare(x, y, set, cmp.Or(set.Mean, &infer.Mean{Trend: infer.Constant}), warp{})
	if err != nil {
		return nil, err
	}
	return m.learn(ctx, set)
}

// learn returns a solved copy of a prepared model, with the best parameters.
func (m Model) learn(ctx context.Context, set *option.Set) (*Model, error) {
	variance, err := m.spread()
	if err != nil {
		return nil, err
	}
	plan, err := learn.NewPlan(set.Kernel, m.problem.X, variance)
	if err != nil {
		return nil, err
	}
	if m.noiseKnown = set.Noise != nil; m.noiseKnown {
		m.problem.Noise = *set.Noise
	} else {
		plan.Variables = append(plan.Variables, learn.Noise(variance))
	}
	var spare infer.Posterior
	at := func(k kernel.Kernel, noise []float64) (*Model, error) {
		if m.problem.Kernel = k; !m.noiseKnown {
			m.problem.Noise = noise[0]
		}
		return m.condition(ctx, spare)
	}
	m.problem.Learning = true
	best, err := plan.Maximize(ctx, set, len(m.y), func(k kernel.Kernel, noise []float64) (float64, []float64, error) {
		trial, err := at(k, noise)
		if err != nil {
			return 0, nil, err
		}
		spare = trial.posterior
		grad, err := trial.posterior.Gradient(ctx, trial.gls.mix)
		return trial.LogLikelihood(), grad, err
	})
	if err != nil {
		return nil, err
	}
	m.problem.Learning = false
	m.report = Report{Stop: best.Stop, Evaluations: best.Evaluations, AtBound: best.AtBound}
	return at(best.Kernel, best.Extras)
}

// spread returns the variance of y about its mean, which is the unit of every
// variance in a fit. If y is constant to rounding, the unit is 1.
func (m *Model) spread() (float64, error) {
	z, _ := m.warp.applyAll(m.y)
	sd := rootMeanSquare(m.problem.Targets[0])
	switch {
	case sd <= 0x1p-50*rootMeanSquare(z):
		return 1, nil
	case !(math.Abs(math.Log10(sd)) < 100):
		return 0, fmt.Errorf("gpr: y varies by %.3g, and its variances would overflow or vanish: rescale it to between 1e-100 and 1e100", sd)
	}
	return sd * sd, nil
}
