package gpr

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Model is a Gaussian process conditioned on data.
type Model struct {
	// What was asked.
	problem    infer.Problem
	solver     infer.Solver
	columns    int
	y          []float64
	warp       warp // of y; the problem is in warped units
	noiseKnown bool // so it is not among Params

	// What follows from it.
	trend     *trend
	posterior infer.Posterior
	gls       gls
	constant  float64 // of the log likelihood
	report    Report
	metadata  []byte // the caller's
}

// New returns the textbook posterior: zero mean, the kernel and the noise as
// given, and nothing learned or rescaled. If the covariance is singular to
// working precision, it adds jitter: see [Report].
func New(x *mat.Dense, y []float64, k kernel.Kernel, noiseVariance float64, opts ...Option) (*Model, error) {
	set, err := option.Collect("gpr.New", opts, option.Resources, option.Modelling)
	if err != nil {
		return nil, err
	}
	if err := checkVariance(noiseVariance); err != nil {
		return nil, fmt.Errorf("gpr: %w", err)
	}
	m, err := prepare(x, y, set, cmp.Or(set.Mean, &infer.Mean{}), warp{})
	if err != nil {
		return nil, err
	}
	if err := kernel.Validate(k, m.columns); err != nil {
		return nil, err
	}
	m.problem.Kernel, m.problem.Noise = k, noiseVariance
	return m.condition(context.Background(), nil)
}

// prepare checks and copies the data. The model still needs its kernel and
// noise, and then condition.
func prepare(x *mat.Dense, y []float64, set *option.Set, mean *infer.Mean, w warp) (*Model, error) {
	if err := checkObservations(x, y, set.PointNoise); err != nil {
		return nil, err
	}
	m := &Model{
		problem: infer.Problem{X: x.Clone(), PointNoise: set.PointNoise, Workers: set.Workers, Memory: set.Memory},
		solver:  cmp.Or(set.Solver, exact),
		warp:    w,
	}
	_, m.columns = x.Dims()
	return m, m.observe(slices.Clone(y), *mean)
}

// checkObservations returns an error unless x, y and any point noise suit each other.
func checkObservations(x *mat.Dense, y, pointNoise []float64) error {
	err := cmp.Or(infer.CheckData(x, len(y)), infer.CheckValues("y", y))
	if err == nil && pointNoise != nil && len(pointNoise) != len(y) {
		return fmt.Errorf("gpr: WithPointNoise has %d variances, but y has %d values", len(pointNoise), len(y))
	}
	return err
}

// observe sets y, and what follows from it before the solver runs.
func (m *Model) observe(y []float64, mean infer.Mean) (err error) {
	if mean.Trend == infer.Custom && mean.Size <= len(y) { // other bases are no larger than x
		if err := m.afford(8*float64(mean.Size)*float64(len(y)+mean.Size), fmt.Sprintf("%d basis functions at %d points", mean.Size, len(y))); err != nil {
			return err
		}
	}
	latent, logSlopes := m.warp.applyAll(y)
	m.y, m.constant = y, logSlopes-float64(len(y))*math.Log(2*math.Pi)/2
	m.trend, m.problem.Targets, err = newTrend(mean, m.problem.X, latent)
	return err
}

// condition returns a solved copy of m. It may take over the storage of spare.
func (m Model) condition(ctx context.Context, spare infer.Posterior) (*Model, error) {
	posterior, err := infer.Condition(ctx, m.solver, &m.problem, spare)
	if err != nil {
		return nil, err
	}
	return m.with(posterior)
}

// with returns a copy of m that has this solution of its problem.
func (m Model) with(posterior infer.Posterior) (*Model, error) {
	gram, _ := posterior.Evidence()
	m.posterior, m.gls = posterior, gls{}
	if err := m.gls.estimate(gram); err != nil {
		return nil, err
	}
	return &m, nil
}

// Dims returns the numbers of rows and columns of the model's inputs.
func (m *Model) Dims() (rows, cols int) { return len(m.y), m.columns }

// Kernel returns the kernel, with any learned parameters in it.
func (m *Model) Kernel() kernel.Kernel { return m.problem.Kernel }

// NoiseVariance returns the noise that all observations share, without jitter.
func (m *Model) NoiseVariance() float64 { return m.problem.Noise }

// Params returns the kernel's parameters that are not fixed, and last the
// noise, unless Fit was told it.
func (m *Model) Params() (free []kernel.Param) {
	for _, p := range kernel.Params(m.Kernel()) {
		if p.Value = cmp.Or(p.Value, 1); !p.Fixed {
			free = append(free, p)
		}
	}
	if !m.noiseKnown {
		free = append(free, kernel.Param{Name: "noise", Value: m.NoiseVariance()})
	}
	return free
}

// LogLikelihood returns the log marginal likelihood of y, with no prior in it.
// A mean's unknown coefficients are at their best values.
func (m *Model) LogLikelihood() float64 {
	_, logDet := m.posterior.Evidence()
	return m.constant - (m.gls.misfit+logDet)/2
}

// LogLikelihoodGradient returns the derivatives of LogLikelihood in the logs of
// Params.
func (m *Model) LogLikelihoodGradient() ([]float64, error) {
	if err := m.needRows("LogLikelihoodGradient"); err != nil {
		return nil, err
	}
	all, err := m.posterior.Gradient(context.Background(), m.gls.mix)
	if err != nil {
		return nil, err
	}
	var free []float64
	for i, p := range append(slices.Clip(kernel.Params(m.Kernel())), kernel.Param{Name: "noise", Fixed: m.noiseKnown}) {
		if p.Fixed {
			continue
		}
		if !infer.Finite(all[i]) {
			return nil, fmt.Errorf("gpr: the gradient in %s is %v", p.Name, all[i])
		}
		free = append(free, all[i])
	}
	return free, nil
}
