// Package latent is the Gaussian process latent variable model. It gives each row
// of a table a point in a few dimensions, such that every column is a smooth
// function of the points: a nonlinear form of principal components.
//
//	model, err := latent.Fit(ctx, table, 2)
//	points := model.Points()
//	placed, err := model.Place(ctx, newRows)
//	rows, err := model.Reconstruct(placed)
package latent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Model is a table with its embedding. It never changes, and is safe for
// concurrent use.
type Model struct {
	table *mat.Dense
	units []unit // of each column
	live  []int  // the columns that vary

	// Its Targets are the live columns, standardised, and its X is the points.
	problem   infer.Problem
	posterior *infer.DensePosterior
	report    gpr.Report
}

// A unit standardises a column. A constant one has a scale of 0.
type unit struct{ mean, scale float64 }

// New returns the model with these points, kernel and noise, and learns nothing.
// Given those of another model and its table, it restores that model. It takes
// WithWorkers and WithMemoryLimit.
func New(table, points *mat.Dense, k kernel.Kernel, noiseVariance float64, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect("latent.New", opts, option.Resources)
	if err != nil {
		return nil, err
	}
	m, err := prepare(table, set)
	if err != nil {
		return nil, err
	}
	if err := check("points", points, -1); err != nil {
		return nil, err
	}
	rows, dimensions := points.Dims()
	if rows != m.problem.Rows() || dimensions == 0 {
		return nil, fmt.Errorf("latent: the table has %d rows, but the points are %d×%d", m.problem.Rows(), rows, dimensions)
	}
	if !(noiseVariance > 0 && infer.Finite(noiseVariance)) {
		return nil, fmt.Errorf("latent: the noise variance is %v: it must be finite and positive", noiseVariance)
	}
	if err := kernel.Validate(k, dimensions); err != nil {
		return nil, err
	}
	if err := m.afford(1); err != nil {
		return nil, err
	}
	if err := m.condition(context.Background(), points.Clone(), k, noiseVariance); err != nil {
		return nil, err
	}
	return m, nil
}

// check returns an error unless a is finite and has this many columns, if that is not negative.
func check(name string, a *mat.Dense, columns int) error {
	if a == nil {
		return fmt.Errorf("latent: %s is nil", name)
	}
	rows, cols := a.Dims()
	if columns >= 0 && rows > 0 && cols != columns {
		return fmt.Errorf("latent: %s has %d columns, but the model has %d", name, cols, columns)
	}
	if rows > 0 && cols == 0 {
		return fmt.Errorf("latent: %s is empty: it has no columns", name)
	}
	for i := range rows {
		if j := slices.IndexFunc(a.Row(i), func(v float64) bool { return !infer.Finite(v) }); j >= 0 {
			return fmt.Errorf("latent: %s[%d][%d] is %v", name, i, j, a.At(i, j))
		}
	}
	return nil
}

// prepare checks, copies and standardises the table.
func prepare(table *mat.Dense, set *option.Set) (*Model, error) {
	if err := check("table", table, -1); err != nil {
		return nil, err
	}
	rows, cols := table.Dims()
	m := &Model{table: table.Clone(), units: make([]unit, cols), live: learn.Varying(table)}
	if len(m.live) == 0 {
		return nil, errors.New("latent: the table is empty, or all of its rows are the same")
	}
	m.problem = infer.Problem{Workers: set.Workers, Memory: set.Memory}
	columns := mat.Transpose(nil, table)
	for j := range m.units {
		m.units[j].mean = table.At(0, j)
	}
	for _, j := range m.live {
		u, column := &m.units[j], columns.Row(j)
		for _, v := range column {
			u.scale += (v - u.mean) / float64(rows)
		}
		u.mean, u.scale = u.mean+u.scale, 0
		for _, v := range column {
			u.scale = math.Hypot(u.scale, v-u.mean)
		}
		if u.scale /= math.Sqrt(float64(rows)); !(math.Abs(math.Log10(u.scale)) < 100) {
			return nil, fmt.Errorf("latent: column %d varies by %.3g: rescale it to between 1e-100 and 1e100", j, u.scale)
		}
		for i, v := range column {
			column[i] = (v - u.mean) / u.scale
		}
		m.problem.Targets = append(m.problem.Targets, column)
	}
	return m, nil
}

