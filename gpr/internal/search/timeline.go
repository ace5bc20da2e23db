package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
)

// A timeline is the column of a series along which its rows lie.
type timeline struct {
	column     int
	span, step float64
	// forecasts reports that the rows are surely a series in time, and not just a function of one
	// input. Then they are judged by forecasts.
	forecasts bool
	trends    bool // so that a line explains most of y
}

// findTimeline returns nil for a table. Among several columns, the time is one that goes by even
// steps with no value twice. Unless the caller named it, it also rises from row to row.
func findTimeline(r *fit.Request, varying []int) *timeline {
	named, given := r.Options.TimeColumn, len(r.Options.Seasons) > 0
	for _, c := range varying {
		times := data.Column(r.Distinct.Rows.X, c)
		if len(varying) > 1 && (named != nil && c != *named || named == nil && !slices.IsSorted(times)) {
			continue
		}
		slices.Sort(times)
		times = slices.Compact(times)
		step, isEven := data.UsualStep(times)
		isEven = isEven && len(times) == r.Distinct.Rows.Len()
		t := &timeline{column: c, span: times[len(times)-1] - times[0], step: step}
		t.forecasts = given || isEven && len(varying) == 1 && len(times) >= leastForecast
		if check.Finite(t.span) && (isEven || len(varying) == 1) {
			t.trends = explained(data.Column(r.Distinct.Rows.X, c), r.Distinct.Rows.Y) > 0.5
			return t
		}
	}
	return nil
}

// explained returns the share of the variance of y that a line in x explains.
func explained(x, y []float64) float64 {
	standardized := func(values []float64) []float64 {
		scaled := make([]float64, len(values))
		simd.Affine(scaled, values, 1, -data.Sum(values)/float64(len(values)))
		simd.Affine(scaled, scaled, 1/data.RootMeanSquare(scaled), 0)
		return scaled
	}
	correlation := simd.Dot(standardized(x), standardized(y)) / float64(len(x))
	return correlation * correlation
}

// seasonalKernel is for seasons in a table that is no one series, such as that of several shops.
// The other columns may change each season's shape. The time is the column that the caller named, or
// else the first that never falls.
func seasonalKernel(r *fit.Request, varying []int) (kernel.Kernel, error) {
	column := slices.IndexFunc(varying, func(c int) bool { return slices.IsSorted(data.Column(r.All.Rows.X, c)) })
	switch {
	case r.Options.TimeColumn != nil:
		column = *r.Options.TimeColumn
	case column >= 0:
		column = varying[column]
	default:
		return nil, errors.New("WithSeasons: no column rises from row to row, so it is not clear which is the time: sort the rows by it")
	}
	var terms []kernel.Kernel
	for _, period := range r.Options.Seasons {
		season := kernel.Fix(kernel.Periodic(period), "periodic.period")
		terms = append(terms, kernel.Product(kernel.Columns(season, column), kernel.Matern52()))
	}
	return kernel.Sum(append(terms, cmp.Or(r.Options.Kernel, kernel.Matern52()))...), nil
}

// order lists some rows by time, or returns nil if that is their order.
func (t *timeline) order(rows data.Rows) []int {
	times := data.Column(rows.X, t.column)
	if slices.IsSorted(times) {
		return nil
	}
	order := make([]int, len(times))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	return order
}

// backtest returns the log of a candidate's absolute error in forecasting each of the last blocks
// of the rows from all before it, as a mean over the blocks.
func (s *search) backtest(ctx context.Context, c *Candidate) (float64, error) {
	rows, loss := s.judged.Rows, 0.0
	size := max(rows.Len()/blockShare, 1)
	for block := range backtestBlocks {
		origin := rows.Len() - (block+1)*size
		before := s.judged
		before.Rows = rows.First(origin)
		m, err := c.Model(ctx, before)
		if err != nil {
			return 0, err
		}
		misses := m.Function.Medians(data.Slice(rows.X, origin, size))
		for i, median := range misses {
			misses[i] = math.Abs(rows.Y[origin+i] - median)
		}
		loss += math.Log(max(data.Sum(misses), math.SmallestNonzeroFloat64)) / backtestBlocks
	}
	return loss, nil
}
