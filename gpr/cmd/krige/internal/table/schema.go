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

// A Column is one input, as people see it, with all that was settled about reading it.
type Column struct {
	Name       string   `json:"name"`
	Kind       Kind     `json:"kind"`
	Position   int      `json:"position"` // in the file that was learned, from 0
	Categories []string `json:"categories,omitempty"`
	Missing    []string `json:"missing,omitempty"` // more codes for a missing value
	Decimal    string   `json:"decimal,omitempty"`
	Order      string   `json:"order,omitempty"`   // the format of its dates, if their spelling does not show it
	Horizon    int      `json:"horizon,omitempty"` // the latest year that two digits stand for
	Last       string   `json:"last,omitempty"`    // the latest date, as it was written
	Layout     string   `json:"layout,omitempty"`  // for time.Format, to write more like it
	Clock      *Column  `json:"clock,omitempty"`   // another column, which holds the time of day

	Coordinate Coordinate `json:"coordinate,omitempty"` // if the model places it on the globe
}

// Width returns how many numbers encode one cell.
func (c Column) Width() int { return max(1, len(c.Categories)) }

// Encode sets the first Width numbers of dst for a value, which for a category is
// its index, and returns the rest of dst. A missing value is NaN, in all of them.
func (c Column) Encode(dst []float64, value float64) []float64 {
	for j := range c.Width() {
		dst[j] = value
	}
	if c.Kind == Category && !math.IsNaN(value) {
		clear(dst[:c.Width()])
		dst[int(value)] = 1
	}
	return dst[c.Width():]
}

// Decode undoes Encode. Of a blend of categories, it returns the chief one.
func (c Column) Decode(src []float64) (value float64, rest []float64) {
	own, rest := src[:c.Width()], src[c.Width():]
	if c.Kind == Category {
		return float64(slices.Index(own, slices.Max(own))), rest
	}
	return own[0], rest
}

// Format returns a number, or a date in ISO's order, for people to read.
func (c Column) Format(value float64) string {
	if c.Kind != Date {
		return FormatNumber(value)
	}
	if c.isClock() {
		return Time(value).Format(time.TimeOnly)
	}
	return strings.TrimPrefix(strings.TrimSuffix(Time(value).Format(time.DateTime), " 00:00:00"), "0000-")
}

// isClock reports whether the column holds times of day, with no date.
func (c Column) isClock() bool {
	return strings.HasPrefix(c.Layout, "15") || strings.HasPrefix(c.Layout, "3")
}

// dateFormat returns the format that the column's dates were learned in.
func (c Column) dateFormat() *format {
	if c.Order == "" {
		return cmp.Or(firstFormat(c.Last, c.Horizon), new(format))
	}
	return &format{name: c.Order, horizon: c.Horizon}
}

// A Schema says how a table's rows become a model's. It is saved as JSON.
type Schema struct {
	Inputs      []Column `json:"inputs"`
	Target      string   `json:"target"`
	MoreTargets []string `json:"moreTargets,omitempty"`
	Named       bool     `json:"named"`   // whether the file had a header
	Columns     int      `json:"columns"` // in the file
}

// Plain returns the schema of unnamed columns of numbers.
func Plain(inputs, targets int) Schema {
	s := Schema{Target: defaultName(inputs), Columns: inputs + targets}
	for j := inputs + 1; j < s.Columns; j++ {
		s.MoreTargets = append(s.MoreTargets, defaultName(j))
	}
	for j := range inputs {
		s.Inputs = append(s.Inputs, Column{Name: defaultName(j), Kind: Number, Position: j})
	}
	return s
}

// Targets returns the names of all the columns that are predicted.
func (s Schema) Targets() []string { return slices.Concat([]string{s.Target}, s.MoreTargets) }

// FindTargets returns the indices of the named targets, or with no names, of all.
func (s Schema) FindTargets(names []string) (targets []int, err error) {
	all := s.Targets()
	if names == nil {
		for target := range all {
			targets = append(targets, target)
		}
	}
	for _, name := range names {
		places := named(all, name)
		if places == nil {
			return nil, fmt.Errorf("the model has no target %q: it predicts %s", name, List(all, maxListed))
		}
		targets = append(targets, places[0])
	}
	return targets, nil
}

// Width returns how many numbers encode one row.
func (s Schema) Width() (n int) {
	for _, c := range s.Inputs {
		n += c.Width()
	}
	return n
}

// columns returns the inputs, each followed by its Clock if it has one.
func (s Schema) columns() (all []Column) {
	for _, c := range s.Inputs {
		all = append(all, c)
		if c.Clock != nil {
			all = append(all, *c.Clock)
		}
	}
	return all
}

// Names returns the names of the columns that the inputs are read from.
func (s Schema) Names() (names []string) {
	for _, c := range s.columns() {
		names = append(names, c.Name)
	}
	return names
}

// Valid reports whether a schema from a file can serve a model of this many columns.
func (s Schema) Valid(width int) bool {
	return s.Width() == width && !slices.ContainsFunc(s.columns(), func(c Column) bool {
		known := c.Kind == Number || c.Kind == Date || c.Kind == Category
		return !known || (c.Kind == Category) != (len(c.Categories) > 0) || c.Position < 0 || c.Position >= s.Columns
	})
}
