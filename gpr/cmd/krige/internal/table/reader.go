// Package table reads delimited text as people save it, and turns its numbers,
// dates and categories into a model's inputs.
//
// A Reader finds the separator and the header from the head of a file, and then
// yields rows of text. Learn reads all of them to make a Schema, which later
// encodes the rows of other files one at a time.
package table

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The head of a file, which settles its shape, ends at either of these.
const headLines, headBytes = 1000, 1 << 20

// Hints settle what a file leaves ambiguous. The zero value gives none.
type Hints struct {
	Decimal byte  // '.' or ','
	Order   Order // of the day and the month
}

// A Row is the cells of a record, without surrounding spaces.
type Row struct {
	Line  int
	Cells []string
}

// A Reader yields the rows of a table, in fixed memory.
type Reader struct {
	Names []string // from the header, or else column1, column2 and so on

	shape
	hints Hints
	csv   *csv.Reader
	head  []Row // a copy of the first rows of data
}

// NewReader reads the head of a table.
func NewReader(in io.Reader, hints Hints) (*Reader, error) {
	source := newLines(in)
	var head []string
	for texts, size := 0, 0; texts < headLines && size < headBytes; {
		line, err := source.next()
		if err == io.EOF {
			break
		} else if err != nil {
			return nil, err
		}
		if head, size = append(head, line), size+len(line)+1; line != "" {
			texts++
		}
	}
	r := &Reader{shape: findShape(head, source.caption), hints: hints}
	if r.score == 0 {
		return nil, errors.New("there is no table in it")
	}
	clear(head[:r.start-1])
	r.csv, r.head = r.open(head, source), r.sample(head, headLines)
	r.Names = make([]string, max(len(r.header), len(r.valued)))
	copy(r.Names, r.header)
	for j, name := range r.Names {
		r.Names[j] = cmp.Or(strings.Join(strings.Fields(name), " "), defaultName(j))
	}
	return r, nil
}

func defaultName(j int) string { return "column" + strconv.Itoa(j+1) }

// Read returns the next row, with a cell for each name, or io.EOF.
func (r *Reader) Read() (Row, error) {
	for {
		row, err := nextRow(r.csv)
		if err != nil {
			if bad := new(csv.ParseError); errors.As(err, &bad) {
				err = fmt.Errorf(`line %d has a stray or unclosed quote: write 5" pipe as "5"" pipe"`, bad.StartLine)
			}
			return Row{}, err
		}
		cells, width := row.Cells, len(r.Names)
		if strings.HasPrefix(cells[0], "#") && !isMissing(cells[0]) && (r.valued[0] || len(cells) != width) {
			continue // a comment, since it cannot be a category
		}
		// Between aligned columns, nothing tells which cell a short row lacks.
		if len(cells) > width && filled(cells[width:]) > 0 || len(cells) < width && r.tidy != nil {
			return Row{}, fmt.Errorf("line %d has %d cells, but the table has %d columns: quote a cell that holds the separator, and write NA for one that is missing", row.Line, len(cells), width)
		}
		row.Cells = append(cells, make([]string, max(0, width-len(cells)))...)[:width]
		return row, nil
	}
}

// headCells returns column j of the first rows.
func (r *Reader) headCells(j int) (cells []string) {
	for _, row := range r.head {
		if j < len(row.Cells) {
			cells = append(cells, row.Cells[j])
		}
	}
	return cells
}

// Find returns the index of the column with this name, whatever its letter case
// and spaces, or else with this number, counted from 1.
func (r *Reader) Find(name string) (int, error) {
	squeeze := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ToLower(s), func(c rune) bool { return unicode.IsSpace(c) || c == '_' || c == '#' }), "")
	}
	for _, same := range []func(string) bool{
		func(s string) bool { return s == name },
		func(s string) bool { return squeeze(s) == squeeze(name) },
	} {
		if n := count(r.Names, same); n > 1 {
			return 0, fmt.Errorf("%d columns are named %q: rename all but one", n, name)
		} else if n == 1 {
			return slices.IndexFunc(r.Names, same), nil
		}
	}
	if n, err := strconv.Atoi(name); err == nil && 1 <= n && n <= len(r.Names) {
		return n - 1, nil
	}
	return 0, fmt.Errorf("there is no column %q: the columns are %s", name, List(r.Names, 100))
}

// List quotes up to limit names for a message.
func List(names []string, limit int) string {
	var quoted []string
	for _, name := range names[:min(limit, len(names))] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(names)-limit)
	}
	return strings.Join(quoted, ", ")
}

// cellError gives err its place in the file.
func (r *Reader) cellError(line, j int, err error) error {
	return fmt.Errorf("line %d, column %d (%q): %w", line, j+1, r.Names[j], err)
}
