package table

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// These are the decimal marks. A column of whole numbers may have either.
const Point, Comma, eitherMark = "point", "comma", "either"

// notations has, for each decimal mark, what may group the thousands, where it may
// stand (in threes, or the Indian way), and how to take it out.
var notations = map[string]struct {
	groupers string
	grouped  *regexp.Regexp
	plain    *strings.Replacer
}{
	Point: {", '", regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d\d)*,\d{3}|([, ']\d{3})+)(\.\d*)?$`), strings.NewReplacer(",", "", " ", "", "'", "")},
	Comma: {". '", regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([. ']\d{3})+(,\d*)?$`), strings.NewReplacer(".", "", " ", "", "'", "", ",", ".")},
}

var typography = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "$", "", "€", "", "£", "", "¥", "", "%", "")

// parseFloat is strconv's, less the spellings that only programs use.
func parseFloat(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsInf(v, 0) && !math.IsNaN(v) && !strings.ContainsAny(text, "_xX")
}

func parseNumber(cell, mark string) (float64, bool) {
	if mark == Point || !strings.Contains(cell, ".") { // most cells need no more
		v, ok := parseFloat(cell)
		if ok {
			return v, true
		}
	}
	text := strings.TrimSpace(typography.Replace(cell))
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") { // as accountants write a loss
		text = "-" + text[1:len(text)-1]
	} else if strings.HasSuffix(text, "-") {
		text = "-" + text[:len(text)-1]
	}
	n := notations[mark]
	if strings.ContainsAny(text, n.groupers) && !n.grouped.MatchString(text) {
		return 0, false
	}
	return parseFloat(n.plain.Replace(text))
}

func isNumber(cell string) bool { return allows(cell, Point) || allows(cell, Comma) }

func allows(cell, mark string) bool {
	_, ok := parseNumber(cell, mark)
	return ok
}

// shownMark returns the decimal mark that the rows show, or "" if they show neither
// or both. Commas between cells, and none within them, show the point.
func (s shape) shownMark() string {
	var point, comma, hasComma bool
	for _, r := range s.sample {
		for _, cell := range r.cells {
			point = point || allows(cell, Point) && !allows(cell, Comma)
			comma = comma || allows(cell, Comma) && !allows(cell, Point)
			hasComma = hasComma || strings.Contains(cell, ",") && isNumber(cell)
		}
	}
	switch {
	case comma && !point:
		return Comma
	case point && !comma, s.separator == ',' && !hasComma:
		return Point
	}
	return ""
}

// usualMark returns the mark to fall back on, or "" if the file and the model disagree.
func (r *reader) usualMark(learned string) string {
	switch {
	case r.mark == "" || len(r.names) == 1: // which has no separator to show one
		return cmp.Or(learned, r.mark)
	case learned == "" || learned == eitherMark || learned == r.mark:
		return r.mark
	}
	return ""
}

// FormatNumber returns the shortest text for v, with an exponent only if v is extreme.
func FormatNumber(v float64) string {
	const tiny, huge = 1e-5, 1e21 // past these, the zeros are hard to count
	if v != 0 && (math.Abs(v) < tiny || math.Abs(v) >= huge) {
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