// afford checks that this many triangles fit the memory limit, beside the
// columns' Gram matrix and a few copies of the table.
func (m *Model) afford(triangles float64) error {
	n, cols := float64(m.problem.Rows()), float64(len(m.live))
	return infer.Afford(m.problem.Memory, 4*triangles*n*n+8*cols*(cols+4*n),
		fmt.Sprintf("%.0f rows of %.0f columns", n, cols), "fit fewer rows or columns, and Place the other rows")
}

// condition solves m, in the storage of its last solution.
func (m *Model) condition(ctx context.Context, points *mat.Dense, k kernel.Kernel, noise float64) error {
	m.problem.X, m.problem.Kernel, m.problem.Noise, m.problem.Jitter = points, k, noise, 0
	var spare infer.Posterior
	if m.posterior != nil {
		spare = m.posterior
	}
	posterior, err := infer.Condition(ctx, infer.Dense{}, &m.problem, spare)
	if err == nil {
		m.posterior = posterior.(*infer.DensePosterior)
	}
	return err
}

// Points returns the embedding: a row for each row of the table.
func (m *Model) Points() *mat.Dense { return m.problem.X.Clone() }

// Kernel returns the kernel on the points, for a column of variance 1.
func (m *Model) Kernel() kernel.Kernel { return m.problem.Kernel }

// NoiseVariance returns the noise, as a share of each column's variance.
func (m *Model) NoiseVariance() float64 { return m.problem.Noise }

// LogLikelihood returns the log density of the table's varying columns given the
// points, in the table's units, with no prior in it.
func (m *Model) LogLikelihood() float64 {
	value := m.standardLikelihood()
	for _, j := range m.live {
		value -= float64(m.problem.Rows()) * math.Log(m.units[j].scale*math.Sqrt(2*math.Pi))
	}
	return value
}

// standardLikelihood returns -(D·log|K| + tr YᵀK⁻¹Y)/2, for the D standardised columns Y.
func (m *Model) standardLikelihood() (value float64) {
	gram, logDet := m.posterior.Evidence()
	for j := range m.live {
		value -= (logDet + gram.At(j, j)) / 2
	}
	return value
}

// Report says how Fit ended.
func (m *Model) Report() gpr.Report {
	r := m.report
	r.Solver, r.Jitter, r.AtBound = m.posterior.Name(), m.problem.Jitter, slices.Clone(r.AtBound)
	return r
}

// Column returns the regression from the points to column j of the table, in
// that column's units: use it for variances, gradients and samples, or save it.
// Each call factorises afresh. A constant column has no regression.
func (m *Model) Column(j int) (*gpr.Model, error) {
	if j < 0 || j >= len(m.units) {
		return nil, fmt.Errorf("latent: there is no column %d among %d", j, len(m.units))
	}
	u, y := m.units[j], make([]float64, m.problem.Rows())
	if u.scale == 0 {
		return nil, fmt.Errorf("latent: column %d is %v in every row", j, u.mean)
	}
	mat.Copy(mat.Column(y), m.table.View(0, j, len(y), 1))
	variance := u.scale * u.scale
	return gpr.New(m.problem.X, y, kernel.Scale(variance, m.Kernel()), variance*m.problem.NoiseAt(0),
		gpr.WithMean(gpr.KnownMean(u.mean)), gpr.WithSolver(gpr.Dense()), gpr.WithWorkers(m.problem.Workers), gpr.WithMemoryLimit(m.problem.Memory))
}

// Reconstruct maps points back to rows of the table: the mean of every Column.
func (m *Model) Reconstruct(points *mat.Dense) (*mat.Dense, error) {
	_, dimensions := m.problem.X.Dims()
	if err := check("points", points, dimensions); err != nil {
		return nil, err
	}
	rows, _ := points.Dims()
	if err := infer.Afford(m.problem.Memory, 16*float64(rows)*float64(len(m.units)), fmt.Sprintf("%d reconstructed rows", rows), "ask for less"); err != nil {
		return nil, err
	}
	out, means := mat.New(rows, len(m.units)), make([]float64, rows*len(m.live))
	if err := m.posterior.Predict(means, nil, points); err != nil {
		return nil, err
	}
	for i := range rows {
		for j, u := range m.units {
			out.Set(i, j, u.mean)
		}
		for t, j := range m.live {
			out.Row(i)[j] += m.units[j].scale * means[i*len(m.live)+t]
		}
	}
	if err := check("the reconstruction", out, -1); err != nil {
		return nil, err
	}
	return out, nil
}
