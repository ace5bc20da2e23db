package spectrum

import (
	"cmp"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/simd"
)

// mostWaves give office hours to within the noise. Each costs the state-space solver two states.
const mostWaves = 40

// A Wave is a sinusoid in a series.
type Wave struct {
	Period, Variance float64
	Season           float64 // of which it is an overtone, or 0
}

// Waves returns the strongest sinusoids that stand clear of noise: the overtones of some seasons,
// which are ascending, and then any others.
func Waves(times, y, seasons []float64) (waves []Wave) {
	y = detrend(unitRange(times), y)
	for _, season := range seasons {
		for _, w := range overtones(y, times, season) {
			isKnown := func(old Wave) bool { return math.Abs(old.Period/w.Period-1) < 1e-9 }
			if !slices.ContainsFunc(waves, isKnown) {
				waves = append(waves, w)
			}
		}
	}
	waves = append(waves, otherWaves(y, times, waves)...)
	slices.SortStableFunc(waves, func(a, b Wave) int { return cmp.Compare(b.Variance, a.Variance) })
	return waves[:min(len(waves), mostWaves)]
}

// overtones takes them from y. It averages y by phase first, so a last part of a cycle does no harm.
func overtones(y, times []float64, season float64) (waves []Wave) {
	const (
		mostPhases = 2048
		standsOut  = 10 // times the variance by chance, which noise passes in one of 22,000 overtones
	)
	first, rows := slices.Min(times), float64(len(y))
	count := int(min(math.Round((rows-1)*season/(slices.Max(times)-first)), mostPhases))
	if count < 2 {
		return nil
	}
	sums, counts := make([]float64, count), make([]float64, count)
	phaseOf := func(time float64) int {
		return int(math.Round(math.Mod((time-first)/season, 1)*float64(count))) % count
	}
	for i, time := range times {
		sums[phaseOf(time)] += y[i]
		counts[phaseOf(time)]++
	}
	for i, time := range times {
		y[i] -= sums[phaseOf(time)] / counts[phaseOf(time)]
	}
	var phases, shape []float64
	for p, sum := range sums {
		if counts[p] > 0 {
			phases = append(phases, float64(p))
			shape = append(shape, sum/counts[p])
		}
	}
	byChance := 2 * simd.Dot(y, y) / max(rows-float64(len(shape)), 1) / rows
	for k := 1.0; 2*k <= float64(len(shape)); k++ {
		if variance := subtractWave(shape, phases, float64(count)/k); variance > standsOut*byChance {
			waves = append(waves, Wave{season / k, variance, season})
		}
	}
	return waves
}

// otherWaves takes the periodogram's peaks from y. Strong ones hide their neighbours, so it then
// looks again.
func otherWaves(y, times []float64, known []Wave) (waves []Wave) {
	const rounds = 3
	for range rounds {
		peaks, span, distinct := spectrum(times, y)
		if !distinct {
			break
		}
		var kept []peak
		for _, p := range peaks {
			// A sinusoid leaks up to 1/(πd) of its amplitude to d cycles away. Noise may treble that.
			leaks := func(q peak) bool { return p.power*math.Pow(p.cycles-q.cycles, 2) < q.power }
			remains := func(w Wave) bool { return math.Abs(span/w.Period-p.cycles) < 1 }
			if len(kept) < mostWaves && !slices.ContainsFunc(kept, leaks) && !slices.ContainsFunc(slices.Concat(known, waves), remains) {
				kept = append(kept, p)
				period := span / (p.cycles + p.offset)
				waves = append(waves, Wave{Period: period, Variance: subtractWave(y, times, period)})
			}
		}
		if kept == nil {
			break
		}
	}
	return waves
}

// subtractWave takes a sinusoid from y, and returns its variance.
func subtractWave(y, times []float64, period float64) (variance float64) {
	wave := make([]float64, len(y))
	for _, phase := range [...]float64{0, 0.5} {
		simd.Affine(wave, times, 1, phase*period/2-times[0])
		simd.SinPi(wave, wave, 2/period)
		if size := simd.Dot(wave, wave); size > 1 { // at two rows to a cycle, one phase is never seen
			amplitude := simd.Dot(y, wave) / size
			simd.AddScaled(y, wave, -amplitude)
			variance += amplitude * amplitude * size / float64(len(y))
		}
	}
	return variance
}
