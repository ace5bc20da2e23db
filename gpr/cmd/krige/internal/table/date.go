package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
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

// A date's format is an order of its fields, a layout as for strftime, or one of these.
const (
	serial   = "serial" // a spreadsheet's count of days
	fiscal   = "fiscal" // 2010-11, as the first of its two years
	week     = "week"   // 2025-W14
	notDates = "number"
)

var (
	// orders are the formats that an order given for all columns replaces. The
	// first reads only the dates whose spelling shows their order.
	orders = []string{"", "dmy", "mdy", "ymd", "my", "md", "dm", "ym", "%H.%M.%S"}
	// compact are the formats of dates that leave something out, or look like numbers.
	compact = []string{fiscal, week, "%Y%m%d", "%Y%m", "%y%m%d", "%d%m%y", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S",
		"%Y%m%dT%H%M", "%Y%m%dT%H%M%S", "%Y%m%dT%H%M%S%z", "%Y.%m", "%m.%Y"}
)

// IsOrder reports whether a format needs no column to be named with it.
func IsOrder(format string) bool { return format != "" && slices.Contains(orders, format) }

// IsDateFormat reports whether Hints.Dates may hold this format for a column.
func IsDateFormat(format string) bool {
	isLayout := strings.Contains(format, "%") && !strings.Contains(strftime.Replace(format), "%")
	return isLayout || IsOrder(format) || slices.Contains([]string{serial, fiscal, week, notDates}, format)
}

var (
	serialZero = Days(time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC))
	clockZero  = Days(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)) // the day of a time that has no date
	fiscalYear = regexp.MustCompile(`^(\d{4})[-/–](\d\d|\d{4})$`)
	// dateLike spares most words the trial of every format.
	dateLike = regexp.MustCompile(`^[^;|\t]{0,40}(\d[-/.:_ 年]\d|\d{4}|\pL{3}[-/. ]*\d|\d[-/. ]*\pL{3})[^;|\t]{0,40}$`)
	endOfDay = regexp.MustCompile(`(^|[ T])24(:00(:00(\.0+)?)?($|[^:.\d]))`)

	// respell takes out what package time cannot read. The zones are those of
	// RFC 5322 and of the European Union.
	respell = strings.NewReplacer("September", "September", "Sept", "Sep",
		" EST", " -0500", " EDT", " -0400", " CST", " -0600", " CDT", " -0500", " MST", " -0700", " MDT", " -0600", " PST", " -0800", " PDT", " -0700",
		" WET", " +0000", " WEST", " +0100", " CET", " +0100", " CEST", " +0200", " EET", " +0200", " EEST", " +0300")
)

// respelledLetters has one from each word of respell, which is slow to find nothing.
const respelledLetters = "SDE"

// A number is a date only if its year is between these.
const minYear, maxYear = 1800, 2200

// A format is one way to read a column: a decimal mark, or the format of a date.
type format struct {
	name    string
	horizon int    // the latest year that two digits stand for, or 0 for package time's
	layout  string // of the last date that it read, which it tries first
}

func newFormats(horizon int, names ...string) (formats []*format) {
	for _, name := range names {
		formats = append(formats, &format{name: name, horizon: horizon})
	}
	return formats
}

func (f *format) read(cell string) (float64, bool) {
	if f.name == Point || f.name == Comma {
		return parseNumber(cell, f.name)
	}
	t, ok := f.readTime(cell)
	return Days(t), ok
}

func (f *format) readAll(cells []string) []float64 {
	values := make([]float64, len(cells))
	for i, cell := range cells {
		values[i], _ = f.read(cell)
	}
	return values
}

func (f *format) readTime(cell string) (time.Time, bool) {
	switch {
	case f.name == serial:
		days, ok := parseFloat(strings.Replace(cell, ",", ".", 1))
		return Time(serialZero + days), ok && 0 <= days && days < maxSpan
	case f.name == fiscal:
		f.layout = "2006"
		t, ok := parseTime(f.layout, fiscalYear.ReplaceAllString(cell, "$1"))
		return t, ok && fiscalYear.MatchString(cell) && strings.HasSuffix(cell, t.AddDate(1, 0, 0).Format("06"))
	case f.name == week:
		return parseWeek(cell)
	case strings.Contains(cell, "24:00") && endOfDay.MatchString(cell):
		t, ok := f.readTime(endOfDay.ReplaceAllString(cell, "${1}00$2"))
		return t.AddDate(0, 0, 1), ok
	}
	if !strings.Contains(f.name, "%") && strings.ContainsAny(cell, respelledLetters) {
		cell = respell.Replace(cell)
	}
	t, ok := parseTime(f.layout, cell)
	if !ok {
		t, ok = f.readAfresh(cell)
	}
	if f.horizon != 0 && hasShortYear(f.layout) {
		centuries := math.Floor(float64(f.horizon-t.Year()) / 100)
		t = t.AddDate(100*int(centuries), 0, 0)
	}
	isRemote := strings.Contains(f.layout, "2006") && (t.Year() < minYear || t.Year() >= maxYear)
	return t, ok && !(isRemote && isNumber(cell))
}

// readAfresh finds the cell's layout, and keeps it if it works.
func (f *format) readAfresh(cell string) (time.Time, bool) {
	layout := strftime.Replace(f.name)
	switch {
	case isNumber(cell): // takes a layout to the letter, and no order
	case strings.Contains(f.name, "%"):
		layout = firstLayout([]string{layout, unpad.Replace(layout)}, cell)
	default:
		layout = findLayout(cell, f.name)
	}
	t, ok := parseTime(layout, cell)
	if ok {
		f.layout = layout
	}
	return t, ok
}

// parseWeek returns the Monday of an ISO week. The first week holds 4 January.
func parseWeek(cell string) (time.Time, bool) {
	var year, n int
	_, err := fmt.Sscanf(strings.Replace(cell, "-", "", 1), "%4dW%2d\n", &year, &n)
	t := time.Date(year, 1, 4+7*(n-1), 0, 0, 0, 0, time.UTC)
	_, actual := t.ISOWeek()
	sinceMonday := int(t.Weekday()+6) % 7
	return t.AddDate(0, 0, -sinceMonday), err == nil && actual == n
}

func isDate(cell string) bool { return dateLike.MatchString(cell) && firstFormat(cell, 0) != nil }

// firstFormat returns the first that reads a date, or nil.
func firstFormat(cell string, horizon int) *format {
	for _, f := range newFormats(horizon, slices.Concat(orders, compact)...) {
		_, ok := f.readTime(cell)
		if ok {
			return f
		}
	}
	return nil
}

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

func hasShortYear(layout string) bool {
	return strings.Contains(layout, "06") && !strings.Contains(layout, "2006")
}

// findHorizon returns the latest year that two digits stand for. It puts the
// century's break in the middle of the years that the dates do not use, so that
// they make the shortest run, and ends that run before 2050, as X.509 does.
func findHorizon(dates []float64) int {
	var years []float64
	for _, days := range dates {
		years = append(years, float64(1950+(Time(days).Year()+50)%100))
	}
	years = distinct(years)
	gaps := steps(append(years, years[0]+100))
	widest := slices.Index(gaps, slices.Max(gaps))
	return int(years[widest] + gaps[widest]/2)
}

// readsLike reports whether f would read a cell as another just has. Every order reads
// 2025-03-31 by the same layout.
func (f *format) readsLike(other *format) bool {
	areOrders := slices.Contains(orders, f.name) && slices.Contains(orders, other.name)
	return f.layout == other.layout && f.horizon == other.horizon && areOrders
}
