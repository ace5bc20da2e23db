package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

const predictHelp = `Usage: krige predict MODEL (ROWS | -ahead SPAN | -grid CELL) [flags]

Predict writes CSV with a line for each row: the inputs, and then the mean, the
standard deviation and an interval for a new observation there. Columns are
matched by name. A row with a missing input gets a wider interval. A grid can
also be written as an ESRI ASCII raster.

Examples:
  krige predict model.krige new.csv > predictions.csv
  cat new.csv | krige predict model.krige - -level 0.8
  krige predict sales.krige -ahead 2y -plot forecast.svg
  krige predict sensor.krige -ahead 12h -step 30min -o forecast.csv
  krige predict zinc.krige -grid 40 -o zinc.asc
  krige predict zinc.krige -grid auto -threshold 500 -o risk.asc
`

// usualLevel is the probability of an interval, unless -level gives another.
const usualLevel = 0.95

// A request holds the flags of predict.
type request struct {
	ahead, step, picture string
	grid                 gridRequest
	targets              []string
	level                float64
	threshold            *float64 // nil if there is none
	layer, out           string
}

func predictCommand(flags *flag.FlagSet) func(files []string) error {
	var r request
	flags.StringVar(&r.ahead, "ahead", "", "forecast a series for this `span` past its end: 12h, 10d, 6w, 3mo or 2y for dates, or else a number")
	flags.StringVar(&r.step, "step", "", "the `span` between the rows of a forecast (default that of the data)")
	flags.Func("grid", "predict a map, in square cells of this `size` in the inputs' unit, or auto", r.grid.parseCell)
	flags.Func("bounds", "the grid's `edges`: WEST,SOUTH,EAST,NORTH (default those of the sites)", r.grid.parseBounds)
	flags.StringVar(&r.layer, "layer", "", "the `name` of what a raster holds: mean, sd, low, high or chance (default mean, or with -threshold the chance)")
	listFlag(flags, &r.targets, "target", "the `names` of the targets to write, if the model has several (default all)")
	flags.Float64Var(&r.level, "level", usualLevel, "the `probability` that the interval holds a new observation")
	flags.Func("threshold", "add the chance that a new observation exceeds this `value`", func(text string) error {
		threshold, err := parseFinite(text)
		r.threshold = &threshold
		return err
	})
	flags.StringVar(&r.out, "o", "-", "write to this `file`, which is a raster if it ends in .asc")
	picture, hints, memory := plotFlag(flags), hintFlags(flags), memoryFlag(flags)

	return func(files []string) error {
		r.picture = *picture
		if err := r.check(files); err != nil {
			return usageError{err}
		}
		if err := checkOutputs(files, r.out, r.picture); err != nil {
			return err
		}
		m, err := loadModel(files[0], *memory)
		if err != nil {
			return err
		}
		q, err := r.newQueue(m)
		if err != nil {
			return usageError{err}
		}
		switch {
		case r.ahead != "":
			return r.forecast(q)
		case r.grid.wanted:
			return r.writeGrid(q)
		}
		return read(files[1], func(in io.Reader) error {
			rows, err := m.Source(flushingReader{in, q}, *hints, note)
			if err != nil {
				return err
			}
			return r.writeCSV(q, rows)
		})
	}
}

// check refuses flags that do not go together.
func (r request) check(files []string) error {
	sources := 0
	for _, given := range []bool{len(files) == 2, r.ahead != "", r.grid.wanted} {
		if given {
			sources++
		}
	}
	switch {
	case !r.grid.wanted && (r.grid.bounds != nil || isRaster(r.out)):
		return errors.New("-bounds, and an output that ends in .asc, go with -grid")
	case sources != 1:
		return errors.New("give just one of these: a file of rows to predict (- for standard input), -ahead or -grid")
	case r.ahead == "" && r.step+r.picture != "":
		return errors.New("-step and -plot go with -ahead; krige show -plot draws any model")
	case r.layer != "" && !isRaster(r.out):
		return errors.New("-layer goes with a raster, as in -grid auto -o map.asc; CSV holds every layer")
	case !(0 < r.level && r.level < 1):
		return fmt.Errorf("-level is %v: it must be between 0 and 1, such as 0.9", r.level)
	case slices.Equal(files, []string{"-", "-"}):
		return errors.New("only one file can be standard input")
	}
	return nil
}

// newQueue returns one for the answers that were asked for. A raster holds just one.
func (r request) newQueue(m *model) (*queue, error) {
	targets, err := m.FindTargets(r.targets)
	if err != nil {
		return nil, err
	}
	q := &queue{model: m, targets: targets, statistics: statistics(r.level, r.threshold)}
	q.onScreen = r.out == "-" && isTerminal(os.Stdout)
	if !isRaster(r.out) {
		return q, nil
	}
	if len(targets) > 1 {
		return nil, fmt.Errorf("a raster holds one target: with -target, choose one of %s", table.List(m.Targets(), len(m.Targets())))
	}
	layer := cmp.Or(r.layer, "mean")
	if r.threshold != nil {
		layer = cmp.Or(r.layer, "chance")
	}
	q.statistics = slices.DeleteFunc(q.statistics, func(s statistic) bool { return !strings.EqualFold(s.name, layer) })
	if len(q.statistics) == 0 {
		return nil, fmt.Errorf("-layer is %q: it must be mean, sd, low or high, or with -threshold, chance", layer)
	}
	return q, nil
}

func (r request) writeCSV(q *queue, rows table.Source) error {
	return replace(r.out, func(w io.Writer) error {
		return q.writeAll(newCSV(w, q.model.Names(), q.answerNames()), rows)
	})
}

func (r request) writeGrid(q *queue) error {
	g, err := q.model.newGrid(r.grid)
	if err != nil {
		return usageError{err}
	}
	if r.grid.cell == 0 {
		note(fmt.Sprintf("the grid has %d columns and %d rows, of cells of size %v", g.columns, g.rows, g.cell))
	}
	if !isRaster(r.out) {
		return r.writeCSV(q, g.centers())
	}
	return replace(r.out, func(w io.Writer) error { return q.writeAll(newRaster(w, g), g.centers()) })
}

// forecast writes the rows that continue a series, and draws them if there is a -plot.
func (r request) forecast(q *queue) error {
	m := q.model
	values := m.sites()
	if m.Series() < 0 || values[0] == nil {
		return usageError{errors.New("-ahead needs a series, whose inputs are one column of dates or numbers and any categories: for this model, give a file of the rows to predict")}
	}
	if r.picture != "" && len(m.Inputs) > 1 {
		return usageError{errors.New("-plot draws the forecast of a model with one input; krige show -plot draws any model")}
	}
	rows, err := m.Ahead(values, r.ahead, r.step)
	if err != nil {
		return usageError{err}
	}
	var end float64
	err = r.writeCSV(q, func(x []float64) ([]string, error) {
		text, err := rows(x)
		end = x[0]
		return text, err
	})
	if err != nil || r.picture == "" {
		return err
	}
	figure, err := m.drawCurves("Forecast of "+m.subject(), r.level, end)
	if err != nil {
		return err
	}
	return savePicture(r.picture, figure)
}
