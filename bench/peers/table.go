package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// nearPeak is the share of the FMA peak at which any target counts as met.
const nearPeak = 0.85

// A table prints Markdown a row at a time, and nothing if it gets no row.
type table struct {
	title   string
	columns []string
	started bool
}

func newTable(title string, columns ...string) *table {
	return &table{title: title, columns: columns}
}

func (t *table) row(cells ...string) {
	if !t.started {
		t.started = true
		fmt.Printf("\n### %s\n\n", t.title)
		t.row(t.columns...)
		fmt.Println("|---" + strings.Repeat("|--:", len(t.columns)-1) + "|")
	}
	fmt.Println("| " + strings.Join(cells, " | ") + " |")
}

// digits formats v to three significant digits, with no exponent.
func digits(v float64) string {
	return strconv.FormatFloat(v, 'f', max(0, 2-int(math.Floor(math.Log10(v)))), 64)
}

func millis(seconds float64) string { return digits(1e3 * seconds) }
func times(ratio float64) string    { return digits(ratio) + "×" }
func percent(share float64) string  { return fmt.Sprintf("%.0f%%", 100*share) }

// verdict says whether a ratio, or else a share of the FMA peak, meets a target.
func verdict(ratio, target, share float64) string {
	outcome := "**missed**"
	if ratio >= target {
		outcome = "met"
	} else if share >= nearPeak && !narrowPeak {
		outcome = "met by peak"
	}
	return fmt.Sprintf("%g× %s", target, outcome)
}
