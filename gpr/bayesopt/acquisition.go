package bayesopt

import (
	"context"
	"math"
	"slices"
)

// referenceMargin puts the hypervolume's reference point beyond the worst of the front, by
// this share of its extent. With less the front is slow to lengthen, and with more to fill.
const referenceMargin = 0.3

// An acquisition scores a point by the log of the hypervolume that measuring it is expected
// to add to a front, times the probability that it meets the constraints. With one objective
// that is the expected improvement, and with no front it is the probability alone.
type acquisition struct {
	cursors    []*cursor // for each outcome
	objectives int
	boxes      []box     // the region of improvement, in targets
	logSlopes  []float64 // for each box, its volume in the objectives over that in the targets

	beliefs, slopes []belief  // for each outcome, at the point being scored
	deviations      []float64 // for each objective: see update
	term, total     []side    // likewise, of one box and of their sum
}

func newAcquisition(processes []*process, front []contender, objectives int) *acquisition {
	a := &acquisition{
		objectives: objectives,
		beliefs:    make([]belief, len(processes)),
		slopes:     make([]belief, len(processes)),
		deviations: make([]float64, objectives),
		term:       make([]side, objectives),
		total:      make([]side, objectives),
	}
	for _, p := range processes {
		a.cursors = append(a.cursors, newCursor(p))
	}
	if front == nil {
		return a
	}
	if objectives == 1 {
		a.cursors[0].sharing = processes[0].sharing(front[0].row)
	}
	ideal, reference, floor := slices.Clone(front[0].values), slices.Clone(front[0].values), make([]float64, objectives)
	for k := range objectives {
		for _, c := range front {
			ideal[k] = min(ideal[k], c.values[k])
			reference[k] = max(reference[k], c.values[k])
		}
		margin := referenceMargin * max(reference[k]-ideal[k], processes[k].spread)
		reference[k] += margin
		floor[k] = ideal[k] - margin
	}
	a.boxes = undominated(front, floor, reference)
	a.logSlopes = make([]float64, len(a.boxes))
	for i, b := range a.boxes {
		for k := range objectives {
			middle := (max(b.low[k], ideal[k]) + b.high[k]) / 2
			a.logSlopes[i] += processes[k].scale.logSlope(middle)
		}
	}
	return a
}

// scores returns that of each point.
func (a *acquisition) scores(ctx context.Context, points [][]float64) ([]float64, error) {
	byOutcome := make([][]belief, len(a.cursors))
	for k, c := range a.cursors {
		var err error
		if byOutcome[k], err = c.beliefs(ctx, points, c.sharing); err != nil {
			return nil, err
		}
	}
	scores := make([]float64, len(points))
	for i := range points {
		for k := range a.beliefs {
			a.beliefs[k] = byOutcome[k][i]
		}
		scores[i] = a.score()
	}
	return scores, nil
}

// scoreAt returns that of one point, and sets its gradient.
func (a *acquisition) scoreAt(u, grad []float64) float64 {
	for k, c := range a.cursors {
		a.beliefs[k] = c.moveTo(u)
	}
	score := a.score()
	clear(grad)
	for k, c := range a.cursors {
		c.addGradient(grad, u, a.slopes[k])
	}
	return score
}

// score returns that of a.beliefs, and sets a.slopes to its derivatives.
func (a *acquisition) score() (score float64) {
	if a.boxes != nil {
		score = a.logVolume()
	}
	for k := a.objectives; k < len(a.beliefs); k++ {
		b := a.beliefs[k]
		deviation := math.Sqrt(b.variance)
		z := -b.mean / deviation
		value, slope := logCDF(z)
		score += value
		a.slopes[k] = belief{mean: -slope / deviation, variance: -slope * z / (2 * b.variance)}
	}
	return score
}

// logVolume sums over the boxes. The objectives are independent, so the expected volume
// in each is a product of expected sides.
func (a *acquisition) logVolume() float64 {
	for k := range a.objectives {
		a.deviations[k], a.slopes[k] = update(a.beliefs[k], a.cursors[k].noise)
	}
	clear(a.total)
	top, mass := math.Inf(-1), 0.0 // the sum so far is mass·exp(top), which cannot underflow
	for i, b := range a.boxes {
		logTerm := a.logSlopes[i]
		for k := range a.term {
			a.term[k] = logSide(b.low[k], b.high[k], a.beliefs[k].mean, a.deviations[k])
			logTerm += a.term[k].value
		}
		if math.IsInf(logTerm, -1) {
			continue
		}
		kept, added := 1.0, 1.0
		if logTerm > top {
			kept = math.Exp(top - logTerm)
			top = logTerm
		} else {
			added = math.Exp(logTerm - top)
		}
		mass = kept*mass + added
		for k, t := range a.term {
			a.total[k].byMean = kept*a.total[k].byMean + added*t.byMean
			a.total[k].byDeviation = kept*a.total[k].byDeviation + added*t.byDeviation
		}
	}
	for k, t := range a.total {
		a.slopes[k].mean = t.byMean / mass
		a.slopes[k].variance *= t.byDeviation / mass
		a.slopes[k].shared *= t.byDeviation / mass
	}
	return top + math.Log(mass)
}

// update returns the standard deviation of the change that one measurement would make to
// a point's mean less the incumbent's, with its derivatives. Without noise it is that of the
// function. With noise it is small wherever a measurement could hardly change which is ahead.
func update(b belief, noise float64) (deviation float64, slopes belief) {
	measurement := math.Sqrt(b.variance + noise)
	signed := (b.variance - b.shared) / measurement
	sign := math.Copysign(1, signed)
	slopes.variance = sign * (1 - signed/(2*measurement)) / measurement
	slopes.shared = -sign / measurement
	return max(math.Abs(signed), leastVariance*measurement), slopes // never 0, since it divides
}
