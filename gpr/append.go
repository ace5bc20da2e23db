package gpr

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Append returns the model with more observations, and leaves m as it is. Nothing
// is learned again, but a mean's coefficients follow the data, so the result
// equals a fresh model with the same parameters. With the dense solver it takes
// O(n²) a point; any other conditions on all the rows again.
func (m *Model) Append(x *mat.Dense, y []float64) (*Model, error) {
	return m.AppendWithNoise(x, y, make([]float64, len(y)))
}

// AppendWithNoise is Append for observations that each have a known noise
// variance of their own, as in [WithPointNoise].
func (m *Model) AppendWithNoise(x *mat.Dense, y, variances []float64) (*Model, error) {
	if err := cmp.Or(m.needRows("Append"), m.checkArrivals(x, y, variances)); err != nil {
		return nil, err
	}
	if len(y) == 0 {
		return m, nil
	}
	added, _ := x.Clone().Data()
	n := len(m.y)
	grown, err := m.on(slices.Concat(m.inputs(), added), slices.Concat(m.y, y), slices.Concat(m.pointNoises(), variances))
	if err == nil {
		grown, err = grown.extend(m.posterior, n)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (the appended rows count from %d)", err, n)
	}
	return grown, nil
}

func (m *Model) needRows(call string) error {
	if len(m.y) == 0 {
		return fmt.Errorf("gpr: %s needs the model's rows, and a model from a Summary keeps none", call)
	}
	return nil
}

// checkArrivals returns an error unless these are valid observations for m.
func (m *Model) checkArrivals(x *mat.Dense, y, variances []float64) error {
	if err := cmp.Or(infer.CheckPoints(x, m.columns), infer.CheckValues("y", y)); err != nil {
		return err
	}
	if rows, _ := x.Dims(); rows != len(y) {
		return infer.CheckData(x, len(y))
	}
	if len(variances) != len(y) {
		return fmt.Errorf("gpr: there are %d variances, but y has %d values", len(variances), len(y))
	}
	for i, v := range variances {
		if err := checkVariance(v); err != nil {
			return fmt.Errorf("gpr: row %d: %w", i, err)
		}
	}
	return nil
}

// pointNoises returns each row's own noise, which is 0 if none was given.
func (m *Model) pointNoises() []float64 {
	if m.problem.PointNoise == nil {
		return make([]float64, len(m.y))
	}
	return m.problem.PointNoise
}

// on returns an unsolved copy of m that has these rows instead, and keeps the slices.
func (m Model) on(inputs, y, noises []float64) (*Model, error) {
	if slices.Max(noises) == 0 {
		noises = nil
	}
	m.problem.X, m.problem.PointNoise = mat.FromSlice(len(y), m.columns, inputs), noises
	return &m, m.observe(y, m.trend.Mean)
}

// extend solves m, given the solution for its first n rows.
func (m *Model) extend(first infer.Posterior, n int) (*Model, error) {
	dense, ok := first.(*infer.DensePosterior)
	switch {
	case !ok || len(m.y) > 2*n: // there is no factor, or little to gain from it
	case m.solver.Name() == exact.Name() && favoursStateSpace(&m.problem):
	case infer.Dense{}.Afford(&m.problem) != nil:
	default:
		factor := dense.Factor.Clone()
		if border(factor, &m.problem) {
			return m.with(infer.FromFactor(m.problem, factor))
		}
	}
	return m.condition(context.Background(), nil) // which adds jitter, or says what is wrong
}

// borderRows is how many rows border adds at once: enough for full speed, and few
// enough that their memory is small beside the factor's.
const borderRows = 192

// border extends f, the factor of p's first rows, to all of them. It reports
// whether every new pivot passed the test of a fresh factor. If not, f may have
// gained some rows.
func border(f *chol.Factor, p *infer.Problem) bool {
	total, columns := p.X.Dims()
	buffer := scratch.Get(min(borderRows, total-f.Size()) * 2 * total)
	defer buffer.Release()
	for n := f.Size(); n < total; n = f.Size() {
		count := min(borderRows, total-n)
		end := n + count
		// The kernel is fastest with the new points as its columns.
		block, rows := mat.FromSlice(end, count, buffer.Data[:end*count]), mat.FromSlice(count, end, buffer.Data[end*count:2*end*count])
		kernel.Matrix(block, p.Kernel, p.X.View(0, 0, end, columns), p.X.View(n, 0, count, columns))
		for i := n; i < end; i++ {
			block.Row(i)[i-n] += p.NoiseAt(i)
		}
		mat.Transpose(rows, block)
		if f.Extend(rows) != nil {
			return false
		}
		for i := n; i < end; i++ {
			if infer.CheckPivot(i, total, f.At(i, i)*f.At(i, i), block.At(i, i-n)) != nil {
				return false
			}
		}
	}
	return true
}
