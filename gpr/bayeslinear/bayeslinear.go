// Package bayeslinear is Bayesian linear regression on a basis: y = w·φ(x) + noise,
// with independent normal priors of mean zero on the weights w.
//
// It equals the Gaussian process whose kernel is priorVariance·φ(x)·φ(x′), but for
// n rows and p basis functions it takes 2np² operations and O(p²) memory, and it
// gives the posterior of the weights.
package bayeslinear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A Basis is Size functions of a point. The zero value is 1 and each column.
type Basis struct {
	Size int
	// At sets dst to their values at x. It must be safe for concurrent use, and
	// must not change x.
	At func(dst, x []float64)
}

const (
	maxSize   = 8192 // a matrix of 512 MiB
	blockRows = 256  // two columns of a block stay in the first-level cache

	// The rows are cut into up to mostParts, of rowsEach for each function, so that
	// merging them costs little. Together their factors hold up to mostColumns.
	mostParts, rowsEach, mostColumns = 16, 8, 1024
)

// A Model is the posterior. It never changes, and is safe for concurrent use.
type Model struct {
	basis         Basis
	columns       int
	limits        check.Limits
	noise         float64
	r             *mat.Dense // upper triangular: RᵀR = ΦᵀΦ + I·noise/prior, with y as a last column of Φ
	weights       []float64
	logLikelihood float64
}

// New returns the posterior, given the variance of each weight's prior and of the
// noise. Nothing is learned or rescaled. The basis may have up to 8192 functions.
// It takes gpr.WithWorkers and gpr.WithMemoryLimit.
func New(x *mat.Dense, y []float64, basis Basis, priorVariance, noiseVariance float64, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Resources)
	if err != nil {
		return nil, check.From("bayeslinear.New", err)
	}
	m, err := condition(x, y, basis, priorVariance, noiseVariance, set.Limits)
	return m, failed(err)
}

// failed names this package in an error, unless that is nil.
func failed(err error) error { return check.From("bayeslinear", err) }

func constantAndColumns(dst, x []float64) {
	dst[0] = 1
	copy(dst[1:], x)
}

func condition(x *mat.Dense, y []float64, basis Basis, priorVariance, noiseVariance float64, limits check.Limits) (*Model, error) {
	if err := check.Table(x, y); err != nil {
		return nil, err
	}
	_, columns := x.Dims()
	if basis.Size == 0 && basis.At == nil {
		basis = Basis{1 + columns, constantAndColumns}
	}
	p := basis.Size
	if p < 1 || p > maxSize || basis.At == nil {
		return nil, fmt.Errorf("the basis needs a function and a size from 1 to %d, and its size is %d", maxSize, p)
	}
	ridge := math.Sqrt(noiseVariance) / math.Sqrt(priorVariance)
	if !(ridge > 0 && check.Finite(ridge)) {
		return nil, fmt.Errorf("the prior variance is %v and the noise variance %v: both must be positive and finite", priorVariance, noiseVariance)
	}
	m := &Model{basis: basis, columns: columns, noise: noiseVariance, weights: make([]float64, p), limits: limits}
	if err := m.factorize(x, y, ridge); err != nil {
		return nil, err
	}
	misfit := m.r.At(p, p) / math.Sqrt(noiseVariance)
	m.logLikelihood = -(misfit*misfit + float64(len(y))*math.Log(2*math.Pi*noiseVariance)) / 2
	for j := p - 1; j >= 0; j-- {
		row := m.r.Row(j)
		m.weights[j] = (row[p] - simd.Dot(row[j+1:p], m.weights[j+1:])) / row[j]
		m.logLikelihood -= math.Log(row[j] / ridge)
	}
	if !check.Finite(m.logLikelihood + simd.Dot(m.weights, m.weights)) {
		return nil, errors.New("the posterior is not finite: y or the basis is too large for these variances")
	}
	return m, nil
}

