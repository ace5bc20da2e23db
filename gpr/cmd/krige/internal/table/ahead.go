package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	daysPerMonth = 365.2425 / 12
	maxAhead     = 100_000_000 // steps
	maxSpan      = 1e6         // days, which keeps a year to four digits
)

// A stride is a length along a series: whole months, or else the column's own
// units, which for dates are days.
type stride struct {
	months int
	units  float64
}

func (s stride) length() float64 { return s.units + float64(s.months)*daysPerMonth }

var (
	spanDays = map[string]float64{
		"s": 1.0 / secondsPerDay, "sec": 1.0 / secondsPerDay, "second": 1.0 / secondsPerDay, "min": 1.0 / 1440, "minute": 1.0 / 1440,
		"h": 1.0 / 24, "hour": 1.0 / 24, "d": 1, "day": 1, "w": 7, "week": 7,
	}
	spanMonths = map[string]float64{"mo": 1, "month": 1, "q": 3, "quarter": 3, "y": 12, "year": 12}
)

func (c Column) parseStride(text string) (stride, error) {
	if c.Kind == Number {
		v, ok := parseFloat(text)
		if !ok || v <= 0 {
			return stride{}, fmt.Errorf("%q is not a positive number: column %q holds numbers, so give a span in its own units", text, c.Name)
		}
		return stride{units: v}, nil
	}
	unit := strings.TrimLeft(text, "0123456789.")
	v, _ := parseFloat(strings.TrimSuffix(text, unit))
	unit = cmp.Or(strings.TrimSuffix(fold(unit), "s"), fold(unit)) // without a plural's s
	months := v * spanMonths[unit]
	days := v*spanDays[unit] + months*daysPerMonth
	switch {
	case days <= 0 || days >= maxSpan:
		return stride{}, fmt.Errorf("%q is not a span of time such as 90s, 30min, 12h, 10d, 6w, 3mo or 2y", text)
	case months >= 1 && months == math.Round(months):
		return stride{months: int(months)}, nil
	}
	return stride{units: days}, nil
}

// usualStride returns the median gap between sorted, distinct values.
func (c Column) usualStride(values []float64) stride {
	gaps := steps(values)
	slices.Sort(gaps)
	gap := gaps[(len(gaps)-1)/2]
	if c.Kind == Number {
		return stride{units: gap}
	}
	// Four weeks is no month, although February is 28 days.
	weekly := gaps[len(gaps)*3/4] == gap && math.Mod(gap, 7) == 0 && Time(values[0]).Day() != Time(values[1]).Day()
	months := math.Round(gap / daysPerMonth)
	if months >= 1 && math.Abs(gap-months*daysPerMonth) < 3 && !weekly {
		return stride{months: int(months)}
	}
	return stride{units: math.Round(gap*secondsPerDay*1e3) / (secondsPerDay * 1e3)}
}

// after returns the time n strides after t. Months keep their day where they
// have it, or their last day if monthEnd is set.
func (s stride) after(t time.Time, n int, monthEnd bool) time.Time {
	if s.months == 0 {
		return Time(Days(t) + float64(n)*s.units).In(t.Location())
	}
	first := t.AddDate(0, 0, 1-t.Day()).AddDate(0, n*s.months, 0)
	day := first.AddDate(0, 1, -1).Day()
	if !monthEnd {
		day = min(day, t.Day())
	}
	return first.AddDate(0, 0, day-1)
}

// Series returns the index of the only input that is not categories, or -1.
func (s Schema) Series() int {
	isOrdered := func(c Column) bool { return c.Kind != Category }
	if count(s.Inputs, isOrdered) != 1 {
		return -1
	}
	return slices.IndexFunc(s.Inputs, isOrdered)
}

