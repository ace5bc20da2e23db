package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Function is the posterior of a process plus a trend, seen through a likelihood.
// Its methods check their points.
type Function struct {
	kernel     kernel.Kernel // of the process
	partial    bool          // that is only some terms of what was solved
	likelihood likelihood.Likelihood
	limits     check.Limits

	process solve.Predictor
	trend   *data.Trend
	gls     data.GLS
	anchors *mat.Dense // some points, which show how many columns there are, and their spread
}

// Columns returns how many a point has.
func (f *Function) Columns() int {
	_, columns := f.anchors.Dims()
	return columns
}

func (f *Function) check(x *mat.Dense) error {
	if err := check.Matrix("x", x, f.Columns()); err != nil {
		return err
	}
	return check.Latitudes(f.kernel, x)
}

// query returns one about f, which is yet to ask for anything.
func (f *Function) query(x *mat.Dense) solve.Query {
	if f.partial {
		return solve.Query{X: x, Term: f.kernel}
	}
	return solve.Query{X: x}
}

// A workspace is the memory that a prediction needs.
type workspace struct {
	x, slopes                      mat.Dense
	point, means, variances, basis []float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// borrowAt returns a workspace whose x is a copy of one point. That lets the
// caller's stay on its stack.
func borrowAt(point []float64) *workspace {
	w := workspaces.Get().(*workspace)
	w.point = append(w.point[:0], point...)
	w.x = *mat.FromSlice(1, len(point), w.point)
	return w
}

// A visitor gets the latent prediction at row i, and the trend's part of its
// covariance: see data.GLS.Variance.
type visitor func(i int, z likelihood.Latent, whitened []float64)

// latents answers a query, to which it adds the means, and shows visit each row. The
// variances are those of q's Variances or Covariance, or 0 if it has neither.
func (f *Function) latents(w *workspace, q solve.Query, visit visitor) error {
	rows, _ := q.X.Dims()
	if rows == 0 {
		return nil
	}
	targets := len(f.gls.Mix)
	w.means = data.Resize(w.means, rows*targets)
	w.basis = data.Resize(w.basis, f.trend.Terms)
	q.Means = w.means
	if err := f.process.Predict(context.Background(), q); err != nil {
		return err
	}
	for i := range rows {
		known, basis := f.trend.At(w.basis, q.X.Row(i))
		z := likelihood.Latent{Mean: f.gls.Mean(known, basis, w.means[i*targets:])}
		if q.Variances != nil || q.Covariance != nil {
			z.Noise = f.likelihood.NoiseAt(q.X.Row(i))
		}
		if q.Variances != nil {
			z.Variance = max(q.Variances[i], 0) + f.gls.Variance(basis) // max keeps NaN
		} else if q.Covariance != nil {
			z.Variance = max(q.Covariance.At(i, i), 0) + f.gls.Variance(basis)
		}
		visit(i, z, basis)
	}
	return nil
}

// observe shows visit the prediction at each row of x. Without variances, only the
// means of an identity likelihood are right.
func (f *Function) observe(w *workspace, x *mat.Dense, withVariances bool, visit func(i int, p likelihood.Prediction)) error {
	q := f.query(x)
	if withVariances {
		rows, _ := x.Dims()
		w.variances = data.Resize(w.variances, rows)
		q.Variances = w.variances
	}
	var failure error
	err := f.latents(w, q, func(i int, z likelihood.Latent, _ []float64) {
		p := f.likelihood.Observe(z)
		if failure == nil && !p.Finite() {
			failure = notFiniteAt(i)
		}
		if failure == nil {
			visit(i, p)
		}
	})
	return cmp.Or(err, failure)
}

// observeAll is observe for any number of rows, which it may visit from several goroutines. Under a
// warp, a prediction's moments can cost more than its solve.
func (f *Function) observeAll(x *mat.Dense, withVariances bool, visit func(i int, p likelihood.Prediction)) error {
	if f.likelihood.Identity() {
		return f.observe(new(workspace), x, withVariances, visit)
	}
	rows, _ := x.Dims()
	q, z := f.query(x), make([]likelihood.Latent, rows)
	q.Variances = make([]float64, rows)
	if err := f.latents(new(workspace), q, func(i int, at likelihood.Latent, _ []float64) { z[i] = at }); err != nil {
		return err
	}
	isFaulty := make([]bool, rows)
	likelihood.Each(rows, f.limits.Workers, func(i int) {
		p := f.likelihood.Observe(z[i])
		isFaulty[i] = !p.Finite()
		visit(i, p)
	})
	if i := slices.Index(isFaulty, true); i >= 0 {
		return notFiniteAt(i)
	}
	return nil
}

func notFiniteAt(row int) error {
	return fmt.Errorf("the prediction at x[%d] is %w: the kernel or the mean overflows or is NaN there", row, check.ErrNotFinite)
}

// Predict returns the prediction at each row of x, as a type of the caller's.
func Predict[P any](f *Function, x *mat.Dense, convert func(likelihood.Prediction) P) ([]P, error) {
	if err := f.check(x); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	predictions := make([]P, rows)
	if err := f.observeAll(x, true, func(i int, p likelihood.Prediction) { predictions[i] = convert(p) }); err != nil {
		return nil, err
	}
	return predictions, nil
}

// PredictAt allocates nothing.
func (f *Function) PredictAt(point []float64) (p likelihood.Prediction, err error) {
	w := borrowAt(point)
	defer workspaces.Put(w)
	if err := f.check(&w.x); err != nil {
		return p, err
	}
	err = f.observe(w, &w.x, true, func(_ int, at likelihood.Prediction) { p = at })
	return p, err
}

// Mean sets dst to the mean at each row of x, and returns it.
func (f *Function) Mean(dst []float64, x *mat.Dense) ([]float64, error) {
	if err := f.check(x); err != nil {
		return nil, err
	}
	dst, err := Destination(dst, x)
	if err != nil {
		return nil, err
	}
	err = f.observeAll(x, false, func(i int, p likelihood.Prediction) { dst[i] = p.Mean })
	if err != nil {
		return nil, err
	}
	return dst, nil
}

// Destination returns dst if it has a number for each row of x, or a new one if it is nil.
func Destination(dst []float64, x *mat.Dense) ([]float64, error) {
	rows, _ := x.Dims()
	if dst == nil {
		return make([]float64, rows), nil
	}
	if len(dst) != rows {
		return nil, fmt.Errorf("x has %d rows, but dst has room for %d", rows, len(dst))
	}
	return dst, nil
}

// Covariance returns that of E[y|f] between the rows of x, or with noise that of y.
func (f *Function) Covariance(x *mat.Dense, withNoise bool) (*mat.Dense, error) {
	z, _, c, err := f.moments(x, withNoise)
	if err != nil {
		return nil, err
	}
	values, stride := c.Data()
	simd.Mirror(values, stride, len(z))
	return c, nil
}

// moments is joint, but its covariance is that of Covariance. It also returns the means of y.
func (f *Function) moments(x *mat.Dense, withNoise bool) (z []likelihood.Latent, means []float64, c *mat.Dense, err error) {
	if err := f.check(x); err != nil {
		return nil, nil, nil, err
	}
	if z, c, err = f.joint(x); err != nil {
		return nil, nil, nil, err
	}
	if !f.likelihood.Identity() {
		likelihood.Covariance(&f.likelihood, z, c)
	}
	means = make([]float64, len(z))
	for i := range z {
		row := c.Row(i)
		p := f.likelihood.Observe(z[i])
		if !p.Finite() {
			return nil, nil, nil, notFiniteAt(i)
		}
		means[i], row[i] = p.Mean, p.Variance
		if withNoise {
			row[i] += p.NoiseVariance
		}
	}
	return z, means, c, nil
}

// joint returns the latent prediction at each row of x, and their covariance in
// the lower triangle of a matrix.
func (f *Function) joint(x *mat.Dense) ([]likelihood.Latent, *mat.Dense, error) {
	rows, _ := x.Dims()
	if err := claim(f.limits, 8*float64(rows)*float64(rows), "the covariances of %d points", rows); err != nil {
		return nil, nil, err
	}
	q := f.query(x)
	q.Covariance = mat.New(rows, rows)
	z := make([]likelihood.Latent, rows)
	trends := mat.New(f.trend.Size(), rows)
	err := f.latents(new(workspace), q, func(i int, at likelihood.Latent, whitened []float64) {
		z[i] = at
		for t, v := range whitened {
			trends.Set(t, i, v)
		}
	})
	if err != nil {
		return nil, nil, err
	}
	for i := range z {
		row := q.Covariance.Row(i)[:i+1]
		for t := range f.trend.Size() {
			simd.AddScaled(row, trends.Row(t), trends.At(t, i))
		}
		row[i] = z[i].Variance
		if !check.AllFinite(row) || !check.Finite(z[i].Mean) {
			return nil, nil, notFiniteAt(i)
		}
	}
	return z, q.Covariance, nil
}

// GradientAt returns the prediction at a point, and the derivatives of its mean and
// variance in each column.
func (f *Function) GradientAt(point []float64) (p likelihood.Prediction, byMean, byVariance []float64, err error) {
	w := borrowAt(point)
	defer workspaces.Put(w)
	if err := f.check(&w.x); err != nil {
		return p, nil, nil, err
	}
	q := f.query(&w.x)
	w.variances = data.Resize(w.variances, 1)
	q.Variances = w.variances
	var z likelihood.Latent
	var leverage []float64 // becomes β's covariance, times what the data leaves of the basis
	if err := f.latents(w, q, func(_ int, at likelihood.Latent, whitened []float64) { z, leverage = at, whitened }); err != nil {
		return p, nil, nil, err
	}
	p = f.likelihood.Observe(z)
	if !p.Finite() {
		return likelihood.Prediction{}, nil, nil, notFiniteAt(0)
	}
	f.gls.Color(leverage)

	targets, columns := len(f.gls.Mix), len(point)
	buffer := scratch.Get((targets+1)*columns + f.trend.Terms)
	defer buffer.Release()
	work := buffer.Data[:f.trend.Terms]
	w.slopes = *mat.FromSlice(targets+1, columns, buffer.Data[f.trend.Terms:])
	q.Variances, q.Slopes = nil, &w.slopes
	if err := f.process.Predict(context.Background(), q); err != nil {
		return likelihood.Prediction{}, nil, nil, err
	}
	chain, byNoise := likelihood.NewChain(&f.likelihood, z), f.likelihood.LogNoiseSlopes(w.point)
	both := make([]float64, 2*columns)
	byMean, byVariance = both[:columns:columns], both[columns:]
	for c := range columns {
		for t := range targets {
			w.means[t] = w.slopes.At(t, c)
		}
		known, basis := f.trend.Slope(work, w.point, c, f.anchors)
		mean := f.gls.Mean(known, basis, w.means) // which is linear, and so serves for slopes
		variance := w.slopes.At(targets, c) + 2*simd.Dot(leverage, basis)
		logNoise := 0.0
		if byNoise != nil {
			logNoise = byNoise[c]
		}
		byMean[c], byVariance[c] = chain.Apply(mean, variance, logNoise)
	}
	if i := check.FirstNotFinite(both); i >= 0 {
		return likelihood.Prediction{}, nil, nil, fmt.Errorf("the gradient in column %d is %w: the kernel or the mean has no slope there", i%columns, check.ErrNotFinite)
	}
	return p, byMean, byVariance, nil
}

// Part returns the posterior of some terms of the kernel, with the trend or without.
// It has no noise, unless it goes through a likelihood that is not the identity. That needs the trend.
func (f Function) Part(terms []kernel.Kernel, withTrend bool) *Function {
	f.kernel = nothing{}
	if len(terms) > 0 {
		f.kernel = kernel.Sum(terms...)
	}
	f.partial = true
	if f.likelihood.Identity() {
		f.likelihood = likelihood.Likelihood{}
	}
	if !withTrend {
		f.trend = f.trend.Vanishing()
	}
	return &f
}

// nothing is the kernel of no terms.
type nothing struct{}

func (nothing) Eval(_, _ []float64) float64 { return 0 }

// Likelihood returns the one that f predicts through.
func (f *Function) Likelihood() *likelihood.Likelihood { return &f.likelihood }
