package table

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
)

// A dialect is a way to cut a line into cells.
type dialect struct {
	separator rune
	tidy      func(line string) string // only where columns are aligned
}

var gap = regexp.MustCompile(`\s{2,}|\t`)

// dialects are in order of preference.
var dialects = []dialect{
	{separator: ','}, {separator: '\t'}, {separator: ';'}, {separator: '|'},
	{' ', func(line string) string { return strings.ReplaceAll(strings.TrimSpace(line), "\t", " ") }},
	{'\t', func(line string) string { return gap.ReplaceAllString(strings.TrimSpace(line), "\t") }}, // cells hold single spaces
	{separator: '\x1f'}, // one column
}

func (d dialect) open(head []string, rest *lines) *csv.Reader {
	r := csv.NewReader(&feed{head: head, rest: rest, tidy: d.tidy})
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = d.separator, -1, d.separator != '\t'
	return r
}

// nextRow returns the next row that is not bare separators.
func nextRow(r *csv.Reader) (Row, error) {
	for {
		cells, err := r.Read()
		if err != nil {
			return Row{}, err
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if len(cells) == 1 || filled(cells) > 0 {
			line, _ := r.FieldPos(0)
			return Row{line, cells}, nil
		}
	}
}

// sample returns up to limit rows of head, without those that are malformed.
func (d dialect) sample(head []string, limit int) (rows []Row) {
	for r := d.open(head, nil); len(rows) < limit; {
		if row, err := nextRow(r); err == io.EOF {
			break
		} else if err == nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func count[T any](s []T, is func(T) bool) (n int) {
	for _, v := range s {
		if is(v) {
			n++
		}
	}
	return n
}

func filled(cells []string) int { return count(cells, func(c string) bool { return c != "" }) }

// isValue reports whether the cell is a number or a date, in any spelling.
func isValue(cell string) bool { return isNumber(cell) || isDate(cell) }

func isWord(cell string) bool { return !isMissing(cell) && !isValue(cell) }

var unit = regexp.MustCompile(`^([-=]*|\(.*\)|\[.*\])$`)

// isUnits reports whether a row is only dashes, and words in brackets.
func isUnits(cells []string) bool {
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(c string) bool { return !unit.MatchString(c) || isValue(c) })
}

// A shape says where the table is in a file, read in one dialect.
type shape struct {
	dialect
	header []string // or nil
	start  int      // the first line that may hold data
	valued []bool   // for each column, whether it mostly holds values
	score  float64  // how much this looks like a table
}

// findShape tries each dialect on the head of a file.
func findShape(head []string, caption string) (best shape) {
	for _, d := range dialects {
		if s := d.shape(head, caption); s.score > best.score {
			best = s
		}
	}
	return best
}

func (d dialect) shape(head []string, caption string) shape {
	rows := d.sample(head, 100)
	if len(rows) == 0 {
		return shape{}
	}
	s := shape{dialect: d, valued: valuedColumns(rows)}
	first := 0
	if h := s.findHeader(rows); h >= 0 {
		s.header, s.start, first = rows[h].Cells, rows[h].Line+1, h+1
		if first < len(rows) && isUnits(rows[first].Cells) {
			s.start, first = rows[first].Line+1, first+1
		}
	} else {
		isTitle := func(cells []string) bool {
			return slices.ContainsFunc(cells, isWord) && (filled(cells) == 1 || !slices.ContainsFunc(cells, isValue))
		}
		for first < len(rows)-1 && isTitle(rows[first].Cells) {
			first++
		}
		s.start = rows[first].Line
	}
	// A header counts for a reading, unless it was left uncut. With no data, the widest wins.
	if s.header != nil {
		if s.score = 0.3; plausibility(s.header) == 0 {
			s.score = -0.3
		}
	}
	if first == len(rows) {
		s.score += 1e-6 * float64(len(s.header))
	}
	for _, row := range rows[first:] {
		if len(row.Cells) == len(s.valued) {
			s.score += plausibility(row.Cells) / float64(len(rows)-first)
		}
	}
	if c := d.sample([]string{caption}, 1); s.header == nil && len(c) == 1 && len(c[0].Cells) == len(s.valued) && s.isHeader(c[0].Cells) {
		s.header = c[0].Cells
	}
	return s
}

// valuedColumns has an entry for each cell of the most usual kind of row.
func valuedColumns(rows []Row) []bool {
	widths, width := map[int]int{}, 0
	for _, row := range rows {
		n := len(row.Cells)
		if widths[n]++; widths[n] >= widths[width] {
			width = n
		}
	}
	valued := make([]bool, width)
	for j := range valued {
		later := rows[len(rows)/2:] // below any title
		values := count(later, func(r Row) bool { return j < len(r.Cells) && isValue(r.Cells[j]) })
		words := count(later, func(r Row) bool { return j < len(r.Cells) && isWord(r.Cells[j]) })
		valued[j] = values > 0 && values >= words
	}
	return valued
}

// tally counts the columns of values, and the values and words that cells has there.
func (s shape) tally(cells []string) (columns, values, words int) {
	for j, valued := range s.valued {
		if !valued {
			continue
		}
		if columns++; j < len(cells) && isValue(cells[j]) {
			values++
		} else if j < len(cells) && !isMissing(cells[j]) {
			words++
		}
	}
	return columns, values, words
}

// isHeader reports whether cells spans the table, with words above its values.
func (s shape) isHeader(cells []string) bool {
	columns, values, words := s.tally(cells)
	spans := len(cells) == len(s.valued) || s.tidy == nil && len(s.valued) > 1 && len(cells) > 1 && len(cells) >= len(s.valued)-1
	return spans && (columns == 0 || words > values && 2*words >= columns && (words == columns || filled(cells) > 1 || cells[0] == ""))
}

// findHeader returns the fullest header above the first whole row of data, or -1.
func (s shape) findHeader(rows []Row) int {
	best := -1
	for i, row := range rows {
		columns, values, _ := s.tally(row.Cells)
		if columns > 0 && values == columns {
			break
		}
		if !s.isHeader(row.Cells) || best >= 0 && isUnits(row.Cells) {
			continue
		}
		if n := filled(row.Cells); best < 0 || n > filled(rows[best].Cells) || n == filled(rows[best].Cells) && columns > 0 {
			best = i
		}
	}
	return best
}

// plausibility is 1 for a row of values, half that for words, and 0 for cells
// that another dialect would cut further.
func plausibility(cells []string) (score float64) {
	for _, cell := range cells {
		if !isWord(cell) {
			score++
		} else if !strings.ContainsAny(cell, ",;|\t") && !strings.Contains(cell, "  ") {
			score += 0.5
		}
	}
	return score / float64(len(cells))
}
