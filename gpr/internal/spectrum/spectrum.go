// Package spectrum finds the periods of a series, from its periodogram.
package spectrum

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"github.com/krige-go/krige/internal/simd"
)

const (
	MostPeriods   = 4       // that Periods returns; each costs its caller a fit
	mostOvertones = 12      // of one fundamental: a month in a year
	fewestTimes   = 6       // distinct ones, to show a cycle beside the trend's three terms
	oversample    = 4       // frequencies for each cycle over the whole range
	largestFFT    = 1 << 22 // 64 MiB, which resolves half a million cycles
)

// A peak is a local maximum of a periodogram.
type peak struct {
	cycles     float64 // over the whole range
	offset     float64 // from there to the top of a parabola through its neighbours
	power      float64
	prominence float64 // over the median power nearby
}

// Periods returns a few likely periods of y at these times, best first, and
// whether they stand clear of noise. The rows may have any order and spacing. It
// takes O(n log n).
func Periods(times, y []float64) (periods []float64, distinct bool) {
	peaks, span, distinct := spectrum(times, y)
	for _, cycles := range fundamentalsFirst(peaks, distinct) {
		periods = append(periods, span/cycles)
	}
	return periods, distinct
}

// spectrum returns the peaks of y's periodogram, best first, and the times'
// range. If any are distinct from noise, it returns only those.
func spectrum(times, y []float64) (peaks []peak, span float64, distinct bool) {
	sorted := slices.Compact(slices.Sorted(slices.Values(times)))
	span = sorted[len(sorted)-1] - sorted[0]
	if len(sorted) < fewestTimes || math.IsInf(span, 0) {
		return nil, span, false
	}
	u := unitRange(times)
	gaps := sorted[:len(sorted)-1]
	for i := range gaps {
		gaps[i] = sorted[i+1] - sorted[i]
	}
	slices.Sort(gaps)
	// Uneven rows resolve periods down to about twice their smaller gaps.
	const (
		rounding     = 0.01 // of the cycles that even rows resolve
		cyclesPerRow = 8    // is as fine as clustered rows are worth looking
		fitsFFT      = largestFFT/2/oversample - oversample
	)
	smallGap := gaps[len(gaps)/5] // the lowest quintile
	most := min(span/smallGap/2+rounding, cyclesPerRow*float64(len(y)), fitsFFT)
	peaks = findPeaks(periodogram(u, detrend(u, y), most))
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.power*b.prominence, a.power*a.prominence) })

	// Noise makes each power exponential, so its highest is about log(most) times its mean.
	const margin = 2 // which noise passes about one time in seven
	strong := slices.DeleteFunc(slices.Clone(peaks), func(p peak) bool { return p.prominence*math.Ln2 < math.Log(most)+margin })
	if len(strong) > 0 {
		return strong, span, true
	}
	return peaks, span, false
}

// unitRange returns the times, moved and scaled to run from 0 to 1.
func unitRange(times []float64) []float64 {
	low, high := slices.Min(times), slices.Max(times)
	u := make([]float64, len(times))
	for i, time := range times {
		u[i] = (time - low) / (high - low)
	}
	return u
}

// Overtone reports whether one number of cycles is a small multiple of another,
// as far as a periodogram can tell.
func Overtone(high, low float64) bool {
	k := math.Round(high / low)
	return k >= 1 && k <= mostOvertones && math.Abs(high/k-low) < 1.0/oversample
}

// fundamentalsFirst returns the cycles of the best peaks. Overtones of one already
// chosen come last. If the peaks are distinct, a slower one of which the best is an
// overtone comes second.
func fundamentalsFirst(peaks []peak, distinct bool) (chosen []float64) {
	var overtones []float64
	for i, p := range peaks {
		if len(chosen) >= MostPeriods {
			break
		}
		if slices.ContainsFunc(chosen, func(low float64) bool { return Overtone(p.cycles, low) }) {
			overtones = append(overtones, p.cycles)
			continue
		}
		chosen = append(chosen, p.cycles)
		if i == 0 && distinct {
			root := p.cycles
			for _, q := range peaks {
				if Overtone(p.cycles, q.cycles) {
					root = min(root, q.cycles)
				}
			}
			if root < p.cycles {
				chosen = append(chosen, p.cycles/math.Round(p.cycles/root))
			}
		}
	}
	chosen = append(chosen, overtones...)
	return chosen[:min(len(chosen), MostPeriods)]
}

// detrend returns y less its least-squares parabola in u, whose power would hide the peaks.
func detrend(u, y []float64) []float64 {
	columns := [][]float64{make([]float64, len(u)), slices.Clone(u), make([]float64, len(u)), slices.Clone(y)}
	for i, v := range u {
		columns[0][i] = 1
		columns[2][i] = v * v
	}
	for j, basis := range columns[:3] {
		for _, later := range columns[j+1:] {
			if size := simd.Dot(basis, basis); size > 0 {
				simd.AddScaled(later, basis, -simd.Dot(later, basis)/size)
			}
		}
	}
	return columns[3]
}

// periodogram returns |Σ y·exp(2πi·f·u)|² at f = 0, 1/oversample, ... most. It
// shares each y between the two nearest points of a fine grid, and transforms that.
func periodogram(u, y []float64, most float64) []float64 {
	const pointsPerCycle = 8 // at the highest frequency, so that the sharing loses little
	grid := make([]complex128, min(1<<bits.Len(uint(pointsPerCycle*oversample*(most+1))), largestFFT))
	for i, v := range u {
		cell, part := math.Modf(v * float64(len(grid)/oversample))
		grid[int(cell)] += complex(y[i]*(1-part), 0)
		grid[int(cell)+1] += complex(y[i]*part, 0)
	}
	transform(grid)
	power := make([]float64, int(most*oversample)+1)
	for f := range power {
		power[f] = real(grid[f] * cmplx.Conj(grid[f]))
	}
	return power
}

// transform is the radix-2 Fourier transform, in place.
func transform(v []complex128) {
	shift := bits.LeadingZeros(uint(len(v))) + 1
	for i := range v {
		if j := int(bits.Reverse(uint(i)) >> shift); i < j {
			v[i], v[j] = v[j], v[i]
		}
	}
	for half := 1; half < len(v); half *= 2 {
		turn := cmplx.Rect(1, math.Pi/float64(half))
		for first := 0; first < len(v); first += 2 * half {
			for i, w := first, complex(1, 0); i < first+half; i, w = i+1, w*turn {
				t := w * v[i+half]
				v[i], v[i+half] = v[i]+t, v[i]-t
			}
		}
	}
}

// findPeaks returns the maxima of 1.5 cycles or more that are not side lobes.
func findPeaks(power []float64) (peaks []peak) {
	const (
		lobe    = 3 * oversample / 2
		minBand = 16 * oversample // of frequencies, whose median is the noise; a band is also a quarter of its start
	)
	for first := lobe; first < len(power); {
		end := min(first+max(minBand, first/4), len(power))
		band := slices.Sorted(slices.Values(power[max(0, min(first, end-minBand)):end]))
		median := band[len(band)/2]
		for f := first; f < end && median > 0; f++ {
			if power[f] != slices.Max(power[max(lobe, f-lobe):min(f+lobe+1, len(power))]) {
				continue
			}
			p := peak{cycles: float64(f) / oversample, power: power[f], prominence: power[f] / median}
			if f+1 < len(power) && power[f-1] < power[f] {
				p.offset = (power[f+1] - power[f-1]) / (2*power[f] - power[f-1] - power[f+1]) / 2 / oversample
			}
			peaks = append(peaks, p)
		}
		first = end
	}
	return peaks
}
