package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
)

// fewCategories are no sign that text is labels or times, however few the rows.
const fewCategories = 10

// doubtEnds asks about a first row that may be a header, and a last that may be totals.
func (s *sheet) doubtEnds() error {
	first, last := s.rows[0], s.rows[len(s.rows)-1]
	isUnsettled := s.header.cells == nil && s.hints.Header == 0 && s.hints.First == 0
	if isUnsettled && len(s.rows) > 1 && counts(first) && !counts(s.rows[1]) {
		return fmt.Errorf("line %d counts upward, as a header may: say -header %[1]d if it is one, or else -header none", first.line)
	}
	isTotal := func(cell string) bool {
		return slices.Contains([]string{"total", "totals", "grand total", "sum"}, fold(cell))
	}
	if s.hints.Last == 0 && isTotal(last.cells[0]) && count(column(s.rows, 0), isTotal) == 1 {
		return fmt.Errorf("line %d is a row of totals: say %s", last.line, s.leaveOut(last.line))
	}
	return nil
}

// counts reports whether a row's numbers are whole and rise evenly, as column
// numbers, years and wavelengths do. Of two, only neighbours count.
func counts(r row) bool {
	var numbers []float64
	for _, cell := range r.cells {
		v, ok := parseFloat(cell)
		if ok {
			numbers = append(numbers, v)
		}
	}
	rises := steps(numbers)
	isEven := len(distinct(rises)) == 1 && rises[0] >= 1 && numbers[0] == math.Floor(numbers[0])
	return isEven && (len(rises) > 1 || rises[0] == 1)
}

// useless says why a column can be no input, or "". It allows more of a column
// that the user chose, or called categories.
func (s *sheet) useless(c Column, chosen, categorical bool) string {
	cells := slices.DeleteFunc(column(s.rows, c.Position), func(cell string) bool { return cell == "" })
	switch {
	case !slices.ContainsFunc(cells, isPresent) || c.Kind == Category && c.Categories == nil:
		return "is empty"
	case len(c.Categories) > maxCategories:
		return fmt.Sprintf("holds over %d categories, such as %q", maxCategories, c.Categories[0])
	case categorical:
	case len(c.Categories) > max(fewCategories, len(cells)*3/4):
		return fmt.Sprintf("holds text that seldom repeats and is no number or date, such as %q (-categories takes it as it is)", c.Categories[0])
	case chosen:
	case c.Kind == Date && slices.ContainsFunc(s.rows[0].cells, clockLike.MatchString): // the two will make one time
	case len(s.rows) > 1 && len(slices.Compact(cells)) == 1:
		return "never changes"
	case c.Position == 0 && s.header.cells != nil && c.Name == defaultName(0) && c.Kind == Number && len(s.names) > 2:
		return "has no name and is taken for row numbers (-inputs can choose it)"
	}
	return ""
}

var (
	clockLike = regexp.MustCompile(`^\d\d?:\d\d`)
	// timeLike matches text with a year in it, or with as many numbers as a time may have.
	timeLike = regexp.MustCompile(`(^|\D)(19|20)\d\d(\D|$)|^\D*(\d+\D+){1,7}\d+\D*$`)
)

// doubtTimes asks about categories that may be times, in a spelling that is not known.
func doubtTimes(c Column, p *parser) error {
	names := slices.DeleteFunc(slices.Clone(c.Categories), isMissing)
	if len(names) <= fewCategories || count(names, timeLike.MatchString) < len(names) {
		return nil
	}
	return fmt.Errorf("column %q holds text such as %q, which may be times: say %s; or else -categories reads it as text, and -inputs can leave it out", c.Name, names[0], p.layoutAdvice())
}

// doubtCategories points out those such as NA, and those that are in one row only,
// as a slip of the pen is.
func (s *sheet) doubtCategories(p *parser, values []float64) {
	var rare []string
	for code, name := range p.Categories {
		rows := count(values, func(v float64) bool { return v == float64(code) })
		if isMissing(name) {
			s.note(fmt.Sprintf("column %q has %q in %d rows, which counts as a category: say %s if they are missing", p.Name, name, rows, p.flag("-missing", name)))
		} else if rows == 1 {
			rare = append(rare, name)
		}
	}
	if rare != nil {
		s.note(fmt.Sprintf("column %q has categories in only one row, so check their spelling: %s", p.Name, List(rare, fewCategories)))
	}
}

var (
	dateName  = regexp.MustCompile(`(?i)date|datum|fecha|day|time`)
	usualCode = regexp.MustCompile(`^(-9\.9+|-?(99+|888+|777+)(\.9+)?)$`)
)

// doubtNumbers points out serial dates, and asks about a value that repeats far from the others.
func (s *sheet) doubtNumbers(p *parser, values []float64) error {
	const (
		minSerial, maxSerial = 25569, 54789 // 1970 and 2050
		minOthers            = 5            // fewer are settings, and may be spaced in any way
		far                  = 10           // times the others' range; powers of ten reach 9
	)
	sorted := distinct(values)
	if len(sorted) == 0 {
		return nil
	}
	low, high := sorted[0], sorted[len(sorted)-1]
	if dateName.MatchString(p.Name) && minSerial <= low && high < maxSerial {
		s.note(fmt.Sprintf("column %q is read as numbers: say %s if it holds a spreadsheet's dates", p.Name, p.flag("-dates", serial)))
	}
	isCode := func(v float64) bool { return usualCode.MatchString(FormatNumber(v)) }
	for _, end := range []float64{low, high} {
		others := slices.DeleteFunc(slices.Clone(sorted), func(v float64) bool { return v == end || isCode(v) })
		repeats := count(values, func(v float64) bool { return v == end })
		if p.trusted || repeats < 2 || len(others) < minOthers {
			continue
		}
		low, high := others[0], others[len(others)-1]
		distance := max(low-end, end-high) / (high - low)
		if distance > far || distance > 1 && isCode(end) {
			return p.at(s.rows[slices.Index(values, end)], fmt.Sprintf("is in %d rows, far from all other values: say %s if it marks a missing value, or else %s", repeats, p.flag("-missing", FormatNumber(end)), p.flag("-missing", noCodes)))
		}
	}
	return nil
}
