package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/fill"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// batch is the most rows in memory at a time.
const batch = 2048

// A queue holds rows until it can predict many together, and writes CSV.
// Whatever it writes before an error is whole lines.
type queue struct {
	model    *model
	level    float64
	out      *csv.Writer
	onScreen bool // the rows go where the progress would

	x    []float64
	text [][]string

	written, withGaps int
	err               error // of the first flush that failed
}

// writeAll predicts and writes every row.
func (q *queue) writeAll(w io.Writer, rows table.Source) error {
	q.out = csv.NewWriter(w)
	q.onScreen = w == os.Stdout && isTerminal(os.Stdout)
	status.set("")
	x := make([]float64, q.model.Width())
	for q.err == nil {
		text, err := rows(x)
		if err == io.EOF {
			break
		} else if err != nil {
			return cmp.Or(q.err, err)
		}
		q.x = append(q.x, x...)
		q.text = append(q.text, text)
		if fill.IsNeeded(x) {
			q.withGaps++
		}
		if len(q.text) == batch {
			q.flush()
		}
	}
	q.flush()
	if q.err == nil && q.written == 0 {
		return q.out.WriteAll([][]string{q.model.header()})
	}
	if q.err == nil && q.withGaps > 0 {
		note(fmt.Sprintf("%d of %d rows have a missing input, which their intervals allow for", q.withGaps, q.written))
	}
	return q.err
}

// flush answers the rows that are waiting.
func (q *queue) flush() {
	if q.err != nil || len(q.text) == 0 {
		return
	}
	predictions, err := q.model.predictRows(q.x, 0)
	if err != nil {
		q.err = fmt.Errorf("in rows %d to %d: %w", q.written+1, q.written+len(q.text), inFlags(err))
		return
	}
	var records [][]string
	if q.written == 0 {
		records = append(records, q.model.header())
	}
	for i, p := range predictions {
		records = append(records, appendPrediction(inert(q.text[i]), p, q.level))
	}
	q.err = q.out.WriteAll(records)
	q.written += len(q.text)
	q.x, q.text = q.x[:0], q.text[:0]
	if !q.onScreen {
		status.set(fmt.Sprintf("predicting: %d rows", q.written))
	}
}

// A flushingReader empties a queue before each read, which may be a long wait.
type flushingReader struct {
	in    io.Reader
	queue *queue
}

func (r flushingReader) Read(p []byte) (int, error) {
	r.queue.flush()
	if r.queue.err != nil {
		return 0, r.queue.err
	}
	return r.in.Read(p)
}

func (m *model) header() []string {
	names, results := inert(m.Names()), []string{"mean", "sd", "low", "high"}
	for slices.ContainsFunc(names, func(name string) bool { return slices.Contains(results, strings.ToLower(name)) }) {
		for i := range results {
			results[i] = "predicted_" + results[i]
		}
	}
	return append(names, results...)
}

const formulaSigns = "=+@＝＋－＠-"

// formulaStart matches a sign that starts a cell, also where a spreadsheet cuts
// the line at semicolons or tabs, and so pays no heed to our quotes.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ "]*[` + formulaSigns + `])`)

// inert puts an apostrophe before any text that a spreadsheet would run as a
// formula. It changes cells, and returns them.
func inert(cells []string) []string {
	for j, cell := range cells {
		if cell == "-" || !strings.ContainsAny(cell, formulaSigns) {
			continue
		}
		if _, err := strconv.ParseFloat(cell, 64); err != nil {
			cells[j] = formulaStart.ReplaceAllString(cell, "$1'$2")
		}
	}
	return cells
}

// appendPrediction keeps seven digits, or more to resolve a thousandth of the deviation.
func appendPrediction(cells []string, p gpr.Prediction, level float64) []string {
	sd := deviation(p)
	low, high := p.Interval(level)
	for _, v := range [...]float64{p.Mean, sd, low, high} {
		digits := 7
		ratio := math.Abs(v) / sd
		if ratio > 1e3 {
			digits = int(min(17, 5+math.Log10(ratio)))
		}
		cells = append(cells, strconv.FormatFloat(v, 'g', digits, 64))
	}
	return cells
}

// deviation returns the standard deviation of a new observation.
func deviation(p gpr.Prediction) float64 { return math.Sqrt(p.Variance + p.NoiseVariance) }
