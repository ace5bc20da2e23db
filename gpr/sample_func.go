package gpr

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A path is one draw of a process.
type path = func(x []float64) (float64, error)

// SampleFunc returns one draw of the function, which can be called anywhere and
// from many goroutines, and always gives one point the same value. It does not
// keep the source.
//
// It is a draw of the prior, corrected by the data. Where [kernel.Draw] serves, it
// takes O(n²) to make and O(n) to call. For any other kernel it conditions each new
// value on the r before it, the n rows among them, in O(r²); the function then
// depends on the order of the calls as well as on the source.
func (m *Model) SampleFunc(source rand.Source) (func(x []float64) (float64, error), error) {
	if source == nil {
		return nil, errNoSource
	}
	centers, weights, err := m.posterior.Expansion()
	if err != nil {
		return nil, err
	}
	rng := rand.New(source)
	prior, err := m.priorPath(rng, centers)
	if err != nil {
		return nil, err
	}
	correction, err := m.correction(rng, centers, prior)
	if err != nil {
		return nil, err
	}
	mix := make([]float64, len(weights)) // m.gls.mix, for a draw of β
	for t := range mix[1:] {
		mix[1+t] = rng.NormFloat64()
	}
	if m.gls.factor != nil {
		m.gls.factor.BackwardVec(mix[1:], mix[1:])
	}
	simd.AddScaled(mix, m.gls.mix, 1)
	drawn := [][]float64{infer.Mix(weights, mix)}
	simd.AddScaled(drawn[0], correction, 1)

	return func(x []float64) (float64, error) {
		w := workspaces.Get().(*workspace)
		defer workspaces.Put(w)
		w.point, w.means = append(w.point[:0], x...), append(w.means[:0], 0)
		w.x = *mat.FromSlice(1, len(x), w.point)
		if err := infer.CheckPoints(&w.x, m.columns); err != nil {
			return 0, err
		}
		value, err := prior(w.point)
		if err != nil {
			return 0, err
		}
		infer.Means(w.means, m.Kernel(), centers, drawn, &w.x, 1)
		work := scratch.Get(m.trend.terms)
		defer work.Release()
		known, basis := m.trend.at(work.Data, w.point)
		return m.unwarp(known + (value + w.means[0] - simd.Dot(mix[1:], basis)))
	}, nil
}

// correction returns weights on the centres that give a draw of the prior the
// posterior's covariance, by Matheron's rule.
func (m *Model) correction(rng *rand.Rand, centers *mat.Dense, prior path) ([]float64, error) {
	n, _ := centers.Dims()
	gaps := make([]float64, n)
	for i := range gaps {
		value, err := prior(centers.Row(i))
		if err != nil {
			return nil, err
		}
		gaps[i] = -value
	}
	if m.basis() == nil { // the centres are the rows: -Ky⁻¹(prior + noise)
		for i := range gaps {
			gaps[i] += math.Sqrt(m.problem.NoiseAt(i)) * rng.NormFloat64()
		}
		return gaps, solveInPlace(m.posterior, gaps)
	}
	// The data acts through inducing points: draw there, and interpolate.
	left, err := infer.Covariance(m.posterior, m.Kernel(), centers, m.problem.Workers)
	if err != nil {
		return nil, err
	}
	draw, err := deviations(rng, &m.problem, centers, left, 1)
	if err != nil {
		return nil, err
	}
	simd.AddScaled(gaps, draw.Row(0), 1)
	exact := infer.Problem{X: centers, Targets: [][]float64{gaps}, Kernel: m.Kernel(), Workers: m.problem.Workers, Memory: m.problem.Memory}
	interpolant, err := infer.Condition(context.Background(), infer.Dense{}, &exact, nil)
	if err != nil {
		return nil, err
	}
	return gaps, solveInPlace(interpolant, gaps)
}

func (m *Model) priorPath(rng *rand.Rand, centers *mat.Dense) (path, error) {
	if f := kernel.Draw(m.Kernel(), centers.Row(0), rng); f != nil {
		return func(x []float64) (float64, error) { return f(x), nil }, nil
	}
	n, _ := centers.Dims()
	lazy := &lazyPath{model: m, rng: rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64())), values: map[string]float64{}}
	return lazy.at, lazy.afford(n)
}

// A lazyPath draws the prior at each point when it is first asked for.
type lazyPath struct {
	model  *Model
	mutex  sync.Mutex
	rng    *rand.Rand
	values map[string]float64 // all that were given out

	// Only the points that the earlier ones left uncertain are conditioned on.
	points, normals []float64
	factor          chol.Factor // of their covariance; their values are L·normals
}

// nugget is the share of each variance that is added to it. The points come in
// any order, so no pivoting keeps rounding errors from growing.
const nugget = 1e-12

func (p *lazyPath) at(x []float64) (float64, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := pointKey(x)
	if value, ok := p.values[key]; ok {
		return value, nil
	}
	r := len(p.normals)
	if err := p.afford(r + 1); err != nil {
		return 0, err
	}
	points, buffer := append(p.points, x...), scratch.Get(2*r+1)
	defer buffer.Release()
	row, whitened := buffer.Data[:r+1], buffer.Data[r+1:]
	kernel.Matrix(mat.Column(row), p.model.Kernel(), mat.FromSlice(r+1, len(x), points), mat.FromSlice(1, len(x), x))
	row[r] *= 1 + nugget
	p.factor.ForwardVec(whitened, row[:r])
	value, left := simd.Dot(whitened, p.normals), row[r]-simd.Dot(whitened, whitened)
	if !(left >= -1e-6*row[r]) {
		return 0, fmt.Errorf("gpr: the kernel is not finite or not positive semi-definite at %v: check it with kerneltest", x)
	}
	if left > 4*nugget*row[r] && p.factor.Extend(mat.FromSlice(1, r+1, row)) == nil {
		p.points, p.normals = points, append(p.normals, p.rng.NormFloat64())
		value += math.Sqrt(left) * p.normals[r]
	}
	p.values[key] = value
	return value, nil
}

// afford returns an error unless a factor of r rows fits beside the values.
func (p *lazyPath) afford(r int) error {
	return p.model.afford(4*float64(r)*float64(r)+float64(len(p.values))*float64(8*p.model.columns+48),
		"the values that SampleFunc keeps for a kernel with no random features")
}
