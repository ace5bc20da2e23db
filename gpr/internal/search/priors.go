package search

// These are the priors of a structure. A share is of the target's variance, and a length is in spans
// of the series or in cycles of a season. Those of the trend, the short term and the noise were tuned
// on half of the M3 and tourism series that docs/performance.md scores.
var (
	levelShare              = guess{1.5, 1}
	trendShare, trendSpans  = guess{0.1, 0.9}, guess{0.4, 1.1}
	lineShare               = guess{0.3, 1.5}
	shortShare, shortCycles = guess{0.02, 3}, guess{0.4, 0.7}
	noiseShare              = guess{0.03, 1.7}

	seasonShare, seasonShape, driftCycles = guess{0.1, 2.5}, guess{0.7, 0.7}, guess{30, 1.2}
	// A sharp shape has detail at a width of about one step.
	sharpShare, sharpWidth = guess{0.01, 2.5}, guess{1, 0.7}
	// A passing shape lasts a few cycles, as weather does in a day's.
	passingShare, passingCycles = guess{0.01, 2.5}, guess{2, 0.7}
	// The periodogram has already measured the waves.
	waveShare, waveSpans = guess{1, 1}, guess{10, 1.5}
)

const (
	// Over levelSpans the level is a random walk, and over lineSpans the line is straight, for any forecast.
	levelSpans, lineSpans = 3, 10
	// With no season, or a very short one, a series counts as usualCycles long.
	usualCycles = 10
	// A season of over sharpSteps may have a sharp shape, and one that is seen manyCycles times a passing one.
	sharpSteps, manyCycles = 20, 20
	// negligible is the share of its usual variance that a term keeps when it is switched off.
	negligible = 1e-3
)
