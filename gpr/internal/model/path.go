package model

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Path is one draw of a process.
type Path = func(x []float64) (float64, error)

// SamplePath returns a draw of E[y|f]. It is a draw of the prior, corrected by the data.
func (m *Model) SamplePath(source rand.Source) (Path, error) {
	if source == nil {
		return nil, errNoSource
	}
	f, rng := m.Function, rand.New(source)
	prior, err := m.priorPath(rng, f.anchors)
	if err != nil {
		return nil, err
	}
	gaps, err := m.drawGaps(rng, prior)
	if err != nil {
		return nil, err
	}
	mix := make([]float64, len(f.gls.Mix)) // becomes the model's, for a draw of β
	for t := range mix[1:] {
		mix[1+t] = rng.NormFloat64()
	}
	f.gls.Color(mix[1:])
	simd.AddScaled(mix, f.gls.Mix, 1)
	corrected, err := m.correctedMean(mix, gaps)
	if err != nil {
		return nil, err
	}

	return func(x []float64) (float64, error) {
		w := borrowAt(x)
		defer workspaces.Put(w)
		if err := f.check(&w.x); err != nil {
			return 0, err
		}
		value, err := prior(w.point)
		if err != nil {
			return 0, err
		}
		w.means = data.Resize(w.means, 1)
		w.basis = data.Resize(w.basis, f.trend.Terms)
		if err := corrected.Predict(context.Background(), solve.Query{X: &w.x, Means: w.means}); err != nil {
			return 0, err
		}
		known, basis := f.trend.At(w.basis, w.point)
		return f.expected(known+(value+w.means[0]-simd.Dot(mix[1:], basis)), f.likelihood.NoiseAt(w.point))
	}, nil
}

// drawGaps returns what the data would show at the anchors, less a draw of the prior there.
// Adding their interpolant gives that draw the posterior's covariance, by Matheron's rule.
func (m *Model) drawGaps(rng *rand.Rand, prior Path) ([]float64, error) {
	anchors := m.Function.anchors
	n, _ := anchors.Dims()
	gaps := make([]float64, n)
	for i := range gaps {
		value, err := prior(anchors.Row(i))
		if err != nil {
			return nil, err
		}
		gaps[i] = -value
	}
	if solve.InducingPoints(m.Posterior) == nil { // the anchors are the rows, which show their noise
		p := m.Problem(m.Hyper)
		for i := range gaps {
			gaps[i] += math.Sqrt(p.NoiseAt(i)) * rng.NormFloat64()
		}
		return gaps, nil
	}
	left := mat.New(n, n)
	if err := m.Posterior.Predict(context.Background(), solve.Query{X: anchors, Covariance: left}); err != nil {
		return nil, err
	}
	draw, err := gaussian{m.Kernel, anchors, left, m.Limits.Workers}.draw(rng, 1)
	if err != nil {
		return nil, err
	}
	simd.AddScaled(gaps, draw.Row(0), 1)
	return gaps, nil
}

// correctedMean predicts the mean of a mix of the targets, plus the interpolant of some gaps.
func (m *Model) correctedMean(mix, gaps []float64) (solve.Predictor, error) {
	ctx := context.Background()
	expander, expands := m.Posterior.(solve.Expander)
	if !expands {
		p := m.Problem(m.Hyper)
		simd.AddScaled(gaps, solve.Mix(p.Targets, mix), 1)
		p.Targets = [][]float64{gaps}
		return solve.Condition(ctx, m.Solver, &p)
	}
	e := expander.Expansion()
	if solve.InducingPoints(m.Posterior) != nil { // where the gaps have no noise
		interpolant, err := denseExpander(solve.Problem{X: e.Centers, Targets: [][]float64{gaps}, Kernel: m.Kernel, Limits: m.Limits})
		if err != nil {
			return nil, err
		}
		gaps = interpolant.Expansion().Weights[0]
	} else if err := expander.Reduce(ctx, mat.Column(gaps)); err != nil {
		return nil, err
	}
	simd.AddScaled(gaps, solve.Mix(e.Weights, mix), 1)
	e.Weights = [][]float64{gaps}
	return e, nil
}

func (m *Model) priorPath(rng *rand.Rand, centers *mat.Dense) (Path, error) {
	if f := kernel.Draw(m.Kernel, centers.Row(0), rng); f != nil {
		return func(x []float64) (float64, error) { return f(x), nil }, nil
	}
	n, columns := centers.Dims()
	lazy := &lazyPath{
		kernel: m.Kernel, limits: m.Limits,
		rng:    rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64())),
		values: map[string]float64{},
	}
	return lazy.at, lazy.afford(n, columns)
}

// A lazyPath draws the prior at each point when it is first asked for.
type lazyPath struct {
	kernel kernel.Kernel
	limits check.Limits
	mutex  sync.Mutex
	rng    *rand.Rand
	values map[string]float64 // all that were given out

	// Only the points that the earlier ones left uncertain are conditioned on.
	points, normals []float64
	factor          chol.Factor // of their covariance; their values are L·normals
}

// These are shares of a point's prior variance.
const (
	// nugget is added to it. The points come in any order, so no pivoting keeps
	// rounding errors from growing.
	nugget = 1e-12
	// uncertain is clearly more than the nuggets of a point and of its twin.
	uncertain = 4 * nugget
	// overExplained is more than rounding, and so shows an invalid kernel.
	overExplained = 1e-6
)

func (p *lazyPath) at(x []float64) (float64, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := pointKey(x)
	if value, ok := p.values[key]; ok {
		return value, nil
	}
	r := len(p.normals)
	if err := p.afford(r+1, len(x)); err != nil {
		return 0, err
	}
	points := append(p.points, x...)
	buffer := scratch.Get(2*r + 1)
	defer buffer.Release()
	row, whitened := buffer.Data[:r+1], buffer.Data[r+1:]
	kernel.Matrix(mat.Column(row), p.kernel, mat.FromSlice(r+1, len(x), points), mat.FromSlice(1, len(x), x))
	row[r] *= 1 + nugget
	p.factor.ForwardVec(whitened, row[:r])
	value := simd.Dot(whitened, p.normals)
	left := row[r] - simd.Dot(whitened, whitened)
	if !(left >= -overExplained*row[r]) {
		return 0, fmt.Errorf("the kernel is not finite or not positive semi-definite at %v: check it with kerneltest", x)
	}
	if left > uncertain*row[r] && p.factor.Extend(mat.FromSlice(1, r+1, row)) == nil {
		p.points = points
		p.normals = append(p.normals, p.rng.NormFloat64())
		value += math.Sqrt(left) * p.normals[r]
	}
	p.values[key] = value
	return value, nil
}

// afford returns an error unless a factor of so many rows fits beside the values.
func (p *lazyPath) afford(rows, columns int) error {
	const entryBytes = 48 // of the map, beside its key
	bytes := 4*float64(rows)*float64(rows) + float64(len(p.values))*float64(8*columns+entryBytes)
	if bytes <= p.limits.Bytes() {
		return nil
	}
	return claim(p.limits, bytes, "the values that SampleFunc keeps for a kernel with no random features")
}
