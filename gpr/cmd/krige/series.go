package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func isDate(c table.Column) bool { return c.Kind == table.Date }

// columnOf returns the first encoded column of an input.
func columnOf(inputs []table.Column, input int) int {
	return table.Schema{Inputs: inputs[:input]}.Width()
}

// calendar returns the options that give a search each of the day, the week and the year that
// the first column of dates both resolves and repeats.
func calendar(d *table.Data) []gpr.Option {
	const leastCycles, leastSteps = 1.9, 3
	i := slices.IndexFunc(d.Inputs, isDate)
	if i < 0 {
		return nil
	}
	dates := slices.Compact(slices.Sorted(slices.Values(decode(d.Inputs, d.X)[i])))
	span := dates[len(dates)-1] - dates[0]
	gap := span / float64(len(dates))
	var periods []float64
	for _, days := range []float64{1, 7, 365.2425} {
		if span >= leastCycles*days && gap <= days/leastSteps {
			periods = append(periods, days)
		}
	}
	if periods == nil {
		return nil
	}
	return []gpr.Option{gpr.WithSeasons(periods...), option.TimeColumn(columnOf(d.Inputs, i))}
}

// timeInput returns the input along which some rows make one series, or -1. That is a date or,
// if it is the only input, a number that goes by even steps. Either way no value repeats.
func timeInput(inputs []table.Column, x *mat.Dense) int {
	const leastRows = 12
	i := max(slices.IndexFunc(inputs, isDate), 0)
	times := slices.Sorted(slices.Values(decode(inputs, x)[i]))
	if len(times) < leastRows || len(slices.Compact(slices.Clone(times))) < len(times) {
		return -1
	}
	_, isEven := data.UsualStep(times)
	if isDate(inputs[i]) && (isEven || len(inputs) == 1) || inputs[i].Kind == table.Number && isEven && len(inputs) == 1 {
		return i
	}
	return -1
}

// seasonsOf returns the terms of a kernel that repeat, by their longest period, and those that do not.
func seasonsOf(k kernel.Kernel) (periods []float64, seasons map[float64][]int, others []int) {
	seasons = map[float64][]int{}
	for i, term := range kernel.Terms(k) {
		period := 0.0
		for _, p := range kernel.Params(term) {
			if strings.Contains(p.Name, ".period") {
				period = max(period, p.Value)
			}
		}
		if period > 0 {
			seasons[period] = append(seasons[period], i)
		} else {
			others = append(others, i)
		}
	}
	return slices.Sorted(maps.Keys(seasons)), seasons, others
}

// backtest learns again without the end of a series, and forecasts that. The end is the longest season,
// but from a tenth to a quarter of the rows.
func backtest(m *gpr.Model, column int, learn learner) (*trial, error) {
	x, y := m.Data()
	order := shuffled(len(y))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(x.At(a, column), x.At(b, column)) })
	x, y = data.Gather(x, order), data.Pick(y, order)
	n, times := len(y), data.Column(x, column)
	season := 0.0
	periods, _, _ := seasonsOf(m.Kernel())
	for _, period := range periods {
		if period <= times[n-n/4-1]-times[0] {
			season = period
		}
	}
	origin, _ := slices.BinarySearch(times, times[n-1]-season)
	origin = max(min(origin+1, n-n/10), n-n/4)

	earlier, err := learn(data.Slice(x, 0, origin), y[:origin])
	if err != nil {
		return nil, err
	}
	forecasts, err := earlier.Predict(data.Slice(x, origin, n-origin))
	if err != nil {
		return nil, err
	}
	t, err := newTrial(forecasts, y[origin:])
	t.Backtest, t.Season = true, season
	misses := slices.Clone(y[origin:])
	for i, time := range times[origin:] {
		misses[i] -= y[lastSeason(times[:origin], time, season)]
	}
	t.RepeatRMSE = data.RootMeanSquare(misses)
	return t, err
}

// lastSeason returns the row that is nearest to a later time, less whole seasons. With no season
// it is the last.
func lastSeason(times []float64, time, season float64) int {
	last := len(times) - 1
	if season == 0 {
		return last
	}
	halfStep := (times[last] - times[last-1]) / 2
	time -= season * math.Ceil((time-times[last]-halfStep)/season)
	row, _ := slices.BinarySearch(times[:last], time)
	if row > 0 && time-times[row-1] < times[row]-time {
		return row - 1
	}
	return row
}

var errPartsOfSeveral = usageError{errors.New("-parts needs a model of one target")}

// drawParts draws a series' trend, and then what each season adds to it over its last few cycles.
// Any other inputs keep their typical values.
func (m *model) drawParts() (*plot.Figure, error) {
	const cycles, points = 4, 600
	if m.single == nil {
		return nil, errPartsOfSeveral
	}
	x, y := m.single.Data()
	time := timeInput(m.Inputs, x)
	if time < 0 {
		return nil, errors.New("-parts needs a series: one row at each time, in a column of dates or of evenly spaced numbers")
	}
	values := decode(m.Inputs, x)
	times, typical := values[time], m.typicalValues(values)
	medians := func(terms []int, grid []float64) ([]float64, error) {
		term, err := m.single.Term(append(slices.Clip(terms), gpr.MeanTerm)...)
		if err != nil {
			return nil, err
		}
		return term.Median(m.grid(len(grid), along(grid, time, typical)))
	}

	periods, seasons, terms := seasonsOf(m.single.Kernel())
	f := plot.New(m.Target+": the trend, and what each season adds", partLayout)
	axis := plot.NewAxis(m.Inputs[time], 0, times)
	trend, err := medians(terms, axis.Grid(points))
	if err != nil {
		return nil, err
	}
	p := f.Panel(axis, valueAxis(m.Target, y, trend))
	p.Draw(plot.Dots, "rows learned from", times, y)
	p.Draw(plot.Line, "trend, or season", axis.Grid(points), trend)
	for _, period := range periods {
		end := slices.Max(times)
		axis := plot.NewAxis(m.Inputs[time], 0, []float64{max(end-cycles*period, slices.Min(times)), end})
		without, errWithout := medians(terms, axis.Grid(points))
		terms = append(terms, seasons[period]...)
		added, errWith := medians(terms, axis.Grid(points))
		if err := cmp.Or(errWithout, errWith); err != nil {
			return nil, err
		}
		for i, v := range without {
			added[i] -= v
		}
		name := table.Column{Name: "season of " + formatSpan(m.Inputs[time], period)}
		f.Panel(axis, plot.NewAxis(name, 0.04, added)).Draw(plot.Line, "", axis.Grid(points), added)
	}
	return f, nil
}

// formatSpan gives a length along a column, with a unit if that holds dates.
func formatSpan(c table.Column, span float64) string {
	if isDate(c) {
		return formatDays(span)
	}
	return fmt.Sprintf("%.4g", span)
}