// factorize sets r. Parts of the rows are factorised side by side, each with its
// share of the prior, and then merged. Their number depends on the sizes alone, so
// that the result is the same on any number of CPUs.
func (m *Model) factorize(x *mat.Dense, y []float64, ridge float64) error {
	p := m.basis.Size
	parts := max(1, min(mostParts, mostColumns/p, len(y)/max(rowsEach*p, blockRows)))
	bytes := 8 * float64(parts) * float64(p+1) * float64(p+1+2*blockRows)
	if err := m.limits.Claim(bytes, fmt.Sprintf("%d basis functions", p), "use fewer"); err != nil {
		return err
	}
	const slowness = 5 // of a reflection's operations, beside a product's
	workers := par.Workers(m.limits.Workers, slowness*2*float64(len(y))*float64(p*p))
	factors, errs := make([]*mat.Dense, parts), make([]error, parts)
	_ = par.For(context.Background(), workers, parts, func(part int) {
		r, rows, block := mat.New(p+1, p+1), mat.New(blockRows, p+1), mat.New(p+1, blockRows)
		for j := range p {
			r.Set(j, j, ridge/math.Sqrt(float64(parts)))
		}
		for first, end := par.Share(len(y), parts, part); first < end; first += blockRows {
			count := min(blockRows, end-first)
			for i := range count {
				if errs[part] = m.features(rows.Row(i)[:p:p], x, first+i); errs[part] != nil {
					return
				}
				rows.Set(i, p, y[first+i])
			}
			absorb(r, mat.Transpose(block.View(0, 0, p+1, count), rows.View(0, 0, count, p+1)))
		}
		factors[part] = r
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	m.r = factors[0]
	for _, r := range factors[1:] {
		absorb(m.r, mat.Transpose(nil, r))
	}
	return nil
}

func (m *Model) features(dst []float64, x *mat.Dense, i int) error {
	clear(dst)
	m.basis.At(dst, x.Row(i))
	if j := check.FirstNotFinite(dst); j >= 0 {
		return fmt.Errorf("basis function %d is %v at x[%d]", j, dst[j], i)
	}
	return nil
}

// absorb adds some rows to the factor r by Householder reflections, and destroys
// block, which holds their transpose. Forming ΦᵀΦ instead would lose twice the
// digits, which is all of them for a column of timestamps.
func absorb(r, block *mat.Dense) {
	size, _ := r.Dims()
	for j := range size {
		row, v := r.Row(j), block.Row(j)
		norm := math.Hypot(row[j], math.Sqrt(simd.Dot(v, v)))
		head := row[j] + norm
		for k := j + 1; k < size; k++ {
			t := (row[k] + simd.Dot(v, block.Row(k))/head) / norm
			row[k] = t*head - row[k]
			simd.AddScaled(block.Row(k), v, -t)
		}
		row[j] = norm
	}
}

// whiten sets v to √noise·R⁻ᵀv, so that the dot product of two is their covariance.
func (m *Model) whiten(v []float64) {
	for j := range v {
		row := m.r.Row(j)
		v[j] /= row[j]
		simd.AddScaled(v[j+1:], row[j+1:len(v)], -v[j])
	}
	simd.Affine(v, v, math.Sqrt(m.noise), 0)
}

// Weights returns the posterior mean of the weights.
func (m *Model) Weights() []float64 { return slices.Clone(m.weights) }

// WeightCovariance returns their posterior covariance, in O(p³).
func (m *Model) WeightCovariance() *mat.Dense {
	root := mat.New(m.basis.Size, m.basis.Size)
	for j := range m.weights {
		root.Set(j, j, 1)
		m.whiten(root.Row(j))
	}
	return mat.Workers(m.limits.Workers).MulT(nil, root, root)
}

// LogLikelihood returns the log marginal likelihood of y, by which to compare
// bases and variances.
func (m *Model) LogLikelihood() float64 { return m.logLikelihood }

// Predict returns the posterior at each row of x, in p² operations a row.
func (m *Model) Predict(x *mat.Dense) ([]gpr.Prediction, error) {
	if err := check.Matrix("x", x, m.columns); err != nil {
		return nil, failed(err)
	}
	rows, _ := x.Dims()
	out, features := make([]gpr.Prediction, rows), make([]float64, m.basis.Size)
	for i := range out {
		if err := m.features(features, x, i); err != nil {
			return nil, failed(err)
		}
		mean := simd.Dot(features, m.weights)
		m.whiten(features)
		out[i] = gpr.Prediction{Mean: mean, Variance: simd.Dot(features, features), NoiseVariance: m.noise}
		if !check.Finite(mean + out[i].Variance) {
			return nil, failed(fmt.Errorf("the prediction at x[%d] overflows", i))
		}
	}
	return out, nil
}
