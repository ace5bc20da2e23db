package table

import (
	"maps"
	"math"
	"slices"
)

// maxCategories bounds the encoded width of one column.
const maxCategories = 200

// A field is a column and its value in each row, which is NaN if it is missing.
type field struct {
	Column
	values []float64
}

// describe finds what column j holds. One value anywhere keeps it from being
// categories, so that stray words are errors however many they are.
func (s *sheet) describe(j int, categorical bool) (Column, error) {
	c := Column{Name: s.names[j], Kind: Date, Position: j}
	dates := s.newParser(c, j)
	spellings := map[string]string{}
	var values []string
	for _, cell := range column(s.rows, j) {
		if len(values) == headLines || len(spellings) > maxCategories {
			break
		} else if cell == "" || slices.Contains(dates.Missing, cell) || spellings[fold(cell)] != "" {
			continue
		}
		if categorical || !isValue(cell) {
			spellings[fold(cell)] = cell
		} else {
			values = append(values, cell)
		}
	}
	isGiven := len(dates.formats) == 1 // by -dates, for this column
	switch {
	case isGiven && dates.formats[0].name == notDates:
		c.Kind = Number
	case isGiven && !categorical:
		return c, nil
	case values == nil:
		c.Kind = Category
		for _, key := range slices.Sorted(maps.Keys(spellings)) {
			c.Categories = append(c.Categories, spellings[key])
		}
		if !categorical {
			return c, doubtTimes(c, dates)
		}
	case 2*count(values, isNumber) >= len(values):
		// The first rows decide, so that a slip further down is an error. So many
		// numbers look like 240131 that those must also make a run.
		areDates := dates.survey(s.rows[:min(len(s.rows), bodyRows)]) && isDate(values[0])
		if !areDates || hasShortYear(dates.formats[0].layout) && !(dates.survey(s.rows) && dates.settleDates(values)) {
			c.Kind = Number
		}
	}
	return c, nil
}

// readField parses a whole column, and records in it how that was done.
func (s *sheet) readField(c Column) (f field, err error) {
	p := s.newParser(c, c.Position)
	isSettled := p.survey(s.rows[:min(len(s.rows), bodyRows)]) && len(p.formats) == 1 && !hasShortYear(p.formats[0].layout)
	if !isSettled && p.survey(s.rows) && c.Kind == Date {
		p.settleDates(slices.DeleteFunc(column(s.rows, c.Position), p.isGap))
	}
	values := make([]float64, len(s.rows))
	latest := 0
	for i, r := range s.rows {
		if values[i], err = p.parse(r); err != nil {
			return field{}, err
		}
		if values[i] > values[latest] || math.IsNaN(values[latest]) {
			latest = i
		}
	}
	switch c.Kind {
	case Category:
		s.doubtCategories(p, values)
	case Date:
		p.Order = p.formats[0].name
		p.Horizon = p.formats[0].horizon
		p.Layout = p.formats[0].layout
		p.Last = s.rows[latest].cells[c.Position]
	case Number:
		p.Decimal = eitherMark
		if len(p.formats) == 1 {
			p.Decimal = p.formats[0].name
		} else if s.mark == Comma { // the point may rest on no more than the separator
			p.Decimal = Comma
		}
		err = s.doubtNumbers(p, values)
	}
	return field{p.Column, values}, err
}

// distinct returns the values that are not missing, in order and once each.
func distinct(values []float64) []float64 {
	sorted := slices.Sorted(slices.Values(values))
	return slices.Compact(slices.DeleteFunc(sorted, math.IsNaN))
}

// settleDates chooses among the formats that read every cell, if the cells make a steady
// run in just one, and reports whether they do. The wrong order turns a run into clusters.
func (p *parser) settleDates(cells []string) bool {
	const (
		minSteps  = 11 // those of a year's months; a few can be steady by chance
		maxUneven = 7  // lets holidays by, but not the 11 months between clusters
	)
	if !p.keep(fiscal) { // as months, those would be every thirteenth
		p.keep("")
	}
	runs := slices.DeleteFunc(slices.Clone(p.formats), func(f *format) bool {
		if hasShortYear(f.layout) {
			f.horizon = findHorizon(f.readAll(cells))
		}
		gaps := steps(distinct(f.readAll(cells)))
		return len(gaps) < minSteps || slices.Max(gaps) > maxUneven*slices.Min(gaps)
	})
	if len(runs) == 1 {
		p.formats = runs
	}
	return len(runs) == 1
}

// steps returns the differences between neighbours.
func steps(values []float64) (differences []float64) {
	for i := 1; i < len(values); i++ {
		differences = append(differences, values[i]-values[i-1])
	}
	return differences
}
