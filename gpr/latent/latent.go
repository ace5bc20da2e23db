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
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Model is a table with its embedding. It never changes, and is safe for
// concurrent use.
type Model struct {
	*table
	factor    *chol.Factor
	posterior *dense.Posterior // of the standardised columns, on the points
	report    gpr.Report
}

// A table is checked data.
type table struct {
	values  *mat.Dense
	units   []unit      // of each column
	live    []int       // the columns that vary
	targets [][]float64 // those, standardised
	limits  check.Limits
}

// A unit standardises a column. A constant one has a scale of 0.
type unit struct{ mean, scale float64 }

// failed names this package in an error, unless that is nil or a context's.
func failed(err error) error { return check.From("latent", err) }

// New returns the model with these points, kernel and noise, and learns nothing.
// Given those of another model and its table, it restores that model. It takes
// WithWorkers and WithMemoryLimit.
func New(table, points *mat.Dense, k kernel.Kernel, noiseVariance float64, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Resources)
	if err != nil {
		return nil, check.From("latent.New", err)
	}
	t, err := newTable(table, set.Limits)
	if err != nil {
		return nil, failed(err)
	}
	if err := t.checkEmbedding(points, k, noiseVariance); err != nil {
		return nil, failed(err)
	}
	m, err := t.condition(context.Background(), t.newFactor(), points.Clone(), k, noiseVariance)
	return m, failed(err)
}

func (t *table) checkEmbedding(points *mat.Dense, k kernel.Kernel, noiseVariance float64) error {
	if err := check.Filled("points", points); err != nil {
		return err
	}
	rows, dimensions := points.Dims()
	if rows != t.rows() {
		return fmt.Errorf("the table has %d rows, but the points are %d×%d", t.rows(), rows, dimensions)
	}
	if !(noiseVariance > 0 && check.Finite(noiseVariance)) {
		return fmt.Errorf("the noise variance is %v: it must be finite and positive", noiseVariance)
	}
	return cmp.Or(kernel.Validate(k, dimensions), t.claim(1))
}

// newTable checks, copies and standardises some values.
func newTable(values *mat.Dense, limits check.Limits) (*table, error) {
	if err := check.Filled("table", values); err != nil {
		return nil, err
	}
	t := &table{values: values.Clone(), live: data.Varying(values), limits: limits}
	if len(t.live) == 0 {
		return nil, errors.New("all of the table's rows are the same")
	}
	for _, first := range values.Row(0) {
		t.units = append(t.units, unit{mean: first})
	}
	for _, j := range t.live {
		column := data.Column(values, j)
		shift := 0.0
		for _, v := range column {
			shift += (v - column[0]) / float64(len(column))
		}
		mean := column[0] + shift
		simd.Affine(column, column, 1, -mean)
		scale := data.RootMeanSquare(column)
		if !(scale > 1e-100 && scale < 1e100) {
			return nil, fmt.Errorf("column %d varies by %.3g: rescale it to between 1e-100 and 1e100", j, scale)
		}
		for i := range column {
			column[i] /= scale
		}
		t.units[j] = unit{mean, scale}
		t.targets = append(t.targets, column)
	}
	return t, nil
}

func (t *table) rows() int { return len(t.targets[0]) }

// claim checks that this many triangles fit the memory limit, beside the
// columns' Gram matrix and a few copies of the table.
func (t *table) claim(triangles float64) error {
	const copies = 4
	n, cols := float64(t.rows()), float64(len(t.live))
	bytes := 4*triangles*n*n + 8*cols*(cols+copies*n)
	return t.limits.Claim(bytes, fmt.Sprintf("%.0f rows of %.0f columns", n, cols), "fit fewer rows or columns, and Place the other rows")
}

func (t *table) newFactor() *chol.Factor { return chol.New(chol.WithWorkers(t.limits.Workers)) }

// condition returns a model, which takes over the factor's storage.
func (t *table) condition(ctx context.Context, factor *chol.Factor, points *mat.Dense, k kernel.Kernel, noise float64) (*Model, error) {
	p := solve.Problem{X: points, Targets: t.targets, Kernel: k, Noise: noise, Limits: t.limits}
	if err := solve.WithJitter(&p, func() error { return dense.Factorize(ctx, factor, &p) }); err != nil {
		return nil, err
	}
	posterior, err := dense.FromFactor(ctx, p, factor)
	if err != nil {
		return nil, err
	}
	return &Model{table: t, factor: factor, posterior: posterior}, nil
}

// Points returns the embedding: a row for each row of the table.
func (m *Model) Points() *mat.Dense { return m.posterior.X.Clone() }

// Kernel returns the kernel on the points, for a column of variance 1.
func (m *Model) Kernel() kernel.Kernel { return m.posterior.Kernel }

// NoiseVariance returns the noise, as a share of each column's variance.
func (m *Model) NoiseVariance() float64 { return m.posterior.Noise }

// LogLikelihood returns the log density of the table's varying columns given the
// points, in the table's units, with no prior in it.
func (m *Model) LogLikelihood() float64 {
	value := m.standardLikelihood()
	for _, j := range m.live {
		value -= float64(m.rows()) * math.Log(m.units[j].scale*math.Sqrt(2*math.Pi))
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
	r.Solver = m.posterior.Name()
	r.Jitter = m.posterior.Jitter
	r.AtBound = slices.Clone(r.AtBound)
	return r
}

// Column returns the regression from the points to column j of the table, in
// that column's units: use it for variances, gradients and samples, or save it.
// Each call factorises afresh. A constant column has no regression.
func (m *Model) Column(j int) (*gpr.Model, error) {
	if j < 0 || j >= len(m.units) {
		return nil, failed(fmt.Errorf("there is no column %d among %d", j, len(m.units)))
	}
	u := m.units[j]
	if u.scale == 0 {
		return nil, failed(fmt.Errorf("column %d is %v in every row", j, u.mean))
	}
	variance := u.scale * u.scale
	return gpr.New(m.posterior.X, data.Column(m.values, j), kernel.Scale(variance, m.Kernel()), variance*m.posterior.NoiseAt(0),
		gpr.WithMean(gpr.KnownMean(u.mean)), gpr.WithSolver(gpr.Dense()), gpr.WithWorkers(m.limits.Workers), gpr.WithMemoryLimit(m.limits.Memory))
}

// Reconstruct maps points back to rows of the table: the mean of every Column.
func (m *Model) Reconstruct(points *mat.Dense) (*mat.Dense, error) {
	_, dimensions := m.posterior.X.Dims()
	if err := check.Matrix("points", points, dimensions); err != nil {
		return nil, failed(err)
	}
	rows, _ := points.Dims()
	bytes := 2 * 8 * float64(rows) * float64(len(m.units)) // the result, and the standardised means
	if err := m.limits.Claim(bytes, fmt.Sprintf("%d reconstructed rows", rows), "ask for less"); err != nil {
		return nil, failed(err)
	}
	means := make([]float64, rows*len(m.live))
	if err := m.posterior.Expansion().Means(context.Background(), means, points); err != nil {
		return nil, failed(err)
	}
	out := mat.New(rows, len(m.units))
	for i, row := range data.RowsOf(out) {
		for j, u := range m.units {
			row[j] = u.mean
		}
		for t, j := range m.live {
			row[j] += m.units[j].scale * means[i*len(m.live)+t]
		}
	}
	if err := check.Matrix("the reconstruction", out, len(m.units)); err != nil {
		return nil, failed(err)
	}
	return out, nil
}
