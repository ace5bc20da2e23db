package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// candidates returns among about how many rows m points are chosen: enough to pass
// over most, and at least as many as cost next to nothing.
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

// choose takes up to m rows, each the candidate with the most variance left
// given those before it. It stops when none has any, unless all m are wanted
// because the kernel is yet to be learned.
func choose(ctx context.Context, p *solve.Problem, m int, all bool) (*mat.Dense, error) {
	least, greatest := extremes(p.X)
	rows := slices.Concat(spread(p.Rows(), candidates(m)), least, greatest)
	slices.Sort(rows)
	rows = slices.Compact(rows)
	x := data.Gather(p.X, rows)
	diagonal := kernel.Diagonal(nil, p.Kernel, x)
	column := func(dst []float64, j int) { kernel.Matrix(mat.Column(dst), p.Kernel, x, data.Slice(x, j, 1)) }
	_, pivots, err := chol.Pivoted(ctx, diagonal, column, m, nugget*slices.Max(diagonal))
	if at, ok := solve.FromPivot(err).(*check.RowError); ok {
		return nil, &check.RowError{Row: rows[at.Row], Err: at.Err}
	}
	if err != nil {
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
	return data.Gather(x, pivots), nil
}
