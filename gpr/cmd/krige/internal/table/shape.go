package table

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	bodyRows     = 50   // are enough to judge a dialect by
	headerWeight = 0.5  // beside the rows' 1, so that a header decides only a close case
	tie          = 1e-9 // covers the rounding of a score
)

// unitMark matches dashes and other signs, and words in brackets.
var unitMark = regexp.MustCompile(`^([^\pL\pN]*|\(.*\)|\[.*\])$`)

// A shape says where the table is in the head of a file, cut in one dialect.
type shape struct {
	dialect
	valued  []bool // for each column, whether it mostly holds numbers or dates
	header  row    // has no cells if there is none
	start   int    // the first line that may hold data
	sample  []row  // the rows from there on
	skipped bool   // whether there is text above them, other than the header
}

// findShape is given any names that the header is known to hold. They have a say only if the file's
// own reading lacks them, so that a file is cut for predicting as it was for learning.
func findShape(head []record, hints Hints, names []string) shape {
	if own := bestShape(head, hints, nil); own.header.holds(names) {
		return own
	}
	return bestShape(head, hints, names)
}

// holds reports whether each name is in some cell.
func (r row) holds(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return named(r.cells, name) == nil })
}

// bestShape tries each dialect.
func bestShape(head []record, hints Hints, names []string) (best shape) {
	bestScore := math.Inf(-1)
	for _, d := range dialects {
		rows := d.cutAll(head)
		if rows == nil {
			continue
		}
		s, score := d.shape(head, rows, hints, names)
		if score > bestScore+tie {
			best, bestScore = s, score
		}
	}
	return best
}

// shape finds the first plain row of data, and then the header above it.
func (d dialect) shape(head []record, rows []row, hints Hints, names []string) (s shape, score float64) {
	below := from(rows, min(max(hints.Header+1, hints.First), rows[len(rows)-1].line))
	body := below[max(len(below)/2, len(below)-bodyRows):] // is clear of any title
	s = shape{dialect: d, valued: valuedColumns(body)}
	data := len(rows) - len(below)
	for hints.First == 0 && data < len(rows)-1 && !s.isData(rows[data]) {
		data++
	}
	top := s.belowTitles(rows[:data])
	s.header = s.uncommented(head, hints.Header)
	if hints.Header == 0 {
		caption := s.uncommented(head, rows[0].line-1)
		s.header = s.findHeader(rows[:data+1], top, caption, names)
	}
	s.start = cmp.Or(hints.First, s.findStart(rows[:data+1], top))
	s.sample = from(rows, s.start)
	s.skipped = len(rows)-len(s.sample) > min(1, len(s.header.cells))
	return s, s.score(body)
}

// score says how much the rows and the header look like a table.
func (s shape) score(body []row) (score float64) {
	for _, r := range body {
		if len(r.cells) == len(s.valued) {
			score += plausibility(r.cells) / float64(len(body))
		}
	}
	if len(s.header.cells) >= len(s.valued) {
		score += headerWeight * plausibility(s.header.cells)
	}
	return score
}

// belowTitles returns the index that follows the last title: words that are not as
// wide as the table. With no column of values, a title cannot be told from a row.
func (s shape) belowTitles(rows []row) int {
	for i, r := range slices.Backward(rows) {
		if s.spans(r, i == 0) || strings.HasPrefix(r.text, "#") || !slices.Contains(s.valued, true) {
			continue
		}
		if slices.ContainsFunc(r.cells, isWord) && !slices.ContainsFunc(r.cells, isValue) {
			return i + 1
		}
	}
	return 0
}

// findHeader prefers a row with the known names. Otherwise it takes the last block
// of labels, and from that the row with the most names, since group names are
// fewer, and the first such, since units follow it. Its last resort is the caption.
func (s shape) findHeader(rows []row, top int, caption row, names []string) (header row) {
	for _, r := range rows {
		if names != nil && (len(r.cells) == 1 || s.spans(r, true)) && r.holds(names) {
			return r
		}
	}
	for i := len(rows) - 2; i >= top; i-- {
		r := rows[i]
		if header.cells != nil && r.line+1 < rows[i+1].line {
			break
		}
		if s.isLabels(r) && s.spans(r, i == 0) && count(r.cells, isPresent) >= count(header.cells, isPresent) {
			header = r
		}
	}
	if header.cells == nil && len(caption.cells) == len(s.valued) && s.isLabels(caption) {
		return caption
	}
	return header
}

// findStart returns the line that follows the header or the titles, and any units.
func (s shape) findStart(rows []row, top int) int {
	start := rows[top].line
	if s.header.cells != nil {
		start = s.header.line + 1
	}
	for _, r := range from(rows, start) {
		values, words := s.tally(r)
		isMarks := len(r.cells) > 1 && count(r.cells, unitMark.MatchString) == len(r.cells)
		if words <= max(1, values) && !(isMarks && values == 0) { // a lone word may be a bad cell
			break
		}
		start = r.line + 1
	}
	return start
}

// from returns the rows that are on this line or below it.
func from(rows []row, line int) []row {
	return rows[count(rows, func(r row) bool { return r.line < line }):]
}

// uncommented returns the row on a line, without any # before it.
func (d dialect) uncommented(head []record, line int) row {
	i := slices.IndexFunc(head, func(r record) bool { return r.line == line })
	if i < 0 {
		return row{}
	}
	r, _ := d.cut(record{line, strings.TrimLeft(head[i].text, "# ")}) // a malformed one has no cells
	return r
}

// valuedColumns has an entry for each cell of the most usual kind of row.
func valuedColumns(rows []row) []bool {
	widths := map[int]int{}
	usual := 0
	for _, r := range rows {
		widths[len(r.cells)]++
		if widths[len(r.cells)] >= widths[usual] {
			usual = len(r.cells)
		}
	}
	valued := make([]bool, usual)
	for j := range valued {
		cells := column(rows, j)
		valued[j] = count(cells, isValue) >= max(1, count(cells, isWord))
	}
	return valued
}

// tally counts the values and the words that r has in the columns of values.
func (s shape) tally(r row) (values, words int) {
	for j, cell := range r.cells[:min(len(r.cells), len(s.valued))] {
		if s.valued[j] && isValue(cell) {
			values++
		} else if s.valued[j] && !isMissing(cell) {
			words++
		}
	}
	return values, words
}

// spans reports whether r is as wide as the table. R's header is one name short.
func (s shape) spans(r row, isFirst bool) bool {
	extra := len(r.cells) - len(s.valued)
	if extra == -1 {
		return len(r.cells) > 1 && (s.gap == nil || isFirst)
	}
	return extra == 0 || extra > 0 && s.gap == nil
}

func (s shape) isData(r row) bool {
	values, words := s.tally(r)
	return values > 0 && words == 0 && len(r.cells) >= len(s.valued)
}

func (s shape) isLabels(r row) bool {
	values, words := s.tally(r)
	return words > values
}
