package main

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A csvSink writes each row's inputs and then its answers.
type csvSink struct {
	out    *csv.Writer
	header []string // nil once it is written
}

func newCSV(w io.Writer, inputs, answers []string) *csvSink {
	isInput := func(answer string) bool {
		return slices.ContainsFunc(inputs, func(input string) bool { return strings.EqualFold(input, answer) })
	}
	for slices.ContainsFunc(answers, isInput) {
		for i := range answers {
			answers[i] = "predicted_" + answers[i]
		}
	}
	return &csvSink{csv.NewWriter(w), inert(slices.Concat(inputs, answers))}
}

func (s *csvSink) write(inputs, answers [][]string) error {
	var records [][]string
	if s.header != nil {
		records = append(records, s.header)
		s.header = nil
	}
	for i, cells := range inputs {
		records = append(records, append(inert(cells), answers[i]...))
	}
	return s.out.WriteAll(records)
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
