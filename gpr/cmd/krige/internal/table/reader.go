// Package table reads delimited text as people save it, and turns its numbers,
// dates and categories into a model's inputs.
//
// Learn reads a whole file to make a Schema, whose Source later encodes the rows of
// other files one at a time. Where a file allows two readings, both stop and name
// the flag that settles it.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The head of a file, which settles its shape, ends at either of these.
const headLines, headBytes = 1000, 1 << 20

// NoHeader is the Header of a table that has none.
const NoHeader = -1

// Hints say how to read a file, in place of what it shows. The zero value gives none.
type Hints struct {
	Header      int    // the header's line, or NoHeader
	First, Last int    // the lines of the rows
	Decimal     string // Point or Comma
	Dates       Settings
	Missing     Settings
}

// Settings are a flag's values, by the column that they are for. Those under "" are for all.
type Settings map[string][]string

// A reader yields the rows of a table, in fixed memory.
type reader struct {
	shape
	names  []string // from the header, or else column1, column2 and so on
	mark   string   // the decimal mark that the head shows
	hints  Hints
	note   func(string) // tells the user of something that is not an error
	source *lines
	head   []record // that read has yet to yield
	size   int      // of the head, in bytes
}

// next returns the file's next record, up to the last line of the hints.
func (r *reader) next() (record, error) {
	if r.hints.Last > 0 && r.source.count >= r.hints.Last {
		return record{}, io.EOF
	}
	return r.source.next()
}

// growHead adds the records that have arrived, and reports whether the head has room for more.
func (r *reader) growHead() (bool, error) {
	for len(r.head) < headLines+max(r.hints.Header, r.hints.First) && r.size < headBytes {
		next, err := r.next()
		if err == io.EOF {
			break
		} else if err != nil {
			return false, err
		}
		r.head = append(r.head, next)
		r.size += len(next.text)
		if r.source.drained {
			return true, nil
		}
	}
	return false, nil
}

// settleShape finds the table in the head, and names its columns.
func (r *reader) settleShape(known []string) error {
	r.shape = findShape(r.head, r.hints, known)
	if r.valued == nil {
		return errors.New("there is no table in it")
	}
	r.mark = r.shownMark()
	header := r.header.cells
	if r.hints.Header > 0 && filled(header) == 0 {
		return fmt.Errorf("line %d holds no names: give -header the line that does, or none", r.hints.Header)
	}
	if len(header) > 0 && len(header) == len(r.valued)-1 && filled(column(r.sample, len(header))) > 0 {
		first := r.sample[0]
		isRowName := strings.HasPrefix(first.text, `"`) || first.cells[0] == "1"
		if !isRowName && r.hints.Header == 0 {
			return fmt.Errorf("line %d has %d names for %d columns: say -header %[1]d if the first column holds row names, or else -header none", r.header.line, len(header), len(r.valued))
		}
		header = slices.Concat([]string{""}, header)
	}
	r.names = make([]string, max(len(header), len(r.valued)))
	copy(r.names, header)
	for j, name := range r.names {
		r.names[j] = cmp.Or(strings.Join(strings.Fields(name), " "), defaultName(j))
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(r.hints.Dates)), slices.Sorted(maps.Keys(r.hints.Missing))) {
		if _, err := r.find(name); err != nil && name != "" {
			return err
		}
	}
	return nil
}

// noteSkipped says where the table was found, if that was a choice.
func (r *reader) noteSkipped() {
	header := "no line"
	if r.header.cells != nil {
		header = fmt.Sprint("line ", r.header.line)
	}
	if r.skipped && r.hints.First == 0 {
		r.note(fmt.Sprintf("took %s for the header, and the rows from line %d: -header and -rows choose others", header, r.start))
	}
}

func defaultName(j int) string { return "column" + strconv.Itoa(j+1) }

// read returns the next row, with a cell for each name, or io.EOF. An empty line is
// a row only in a table of one column.
func (r *reader) read() (row, error) {
	width := len(r.names)
	for {
		var next record
		var err error
		if len(r.head) > 0 {
			next, r.head = r.head[0], r.head[1:]
		} else if next, err = r.next(); err != nil {
			return row{}, err
		}
		if next.line < r.start || next.isRemark() || width > 1 && strings.Trim(next.text, " ") == "" {
			continue
		}
		cut, err := r.cut(next)
		if err != nil {
			return row{}, err
		}
		cells := cut.cells
		if strings.HasPrefix(cells[0], "#") && !isMissing(cells[0]) && (r.valued[0] || len(cells) != width) {
			continue // a comment, since it cannot be a category
		}
		// Between aligned columns, nothing tells which cell a short row lacks.
		if len(cells) > width && filled(cells[width:]) > 0 || len(cells) < width && r.gap != nil && filled(cells) > 0 {
			return row{}, fmt.Errorf("line %d has %d cells, but the table has %d columns: quote a cell that holds the separator, write NA for one that is missing, or say %s", cut.line, len(cells), width, r.leaveOut(cut.line))
		}
		cut.cells = append(cells, make([]string, max(0, width-len(cells)))...)[:width]
		return cut, nil
	}
}

// leaveOut returns the flags that take a line out of the rows.
func (r *reader) leaveOut(line int) string {
	if slices.ContainsFunc(r.sample, func(above row) bool { return above.line < line && r.isData(above) }) {
		return fmt.Sprintf("-rows %d-%d if the table ends above it", r.start, line-1)
	}
	return fmt.Sprintf("-header %d if that line is the header, or -rows %d if the rows start below it", line, line+1)
}

// find returns the index of the column with this name, or else with this number, counted from 1.
func (r *reader) find(name string) (int, error) {
	places := named(r.names, name)
	if len(places) > 1 {
		return 0, fmt.Errorf("%d columns are named %q: rename all but one, or say -header none and number them", len(places), name)
	} else if len(places) == 1 {
		return places[0], nil
	}
	number, _ := strconv.Atoi(name)
	if number < 1 || number > len(r.names) {
		return 0, fmt.Errorf("there is no column %q: the columns are %s", name, List(r.names, maxListed))
	}
	return number - 1, nil
}

// settings returns the values that name column j.
func (r *reader) settings(all Settings, j int) (values []string) {
	for name, given := range all {
		place, err := r.find(name)
		if name != "" && err == nil && place == j {
			values = append(values, given...)
		}
	}
	return values
}