// Ahead returns the rows that continue a Series for a span, given the values of
// each input so far. Each step has a row for each combination of categories that
// was seen. An empty step is the series' usual one.
func (s Schema) Ahead(values [][]float64, span, step string) (Source, error) {
	series := s.Series()
	last, at, err := s.Inputs[series].continuation(values[series], span, step)
	if err != nil {
		return nil, err
	}
	groups := make([]int, len(values[series])) // a row of each
	for i := range groups {
		groups[i] = i
	}
	compare := func(a, b int) (order int) {
		for k := 0; k < len(values) && order == 0; k++ {
			if k != series {
				order = cmp.Compare(values[k][a], values[k][b])
			}
		}
		return order
	}
	slices.SortFunc(groups, compare)
	groups = slices.CompactFunc(groups, func(a, b int) bool { return compare(a, b) == 0 })
	done := 0
	return func(x []float64) (text []string, err error) {
		n, group := 1+done/len(groups), groups[done%len(groups)]
		if n > last {
			return nil, io.EOF
		}
		done++
		for k, c := range s.Inputs {
			v := values[k][group]
			if k == series {
				var cells string
				v, cells = at(n)
				text = append(text, strings.Split(cells, "\t")...)
			} else {
				text = append(text, c.Categories[int(v)])
			}
			x = c.Encode(x, v)
		}
		return text, nil
	}, nil
}

// A stepper returns the value n steps past the end of a series, and its text. A
// tab parts a date from the time of day, if that has a column of its own.
type stepper func(n int) (float64, string)

// continuation returns the number of steps in a span.
func (c Column) continuation(values []float64, span, step string) (int, stepper, error) {
	values = distinct(values)
	whole, err := c.parseStride(span)
	if err != nil {
		return 0, nil, fmt.Errorf("-ahead: %w", err)
	}
	var each stride
	if step != "" {
		if each, err = c.parseStride(step); err != nil {
			return 0, nil, fmt.Errorf("-step: %w", err)
		}
	} else if len(values) > 1 {
		each = c.usualStride(values)
	}
	if each.length() == 0 {
		return 0, nil, errors.New("the series has no usual step: give one with -step")
	}
	at := numbersAfter(values[len(values)-1], each)
	rows := whole.length() / each.length()
	if c.Kind == Date {
		written, _ := c.dateFormat().readTime(c.Last)
		last := Time(values[len(values)-1]).In(written.Location())
		monthEnd := last.AddDate(0, 0, 1).Day() == 1 && (last.Day() == 31 || Time(values[max(0, len(values)-2)]).Day() != last.Day())
		at = c.datesAfter(last, each, monthEnd)
		if each.months == 0 {
			rows = (Days(whole.after(last, 1, monthEnd)) - Days(last)) / each.units
		}
	}
	// The slack forgives a step that was rounded, such as 0.0834 for a twelfth.
	rows = math.Floor(rows + 0.25)
	if rows < 1 || rows > maxAhead {
		return 0, nil, fmt.Errorf("-ahead %s is %.0f steps, and must be from 1 to %d: change it or -step", span, rows, maxAhead)
	}
	return int(rows), at, nil
}

// numbersAfter rounds away the error of adding steps, but no part of a step.
func numbersAfter(last float64, each stride) stepper {
	decimals := max(0, 6-int(math.Floor(math.Log10(each.length()))))
	return func(n int) (float64, string) {
		v, _ := parseFloat(strconv.FormatFloat(last+float64(n)*each.units, 'f', decimals, 64))
		return v, FormatNumber(v)
	}
}

// datesAfter writes dates as the column did, unless that would hide part of a step.
func (c Column) datesAfter(last time.Time, each stride, monthEnd bool) stepper {
	layouts := []string{c.Layout, time.DateOnly, time.DateTime, time.RFC3339Nano}
	if c.Clock != nil {
		layouts = []string{c.Layout + "\t" + c.Clock.Layout, time.DateOnly + "\t15:04:05.999"}
	}
	keeps := func(layout string, n int) bool {
		t := each.after(last, n, monthEnd)
		again, _ := (&format{layout: layout, horizon: c.Horizon}).readTime(formatTime(layout, t))
		return again.Equal(t)
	}
	for len(layouts) > 1 && !(keeps(layouts[0], 1) && keeps(layouts[0], 2)) {
		layouts = layouts[1:]
	}
	return func(n int) (float64, string) {
		t := each.after(last, n, monthEnd)
		return Days(t), formatTime(layouts[0], t)
	}
}
