package main

import (
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/kernel"
)

// These are the most rows for which a series gets a search, and seasons, unasked.
// Past each, that would take minutes.
const searchRows, seasonRows = 2000, 50_000

func isDate(c table.Column) bool { return c.Kind == table.Date }

// plan says how to learn when the flags do not. A series, which has dates or a
// lone column of numbers, needs seasons and a trend to be forecast well. A nil
// kernel is the library's default.
func plan(data *table.Data) (search bool, k kernel.Kernel) {
	rows, lone, dated := len(data.Y), len(data.Inputs) == 1, slices.ContainsFunc(data.Inputs, isDate)
	switch {
	case !dated && !(lone && data.Series() == 0):
		return false, nil
	case lone && rows <= searchRows:
		return true, nil
	case dated && rows <= seasonRows:
		return rows <= searchRows, calendarKernel(data)
	}
	note(fmt.Sprintf("seasons were not looked for in these %d rows: to forecast one, give -search or a -kernel that has it", rows))
	return false, nil
}

// calendarKernel returns a kernel with each of the day, the week and the year that
// the first column of dates both resolves and repeats, or nil if there is none.
//
// Other inputs may change a season's shape. Without them, a season is its first
// few harmonics, which keeps the state-space solver's state small.
func calendarKernel(data *table.Data) kernel.Kernel {
	i := slices.IndexFunc(data.Inputs, isDate)
	if i < 0 {
		return nil
	}
	dates := slices.Compact(slices.Sorted(slices.Values(decode(data.Inputs, data.X)[i])))
	span, column := dates[len(dates)-1]-dates[0], table.Schema{Inputs: data.Inputs[:i]}.Width()
	gap := span / float64(len(dates))
	var terms []kernel.Kernel
	for _, days := range []float64{1, 7, 365.2425} {
		switch {
		case span < 1.9*days || gap > days/3:
		case len(data.Inputs) > 1:
			season := kernel.Fix(kernel.Periodic(days), "periodic.period")
			terms = append(terms, kernel.Product(kernel.On(season, column), kernel.Matern52()))
		default:
			for harmonic := 1.0; harmonic <= 3 && days/harmonic > 2*gap; harmonic++ {
				terms = append(terms, kernel.Fix(kernel.Cosine(days/harmonic), "cosine.period"))
			}
		}
	}
	if terms == nil {
		return nil
	}
	if len(data.Inputs) == 1 {
		terms = append(terms, kernel.Matern12())
	}
	return kernel.Sum(append(terms, kernel.Matern52())...)
}
