package sparse

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	// moves is the most evaluations of the bound that place spends on the points.
	moves = 120
	// rowsEach is how many rows it uses for each coordinate that it moves. With
	// far fewer, the points suit those rows better than the rest.
	rowsEach = 16
	// negligible is a rise in the bound, for each row, that changes no prediction.
	negligible = 1e-4
	// longestMove is in units of an axis, and so hardly a limit.
	longestMove = 4
)

// place chooses points, and then moves them to raise the bound.
func (s Solver) place(ctx context.Context, p solve.Problem) (*mat.Dense, error) {
	points, err := choose(ctx, &p, s.Inducing, true)
	if err != nil {
		return nil, err
	}
	m, cols := points.Dims()
	if m == p.Rows() {
		return points, nil
	}
	rows := max(rowsEach*float64(m)*float64(cols), candidates(m))
	moved, err := s.move(ctx, subsample(p, rows), points)
	if check.Numerical(err) || errors.Is(err, lbfgs.ErrStart) {
		return points, nil
	}
	return moved, err
}

// subsample returns p on no more than count rows.
func subsample(p solve.Problem, count float64) solve.Problem {
	rows := spread(p.Rows(), count)
	p.X = data.Gather(p.X, rows)
	p.RowNoise = data.Pick(p.RowNoise, rows)
	p.Targets = slices.Clone(p.Targets)
	for t, target := range p.Targets {
		p.Targets[t] = data.Pick(target, rows)
	}
	return p
}

// An axis is one coordinate t of move's search, which stands for start + unit·t,
// or else for start·exp(unit·t). With no unit it stays at its start.
type axis struct {
	start, unit, low, high float64
	log                    bool
}

func (a axis) value(t float64) float64 {
	if a.log {
		return min(max(a.start*math.Exp(a.unit*t), a.low), a.high)
	}
	return min(max(a.start+a.unit*t, a.low), a.high)
}

// limits returns the range of t.
func (a axis) limits() (low, high float64) {
	switch {
	case a.unit == 0:
		return 0, 0
	case a.log:
		return math.Log(a.low/a.start) / a.unit, math.Log(a.high/a.start) / a.unit
	}
	return (a.low - a.start) / a.unit, (a.high - a.start) / a.unit
}

// placeAxes returns an axis for each coordinate of each point. They stay within
// the range of each column of x, where the kernel is known to be valid. A column
// of whole numbers, which may be codes, stays as it is.
func placeAxes(x, points *mat.Dense) []axis {
	n, _ := x.Dims()
	m, cols := points.Dims()
	axes := make([]axis, m*cols)
	least, greatest := extremes(x)
	for c := range cols {
		low, high := x.At(least[c], c), x.At(greatest[c], c)
		codes := true
		for i := 0; i < n && codes; i++ {
			codes = check.Whole(x.At(i, c), low, high)
		}
		for i := range m {
			start := points.At(i, c)
			a := axis{start: start, low: min(low, start), high: max(high, start)}
			if !codes && check.Finite(high-low) {
				a.unit = high - low
			}
			axes[i*cols+c] = a
		}
	}
	return axes
}

// paramAxes returns an axis for the log of each of the kernel's parameters, and of the noise.
func paramAxes(p *solve.Problem, unit float64) (axes []axis) {
	const reach = 20 // a factor either way, in place of Fit's priors
	for _, param := range append(slices.Clip(kernel.Params(p.Kernel)), kernel.Param{Value: p.Noise}) {
		v := param.Value
		a := axis{start: v, low: v, high: v, log: true}
		if !param.Fixed && !param.Signed() && v > 0 {
			a.unit = unit
			a.low = max(v/reach, param.Min)
			a.high = min(v*reach, cmp.Or(param.Max, math.MaxFloat64))
		}
		axes = append(axes, a)
	}
	return axes
}

// move maximises the bound from the fresh points or the learned ones. The kernel
// and the noise move too, though only the points are kept: taken in turns, each
// suits itself to the other's faults, and they stall.
func (s Solver) move(ctx context.Context, p solve.Problem, fresh *mat.Dense) (*mat.Dense, error) {
	first, err := s.onBetter(ctx, p, fresh)
	if err != nil {
		return nil, err
	}
	settings := lbfgs.Settings{Tolerance: negligible * float64(p.Rows()), MaxStep: longestMove, Evaluations: moves}
	if first.Gap() < settings.Tolerance {
		return first.points, nil
	}
	// A parameter touches about m times as many rows as a point does.
	m, cols := first.points.Dims()
	axes := append(paramAxes(&p, 1/math.Sqrt(float64(m))), placeAxes(p.X, first.points)...)
	params := len(axes) - m*cols - 1
	for _, a := range axes {
		low, high := a.limits()
		settings.Low, settings.High = append(settings.Low, low), append(settings.High, high)
	}
	// moveTo gives p the parameters at some coordinates, and returns the points there.
	moveTo := func(coordinates []float64) *mat.Dense {
		values := make([]float64, len(axes))
		for i, a := range axes {
			values[i] = a.value(coordinates[i])
		}
		p.Noise = values[params]
		if params > 0 {
			p.Kernel = first.kernel.(kernel.Tunable).WithParams(values[:params:params])
		}
		return mat.FromSlice(m, cols, values[params+1:])
	}
	best, err := lbfgs.Minimize(func(coordinates, grad []float64) (float64, error) {
		points := moveTo(coordinates)
		trial, err := s.onPoints(ctx, p, points)
		if check.Numerical(err) {
			return math.Inf(1), nil
		}
		if err != nil {
			return 0, err
		}
		gls, _ := data.LeastSquares(trial.gram) // a failure makes the bound NaN, and the search step back
		g, byPlace, err := trial.derive(ctx, gls.Mix, nil, true)
		for i, slope := range slices.Concat(g.Params, []float64{p.Noise * g.Noise}, byPlace) {
			grad[i] = -slope * axes[i].unit
		}
		return -trial.bound(), err
	}, make([]float64, len(axes)), settings)
	if err != nil {
		return nil, err
	}
	return moveTo(best.X), nil
}
