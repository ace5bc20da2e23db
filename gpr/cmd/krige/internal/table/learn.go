package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/krige-go/krige/mat"
)

// maxCategories bounds the encoded width of one column.
const maxCategories = 200

// A Choice names columns, as Find takes them. The zero value takes the last
// for the target, and the rest for inputs.
type Choice struct {
	Target     string
	Inputs     []string
	Categories []string // even if they hold numbers
}

// Data is a table that is ready to learn from.
type Data struct {
	Schema
	X     *mat.Dense
	Y     []float64
	Notes []string // what was left out, and why
}

// A sheet is a whole table as text.
type sheet struct {
	*Reader
	lines   []int
	columns [][]string
	notes   []string
}

// Learn reads the rest of r, and finds what each column holds.
func Learn(r *Reader, choice Choice) (*Data, error) {
	s := &sheet{Reader: r, columns: make([][]string, len(r.Names))}
	for {
		row, err := r.Read()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		s.lines = append(s.lines, row.Line)
		for j, cell := range row.Cells {
			s.columns[j] = append(s.columns[j], cell)
		}
	}
	if len(s.lines) == 0 {
		return nil, errors.New("it has a header but no rows")
	}
	if err := s.refuseTotals(); err != nil {
		return nil, err
	}
	target, inputs, err := s.choose(choice)
	if err != nil {
		return nil, err
	}
	d := &Data{Schema: Schema{Inputs: inputs, Target: r.Names[target], Named: r.header != nil, Columns: len(r.Names)}}
	y, err := s.values(Column{Kind: Number, Position: target}, "-target chooses another column to predict")
	if err != nil {
		return nil, err
	}
	values := make([][]float64, len(inputs))
	for i, c := range inputs {
		if values[i], err = s.values(c, "-categories reads a column as text, and -inputs can leave it out"); err != nil {
			return nil, err
		}
		s.noteDoubts(c, values[i])
	}
	if err := s.encode(d, values, y); err != nil {
		return nil, err
	}
	return d, nil
}

// refuseTotals catches a last row that would pass for one more category.
func (s *sheet) refuseTotals() error {
	last := len(s.lines) - 1
	label := fold(s.columns[0][last])
	if slices.Contains([]string{"total", "totals", "grand total", "sum"}, label) && !slices.Contains(s.columns[0][:last], s.columns[0][last]) {
		return fmt.Errorf("line %d is a row of totals: remove it, or start it with \"# \"", s.lines[last])
	}
	return nil
}

