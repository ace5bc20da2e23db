package sparse

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// candidates returns among about how many rows m points are chosen.
func candidates(m int) float64 { return max(4*float64(m), 2048) }

// spread returns count of n rows, or all of them: one from each of count equal
// runs. Its place in the run follows the golden ratio, so as to match no period.
func spread(n int, count float64) []int {
	rows := make([]int, int(min(float64(n), count)))
	for i := range rows {
		from, to := int64(i)*int64(n)/int64(len(rows)), int64(i+1)*int64(n)/int64(len(rows))
		_, place := math.Modf(float64(i) * math.Phi)
		rows[i] = int(from) + int(place*float64(to-from))
	}
	return rows
}

// extremes returns the rows in which each column is least and greatest.
func extremes(x *mat.Dense) (least, greatest []int) {
	n, cols := x.Dims()
	least, greatest = make([]int, cols), make([]int, cols)
	low, high := slices.Clone(x.Row(0)), slices.Clone(x.Row(0))
	for i := range n {
		for c, v := range x.Row(i) {
			if v < low[c] {
				low[c], least[c] = v, i
			} else if v > high[c] {
				high[c], greatest[c] = v, i
			}
		}
	}
	return least, greatest
}

func gather(x *mat.Dense, rows []int) *mat.Dense {
	_, cols := x.Dims()
	some := mat.New(len(rows), cols)
	for i, row := range rows {
		copy(some.Row(i), x.Row(row))
	}
	return some
}

// choose takes up to m rows, each the candidate with the most variance left
// given those before it. It stops when none has any, unless all m are wanted
// because the kernel is yet to be learned.
func choose(ctx context.Context, p *infer.Problem, m int, all bool) (*mat.Dense, error) {
	least, greatest := extremes(p.X)
	rows := slices.Concat(spread(p.Rows(), candidates(m)), least, greatest)
	slices.Sort(rows)
	rows = slices.Compact(rows)
	x := gather(p.X, rows)
	diagonal := kernel.Diagonal(nil, p.Kernel, x)
	_, pivots, err := chol.Pivoted(ctx, diagonal, func(dst []float64, j int) {
		kernel.Matrix(mat.Column(dst), p.Kernel, x, rowsOf(x, j, 1))
	}, m, nugget*slices.Max(diagonal))
	if pivot := (*chol.PivotError)(nil); errors.As(err, &pivot) {
		return nil, infer.CheckPivot(rows[pivot.Index], 0, pivot.Value, 0)
	} else if err != nil {
		return nil, err
	}
	if !all {
		m = max(1, len(pivots))
	}
	for _, i := range spread(len(rows), float64(m-len(pivots))) {
		if !slices.Contains(pivots, i) {
			pivots = append(pivots, i)
		}
	}
	return gather(x, pivots), nil
}

// Settling moves the points on this many rows for each, for this many evaluations.
var (
	RowsEach = 32.0
	Moves    = 30
)

// Settle returns a solver whose points stay still while p's kernel is learned.
// The first call chooses them. A later one, whose kernel is near its best, also
// moves them to raise the bound.
func (s Solver) Settle(ctx context.Context, p infer.Problem) (infer.Solver, error) {
	if err := s.afford(&p); err != nil {
		return nil, err
	}
	points, err := choose(ctx, &p, s.Inducing, true)
	if err != nil {
		return nil, err
	}
	if s.settled != nil && s.Inducing < p.Rows() {
		moved, err := s.move(ctx, subsample(p, max(RowsEach*float64(s.Inducing), 4096)), points)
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

// move climbs the bound in the places of the fresh points or the settled ones.
// They stay within the range of each column, where the kernel is known to be
// valid, and a column of whole numbers, which may be codes, stays as it is.
func (s Solver) move(ctx context.Context, p infer.Problem, fresh *mat.Dense) (*mat.Dense, error) {
	first, err := s.better(ctx, p, fresh)
	if err != nil {
		return nil, err
	}
	m, cols := first.points.Dims()
	start, _ := first.points.Data()
	settings := lbfgs.Settings{Low: make([]float64, len(start)), High: make([]float64, len(start)),
		Tolerance: 1e-5 * float64(p.Rows()), MaxStep: 0.1, Evaluations: Moves}
	if first.Gap() < settings.Tolerance {
		return first.points, nil
	}
	// The search is in the distances moved, as shares of each column's range.
	least, greatest := extremes(p.X)
	ranges := make([]float64, cols)
	for c := range cols {
		low, high, codes := p.X.At(least[c], c), p.X.At(greatest[c], c), true
		for i := 0; i < p.Rows() && codes; i++ {
			codes = Whole(p.X.At(i, c), low, high)
		}
		if codes || low == high || !infer.Finite(high-low) {
			continue
		}
		ranges[c] = high - low
		for i := c; i < len(start); i += cols {
			settings.Low[i], settings.High[i] = min(0, (low-start[i])/ranges[c]), max(0, (high-start[i])/ranges[c])
		}
	}
	place := func(moves []float64) *mat.Dense {
		places := slices.Clone(start)
		for i, move := range moves {
			places[i] += move * ranges[i%cols]
		}
		return mat.FromSlice(m, cols, places)
	}
	best, err := lbfgs.Minimize(func(moves, grad []float64) (float64, error) {
		trial, err := s.solve(ctx, p, place(moves))
		if recoverable(err) {
			return math.Inf(1), nil
		} else if err != nil {
			return 0, err
		}
		mix, _, _ := profile(trial.gram)
		_, slopes, err := trial.derive(ctx, mix, true)
		for i, slope := range slopes {
			grad[i] = -slope * ranges[i%cols]
		}
		return -trial.bound(), err
	}, make([]float64, len(start)), settings)
	return place(best.X), err
}
