package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// noCodes, as a column's code for a missing value, says that its numbers are all real.
const noCodes = "none"

// A parser reads one column of a file. It keeps the formats that have read every
// cell so far, and has to choose only at a cell on which they disagree.
type parser struct {
	Column  // with its Position in this file
	file    *reader
	formats []*format
	usual   string         // the format to choose, if it is still among them
	codes   map[string]int // of the categories
	trusted bool           // that no number is a code for a missing value
	values  []float64      // of the last cell, in each format
}

// newParser returns the parser for c, which is column j. The hints overrule what c says.
func (r *reader) newParser(c Column, j int) *parser {
	dates := r.settings(r.hints.Dates, j)
	missing := slices.Concat(c.Missing, r.settings(r.hints.Missing, j), r.hints.Missing[""])
	p := &parser{Column: c, file: r, codes: map[string]int{}, trusted: slices.Contains(missing, noCodes)}
	p.Position = j
	p.Missing = slices.DeleteFunc(missing, func(code string) bool { return code == noCodes })
	switch {
	case c.Kind == Category:
		for code, name := range c.Categories {
			p.codes[fold(name)] = code
		}
	case c.Kind == Number && r.hints.Decimal != "":
		p.formats = newFormats(0, r.hints.Decimal)
	case c.Kind == Number:
		p.formats = newFormats(0, Point, Comma)
		p.usual = r.usualMark(c.Decimal)
	case dates != nil:
		p.formats = newFormats(c.Horizon, dates[0])
	case r.hints.Dates[""] != nil:
		p.usual = c.Order
		p.formats = newFormats(c.Horizon, slices.Concat(r.hints.Dates[""], compact)...)
	default:
		p.usual = c.dateFormat().name
		p.formats = newFormats(c.Horizon, slices.Concat([]string{p.usual}, orders[1:], compact)...)
	}
	return p
}

// isGap reports whether a cell is marked as missing. A category may be named NA.
func (p *parser) isGap(cell string) bool {
	return cell == "" || slices.Contains(p.Missing, cell) || p.Kind != Category && isMissing(cell)
}

// narrow keeps the formats that read the cell. If none does, it keeps them all and returns false.
func (p *parser) narrow(cell string) bool {
	p.values = p.values[:0]
	var last *format // to have read it
	v, ok := 0.0, false
	for _, f := range p.formats {
		if !ok || !f.readsLike(last) {
			v, ok = f.read(cell)
		}
		if ok {
			last = f
			p.formats[len(p.values)] = f
			p.values = append(p.values, v)
		}
	}
	if len(p.values) > 0 {
		p.formats = p.formats[:len(p.values)]
	}
	return len(p.values) > 0
}

// keep drops all formats but the named one, if that is among them.
func (p *parser) keep(name string) bool {
	i := slices.IndexFunc(p.formats, func(f *format) bool { return f.name == name })
	if i >= 0 {
		p.formats = p.formats[i : i+1]
	}
	return i >= 0
}

// survey narrows the formats by some rows, and reports whether it could read them all.
func (p *parser) survey(rows []row) bool {
	for _, cell := range column(rows, p.Position) {
		if !p.isGap(cell) && !p.narrow(cell) {
			return false
		}
	}
	return true
}

// parse returns the value in a row, which for a category is its index. It is NaN if
// the cell is missing, or an unknown category.
func (p *parser) parse(r row) (float64, error) {
	cell := r.cells[p.Position]
	switch {
	case p.isGap(cell):
		return math.NaN(), nil
	case p.Kind == Category:
		code, known := p.codes[fold(cell)]
		if !known {
			return math.NaN(), nil
		}
		return float64(code), nil
	case !p.narrow(cell):
		return 0, p.at(r, p.unreadable(r))
	}
	if slices.Min(p.values) != slices.Max(p.values) {
		if !p.keep(p.usual) {
			return 0, p.at(r, p.ambiguous())
		}
		return p.parse(r)
	}
	v := p.values[0]
	for _, text := range p.Missing { // -9999 also marks -9999.0
		code, ok := parseFloat(text)
		if ok && code == v && p.Kind == Number {
			return math.NaN(), nil
		}
	}
	if p.isPastPole(v) {
		return 0, p.at(r, pastPole)
	}
	return v, nil
}

// at returns an error about the column's cell in a row.
func (p *parser) at(r row, complaint string) error {
	return fmt.Errorf("line %d, column %d (%q): %q %s", r.line, p.Position+1, p.file.names[p.Position], r.cells[p.Position], complaint)
}

// flag returns a flag that gives this column a value, as it is typed in a shell.
func (p *parser) flag(name, value string) string {
	return name + " '" + strings.ReplaceAll(p.file.names[p.Position]+"="+value, "'", `'\''`) + "'"
}

// choose returns the flag that picks a format.
func (p *parser) choose(format string) string {
	if p.Kind == Number {
		return "-decimal " + format
	}
	return p.flag("-dates", cmp.Or(format, "ymd"))
}

func (p *parser) ambiguous() string {
	var readings []string
	for i, v := range p.values {
		if slices.Index(p.values, v) == i {
			readings = append(readings, fmt.Sprintf("%s for %s", p.choose(p.formats[i].name), p.Format(v)))
		}
	}
	return "can be read in more than one way: say " + strings.Join(readings, ", or ")
}

func (p *parser) unreadable(r row) string {
	cell := r.cells[p.Position]
	if p.Kind == Number && isNumber(cell) || p.Kind == Date && isDate(cell) {
		return fmt.Sprintf("does not fit %s, which is how this column is read: correct it, or give the flag another value", p.choose(p.formats[0].name))
	}
	advice := p.flag("-missing", cell) + " if it marks a missing value"
	if p.Kind == Date && strings.ContainsAny(cell, "0123456789") {
		advice = p.layoutAdvice() + "; or " + advice
	}
	return fmt.Sprintf("is not a %s: correct it, or say %s, or %s", p.Kind, advice, p.file.leaveOut(r.line))
}

func (p *parser) layoutAdvice() string {
	return p.flag("-dates", "LAYOUT") + " with serial, number, or a layout such as %d.%m.%Y %H:%M"
}
