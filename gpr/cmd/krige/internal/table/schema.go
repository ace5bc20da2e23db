package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A Kind is what a column holds.
type Kind string

const (
	Number   Kind = "number"
	Date     Kind = "date"     // encoded by Days
	Category Kind = "category" // encoded as a 0 or a 1 for each category
)

// A Column is one input, as people see it.
type Column struct {
	Name       string   `json:"name"`
	Kind       Kind     `json:"kind"`
	Position   int      `json:"position"` // in the file that was learned, from 0
	Categories []string `json:"categories,omitempty"`
	Order      Order    `json:"order,omitempty"`
	Last       string   `json:"last,omitempty"`   // the latest date, as it was written
	Layout     string   `json:"layout,omitempty"` // for time.Format, to write more like it
}

// Width returns how many numbers encode one cell.
func (c Column) Width() int { return max(1, len(c.Categories)) }

// Encode sets the first Width numbers of dst for a value, which for a category
// is its index, and returns the rest of dst.
func (c Column) Encode(dst []float64, value float64) []float64 {
	if c.Kind == Category {
		clear(dst[:c.Width()])
		dst[int(value)] = 1
	} else {
		dst[0] = value
	}
	return dst[c.Width():]
}

// Decode undoes Encode.
func (c Column) Decode(src []float64) (value float64, rest []float64) {
	if c.Kind == Category {
		return float64(max(0, slices.Index(src[:c.Width()], 1))), src[c.Width():]
	}
	return src[0], src[1:]
}

// A Schema says how a table's rows become a model's. It is saved as JSON.
type Schema struct {
	Inputs  []Column `json:"inputs"`
	Target  string   `json:"target"`
	Named   bool     `json:"named"`   // whether the file had a header
	Columns int      `json:"columns"` // in the file
}

// Plain returns the schema of unnamed columns of numbers.
func Plain(inputs int) Schema {
	s := Schema{Target: defaultName(inputs), Columns: inputs + 1}
	for j := range inputs {
		s.Inputs = append(s.Inputs, Column{Name: defaultName(j), Kind: Number, Position: j})
	}
	return s
}

// Width returns how many numbers encode one row.
func (s Schema) Width() (n int) {
	for _, c := range s.Inputs {
		n += c.Width()
	}
	return n
}

// Valid reports whether a schema from a file can serve a model of this many columns.
func (s Schema) Valid(width int) bool {
	return s.Width() == width && !slices.ContainsFunc(s.Inputs, func(c Column) bool {
		known := c.Kind == Number || c.Kind == Date || c.Kind == Category
		return !known || (c.Kind == Category) != (len(c.Categories) > 0) || c.Position < 0 || c.Position >= s.Columns
	})
}

// fold returns what is left of a category without its letter case and spacing.
func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// A parser returns the value of a cell, or NaN if it is missing.
type parser func(cell string) (float64, error)

// parser returns the parser for c, which is column j of r.
func (c Column) parser(r *Reader, j int) parser {
	var parse parser
	switch c.Kind {
	case Number:
		mark := r.decimalMark(j)
		parse = func(cell string) (float64, error) { return parseNumber(cell, mark) }
	case Date:
		dates := dateParser{order: cmp.Or(r.hints.Order, findOrder(r.headCells(j)), c.Order)}
		parse = func(cell string) (float64, error) {
			t, err := dates.parse(cell)
			return Days(t), err
		}
	case Category:
		codes := map[string]int{}
		for code, name := range c.Categories {
			codes[fold(name)] = code
		}
		parse = func(cell string) (float64, error) {
			if code, ok := codes[fold(cell)]; ok {
				return float64(code), nil
			}
			return 0, fmt.Errorf("%q is not a known category: those are %s", cell, List(c.Categories, 100))
		}
	}
	return func(cell string) (float64, error) {
		v, err := parse(cell)
		if err != nil && isMissing(cell) {
			return math.NaN(), nil
		}
		return v, err
	}
}

// A Source yields encoded rows. It sets x, and text to the inputs as they are to
// be shown. If a cell is missing, x is undefined. The end is io.EOF.
type Source func(x []float64, text []string) (whole bool, err error)

// Source returns the rows of r. Columns are matched by name if both files have
// names, and otherwise by position.
func (s Schema) Source(r *Reader) (Source, error) {
	places, parsers := make([]int, len(s.Inputs)), make([]parser, len(s.Inputs))
	for i, c := range s.Inputs {
		var err error
		switch width := len(r.Names); {
		case s.Named && r.header != nil:
			places[i], err = r.Find(c.Name)
		case width == s.Columns:
			places[i] = c.Position
		case width == len(s.Inputs):
			places[i] = i
		default:
			err = fmt.Errorf("it has %d columns, and without a header in both files it needs the model's %d inputs in order, or all %d columns that were learned from", width, len(s.Inputs), s.Columns)
		}
		if err != nil {
			return nil, err
		}
		parsers[i] = c.parser(r, places[i])
	}
	return func(x []float64, text []string) (bool, error) {
		row, err := r.Read()
		if err != nil {
			return false, err
		}
		whole := true
		for i, c := range s.Inputs {
			text[i] = row.Cells[places[i]]
			v, err := parsers[i](text[i])
			if err != nil {
				return false, r.cellError(row.Line, places[i], err)
			}
			if math.IsNaN(v) {
				whole, text[i] = false, ""
				continue
			}
			if x = c.Encode(x, v); c.Kind == Number {
				text[i] = FormatNumber(v)
			} else if c.Kind == Category {
				text[i] = Inert(text[i])
			}
		}
		return whole, nil
	}, nil
}

// Inert returns text with an apostrophe before it, if a spreadsheet would
// otherwise run it as a formula.
func Inert(text string) string {
	if len(text) > 1 && strings.ContainsAny(text[:1], "=+-@") && !isNumber(text) {
		return "'" + text
	}
	return text
}

// Format returns a number, or a date in ISO's order, for people to read.
func (c Column) Format(value float64) string {
	if c.Kind != Date {
		return FormatNumber(value)
	}
	return strings.TrimPrefix(strings.TrimSuffix(Time(value).Format(time.DateTime), " 00:00:00"), "0000-01-01 ")
}
