package multi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Fit learns a model from raw data. y has a column for each output, and NaN marks a value that
// was not observed. Shifting or rescaling an output changes only the units of its answers.
//
// It takes WithWorkers, WithSolver, WithProgress, and WithKernel, which gives the form of each
// process on the columns of x. The limit of WithMemoryLimit is shared among the processes.
// If some values are missing, there may be up to 256 outputs.
func Fit(ctx context.Context, x, y *mat.Dense, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Resources, []string{"WithSolver", "WithKernel", "WithProgress"})
	if err != nil {
		return nil, check.From("multi.Fit", err)
	}
	columns, err := newColumns(x, y, set.Kernel)
	if err != nil {
		return nil, failed(err)
	}
	f := &fitter{options: *set, columns: columns, outputs: make([]output, len(columns))}
	if err := f.fit(ctx); err != nil {
		return nil, failed(cmp.Or(ctx.Err(), err))
	}
	return Model{x: x.Clone(), y: y.Clone(), parts: f.parts, outputs: f.outputs}.ready(), nil
}

func (f *fitter) fit(ctx context.Context) (err error) {
	if slices.ContainsFunc(f.columns, func(c column) bool { return c.x != f.columns[0].x }) {
		err = f.stacked(ctx, nearest.Sequence[int](len(f.columns)))
	} else {
		err = f.rotated(ctx)
	}
	if err != nil {
		return err
	}
	var rest []int
	for j, o := range f.outputs {
		if o.Shares == nil {
			rest = append(rest, j)
		}
	}
	parts, err := f.solveAlone(ctx, data.Pick(f.columns, rest))
	for i, j := range rest {
		f.add(parts[i], j)
	}
	return err
}

// A column is the values of one output, or of one factor.
type column struct {
	rows          []int // of the caller's x
	x             *mat.Dense
	values        []float64       // with a mean of 0, and a variance of 1 unless they are constant
	warp          likelihood.Warp // that they went through before that
	center, scale float64
}

func newColumns(x, y *mat.Dense, k kernel.Kernel) ([]column, error) {
	if y == nil {
		return nil, errors.New("y is nil")
	}
	rows, outputs := y.Dims()
	if err := cmp.Or(check.Filled("x", x), check.Count(x, rows)); err != nil {
		return nil, err
	}
	if outputs == 0 {
		return nil, errors.New("y has no columns")
	}
	if err := check.Latitudes(k, x); err != nil {
		return nil, err
	}
	columns := make([]column, outputs)
	for j := range columns {
		c := &columns[j]
		c.rows = data.Observed(y, j)
		c.values = data.Pick(data.Column(y, j), c.rows)
		if c.rows == nil {
			return nil, fmt.Errorf("output %d is NaN in every row", j)
		}
		if i := check.FirstNotFinite(c.values); i >= 0 {
			return nil, fmt.Errorf("y[%d][%d] is %v", c.rows[i], j, c.values[i])
		}
		if err := c.standardise(); err != nil {
			return nil, fmt.Errorf("output %d %w", j, err)
		}
		if j > 0 && slices.Equal(c.rows, columns[0].rows) {
			c.x = columns[0].x
		} else {
			c.x = data.Gather(x, c.rows)
		}
	}
	return columns, nil
}

func (c *column) standardise() error {
	first := c.values[0]
	simd.Affine(c.values, c.values, 1, -first) // which leaves equal values at exactly 0
	mean := data.Sum(c.values) / float64(len(c.values))
	simd.Affine(c.values, c.values, 1, -mean)
	c.center = first + mean
	c.scale = cmp.Or(data.RootMeanSquare(c.values), 1)
	if err := check.Spread(c.scale); err != nil {
		return err
	}
	simd.Affine(c.values, c.values, 1/c.scale, 0)
	return nil
}

func (c column) varies() bool { return slices.Min(c.values) != slices.Max(c.values) }

// A fitter is the state of Fit.
type fitter struct {
	options option.Set
	columns []column

	parts   []part
	outputs []output
}

// optionsFor returns those of a part that has so many factors.
func (f *fitter) optionsFor(factors int) option.Set {
	set := f.options
	set.Memory = shareOf(set.Memory, factors, len(f.columns))
	return set
}

// shareOf returns the memory for such a part, in a model of so many outputs.
func shareOf(memory int64, factors, outputs int) int64 {
	return max(memory/int64(outputs), 1) * int64(min(factors, outputs))
}

// each calls visit for some tasks, side by side. It gives them their options.
func (f *fitter) each(ctx context.Context, count int, visit func(i int, set option.Set) error) error {
	set := f.optionsFor(1)
	workers := par.Workers(set.Workers, math.MaxFloat32)
	if count < 2*workers { // some would be idle for much of the time
		workers = 1
	} else {
		set.Workers = 1
		set.Progress = nil // which belongs to the caller's goroutine
	}
	failures := make([]error, count)
	err := par.For(ctx, workers, count, func(i int) { failures[i] = visit(i, set) })
	return cmp.Or(err, cmp.Or(failures...))
}

// solve makes a part of a process.
func (f *fitter) solve(ctx context.Context, l learned) (part, error) {
	e, t, err := l.request.Conclude(ctx, l.Estimate)
	if err != nil {
		return part{}, err
	}
	h := e.Final(t.Rows)
	p := t.Problem(h)
	asLearned := option.New("WithSolver", func(s *option.Set) error {
		s.Solver, s.Mean, s.PointNoise = t.Solver, &t.Mean, p.RowNoise
		s.Workers, s.Memory = f.options.Workers, t.Limits.Memory
		return nil
	})
	m, err := gpr.NewContext(ctx, t.Rows.X, t.Rows.Y, h.Kernel, p.Noise+p.Jitter, asLearned)
	if err != nil {
		return part{}, err
	}
	if h.Likelihood.Outputs == nil {
		return newPart(m, nil), nil
	}
	return newPart(m, h.Likelihood.Outputs.Noises), nil
}

// solveAlone returns a part for each of some columns.
func (f *fitter) solveAlone(ctx context.Context, columns []column) ([]part, error) {
	parts := make([]part, len(columns))
	return parts, f.each(ctx, len(columns), func(i int, set option.Set) error {
		l, err := learnAlone(ctx, columns[i], set)
		if err == nil {
			parts[i], err = f.solve(ctx, l)
		}
		return err
	})
}

// add makes some outputs the factors of a part, in order.
func (f *fitter) add(p part, outputs ...int) {
	for factor, j := range outputs {
		c := f.columns[j]
		f.outputs[j] = output{c.warp, c.center, []share{{len(f.parts), factor, c.scale}}}
	}
	f.parts = append(f.parts, p)
}
