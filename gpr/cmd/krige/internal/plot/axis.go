package plot

import (
	"math"
	"strconv"
	"time"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// An Axis shows numbers, dates as table.Days, or categories as their indices.
type Axis struct {
	table.Column
	Low, High float64
	Label     func(float64) float64 // if not nil, gives the number that a tick shows
}

// NewAxis returns an axis that covers all the values, with a margin that is
// this share of their range.
func NewAxis(c table.Column, margin float64, values ...[]float64) Axis {
	if c.Kind == table.Category {
		return Axis{Column: c, Low: -0.5, High: float64(c.Width()) - 0.5}
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, part := range values {
		for _, v := range part {
			low, high = min(low, v), max(high, v)
		}
	}
	pad := margin * (high - low)
	if size := math.Abs(low); high-low <= 1e-12*size {
		pad = max(0.5, 1e-6*size)
	}
	return Axis{Column: c, Low: low - pad, High: high + pad}
}

// FromZero returns an axis of numbers from 0 to a little past the greatest value.
func FromZero(name string, values ...[]float64) Axis {
	const margin = 0.05
	a := NewAxis(table.Column{Name: name}, margin, append(values, []float64{0})...)
	a.Low = 0
	return a
}

// Span returns the axis's length.
func (a Axis) Span() float64 { return a.High - a.Low }

// Widen moves both ends out, if the axis is shorter than this.
func (a *Axis) Widen(span float64) {
	pad := max(0, span-a.Span()) / 2
	a.Low -= pad
	a.High += pad
}

// Grid returns n even steps from end to end, or else each category.
func (a Axis) Grid(n int) []float64 {
	low, high := a.Low, a.High
	if a.Kind == table.Category {
		n, low, high = a.Width(), 0, float64(a.Width()-1)
	}
	values := make([]float64, n)
	for i := range values {
		values[i] = low + (high-low)*float64(i)/float64(max(1, n-1))
	}
	return values
}

func (a Axis) share(v float64) float64 { return (v - a.Low) / a.Span() }

type tick struct {
	at   float64
	text string
}

// ticks returns up to about n round values, with their text.
func (a Axis) ticks(n int) (ticks []tick) {
	switch {
	case a.Kind == table.Category:
		for i := 0; i < a.Width(); i += (a.Width() + n - 1) / n {
			ticks = append(ticks, tick{float64(i), a.Categories[i]})
		}
		return ticks
	case a.Kind == table.Date:
		return a.dateTicks(n)
	}
	step := RoundUp(a.Span() / float64(n))
	decimals := -int(math.Floor(math.Log10(step) + 1e-9))
	for i := range n + 1 {
		at := (math.Ceil(a.Low/step) + float64(i)) * step
		v := at
		if a.Label != nil {
			v = a.Label(at)
		}
		text := strconv.FormatFloat(v, 'f', max(0, decimals), 64)
		if v != 0 && (decimals > 5 || decimals < -5) {
			text = strconv.FormatFloat(v, 'g', 1+decimals+int(math.Floor(math.Log10(math.Abs(v))+1e-9)), 64)
		} else if v == 0 {
			text = "0"
		}
		if at <= a.High {
			ticks = append(ticks, tick{at, text})
		}
	}
	return ticks
}

// RoundUp returns the least of 1, 2 and 5 times a power of ten that is v or more.
func RoundUp(v float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(v)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= v {
			return factor * power
		}
	}
	return 10 * power
}

func (a Axis) dateTicks(n int) (ticks []tick) {
	const minute, hour, day = 60, 3600, 86400
	days, first := a.Span()/float64(n), table.Time(a.Low)
	add := func(t time.Time, layout string) {
		if at := table.Days(t); a.Low <= at && at <= a.High {
			ticks = append(ticks, tick{at, t.Format(layout)})
		}
	}
	for _, seconds := range []int{1, 5, 15, 30, minute, 5 * minute, 15 * minute, 30 * minute, hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day, 14 * day} {
		if float64(seconds) < days*day {
			continue
		}
		step := time.Duration(seconds) * time.Second
		for i := range n + 2 {
			t := first.Truncate(step).Add(time.Duration(i) * step)
			switch {
			case t.Unix()%day == 0 && t.Year() > 1: // a time of day alone is in year 0
				add(t, "2 Jan 2006")
			case seconds < minute:
				add(t, time.TimeOnly)
			default:
				add(t, "15:04")
			}
		}
		return ticks
	}
	months, layout := 12*int(max(1, RoundUp(days/365))), "2006"
	for _, m := range []int{6, 3, 2, 1} {
		if days <= 31*float64(m) {
			months, layout = m, "Jan 2006"
		}
	}
	year := first.Year() - first.Year()%max(1, months/12)
	for i := range n + 2 + 12 { // the first year may hold twelve before the axis starts
		add(time.Date(year, time.Month(1+i*months), 1, 0, 0, 0, 0, time.UTC), layout)
	}
	return ticks
}
