package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/krige-go/krige/mat"
)

// A Choice names columns, or numbers them from 1. The zero value takes the last
// for the target, and the rest for inputs.
type Choice struct {
	Target     string
	Inputs     []string
	Categories []string // even if they hold numbers
}

// Data is a table that is ready to learn from.
type Data struct {
	Schema
	X     *mat.Dense // NaN where a cell is missing
	Y     []float64
	Lines []int // of the file, for each row
}

// A sheet is a whole table as text.
type sheet struct {
	*reader
	rows []row
}

// Learn reads a whole file, and finds what each column holds. It tells note what it leaves out.
func Learn(in io.Reader, hints Hints, choice Choice, note func(string)) (*Data, error) {
	s := &sheet{reader: &reader{source: newLines(in), hints: hints, note: note}}
	if err := s.readAll(); err != nil {
		return nil, err
	}
	if !slices.Contains(s.valued, true) && hints.Header == 0 {
		return nil, errors.New("it has no rows with numbers: if they are further down, say where with -header or -rows")
	}
	if err := s.doubtEnds(); err != nil {
		return nil, err
	}
	target, err := s.target(choice.Target)
	if err != nil {
		return nil, err
	}
	inputs, err := s.inputs(choice, target)
	if err != nil {
		return nil, err
	}
	return s.encode(s.joinClock(inputs), target)
}

func (s *sheet) readAll() (err error) {
	for more := true; more; {
		if more, err = s.growHead(); err != nil {
			return err
		}
	}
	if err := s.settleShape(nil); err != nil {
		return err
	}
	s.noteSkipped()
	for {
		r, err := s.read()
		switch {
		case err == io.EOF && s.rows == nil:
			return errors.New("it has no rows")
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case filled(r.cells) > 0:
			s.rows = append(s.rows, r)
		}
	}
}

func (s *sheet) findAll(names []string) (places []int, err error) {
	for _, name := range names {
		j, err := s.find(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(places, j) {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
		places = append(places, j)
	}
	return places, nil
}

// isPadding reports whether column j is only the work of a trailing separator.
func (s *sheet) isPadding(j int) bool {
	return s.names[j] == defaultName(j) && !slices.ContainsFunc(column(s.rows, j), isPresent)
}

func (s *sheet) target(name string) (target field, err error) {
	j := len(s.names) - 1
	for j > 0 && s.isPadding(j) {
		j--
	}
	if name != "" {
		if j, err = s.find(name); err != nil {
			return field{}, err
		}
	}
	if !slices.ContainsFunc(column(s.rows, j), isNumber) {
		return field{}, fmt.Errorf("column %q holds no numbers to predict: with -target, choose one of %s", s.names[j], List(s.names, maxListed))
	}
	return s.readField(Column{Name: s.names[j], Kind: Number, Position: j})
}

func (s *sheet) inputs(choice Choice, target field) (inputs []field, err error) {
	chosen, err := s.findAll(choice.Inputs)
	if err != nil {
		return nil, err
	}
	categories, err := s.findAll(choice.Categories)
	if err != nil {
		return nil, err
	}
	if slices.Contains(chosen, target.Position) {
		return nil, fmt.Errorf("column %q is both the target and an input: choose another with -target", target.Name)
	}
	places := chosen
	for j := range s.names {
		if chosen == nil && j != target.Position && !s.isPadding(j) {
			places = append(places, j)
		}
	}
	for _, j := range places {
		categorical := slices.Contains(categories, j)
		c, err := s.describe(j, categorical)
		if err != nil {
			return nil, err
		}
		why := s.useless(c, chosen != nil, categorical)
		if why != "" && (chosen != nil || categorical) {
			return nil, fmt.Errorf("column %q %s", c.Name, why)
		} else if why != "" {
			s.note(fmt.Sprintf("left out column %q, which %s", c.Name, why))
			continue
		}
		if _, err := s.find(c.Name); err != nil { // predict could not tell it from its twin
			return nil, err
		}
		input, err := s.readField(c)
		if err != nil {
			return nil, fmt.Errorf("%w (-categories reads a column as text, and -inputs can leave it out)", err)
		}
		inputs = append(inputs, input)
	}
	if inputs == nil {
		return nil, fmt.Errorf("it has no column to predict %q from", target.Name)
	}
	return inputs, nil
}

// joinClock makes one input of a column of days and a column of times of day, if
// those are all the dates that there are.
func (s *sheet) joinClock(inputs []field) []field {
	isDate := func(f field) bool { return f.Kind == Date }
	clock := slices.IndexFunc(inputs, field.isClock)
	days := slices.IndexFunc(inputs, func(f field) bool {
		return isDate(f) && !slices.ContainsFunc(f.values, func(v float64) bool { return v > math.Floor(v) })
	})
	if count(inputs, isDate) != 2 || clock < 0 || days < 0 || clock == days {
		return inputs
	}
	for i, v := range inputs[clock].values {
		inputs[days].values[i] += v - clockZero
	}
	joined := inputs[clock].Column
	inputs[days].Clock = &joined
	s.note(fmt.Sprintf("columns %q and %q make one time", inputs[days].Name, joined.Name))
	return slices.Delete(inputs, clock, clock+1)
}

// encode returns the rows that have a target, and an input to relate it to.
func (s *sheet) encode(inputs []field, target field) (*Data, error) {
	d := &Data{Schema: Schema{Target: target.Name, Named: s.header.cells != nil, Columns: len(s.names)}}
	for _, f := range inputs {
		d.Inputs = append(d.Inputs, f.Column)
	}
	x := mat.New(len(s.rows), d.Width())
	var leftOut []int
	for i, y := range target.values {
		hasInput := slices.ContainsFunc(inputs, func(f field) bool { return !math.IsNaN(f.values[i]) })
		if math.IsNaN(y) || !hasInput {
			leftOut = append(leftOut, s.rows[i].line)
			continue
		}
		rest := x.Row(len(d.Y))
		for _, f := range inputs {
			rest = f.Encode(rest, f.values[i])
		}
		d.Y = append(d.Y, y)
		d.Lines = append(d.Lines, s.rows[i].line)
	}
	if d.Y == nil {
		return nil, errors.New("no row has both a target and an input: choose other columns with -target or -inputs")
	}
	if leftOut != nil {
		s.note(fmt.Sprintf("left out %d of %d rows, which have no target or no input, the first on line %d", len(leftOut), len(s.rows), leftOut[0]))
	}
	d.X = x.View(0, 0, len(d.Y), d.Width())
	return d, nil
}
