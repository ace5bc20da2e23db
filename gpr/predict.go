package gpr

import (
	"fmt"
	"slices"
	"sync"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Predict returns the posterior at each row of x. With the dense solver each
// takes n² operations, and no memory beyond its result.
func (m *Model) Predict(x *mat.Dense) ([]Prediction, error) {
	if err := infer.CheckPoints(x, m.columns); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	out := make([]Prediction, rows)
	if err := m.each(x, true, func(i int, z latent, _ []float64) { out[i] = m.warp.predict(z) }); err != nil {
		return nil, err
	}
	return out, nil
}

// PredictAt is Predict for one point. It allocates nothing.
func (m *Model) PredictAt(x []float64) (p Prediction, err error) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	w.point = append(w.point[:0], x...) // a copy lets the caller's stay on its stack
	w.x = *mat.FromSlice(1, len(x), w.point)
	if err = infer.CheckPoints(&w.x, m.columns); err == nil {
		err = m.eachIn(w, &w.x, true, func(_ int, z latent, _ []float64) { p = m.warp.predict(z) })
	}
	return p, err
}

// Mean sets dst to the posterior mean at each row of x, and returns it. A nil dst
// is allocated. It makes no solve, so each row takes O(n), unless the model
// warps y: that mean depends on the variance.
func (m *Model) Mean(dst []float64, x *mat.Dense) ([]float64, error) {
	if err := infer.CheckPoints(x, m.columns); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	if dst == nil {
		dst = make([]float64, rows)
	} else if len(dst) != rows {
		return nil, fmt.Errorf("gpr: x has %d rows, but dst has room for %d", rows, len(dst))
	}
	if err := m.each(x, m.warp.width != 0, func(i int, z latent, _ []float64) { dst[i] = m.warp.predict(z).Mean }); err != nil {
		return nil, err
	}
	return dst, nil
}

// A workspace is the memory that a prediction needs.
type workspace struct {
	x                              mat.Dense
	point, means, variances, basis []float64
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// each shows visit the latent prediction at each row of x, which is checked,
// with the trend's part of its covariance: see gls.variance.
func (m *Model) each(x *mat.Dense, withVariance bool, visit func(i int, z latent, trend []float64)) error {
	return m.eachIn(new(workspace), x, withVariance, visit)
}

func (m *Model) eachIn(w *workspace, x *mat.Dense, withVariance bool, visit func(i int, z latent, trend []float64)) error {
	rows, _ := x.Dims()
	if rows == 0 {
		return nil
	}
	resize := func(s []float64, n int) []float64 { return slices.Grow(s[:0], n)[:n] }
	targets := len(m.gls.mix)
	w.means, w.basis = resize(w.means, rows*targets), resize(w.basis, m.trend.terms)
	var variances []float64
	if withVariance {
		w.variances = resize(w.variances, rows)
		variances = w.variances
	}
	if err := m.posterior.Predict(w.means, variances, x); err != nil {
		return err
	}
	for i := range rows {
		known, basis := m.trend.at(w.basis, x.Row(i))
		z := latent{mean: m.gls.mean(known, basis, w.means[i*targets:]), noise: m.problem.Noise}
		if withVariance {
			z.variance = max(variances[i], 0) + m.gls.variance(basis) // max keeps NaN
		}
		if !m.warp.predict(z).finite() {
			return notFiniteAt(i)
		}
		visit(i, z, basis)
	}
	return nil
}

// Covariance returns the posterior covariance of the function between the rows
// of x. It is exactly symmetric, and its diagonal holds Predict's variances.
func (m *Model) Covariance(x *mat.Dense) (*mat.Dense, error) { return m.covariance(x, 0) }

// ObservationCovariance is Covariance for new observations: the diagonal
// includes the noise.
func (m *Model) ObservationCovariance(x *mat.Dense) (*mat.Dense, error) { return m.covariance(x, 1) }

func (m *Model) covariance(x *mat.Dense, noiseWeight float64) (*mat.Dense, error) {
	z, c, err := m.joint(x)
	if err != nil {
		return nil, err
	}
	for i := range z {
		for j := 0; j < i && m.warp.width != 0; j++ {
			c.Set(i, j, m.warp.covariance(z[i], z[j], c.At(i, j)))
		}
		p := m.warp.predict(z[i])
		c.Set(i, i, p.Variance+noiseWeight*p.NoiseVariance)
	}
	data, stride := c.Data()
	simd.Mirror(data, stride, len(z))
	return c, nil
}

// joint returns the latent prediction at each row of x, and their covariance in
// the lower triangle of a matrix.
func (m *Model) joint(x *mat.Dense) ([]latent, *mat.Dense, error) {
	if err := infer.CheckPoints(x, m.columns); err != nil {
		return nil, nil, err
	}
	rows, _ := x.Dims()
	if rows == 0 {
		return nil, new(mat.Dense), nil
	}
	numbers := float64(rows)
	if _, ok := m.posterior.(*infer.DensePosterior); ok {
		numbers += float64(len(m.y))
	}
	if err := m.afford(8*float64(rows)*numbers, fmt.Sprintf("the covariances of %d points", rows)); err != nil {
		return nil, nil, err
	}
	c, err := infer.Covariance(m.posterior, m.Kernel(), x, m.problem.Workers)
	if err != nil {
		return nil, nil, err
	}
	z, trends := make([]latent, rows), mat.New(len(m.trend.kept), rows)
	if err := m.each(x, false, func(i int, at latent, trend []float64) {
		at.variance = max(c.At(i, i), 0) + m.gls.variance(trend)
		z[i] = at
		for t, v := range trend {
			trends.Set(t, i, v)
		}
	}); err != nil {
		return nil, nil, err
	}
	for i := range z {
		row := c.Row(i)[:i+1]
		for t := range m.trend.kept {
			simd.AddScaled(row, trends.Row(t), trends.At(t, i))
		}
		if row[i] = z[i].variance; infer.CheckValues("", row) != nil || !m.warp.predict(z[i]).finite() {
			return nil, nil, notFiniteAt(i)
		}
	}
	return z, c, nil
}

// afford returns an error if some results are over the memory limit.
func (m *Model) afford(bytes float64, what string) error {
	return infer.Afford(m.problem.Memory, bytes, what, "ask for less")
}

func (p Prediction) finite() bool {
	return infer.Finite(p.Mean) && infer.Finite(p.Variance+p.NoiseVariance)
}

func notFiniteAt(row int) error {
	return fmt.Errorf("gpr: the prediction at x[%d] is %w: the kernel or the mean overflows or is NaN there", row, infer.ErrNotFinite)
}
