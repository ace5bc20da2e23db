package gpr

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Model is a Gaussian process conditioned on data.
type Model struct {
	solved   *model.Model
	history  *history // nil if nothing was learned
	metadata []byte   // the caller's

	relevance func() []float64 // worked out once
}

// with returns a model that has m's history and metadata.
func (m Model) with(solved *model.Model, err error) (*Model, error) {
	if err != nil {
		return nil, failed(err)
	}
	m.solved = solved
	m.relevance = sync.OnceValue(solved.Relevance)
	return &m, nil
}

// New returns the textbook posterior: zero mean, the kernel and the noise as
// given, and nothing learned or rescaled. If the covariance is singular to
// working precision, it adds jitter: see [Report].
func New(x *mat.Dense, y []float64, k kernel.Kernel, noiseVariance float64, opts ...Option) (*Model, error) {
	return NewContext(context.Background(), x, y, k, noiseVariance, opts...)
}

// NewContext is New, but returns the error of ctx if that ends first.
func NewContext(ctx context.Context, x *mat.Dense, y []float64, k kernel.Kernel, noiseVariance float64, opts ...Option) (*Model, error) {
	set, err := option.Collect(opts, option.Resources, option.Modelling)
	if err != nil {
		return nil, check.From("gpr.New", err)
	}
	spec, err := set.Spec(x, y, data.Mean{})
	if err = cmp.Or(check.Variance(noiseVariance), err); err != nil {
		return nil, failed(err)
	}
	if err := check.Latitudes(k, x); err != nil {
		return nil, failed(err)
	}
	if err := kernel.Validate(k, spec.Rows.Columns()); err != nil {
		return nil, err
	}
	return Model{}.with(model.New(ctx, spec, model.Hyper{Kernel: k, Likelihood: likelihood.Likelihood{Noise: noiseVariance}}))
}

// empty reports whether m is nil, or was made by no constructor.
func (m *Model) empty() bool { return m == nil || m.solved == nil }

// Dims returns the numbers of rows and columns of the model's inputs.
func (m *Model) Dims() (rows, cols int) { return m.solved.Rows.X.Dims() }

// Data returns copies of the x and y that the model is conditioned on. A model
// from a Summary keeps no rows.
func (m *Model) Data() (x *mat.Dense, y []float64) {
	return m.solved.Rows.X.Clone(), slices.Clone(m.solved.Rows.Y)
}

// Kernel returns the kernel, with any learned parameters in it. That of an empty
// model is nil.
func (m *Model) Kernel() kernel.Kernel {
	if m.empty() {
		return nil
	}
	return m.solved.Kernel
}

// NoiseVariance returns the noise that all observations share, without jitter. If that is
// heteroscedastic, it is the geometric mean over the rows. For Student's t it is the square
// of the scale, and for counts 0. A [Prediction] has the variance of a new observation.
func (m *Model) NoiseVariance() float64 { return m.solved.Likelihood.Noise }

// InducingPoints returns a copy of a sparse model's inducing points, or nil if
// the model has another solver.
func (m *Model) InducingPoints() *mat.Dense {
	if points := solve.InducingPoints(m.solved.Posterior); points != nil {
		return points.Clone()
	}
	return nil
}

// Params returns the kernel's parameters that are not fixed, then the noise, unless Fit
// was told it, and last any "freedom" of Student's t or "dispersion" of counts.
func (m *Model) Params() (free []kernel.Param) {
	for _, p := range kernel.Params(m.Kernel()) {
		if !p.Signed() {
			p.Value = cmp.Or(p.Value, 1)
		}
		if !p.Fixed {
			free = append(free, p)
		}
	}
	return append(free, m.solved.Likelihood.Params()...)
}

// LogLikelihood returns the log marginal likelihood of y, with no prior in it.
// A mean's unknown coefficients, and any noise function, are at their best values. For
// counts and censoring it is that of expectation propagation, and for Student's t a lower bound.
func (m *Model) LogLikelihood() float64 { return m.solved.LogLikelihood }

// LogLikelihoodGradient returns the derivatives of LogLikelihood in the logs of
// Params, or in the value of one that is [kernel.Param.Signed].
func (m *Model) LogLikelihoodGradient() ([]float64, error) {
	byKernel, byLikelihood, err := m.solved.Gradient(context.Background())
	if err != nil {
		return nil, failed(err)
	}
	var free []float64
	for i, p := range kernel.Params(m.Kernel()) {
		if !p.Fixed {
			free = append(free, byKernel[i])
		}
	}
	free = append(free, byLikelihood...)
	if i := check.FirstNotFinite(free); i >= 0 {
		return nil, failed(fmt.Errorf("the gradient in %s is %v", m.Params()[i].Name, free[i]))
	}
	return free, nil
}

// WithTargets returns a model of another y on the same inputs. With the dense
// solver it shares m's factor, and takes O(n²); any other solves again.
//
// A model from New keeps its kernel and noise. One from Fit or Search keeps its
// lengths and its ratio of noise to signal, but its variances and any warp follow
// the size of the new y, unless it was given a noise, or a fixed or bounded variance.
// The likelihood must be Gaussian.
func (m *Model) WithTargets(y []float64) (*Model, error) {
	return m.with(m.solved.WithTargets(context.Background(), y, m.history != nil))
}

// WithMetadata returns the same model with a copy of data attached, such as the
// names of its columns. Save, Load, Append and a Window carry it unchanged.
func (m *Model) WithMetadata(data []byte) *Model {
	tagged := *m
	tagged.metadata = slices.Clone(data)
	return &tagged
}

// Metadata returns a copy of what WithMetadata attached.
func (m *Model) Metadata() []byte { return slices.Clone(m.metadata) }
