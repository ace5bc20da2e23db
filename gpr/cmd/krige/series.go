package main

import (
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/kernel"
)

func isDate(c table.Column) bool { return c.Kind == table.Date }

// calendarKernel returns a kernel with each of the day, the week and the year that
// the first column of dates both resolves and repeats, or nil if there is none.
// The other inputs may change a season's shape.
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
		if span >= 1.9*days && gap <= days/3 {
			season := kernel.Fix(kernel.Periodic(days), "periodic.period")
			terms = append(terms, kernel.Product(kernel.Columns(season, column), kernel.Matern52()))
		}
	}
	if terms == nil {
		return nil
	}
	return kernel.Sum(append(terms, kernel.Matern52())...)
}
