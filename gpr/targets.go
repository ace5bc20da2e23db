package gpr

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// WithTargets returns a model of another y on the same inputs. With the dense
// solver it shares m's factor, and takes O(n²); any other solves again.
//
// A model from New keeps its kernel and noise. One from Fit or Search keeps its
// lengths and its ratio of noise to signal, but its variances and any warp follow
// the size of the new y, unless it was given a noise, or a fixed or bounded variance.
func (m *Model) WithTargets(y []float64) (*Model, error) {
	if err := cmp.Or(m.needRows("WithTargets"), checkObservations(m.problem.X, y, nil)); err != nil {
		return nil, err
	}
	other, sizes := *m, m.learnedSizes()
	if sizes != nil {
		other.warp = m.warp.follow(m.y, y)
	}
	if err := other.observe(slices.Clone(y), m.trend.Mean); err != nil {
		return nil, err
	}
	solved, err := other.solveLike(m, 1)
	if err != nil || sizes == nil {
		return solved, err
	}
	if _, err := solved.spread(); err != nil {
		return nil, err
	}
	// The best scale for a covariance is in proportion to the misfit. If m's y was
	// constant it set no scale, and the misfit should be 1 a row.
	scale := solved.gls.misfit / m.gls.misfit
	if !(m.gls.misfit > 1e-6) {
		scale = solved.gls.misfit / float64(len(y))
	}
	if !(scale > 0) || scale == 1 {
		return solved, nil
	}
	p := &other.problem
	p.Kernel, p.Noise, p.Jitter = scaleKernel(p.Kernel, sizes, scale, p.X.Row(0)), scale*p.Noise, scale*p.Jitter
	if err := kernel.Validate(p.Kernel, m.columns); err != nil {
		return nil, err
	}
	return other.solveLike(solved, scale)
}

// learnedSizes returns which of the kernel's parameters are variances, or nil
// unless every variance of the model was freely learned.
func (m *Model) learnedSizes() (sizes []int) {
	if m.report.Stop == "" || m.noiseKnown || m.problem.PointNoise != nil {
		return nil
	}
	_, roles := kernel.Adapt(m.Kernel(), m.problem.X)
	params := kernel.Params(m.Kernel())
	if len(roles) != len(params) {
		return nil
	}
	for i, p := range params {
		if roles[i].Kind == kernel.KindVariance {
			if p.Fixed || p.Min != 0 || p.Max != 0 {
				return nil
			}
			sizes = append(sizes, i)
		}
	}
	return sizes
}

// scaleKernel returns scale·k, with the same parameters if each term has just one
// of the sizes in it. That shows at any point.
func scaleKernel(k kernel.Kernel, sizes []int, scale float64, x []float64) kernel.Kernel {
	var values []float64
	for _, p := range kernel.Params(k) {
		values = append(values, p.Value)
	}
	for _, i := range sizes {
		values[i] *= scale
	}
	if scaled := k.(kernel.Tunable).WithParams(values); kernel.Validate(scaled, len(x)) != nil || math.Abs(scaled.Eval(x, x)/k.Eval(x, x)/scale-1) < 1e-12 {
		return scaled
	}
	return kernel.Scale(scale, k)
}

// follow returns the warp that stands to the new values as w does to the old.
func (w warp) follow(old, values []float64) warp {
	if w.width == 0 {
		return w
	}
	low := slices.Min(values)
	ratio := cmp.Or((slices.Max(values)-low)/(slices.Max(old)-slices.Min(old)), 1)
	return warp{center: low + ratio*(w.center-slices.Min(old)), width: ratio * w.width}
}

// solveLike solves m, whose covariance is scale times that of like.
func (m Model) solveLike(like *Model, scale float64) (*Model, error) {
	var unit *infer.DensePosterior
	switch p := like.posterior.(type) {
	case *infer.DensePosterior:
		unit = p
	case *scaledPosterior:
		unit, scale = p.unit, scale*p.scale
	default: // as Load does, which keeps a sparse model's points
		name, state := like.solverState()
		return restorers[name](&m, m.trend.Mean, state)
	}
	problem := unit.Problem
	problem.Targets = m.problem.Targets
	if unit = infer.FromFactor(problem, unit.Factor); scale == 1 {
		return m.with(unit)
	}
	_, weights, _ := unit.Expansion()
	p := &scaledPosterior{unit: unit, scale: scale, problem: m.problem}
	for _, w := range weights {
		p.weights = append(p.weights, p.divide(slices.Clone(w)))
	}
	return m.with(p)
}

// A scaledPosterior solves a problem with the factor of one whose covariance is
// scale times smaller.
type scaledPosterior struct {
	unit    *infer.DensePosterior
	scale   float64
	problem infer.Problem
	weights [][]float64
}

func (p *scaledPosterior) divide(v []float64) []float64 {
	simd.Affine(v, v, 1/p.scale, 0)
	return v
}

func (p *scaledPosterior) divideMatrix(m *mat.Dense) *mat.Dense {
	data, _ := m.Data()
	p.divide(data)
	return m
}

func (p *scaledPosterior) Name() string { return p.unit.Name() }

func (p *scaledPosterior) Evidence() (*mat.Dense, float64) {
	gram, logDet := p.unit.Evidence()
	return p.divideMatrix(gram.Clone()), logDet + float64(p.problem.Rows())*math.Log(p.scale)
}

// Gradient takes O(n³) anyway, so it can afford a factor of its own.
func (p *scaledPosterior) Gradient(ctx context.Context, mix []float64) ([]float64, error) {
	own, err := infer.Dense{}.Condition(ctx, p.problem, nil)
	if err != nil {
		return nil, err
	}
	return own.Gradient(ctx, mix)
}

func (p *scaledPosterior) Predict(means, variances []float64, x *mat.Dense) error {
	err := p.unit.Predict(means, variances, x)
	simd.Affine(variances, variances, p.scale, 0)
	return err
}

func (p *scaledPosterior) Expansion() (*mat.Dense, [][]float64, error) {
	return p.problem.X, p.weights, nil
}

func (p *scaledPosterior) Solve(b *mat.Dense) (*mat.Dense, error) {
	return p.divideMatrix(p.unit.Factor.Solve(nil, b)), nil
}

func (p *scaledPosterior) LeaveOneOut() ([][]float64, []float64, error) {
	return p.weights, p.divide(p.unit.Factor.InverseDiagonal()), nil
}
