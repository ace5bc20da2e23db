package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/model"
)

// This file finds the shifts in the level of a series.

// addShifts adds a step to the mean where the residuals call most for one, for as long as that gains.
func (s *search) addShifts(ctx context.Context, best *Candidate) *Candidate {
	for range mostShifts {
		f := best.form
		shift, found := s.likeliestShift(ctx, best)
		if !found {
			break
		}
		f.effects = append(slices.Clip(f.effects), shift)
		next := s.better(ctx, f, best, best)
		if next == best {
			break
		}
		best = s.switchScale(ctx, next) // which the shift may have decided
	}
	return best
}

// likeliestShift reports whether the likeliest stands out by enough to repay its cost. If it lies
// between two runs of a sample, all the rows from one to the other say where.
func (s *search) likeliestShift(ctx context.Context, c *Candidate) (_ data.Effect, found bool) {
	const margin = 32 // rows of each run
	if s.All.Mean.Basis != data.Constant || len(c.weights) <= 2*leastShifted {
		return data.Effect{}, false
	}
	times := data.Column(s.judged.Rows.X, s.time.column)
	afterGap := func(row int) bool { return times[row]-times[row-1] > margin*s.time.step }
	row, gain := steepestStep(c.weights, func(row int) bool { return !afterGap(row) })
	if other, across := steepestStep(c.weights, afterGap); across > gain { // the level wanders further there
		row, gain = other, across
	}
	found = gain > s.costOfShift()/2
	if found && len(times) < s.Distinct.Rows.Len() {
		around := s.between(times[max(row-margin, 0)], times[min(row+margin, len(times)-1)])
		m, err := c.Model(ctx, around)
		if err != nil {
			return data.Effect{}, false
		}
		weights, _, err := m.Weights(ctx)
		if err != nil {
			return data.Effect{}, false
		}
		row, _ = steepestStep(weights, func(int) bool { return true })
		times = data.Column(around.Rows.X, s.time.column)
	}
	return data.Effect{Column: s.time.column, Step: true, At: (times[row-1] + times[row]) / 2}, found
}

// between returns the rows from one time to another, in order.
func (s *search) between(from, to float64) model.Spec {
	var rows []int
	for i, time := range data.Column(s.Distinct.Rows.X, s.time.column) {
		if from <= time && time <= to {
			rows = append(rows, i)
		}
	}
	some := s.Distinct.Subset(rows)
	return some.Subset(s.time.order(some.Rows))
}

// steepestStep uses that a step's slope in the log likelihood is the sum of the weights before it. Of
// the steps before some rows, it returns the steepest, and its gain if the others show their scatter.
func steepestStep(weights []float64, among func(row int) bool) (row int, gain float64) {
	var sum, steepest, squares, count float64
	row = 1
	for i := 1; i < len(weights); i++ {
		sum += weights[i-1]
		if !among(i) {
			continue
		}
		squares += sum * sum
		count++
		if leastShifted <= i && i <= len(weights)-leastShifted && sum*sum > steepest {
			row, steepest = i, sum*sum
		}
	}
	return row, count * steepest / cmp.Or(squares, 1) / 2
}

// costOfShift is in log probability: that of choosing a row, and then a size.
func (s *search) costOfShift() float64 { return math.Log(float64(s.judged.Rows.Len())) + shiftCost }
