package search

import "time"

// Every number that steers the search is here.
const (
	// clearly is the merit that it takes to displace Fit's model, or to add a season:
	// odds of 20 to 1.
	clearly = 3
	// beyondChance is the t statistic at the same odds, on one side.
	beyondChance = 1.645
	// worseRMSE rules a candidate out even so. A few huge misses can pass the t-test,
	// since they swell its scatter too.
	worseRMSE = 1.1

	// Neighbours judge on judgedRows. Of those, scatteredRows show how a candidate fills the
	// larger gaps, where a kernel that is too smooth errs most.
	judgedRows, scatteredRows = 8192, 2048
	// Each term or warp then costs partCost a row, or 2% of the error. With so many rows any
	// gain is beyond chance, but one under that does not repay a model that is twice as slow.
	partCost = 0.02

	// Up to mapColumns may be a map's, and all of them turn. In a wider table, up to mostDirections do,
	// and more than one only if there are rowsPerAngle.
	mapColumns, mostDirections, rowsPerAngle = 3, 3, 10
	// None does with under rowsPerTurned for each column, or unless glanceBudget evaluations gain
	// glanceGain a row, which is a tenth of the error.
	rowsPerTurned, glanceBudget, glanceGain = 5, 15, 0.1

	// warpRounds is how often the warp of y and the kernel are learned in turn, for as
	// long as each gains warpGain. They settle in one or two.
	warpRounds, warpGain = 3, 1
	// The warps that are scanned act as the log of the distance from a point beyond y.
	// That distance starts at farthestOffset ranges of y, which is nearly straight, and
	// halves offsetSteps times, to a log of 500 to 1.
	farthestOffset, offsetSteps = 4, 12
	// nearestOffset is in gaps between the extreme value and the next. Any nearer, the
	// point would only pile density on the extreme one.
	nearestOffset = 0.4
	// widthShare of the distance is the warp's width, so that it is a log all through y.
	widthShare = 0.25

	// A pile is at least pileRows, and pileShare of all, at the least or the greatest y. It is also
	// pileRatio times the rows at any value between, so that rounding makes none.
	pileRows, pileShare, pileRatio = 5, 0.02, 2
	// Counts whose median is under smallCount are far from normal, under any warp.
	smallCount = 30
	// Tails that gain evidentGain a row would mislead the rest of the search. Lighter ones, as in
	// real tables, wait for its end.
	evidentGain = 0.2
	// Tails of lightTails degrees of freedom, or more, may be no better than normal ones.
	lightTails = 4
	// Another law may raise the RMSE by lawRMSE, or by more if that could be chance.
	lawRMSE = 1.01

	// A periodic kernel is learned from up to denseSeries rows, or evenSeries if they lie on a
	// grid. Past those, the seasons are sinusoids. Past longSeries, every other kernel has a
	// state-space form, so that the search stays linear in the rows.
	denseSeries, longSeries, evenSeries = 500, 1000, 2500
	// A longer series is searched on at least sampleRows, which settle a few parameters,
	// and on at least one row in thinnestSample.
	sampleRows, thinnestSample = 2048, 64

	// From leastForecast rows, a series is judged by forecasting its last backtestBlocks, each of
	// one row in blockShare.
	leastForecast, backtestBlocks, blockShare = 12, 3, 10

	// Each row then counts backtestWeight times the log of the ratio of two errors. The blocks are few, and
	// more weight would follow their luck.
	backtestWeight = 0.05
	// A structure starts ahead of Fit's model by preference, since that forecasts no trend.
	preference = 15
	// These are the costs of its choices: a season of the calendar, a shift's size, a smooth short term, a log
	// of y, and then its origin. A shift also pays for its place, and any other season for its period.
	seasonCost, shiftCost, smoothCost, logCost, originCost = 4, 12, 5, 1, 4
	// A structure is learned until a step gains under rowPrecision a row.
	rowPrecision = 0.002

	// There are up to mostSeasons, such as a day, a week and a year. Each takes leastSteps, and one
	// that is found must repeat leastCycles times.
	mostSeasons, leastSteps, leastCycles = 3, 1.9, 2
	// On even rows, evenTries are tried at a time. A whole number of steps is a season of its own if a longer one
	// holds it more than mostOvertone times.
	evenTries, mostOvertone = 2, 6.5
	// There are up to mostShifts of the level, each with leastShifted rows on either side.
	mostShifts, leastShifted = 3, 3
	// A log of y is straight within zeroShare of the largest, so that it takes zeros.
	zeroShare = 0.01

	// grace is how long the last solve may keep a caller who has cancelled.
	grace = 700 * time.Millisecond
)
