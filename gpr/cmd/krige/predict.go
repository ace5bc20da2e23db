package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

const predictHelp = `Usage: krige predict MODEL ROWS [flags], or krige predict MODEL -ahead SPAN [flags]

Predict writes CSV with a line for each row: the inputs, and then the mean, the
standard deviation and an interval for a new observation there. Columns are
matched by name. A row with a missing input gets a wider interval.

Examples:
  krige predict model.krige new.csv > predictions.csv
  cat new.csv | krige predict model.krige - -level 0.8
  krige predict sales.krige -ahead 2y -plot forecast.svg
  krige predict sensor.krige -ahead 12h -step 30min -o forecast.csv
`

// usualLevel is the probability of an interval, unless -level gives another.
const usualLevel = 0.95

func predictCommand(flags *flag.FlagSet) func(files []string) error {
	ahead := flags.String("ahead", "", "forecast a series for this `span` past its end: 12h, 10d, 6w, 3mo or 2y for dates, or else a number")
	step := flags.String("step", "", "the `span` between the rows of a forecast (default that of the data)")
	level := flags.Float64("level", usualLevel, "the `probability` that the interval holds a new observation")
	out := flags.String("o", "-", "write to this `file`")
	picture, hints, memory := plotFlag(flags), hintFlags(flags), memoryFlag(flags)

	return func(files []string) error {
		switch {
		case (len(files) == 2) == (*ahead != ""):
			return usageError{errors.New("give either a file of rows to predict (- for standard input) or -ahead")}
		case *ahead == "" && *step+*picture != "":
			return usageError{errors.New("-step and -plot go with -ahead; krige show -plot draws any model")}
		case !(0 < *level && *level < 1):
			return usageError{fmt.Errorf("-level is %v: it must be between 0 and 1, such as 0.9", *level)}
		case slices.Equal(files, []string{"-", "-"}):
			return usageError{errors.New("only one file can be standard input")}
		}
		if err := checkOutputs(files, *out, *picture); err != nil {
			return err
		}
		m, err := loadModel(files[0], *memory)
		if err != nil {
			return err
		}
		q := &queue{model: m, level: *level}
		write := func(rows table.Source) error {
			return replace(*out, func(w io.Writer) error { return q.writeAll(w, rows) })
		}
		if *ahead != "" {
			return m.forecast(*ahead, *step, *picture, *level, write)
		}
		return read(files[1], func(in io.Reader) error {
			rows, err := m.Source(flushingReader{in, q}, *hints, note)
			if err != nil {
				return err
			}
			return write(rows)
		})
	}
}

// forecast writes the rows that continue a series, and draws them if picture names a file.
func (m *model) forecast(span, step, picture string, level float64, write func(table.Source) error) error {
	values := m.sites()
	if m.Series() < 0 || values[0] == nil {
		return usageError{errors.New("-ahead needs a series, whose inputs are one column of dates or numbers and any categories: for this model, give a file of the rows to predict")}
	}
	if picture != "" && len(m.Inputs) > 1 {
		return usageError{errors.New("-plot draws the forecast of a model with one input; krige show -plot draws any model")}
	}
	rows, err := m.Ahead(values, span, step)
	if err != nil {
		return usageError{err}
	}
	var end float64
	err = write(func(x []float64) ([]string, error) {
		text, err := rows(x)
		end = x[0]
		return text, err
	})
	if err != nil || picture == "" {
		return err
	}
	figure, err := m.drawCurves("Forecast of "+m.subject(), level, end)
	if err != nil {
		return err
	}
	return savePicture(picture, figure)
}
