package table

import (
	"fmt"
	"io"
	"math"
)

// A Source yields encoded rows. It sets x, and returns a cell to show for each of
// the schema's Names. The end is io.EOF.
type Source func(x []float64) (text []string, err error)

// A stream is a file of new rows.
type stream struct {
	Schema
	*reader
	parsers []*parser
	noted   map[*parser]bool // that it has met an unknown category
}

// Source returns the rows of a file. It reads no further ahead than has arrived,
// so each row of a pipe is yielded as it comes.
func (s Schema) Source(in io.Reader, hints Hints, note func(string)) (Source, error) {
	r := &reader{source: newLines(in), hints: hints, note: note}
	for {
		more, err := r.growHead()
		if err != nil {
			return nil, err
		}
		parsers, err := s.parsers(r)
		fails := func(p *parser) bool { return p.Kind != Category && !p.survey(r.sample) }
		mayBeTitle := err != nil || count(parsers, fails) > 0
		if more && (len(r.sample) == 0 || mayBeTitle && r.header.cells == nil) {
			continue
		} else if err != nil {
			return nil, err
		}
		r.noteSkipped()
		return (&stream{s, r, parsers, map[*parser]bool{}}).encodeNext, nil
	}
}

func (s *stream) encodeNext(x []float64) ([]string, error) {
	r, err := s.read()
	if err != nil {
		return nil, err
	}
	values, text := make([]float64, len(s.parsers)), make([]string, len(s.parsers))
	for k, p := range s.parsers {
		if values[k], err = p.parse(r); err != nil {
			return nil, err
		}
		cell, missing := r.cells[p.Position], math.IsNaN(values[k])
		isUnknown := missing && p.Kind == Category && !p.isGap(cell) && isPresent(cell)
		if isUnknown && !s.noted[p] {
			s.note(p.at(r, "was not learned, so it counts as missing, as will any other such category").Error())
			s.noted[p] = true
		}
		if !missing && p.Kind == Number {
			text[k] = FormatNumber(values[k])
		} else if !missing || isUnknown {
			text[k] = cell
		}
	}
	for _, c := range s.Inputs {
		if c.Clock != nil {
			values[1] = values[0] + (values[1] - clockZero)
			values = values[1:]
		}
		x = c.Encode(x, values[0])
		values = values[1:]
	}
	return text, nil
}

// parsers matches the columns: by name if both files have names, and otherwise by position.
func (s Schema) parsers(r *reader) (parsers []*parser, err error) {
	if err := r.settleShape(s.Names()); err != nil {
		return nil, err
	}
	columns := s.columns()
	for j, c := range columns {
		switch {
		case s.Named && r.header.cells != nil:
			j, err = r.find(c.Name)
		case len(r.names) == s.Columns:
			j = c.Position
		case len(r.names) != len(columns):
			err = fmt.Errorf("it has %d columns, and without a header in both files it needs the model's %d inputs in order, or all %d columns that were learned from", len(r.names), len(columns), s.Columns)
		}
		if err != nil {
			return nil, err
		}
		parsers = append(parsers, r.newParser(c, j))
	}
	return parsers, nil
}
