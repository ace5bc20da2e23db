package table

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strings"
)

// A dialect is a way to cut a record into cells.
type dialect struct {
	separator rune
	gap       *regexp.Regexp // what stands for the separator, if the columns are aligned
}

// dialects are in order of preference.
var dialects = []dialect{
	{separator: ','},
	{separator: '\t'},
	{separator: ';'},
	{separator: '|'},
	{' ', regexp.MustCompile(`\s+`)},
	{'\t', regexp.MustCompile(`\s{2,}|\t`)}, // cells hold single spaces
	{separator: '\x1f'},                     // one column
}

// A row is a record and its cells, without surrounding spaces.
type row struct {
	record
	cells []string
}

func (d dialect) cut(r record) (row, error) {
	text := r.text
	if d.gap != nil {
		text = d.gap.ReplaceAllString(strings.TrimSpace(text), string(d.separator))
	}
	cells := strings.Split(text, string(d.separator))
	if strings.Contains(text, `"`) {
		quoted := csv.NewReader(strings.NewReader(text))
		quoted.Comma = d.separator
		quoted.TrimLeadingSpace = d.separator != '\t'
		var err error
		if cells, err = quoted.Read(); err != nil {
			return row{}, fmt.Errorf(`line %d has a stray or unclosed quote: write 5" pipe as "5"" pipe"`, r.line)
		}
	}
	for j, cell := range cells {
		cells[j] = strings.TrimSpace(cell)
	}
	return row{r, cells}, nil
}

// cutAll leaves out remarks, and records that are empty or malformed.
func (d dialect) cutAll(records []record) (rows []row) {
	for _, r := range records {
		cut, err := d.cut(r)
		if err == nil && !r.isRemark() && filled(cut.cells) > 0 {
			rows = append(rows, cut)
		}
	}
	return rows
}

// plausibility is 1 for a row of values, half that for words, and 0 for cells
// that another dialect would cut further.
func plausibility(cells []string) (score float64) {
	for _, cell := range cells {
		if !isWord(cell) {
			score += 1 / float64(len(cells))
		} else if !strings.ContainsAny(cell, ",;|\t") && !strings.Contains(cell, "  ") {
			score += 0.5 / float64(len(cells))
		}
	}
	return score
}
