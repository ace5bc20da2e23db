package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxListed is the most column names that a message lists.
const maxListed = 100

// isMissing reports whether a cell is a usual way to write no value.
func isMissing(cell string) bool {
	if cell != "" && '0' <= cell[0] && cell[0] <= '9' { // spares most cells the copy below
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "-", "--", "–", "—", "?", ".",
		"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

func isPresent(cell string) bool { return !isMissing(cell) }

// isValue reports whether the cell is a number or a date, in any spelling.
func isValue(cell string) bool { return isNumber(cell) || isDate(cell) }

func isWord(cell string) bool { return isPresent(cell) && !isValue(cell) }

func count[T any](s []T, is func(T) bool) (n int) {
	for _, v := range s {
		if is(v) {
			n++
		}
	}
	return n
}

func filled(cells []string) int { return count(cells, func(c string) bool { return c != "" }) }

// column returns cell j of the rows that have one.
func column(rows []row, j int) []string {
	cells := make([]string, 0, len(rows))
	for _, r := range rows {
		if j < len(r.cells) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

// fold returns what is left of a category without its letter case and spacing.
func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

var squeezer = strings.NewReplacer(" ", "", "_", "", "#", "")

// named returns the places of a name: as it is, or else in any letter case and spacing.
func named(names []string, name string) (places []int) {
	isExact := slices.Contains(names, name)
	for j, other := range names {
		if other == name || !isExact && squeezer.Replace(fold(other)) == squeezer.Replace(fold(name)) {
			places = append(places, j)
		}
	}
	return places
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
