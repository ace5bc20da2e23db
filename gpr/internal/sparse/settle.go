package sparse

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	// moves is the most evaluations of the bound that Settle spends on the points.
	moves = 120
	// rowsEach is how many rows it uses for each coordinate that it moves. With
	// far fewer, the points suit those rows better than the rest.
	rowsEach = 16
)

// Settle returns a solver whose points stay still while p's kernel is learned.
// It chooses them, and then moves them to raise the bound.
func (s Solver) Settle(ctx context.Context, p infer.Problem) (infer.Solver, error) {
	if err := s.afford(&p); err != nil {
		return nil, err
	}
	points, err := choose(ctx, &p, s.Inducing, true)
	if err != nil {
		return nil, err
	}
	if m, cols := points.Dims(); m < p.Rows() {
		moved, err := s.move(ctx, subsample(p, max(rowsEach*float64(m)*float64(cols), candidates(m))), points)
		if err == nil {
			points = moved
		} else if !recoverable(err) {
			return nil, err
		}
	}
	return Solver{s.Inducing, points}, nil
}

// recoverable reports whether an error is the fault of one trial's numbers.
func recoverable(err error) bool {
	return errors.Is(err, infer.ErrSingular) || errors.Is(err, infer.ErrNotFinite) || errors.Is(err, lbfgs.ErrStart)
}

// subsample returns p on no more than count rows.
func subsample(p infer.Problem, count float64) infer.Problem {
	rows := spread(p.Rows(), count)
	pick := func(column []float64) []float64 {
		some, _ := gather(mat.Column(column), rows).Data()
		return some
	}
	p.X, p.Targets = gather(p.X, rows), slices.Clone(p.Targets)
	for t, target := range p.Targets {
		p.Targets[t] = pick(target)
	}
	if p.PointNoise != nil {
		p.PointNoise = pick(p.PointNoise)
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
		low, high, codes := x.At(least[c], c), x.At(greatest[c], c), true
		for i := 0; i < n && codes; i++ {
			codes = Whole(x.At(i, c), low, high)
		}
		for i := range m {
			start := points.At(i, c)
			a := axis{start: start, low: min(low, start), high: max(high, start)}
			if !codes && infer.Finite(high-low) {
				a.unit = high - low
			}
			axes[i*cols+c] = a
		}
	}
	return axes
}

// paramAxes returns an axis for the log of each of the kernel's parameters, and of the noise.
func paramAxes(p *infer.Problem, unit float64) (axes []axis) {
	const reach = 20 // a factor either way, in place of Fit's priors
	for _, param := range append(slices.Clip(kernel.Params(p.Kernel)), kernel.Param{Value: p.Noise}) {
		v := param.Value
		a := axis{start: v, low: v, high: v, log: true}
		if !param.Fixed && v > 0 {
			a.unit, a.low, a.high = unit, max(v/reach, param.Min), min(v*reach, cmp.Or(param.Max, math.MaxFloat64))
		}
		axes = append(axes, a)
	}
	return axes
}

// move climbs the bound from the fresh points or the settled ones. The kernel
// and the noise climb too, though only the points are kept: taken in turns, each
// suits itself to the other's faults, and they stall.
func (s Solver) move(ctx context.Context, p infer.Problem, fresh *mat.Dense) (*mat.Dense, error) {
	first, err := s.better(ctx, p, fresh)
	if err != nil {
		return nil, err
	}
	settings := lbfgs.Settings{Tolerance: 1e-4 * float64(p.Rows()), MaxStep: 4, Evaluations: moves}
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
	// at gives p the parameters at some coordinates, and returns the points there.
	at := func(coordinates []float64) *mat.Dense {
		values := make([]float64, len(axes))
		for i, a := range axes {
			values[i] = a.value(coordinates[i])
		}
		if p.Noise = values[params]; params > 0 {
			p.Kernel = first.kernel.(kernel.Tunable).WithParams(values[:params:params])
		}
		return mat.FromSlice(m, cols, values[params+1:])
	}
	best, err := lbfgs.Minimize(func(coordinates, grad []float64) (float64, error) {
		points := at(coordinates)
		trial, err := s.solve(ctx, p, points)
		if recoverable(err) {
			return math.Inf(1), nil
		} else if err != nil {
			return 0, err
		}
		mix, _, _ := profile(trial.gram)
		byParam, byPlace, err := trial.derive(ctx, mix, true)
		for i, slope := range append(byParam, byPlace...) {
			grad[i] = -slope * axes[i].unit
		}
		return -trial.bound(), err
	}, make([]float64, len(axes)), settings)
	if err != nil {
		return nil, err
	}
	return at(best.X), nil
}
