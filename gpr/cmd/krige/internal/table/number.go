package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// isMissing reports whether a cell is a usual way to write no value.
func isMissing(cell string) bool {
	if cell != "" && '0' <= cell[0] && cell[0] <= '9' {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "-", "--", "–", "—", "?", ".",
		"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

var (
	// grouped matches thousands, in threes or the Indian way, by the decimal mark.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d\d)*,\d{3}|([, ']\d{3})+)(\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?$`),
	}
	plain = map[byte]*strings.Replacer{
		'.': strings.NewReplacer(",", "", " ", "", "'", ""),
		',': strings.NewReplacer(".", "", " ", "", "'", "", ",", "."),
	}
	typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "$", "", "€", "", "£", "", "¥", "", "%", "")
)

// parseFloat is strconv's, less the spellings that only programs use.
func parseFloat(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsInf(v, 0) && !math.IsNaN(v) && !strings.ContainsAny(text, "_xX")
}

// parseMarked reads a number whose decimal mark is known.
func parseMarked(cell string, mark byte) (float64, bool) {
	text := strings.TrimSpace(typography.Replace(cell))
	if n := len(text); n > 2 && text[0] == '(' && text[n-1] == ')' { // as accountants write a loss
		text = "-" + text[1:n-1]
	} else if n > 1 && text[n-1] == '-' {
		text = "-" + text[:n-1]
	}
	if strings.ContainsAny(text, " '") || strings.IndexByte(text, '.'+','-mark) >= 0 {
		if !grouped[mark].MatchString(text) {
			return 0, false
		}
		return parseFloat(plain[mark].Replace(text))
	}
	return parseFloat(strings.Replace(text, ",", ".", 1))
}

func isNumber(cell string) bool {
	_, err := parseNumber(cell, '.')
	return err == nil
}

// parseNumber reads a number. Mark, which may be 0, settles only those such as
// 1,234 and 1.234 that can be read in two ways.
func parseNumber(cell string, mark byte) (float64, error) {
	if mark != ',' {
		if v, ok := parseFloat(cell); ok {
			return v, nil
		}
	}
	v, ok := parseMarked(cell, cmp.Or(mark, '.'))
	if ok && mark != 0 {
		return v, nil
	}
	other, otherOK := parseMarked(cell, '.'+','-cmp.Or(mark, '.'))
	switch {
	case ok && otherOK && v != other && strings.Contains(cell, ","):
		return 0, fmt.Errorf("%q may be %v or %v: say -decimal point or -decimal comma", cell, v, other)
	case ok:
		return v, nil
	case otherOK:
		return other, nil
	}
	return 0, fmt.Errorf("%q is not a number", cell)
}

// voteMark returns the decimal mark that more of the cells need, or 0.
func voteMark(cells []string) byte {
	lead := 0
	for _, cell := range cells {
		if _, ok := parseMarked(cell, '.'); ok {
			lead++
		}
		if _, ok := parseMarked(cell, ','); ok {
			lead--
		}
	}
	return [...]byte{',', 0, '.'}[1+cmp.Compare(lead, 0)]
}

// decimalMark returns the mark of column j, or 0. The hint settles it, or the
// column's first rows, or the other columns', or a semicolon for a separator.
func (r *Reader) decimalMark(j int) byte {
	if mark := cmp.Or(r.hints.Decimal, voteMark(r.headCells(j))); mark != 0 {
		return mark
	}
	var all []string
	for _, row := range r.head[:min(100, len(r.head))] {
		all = append(all, row.Cells...)
	}
	mark := voteMark(all)
	if mark == 0 && r.separator == ';' && strings.Contains(strings.Join(all, ""), ",") {
		return ','
	}
	return mark
}

// FormatNumber returns the shortest text for v, with an exponent only if v is extreme.
func FormatNumber(v float64) string {
	if size := math.Abs(v); size != 0 && (size < 1e-5 || size >= 1e21) {
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
