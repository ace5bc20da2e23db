package spectrum

import (
	"math"
	"slices"

	"github.com/krige-go/krige/internal/simd"
)

// calendarSteps are the seasons of data by quarters, days, months, hours, weeks and so on. They
// are far likelier than any other number.
var calendarSteps = []int{4, 7, 12, 24, 48, 52, 96, 144, 168, 288, 336, 365, 672, 1008, 1440, 2016, 10080}

// InCalendar reports whether a number of steps is one of those.
func InCalendar(steps int) bool { return slices.Contains(calendarSteps, steps) }

// CalendarSteps returns the one that a periodogram could not tell from so many cycles over so many
// steps, or 0.
func CalendarSteps(cycles, steps float64) int {
	for _, period := range calendarSteps {
		if math.Abs(cycles-steps/float64(period)) < 1.0/oversample {
			return period
		}
	}
	return 0
}

// CalendarSeasons returns the longest two of those at which the periodogram has a distinct peak, such
// as a day and a week.
func CalendarSeasons(times, y []float64, step float64) (seasons []float64) {
	peaks, span, distinct := spectrum(times, y)
	for _, p := range peaks {
		if steps := CalendarSteps(p.cycles+p.offset, span/step); distinct && steps > 0 {
			seasons = append(seasons, float64(steps)*step)
		}
	}
	slices.Sort(seasons)
	return seasons[max(len(seasons)-2, 0):]
}

// Repeat returns the number of steps after which some standardised residuals of an even series
// repeat most clearly, or 0 if none stands out. Unlike a periodogram, it sees a season of any shape
// whole. Its score is the sum of the products at each multiple of the lag, in standard errors.
func Repeat(residuals []float64) (steps int) {
	const (
		outlying = 3   // standard deviations, past which a spike has no more say
		calendar = 2.5 // is added to the score of those steps
		least    = 4.5 // since noise reaches 3 somewhere, and the products are not quite independent
	)
	n := len(residuals)
	held := make([]float64, n)
	unit := math.Sqrt(simd.Dot(residuals, residuals) / float64(n))
	for i, r := range residuals {
		held[i] = min(max(r/unit, -outlying), outlying)
	}
	variance := simd.Dot(held, held) / float64(n)
	products := make([]float64, n)
	for lag := range products {
		products[lag] = simd.Dot(held[lag:], held[:n-lag]) / variance
	}
	best := least
	for period := 2; 2*period <= n; period++ {
		var sum, pairs float64
		for lag := period; lag < n; lag += period {
			sum += products[lag]
			pairs += float64(n - lag)
		}
		score := sum / math.Sqrt(pairs)
		if InCalendar(period) {
			score += calendar
		}
		if score > best {
			steps, best = period, score
		}
	}
	return steps
}
