package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/krige-go/krige/mat"
)

// A Choice names columns, or numbers them from 1. The zero value takes the last
// for the target, and the rest for inputs.
type Choice struct {
	Targets    []string
	Inputs     []string
	Categories []string // even if they hold numbers
}

// Data is a table that is ready to learn from.
type Data struct {
	Schema
	X     *mat.Dense // NaN where a cell is missing
	Y     *mat.Dense // a column for each target, with NaN where it was not observed
	Lines []int      // of the file, for each row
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
	targets, err := s.targets(choice.Targets)
	if err != nil {
		return nil, err
	}
	inputs, err := s.inputs(choice, targets)
	if err != nil {
		return nil, err
	}
	return s.encode(s.joinClock(inputs), targets)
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

// targetPlaces returns the columns that are named, or else the last.
func (s *sheet) targetPlaces(names []string) ([]int, error) {
	whole := strings.Join(names, ",")
	switch {
	case whole == "":
		j := len(s.names) - 1
		for j > 0 && s.isPadding(j) {
			j--
		}
		return []int{j}, nil
	case named(s.names, whole) != nil: // one name, which may hold commas
		return s.findAll([]string{whole})
	}
	return s.findAll(names)
}

func (s *sheet) targets(names []string) (targets []field, err error) {
	places, err := s.targetPlaces(names)
	if err != nil {
		return nil, err
	}
	for _, j := range places {
		if !slices.ContainsFunc(column(s.rows, j), isNumber) {
			return nil, fmt.Errorf("column %q holds no numbers to predict: with -target, choose one of %s", s.names[j], List(s.names, maxListed))
		}
		target, err := s.readField(Column{Name: s.names[j], Kind: Number, Position: j})
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (s *sheet) inputs(choice Choice, targets []field) (inputs []field, err error) {
	chosen, err := s.findAll(choice.Inputs)
	if err != nil {
		return nil, err
	}
	categories, err := s.findAll(choice.Categories)
	if err != nil {
		return nil, err
	}
	isTarget := func(j int) bool {
		return slices.ContainsFunc(targets, func(f field) bool { return f.Position == j })
	}
	if i := slices.IndexFunc(chosen, isTarget); i >= 0 {
		return nil, fmt.Errorf("column %q is both the target and an input: choose another with -target", s.names[chosen[i]])
	}
	places := chosen
	for j := range s.names {
		if chosen == nil && !isTarget(j) && !s.isPadding(j) {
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
		return nil, fmt.Errorf("it has no column to predict %q from", targets[0].Name)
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
func (s *sheet) encode(inputs, targets []field) (*Data, error) {
	d := &Data{Schema: Schema{Target: targets[0].Name, Named: s.header.cells != nil, Columns: len(s.names)}}
	for _, f := range targets[1:] {
		d.MoreTargets = append(d.MoreTargets, f.Name)
	}
	for _, f := range inputs {
		d.Inputs = append(d.Inputs, f.Column)
	}
	x, y := mat.New(len(s.rows), d.Width()), mat.New(len(s.rows), len(targets))
	isObserved := make([]bool, len(targets))
	var leftOut []int
	for i, r := range s.rows {
		isKnown := func(f field) bool { return !math.IsNaN(f.values[i]) }
		if !slices.ContainsFunc(targets, isKnown) || !slices.ContainsFunc(inputs, isKnown) {
			leftOut = append(leftOut, r.line)
			continue
		}
		rest := x.Row(len(d.Lines))
		for _, f := range inputs {
			rest = f.Encode(rest, f.values[i])
		}
		for t, f := range targets {
			y.Set(len(d.Lines), t, f.values[i])
			isObserved[t] = isObserved[t] || isKnown(f)
		}
		d.Lines = append(d.Lines, r.line)
	}
	for t, f := range targets {
		if !isObserved[t] {
			return nil, fmt.Errorf("no row has both the target %q and an input: choose other columns with -target or -inputs", f.Name)
		}
	}
	if leftOut != nil {
		s.note(fmt.Sprintf("left out %d of %d rows, which have no target or no input, the first on line %d", len(leftOut), len(s.rows), leftOut[0]))
	}
	d.X = x.View(0, 0, len(d.Lines), d.Width())
	d.Y = y.View(0, 0, len(d.Lines), len(targets))
	return d, nil
}