func (s *sheet) findAll(names []string) ([]int, error) {
	places := make([]int, len(names))
	for i, name := range names {
		var err error
		if places[i], err = s.Find(name); err != nil {
			return nil, err
		}
		if slices.Contains(places[:i], places[i]) {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
	}
	return places, nil
}

func (s *sheet) isEmpty(j int) bool {
	return !slices.ContainsFunc(s.columns[j], func(cell string) bool { return !isMissing(cell) })
}

func (s *sheet) isUnnamed(j int) bool { return s.Names[j] == defaultName(j) }

// choose returns the target's index and the inputs.
func (s *sheet) choose(choice Choice) (target int, inputs []Column, err error) {
	places, err := s.findAll(choice.Inputs)
	if err != nil {
		return 0, nil, err
	}
	categories, err := s.findAll(choice.Categories)
	if err != nil {
		return 0, nil, err
	}
	for target = len(s.Names) - 1; target > 0 && s.isUnnamed(target) && s.isEmpty(target); { // after a trailing separator
		target--
	}
	if choice.Target != "" {
		if target, err = s.Find(choice.Target); err != nil {
			return 0, nil, err
		}
	}
	if !slices.ContainsFunc(s.columns[target], isNumber) {
		return 0, nil, fmt.Errorf("column %q holds no numbers to predict: with -target, choose one of %s", s.Names[target], List(s.Names, 100))
	}
	if slices.Contains(places, target) {
		return 0, nil, fmt.Errorf("column %q is both the target and an input: choose another with -target", s.Names[target])
	}
	for j := range s.Names {
		if len(choice.Inputs) == 0 && j != target && !(s.isUnnamed(j) && s.isEmpty(j)) {
			places = append(places, j)
		}
	}
	for _, j := range places {
		c := s.describe(j, slices.Contains(categories, j))
		if why := s.useless(c, len(choice.Inputs) > 0, slices.Contains(categories, j)); why != "" {
			if len(choice.Inputs) > 0 || slices.Contains(categories, j) {
				return 0, nil, fmt.Errorf("column %q %s", c.Name, why)
			}
			s.notes = append(s.notes, fmt.Sprintf("left out column %q, which %s", c.Name, why))
			continue
		}
		if _, err := s.Find(c.Name); err != nil { // predict could not tell it from its twin
			return 0, nil, err
		}
		inputs = append(inputs, c)
	}
	if len(inputs) == 0 {
		return 0, nil, errors.New(strings.Join(append([]string{fmt.Sprintf("it has no column to predict %q from", s.Names[target])}, s.notes...), "; "))
	}
	return target, inputs, nil
}

// useless says why a column can be no input, or "". It allows more of a column
// that the user chose, or called categories.
func (s *sheet) useless(c Column, chosen, categorical bool) string {
	cells := s.columns[c.Position]
	switch {
	case s.isEmpty(c.Position):
		return "is empty"
	case len(c.Categories) > maxCategories:
		return fmt.Sprintf("holds over %d categories, such as %q", maxCategories, c.Categories[0])
	case categorical:
	case len(c.Categories) > max(10, len(cells)*3/4):
		return fmt.Sprintf("holds text that seldom repeats and is no number or date, such as %q (-categories takes it as it is)", c.Categories[0])
	case chosen:
	case len(cells) > 1 && count(cells, func(cell string) bool { return cell == cells[0] }) == len(cells):
		return "never changes"
	case c.Position == 0 && s.header != nil && s.isUnnamed(0) && c.Kind == Number && len(s.Names) > 2:
		return "has no name and is taken for row numbers (-inputs can choose it)"
	}
	return ""
}

// noteDoubts points out categories that may be none: those such as NA, and those
// that are in one row only, as a slip of the pen is.
func (s *sheet) noteDoubts(c Column, values []float64) {
	rows := make([]int, len(c.Categories))
	for _, v := range values {
		if c.Kind == Category && !math.IsNaN(v) {
			rows[int(v)]++
		}
	}
	var rare []string
	for code, n := range rows {
		if isMissing(c.Categories[code]) {
			s.notes = append(s.notes, fmt.Sprintf("column %q has %q in %d rows, which counts as a category: empty those cells if they are missing", c.Name, c.Categories[code], n))
		} else if n == 1 {
			rare = append(rare, c.Categories[code])
		}
	}
	if rare != nil {
		s.notes = append(s.notes, fmt.Sprintf("column %q has categories in only one row, so check their spelling: %s", c.Name, List(rare, 5)))
	}
}

// describe finds what column j holds. One value anywhere keeps it from being
// categories, so that stray words are errors however many they are.
func (s *sheet) describe(j int, categorical bool) Column {
	c := Column{Name: s.Names[j], Kind: Number, Position: j}
	cells := s.columns[j]
	spellings := map[string]string{}
	var values []string
	for _, cell := range cells {
		if _, seen := spellings[fold(cell)]; seen || cell == "" {
			continue
		}
		if categorical || !isValue(cell) {
			spellings[fold(cell)] = cell
		} else {
			values = append(values, cell)
		}
		if len(values) == headLines || len(spellings) > maxCategories {
			break
		}
	}
	switch {
	case len(values) == 0:
		c.Kind = Category
		for _, key := range slices.Sorted(maps.Keys(spellings)) {
			c.Categories = append(c.Categories, spellings[key])
		}
	case 2*count(values, isNumber) < len(values) || count(values, isCompactDate) == len(values):
		c.Kind, c.Order = Date, cmp.Or(s.hints.Order, findOrder(cells))
	}
	return c
}

// values parses a whole column. Advice ends the message for a bad cell.
func (s *sheet) values(c Column, advice string) ([]float64, error) {
	parse, values := c.parser(s.Reader, c.Position), make([]float64, len(s.lines))
	for i, cell := range s.columns[c.Position] {
		var err error
		if values[i], err = parse(cell); err == nil {
			continue
		}
		if !isValue(cell) {
			err = fmt.Errorf("%w: correct it, or start the line with \"# \" if it is units or a note (%s)", err, advice)
		}
		return nil, s.cellError(s.lines[i], c.Position, err)
	}
	return values, nil
}

// encode fills d with the rows that have every cell.
func (s *sheet) encode(d *Data, values [][]float64, y []float64) error {
	var whole, broken []int
	for i := range y {
		if math.IsNaN(y[i]) || slices.ContainsFunc(values, func(v []float64) bool { return math.IsNaN(v[i]) }) {
			broken = append(broken, i)
		} else {
			whole = append(whole, i)
		}
	}
	if len(whole) == 0 {
		return errors.New("every row has a missing cell: choose fewer columns with -inputs")
	}
	if d.Notes = s.notes; len(broken) > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("left out %d of %d rows for missing cells, the first on line %d", len(broken), len(y), s.lines[broken[0]]))
	}
	d.X, d.Y = mat.New(len(whole), d.Width()), make([]float64, len(whole))
	for n, i := range whole {
		x := d.X.Row(n)
		for k, c := range d.Inputs {
			x = c.Encode(x, values[k][i])
		}
		d.Y[n] = y[i]
	}
	for k, c := range d.Inputs {
		if c.Kind == Date {
			latest := slices.MaxFunc(whole, func(a, b int) int { return cmp.Compare(values[k][a], values[k][b]) })
			d.Inputs[k].Last, d.Inputs[k].Layout = s.columns[c.Position][latest], writingLayout(s.columns[c.Position], latest, c.Order)
		}
	}
	return nil
}
