package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An Order says which comes first in a date such as 03/04/2025. "" is unknown.
type Order string

const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

const secondsPerDay = 24 * 60 * 60

// Days returns the days from 1970-01-01 00:00 UTC to t, which is how a model sees it.
func Days(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsPerDay
}

// Time undoes Days, to the millisecond.
func Time(days float64) time.Time {
	return time.UnixMilli(int64(math.Round(days * secondsPerDay * 1e3))).UTC()
}

// compact is also a number, so it is a date only where a whole column is.
const compact = "20060102"

// calendars are the layouts of a date, by the order that they assume. Padded
// ones come first, so that the first to match also writes dates the same way.
var calendars = map[Order][]string{
	"": {"2006-01-02", "2006-1-2", "2006/01/02", "2006/1/2", "2006.01.02", "2006-01", "2006/01", "2006-1", "2006M01", "01/2006", "1/2006", "01-2006", compact,
		"02.01.2006", "2.1.2006", "02.01.06", "02 Jan 2006", "2 Jan 2006", "02 January 2006", "2 January 2006", "02-Jan-2006", "2-Jan-2006", "02-Jan-06", "2-Jan-06", "02Jan2006", "02/Jan/2006", "2006-Jan-02",
		"Jan 02, 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Jan 2006", "January 2006", "Jan-2006", "Jan-06", "2006 Jan", "2006-Jan",
		"Mon, 02 Jan 2006", "Mon, 2 Jan 2006", "Mon 2 Jan 2006", "Mon Jan 2 2006", "Monday, January 2, 2006", "Monday, 2 January 2006", "2006年1月2日",
		"2006Q1", "2006-Q1", "2006 Q1", "Q1 2006", ""},
	DayFirst:   {"02/01/2006", "2/1/2006", "02-01-2006", "2-1-2006", "02/01/06", "2/1/06"},
	MonthFirst: {"01/02/2006", "1/2/2006", "01-02-2006", "1-2-2006", "01/02/06", "1/2/06"},
}

// clocks are the layouts of a time of day.
var clocks = func() (layouts []string) {
	for _, clock := range []string{"15:04:05.000", "15:04:05.999999999", "15:04", "3:04:05 PM", "3:04 PM", "3:04PM", "3:04:05 pm", "3:04 pm", "3:04pm"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"} {
			layouts = append(layouts, clock+zone)
		}
	}
	return layouts
}()

var withClock = regexp.MustCompile(`^(.*?)(^|T|,? +)(\d\d?:\d\d.*)$`)

// parseTime never consults the local time zone: a time without one is UTC. After
// a Q, what package time takes for the month is a quarter.
func parseTime(layout, text string) (time.Time, bool) {
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err == nil && strings.Contains(layout, "Q") {
		return t.AddDate(0, 2*int(t.Month()-1), 0), t.Month() <= 4
	}
	return t, err == nil
}

func formatTime(layout string, t time.Time) string {
	if strings.Contains(layout, "Q") {
		t = time.Date(t.Year(), (t.Month()+2)/3, 1, 0, 0, 0, 0, time.UTC)
	}
	return t.Format(layout)
}

// findLayout returns the layout of a cell among the calendars of one order, or "".
func findLayout(cell string, order Order) string {
	if len(cell) > 64 || !strings.ContainsAny(cell, "0123456789") {
		return ""
	}
	date, rest := cell, ""
	if parts := withClock.FindStringSubmatch(cell); parts != nil {
		i := slices.IndexFunc(clocks, func(layout string) bool { _, ok := parseTime(layout, parts[3]); return ok })
		if i < 0 {
			return ""
		}
		date, rest = parts[1], parts[2]+clocks[i]
	}
	for _, layout := range calendars[order] {
		if _, ok := parseTime(layout, date); ok {
			return layout + rest
		}
	}
	return ""
}

func isDate(cell string) bool {
	return findLayout(cell, "") != "" || findLayout(cell, DayFirst) != "" || findLayout(cell, MonthFirst) != ""
}

func isCompactDate(cell string) bool {
	t, ok := parseTime(compact, cell)
	return ok && 1800 <= t.Year() && t.Year() < 2200
}

// findOrder returns the order of the first cell that allows only one, or "".
func findOrder(cells []string) Order {
	var free dateParser // has no order, so it skips the cells that need none
	for _, cell := range cells {
		if _, err := free.parse(cell); err == nil {
			continue
		}
		if day, month := findLayout(cell, DayFirst) != "", findLayout(cell, MonthFirst) != ""; day && !month {
			return DayFirst
		} else if month && !day {
			return MonthFirst
		}
	}
	return ""
}

// A dateParser reads the dates of one column. It tries the last layout first.
type dateParser struct {
	order  Order
	layout string
}

func (p *dateParser) parse(cell string) (time.Time, error) {
	if t, ok := parseTime(p.layout, cell); ok && p.layout != "" {
		return t, nil
	}
	for _, order := range []Order{"", p.order} {
		layout := findLayout(cell, order)
		if t, ok := parseTime(layout, cell); ok && layout != "" {
			p.layout = layout
			return t, nil
		}
	}
	switch {
	case !isDate(cell):
		return time.Time{}, fmt.Errorf("%q is not a date such as 2025-03-31 or 2025-03-31 14:30", cell)
	case p.order == "":
		return time.Time{}, fmt.Errorf("%q is ambiguous, as no date shows whether the day or the month comes first: say -dates dmy or -dates mdy", cell)
	}
	return time.Time{}, fmt.Errorf("%q is not a date in the order %s, which this column is read in", cell, p.order)
}

// writingLayout returns the layout of cells[i], unless another cell shows that
// the column has a time of day, or that its days and months are not padded.
func writingLayout(cells []string, i int, order Order) string {
	p := dateParser{order: order}
	for _, cell := range append([]string{cells[i]}, cells[:min(len(cells), headLines)]...) {
		kept := p.layout
		if _, err := p.parse(cell); err == nil && strings.Contains(kept, ":") && !strings.Contains(p.layout, ":") {
			p.layout = kept
		}
	}
	return p.layout
}
