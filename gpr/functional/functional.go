// Package functional is regression on inputs that are sampled curves, beside any
// scalar inputs. Each curve is projected on a basis of B-splines or principal
// components, and a [gpr.Model] sees its coefficients.
package functional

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
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Curves is one functional input: a curve for each row, all sampled at the same times.
type Curves [][]float64

func (c Curves) check(samples int) error {
	for i, curve := range c {
		if len(curve) != samples {
			return fmt.Errorf("functional: curve %d has %d samples, not %d", i, len(curve), samples)
		}
		if t := check.FirstNotFinite(curve); t >= 0 {
			return fmt.Errorf("functional: sample %d of curve %d is %v", t, i, curve[t])
		}
	}
	return nil
}

// Inputs holds the inputs of some rows.
type Inputs struct {
	Scalars *mat.Dense // nil if there are none
	Curves  []Curves
}

// A Model is a regression on the columns that Project makes with Bases. It is safe
// for concurrent use. It may be put together from a loaded gpr.Model and its bases.
type Model struct {
	Regression *gpr.Model
	Bases      []Basis // one for each functional input
}

// Fit is FitOn with the principal components that hold 99.9% of each input's variance.
func Fit(ctx context.Context, in Inputs, y []float64, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Fitting)
	if err != nil {
		return nil, check.From("functional.Fit", err)
	}
	bases := make([]Basis, len(in.Curves))
	for f, curves := range in.Curves {
		if bases[f], err = PrincipalComponents(ctx, curves, 0, gpr.WithWorkers(set.Workers)); err != nil {
			return nil, fmt.Errorf("%w, in input %d", err, f)
		}
	}
	return FitOn(ctx, bases, in, y, opts...)
}

// FitOn learns a model on the given bases, by [gpr.Fit]. The kernel is a product of
// Matérn 5/2: one with a length for each scalar, and one with a single length for
// each curve. A kernel among opts replaces it, and sees the columns of Project, so
// gpr.WithKernel(kernel.Matern52()) gives each coefficient its own length.
func FitOn(ctx context.Context, bases []Basis, in Inputs, y []float64, opts ...gpr.Option) (*Model, error) {
	x, err := Project(bases, in)
	if err != nil {
		return nil, err
	}
	if err := check.Table(x, y); err != nil {
		return nil, check.From("functional", err)
	}
	regression, err := gpr.Fit(ctx, x, y, append([]gpr.Option{gpr.WithKernel(defaultKernel(x, bases))}, opts...)...)
	if err != nil {
		return nil, err
	}
	return &Model{regression, slices.Clone(bases)}, nil
}

// defaultKernel gives each curve's length a start, which also keeps it single: a
// typical distance between two curves, and more when there are several inputs.
func defaultKernel(x *mat.Dense, bases []Basis) kernel.Kernel {
	rows, end := x.Dims()
	var factors []kernel.Kernel
	add := func(k kernel.Kernel, first int) {
		var columns []int
		for c := first; c < end; c++ {
			columns = append(columns, c)
		}
		factors = slices.Insert(factors, 0, kernel.Columns(k, columns...))
		end = first
	}
	for _, b := range slices.Backward(bases) {
		first, norm := end-len(b.Vectors), 0.0
		for i := range rows {
			for c := first; c < end; c++ {
				norm = math.Hypot(norm, x.At(i, c)-x.At((i+rows/2)%rows, c))
			}
		}
		add(kernel.Matern52(norm*math.Sqrt(float64(len(bases))/float64(rows))), first)
	}
	if end > 0 {
		add(kernel.Matern52(), 0)
	}
	return kernel.Product(factors...)
}

// Project returns the scalars, and then each curve's coefficients on its basis.
func Project(bases []Basis, in Inputs) (*mat.Dense, error) {
	if len(in.Curves) == 0 || len(bases) != len(in.Curves) {
		return nil, fmt.Errorf("functional: there are %d functional inputs and %d bases: there must be as many, and at least one", len(in.Curves), len(bases))
	}
	rows, scalars := len(in.Curves[0]), 0
	if in.Scalars != nil {
		rows, scalars = in.Scalars.Dims()
		if err := check.Matrix("x", in.Scalars, scalars); err != nil {
			return nil, check.From("functional", err)
		}
	}
	columns := scalars
	for f, b := range bases {
		if len(in.Curves[f]) != rows {
			return nil, fmt.Errorf("functional: input %d has %d curves, but there are %d rows", f, len(in.Curves[f]), rows)
		}
		if err := cmp.Or(b.check(), in.Curves[f].check(len(b.Center))); err != nil {
			return nil, fmt.Errorf("%w, in input %d", err, f)
		}
		columns += len(b.Vectors)
	}
	x := mat.New(rows, columns)
	var gap []float64
	for i := range rows {
		row := x.Row(i)[:0]
		if in.Scalars != nil {
			row = append(row, in.Scalars.Row(i)...)
		}
		for f, b := range bases {
			gap = append(gap[:0], in.Curves[f][i]...)
			simd.AddScaled(gap, b.Center, -1)
			for _, v := range b.Vectors {
				row = append(row, simd.Dot(v, gap))
			}
		}
	}
	return x, check.From("functional", check.Matrix("x", x, columns))
}

func (b Basis) check() error {
	if len(b.Vectors) == 0 || slices.ContainsFunc(b.Vectors, func(v []float64) bool { return len(v) != len(b.Center) }) {
		return errors.New("functional: the basis has no vectors, or one that is not as long as its center")
	}
	return nil
}

// Predict returns the posterior at each row of the inputs.
func (m *Model) Predict(in Inputs) ([]gpr.Prediction, error) {
	if m.Regression == nil {
		return nil, errors.New("functional: the model has no Regression")
	}
	x, err := Project(m.Bases, in)
	if err != nil {
		return nil, err
	}
	return m.Regression.Predict(x)
}
