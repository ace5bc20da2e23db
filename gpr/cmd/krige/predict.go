package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/mat"
)

const predictHelp = `Usage: krige predict MODEL ROWS [flags], or krige predict MODEL -ahead SPAN [flags]

Predict writes CSV with a line for each row: the inputs, and then the mean, the
standard deviation and an interval for a new observation there. Columns are
matched by name. A row with a missing input gets empty cells.

Examples:
  krige predict model.krige new.csv > predictions.csv
  cat new.csv | krige predict model.krige - -level 0.8
  krige predict sales.krige -ahead 2y -plot forecast.svg
  krige predict sensor.krige -ahead 12h -step 30min -o forecast.csv
`

// batch is the number of rows in memory at a time.
const batch = 2048

func predictCommand(flags *flag.FlagSet) func(files []string) error {
	ahead := flags.String("ahead", "", "forecast a series for this `span` past its end: 12h, 10d, 6w, 3mo or 2y for dates, or else a number")
	step := flags.String("step", "", "the `span` between the rows of a forecast (default that of the data)")
	level := flags.Float64("level", 0.95, "the `probability` that the interval holds a new observation")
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
		write := func(rows table.Source) error {
			return replace(*out, func(w io.Writer) error { return m.writePredictions(w, rows, *level) })
		}
		if *ahead != "" {
			return m.forecast(*ahead, *step, *picture, *level, write)
		}
		return read(files[1], func(in io.Reader) error {
			r, err := table.NewReader(in, *hints)
			if err != nil {
				return err
			}
			rows, err := m.Source(r)
			if err != nil {
				return err
			}
			return write(rows)
		})
	}
}

// forecast writes the rows that continue a series, and draws them if picture names a file.
func (m *model) forecast(span, step, picture string, level float64, write func(table.Source) error) error {
	x, y := m.Data()
	if m.Series() < 0 || len(y) == 0 {
		return usageError{errors.New("-ahead needs a series, whose inputs are one column of dates or numbers and any categories: for this model, give a file of the rows to predict")}
	}
	if picture != "" && len(m.Inputs) > 1 {
		return usageError{errors.New("-plot draws the forecast of a model with one input; krige show -plot draws any model")}
	}
	rows, err := m.Ahead(decode(m.Inputs, x), span, step)
	if err != nil {
		return usageError{err}
	}
	var end float64
	err = write(func(x []float64, text []string) (bool, error) {
		whole, err := rows(x, text)
		if whole {
			end = x[0]
		}
		return whole, err
	})
	if err != nil || picture == "" {
		return err
	}
	figure, _, err := m.drawCurve("Forecast of "+m.Target, level, []float64{end}, nil)
	if err != nil {
		return err
	}
	return savePicture(picture, figure)
}

func (m *model) header() (names []string) {
	results := []string{"mean", "sd", "low", "high"}
	for _, c := range m.Inputs {
		names = append(names, table.Inert(c.Name))
	}
	for slices.ContainsFunc(names, func(name string) bool { return slices.Contains(results, strings.ToLower(name)) }) {
		for i := range results {
			results[i] = "predicted_" + results[i]
		}
	}
	return append(names, results...)
}

// writePredictions streams CSV. Whatever it writes before an error is whole lines.
func (m *model) writePredictions(w io.Writer, rows table.Source, level float64) error {
	out, header := csv.NewWriter(bufio.NewWriterSize(w, 1<<16)), m.header()
	width, inputs := m.Width(), len(m.Inputs)
	x, cells, whole := make([]float64, batch*width), make([]string, batch*len(header)), make([]bool, batch)
	record := func(i int) []string { return cells[i*len(header):][:len(header)] }
	total, missing, onScreen := 0, 0, w == os.Stdout && isTerminal(os.Stdout)
	status.set("")
	for n := batch; n == batch; total += n {
		if !onScreen {
			status.set(fmt.Sprintf("predicting: %d rows", total))
		}
		points := 0
		for n = 0; n < batch; n++ {
			var err error
			if whole[n], err = rows(x[points*width:][:width], record(n)); err == io.EOF {
				break
			} else if err != nil {
				return err
			} else if whole[n] {
				points++
			}
		}
		var predictions []gpr.Prediction
		missing += n - points
		if points > 0 {
			var err error
			if predictions, err = m.Predict(mat.FromSlice(points, width, x[:points*width])); err != nil {
				return fmt.Errorf("in rows %d to %d: %w", total+1, total+n, inFlags(err))
			}
		}
		if total == 0 {
			out.Write(header) // Error reports any failure
		}
		for i := range n {
			clear(record(i)[inputs:])
			if whole[i] {
				formatPrediction(record(i)[inputs:], predictions[0], level)
				predictions = predictions[1:]
			}
			out.Write(record(i))
		}
		out.Flush()
		if out.Error() != nil {
			return out.Error()
		}
	}
	if missing > 0 {
		note(fmt.Sprintf("%d of %d rows have a missing input, and so no prediction", missing, total))
	}
	return nil
}

// formatPrediction keeps seven digits, or more to resolve a thousandth of the deviation.
func formatPrediction(dst []string, p gpr.Prediction, level float64) {
	sd := deviation(p)
	low, high := p.Interval(level)
	for i, v := range [...]float64{p.Mean, sd, low, high} {
		digits := 7
		if ratio := math.Abs(v) / sd; ratio > 1e3 {
			digits = int(min(17, 5+math.Log10(ratio)))
		}
		dst[i] = strconv.FormatFloat(v, 'g', digits, 64)
	}
}

// deviation returns the standard deviation of a new observation.
func deviation(p gpr.Prediction) float64 { return math.Sqrt(p.Variance + p.NoiseVariance) }
