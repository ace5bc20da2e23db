package bayesopt

import (
	"context"
	"errors"
	"fmt"
	"math"
)

// An Estimate is the expected value of an outcome: the mean of many measurements at one point.
type Estimate struct {
	Mean float64
	// Low and High bound a 95% credible interval for that mean, not for one measurement.
	// They are infinite until two trials have given different values.
	Low, High float64
}

// These are percentiles of the standard normal distribution.
const (
	intervalReach = 1.959963984540054  // the 97.5th
	safeMargin    = 1.6448536269514722 // the 95th
)

// Predict returns the model's estimate at x of each objective, and then of each
// constrained quantity. It goes by the trials that have succeeded.
func (o *Optimizer) Predict(ctx context.Context, x []float64) ([]Estimate, error) {
	if err := o.space.check(x); err != nil {
		return nil, fmt.Errorf("bayesopt: %w", err)
	}
	s, err := o.newSurrogate(ctx, o.Trials())
	if err != nil {
		return nil, err
	}
	if s.measured == 0 {
		return nil, errors.New("bayesopt: no trial has succeeded yet")
	}
	var estimates []Estimate
	for _, p := range s.processes {
		beliefs, err := p.beliefs(ctx, [][]float64{o.space.encode(x)}, nil)
		if err != nil {
			return nil, err
		}
		estimates = append(estimates, p.estimate(beliefs[0]))
	}
	return estimates, nil
}

// Best returns the trial to recommend, if any has succeeded and met the constraints:
// the first of [Optimizer.Front]. If the model is over the memory limit, Best goes by the
// measured values, and leaves out Expected.
func (o *Optimizer) Best() (best Trial, found bool) {
	front, err := o.Front(context.Background())
	if err != nil {
		trials := o.Trials()
		for _, c := range o.frontOf(trials, func(row, k int) float64 { return trials[row].outcome(k) }) {
			front = append(front, trials[c.row])
		}
	}
	if len(front) == 0 {
		return Trial{Value: math.NaN()}, false
	}
	return front[0], true
}

// Front returns the Pareto front, in order of the first objective: the trials that meet
// the constraints, and that no other such trial dominates. With one objective there is
// at most one.
//
// An outcome without noise counts as measured. A noisy objective counts as its expected
// value, and a noisy constraint is met if its expected value is, with 95% probability.
func (o *Optimizer) Front(ctx context.Context) ([]Trial, error) {
	s, err := o.newSurrogate(ctx, o.Trials())
	if err != nil {
		return nil, err
	}
	beliefs := make([][]belief, len(s.processes))
	for k, p := range s.processes {
		if beliefs[k], err = p.beliefs(ctx, p.points, nil); err != nil {
			return nil, err
		}
	}
	judge := func(row, k int) float64 {
		p, b := s.processes[k], beliefs[k][row]
		switch {
		case !s.noisy(k):
			return s.trials[row].outcome(k)
		case k < o.objectives:
			return p.expected(b.mean, b.variance+p.noise)
		}
		return p.expected(b.mean+safeMargin*math.Sqrt(b.variance), p.noise)
	}
	var front []Trial
	for _, c := range o.frontOf(s.trials, judge) {
		t := s.trials[c.row].normalized()
		for k, p := range s.processes {
			t.Expected = append(t.Expected, p.estimate(beliefs[k][c.row]))
		}
		front = append(front, t)
	}
	return front, nil
}

// frontOf returns the front of the trials that succeeded, as judge gives their outcomes.
func (p *problem) frontOf(trials []Trial, judge func(row, k int) float64) []contender {
	var feasible []contender
	for row, t := range trials {
		if !t.succeeded() {
			continue
		}
		values := make([]float64, p.outcomes())
		for k := range values {
			values[k] = judge(row, k)
		}
		if covers(values[p.objectives:], p.limits) {
			feasible = append(feasible, contender{row, values[:p.objectives]})
		}
	}
	return paretoFront(feasible)
}

func (p *process) estimate(b belief) Estimate {
	if p.scale.flat() {
		return Estimate{p.scale.value(b.mean), math.Inf(-1), math.Inf(1)}
	}
	reach := intervalReach * math.Sqrt(b.variance)
	return Estimate{
		Mean: p.expected(b.mean, b.variance+p.noise),
		Low:  p.expected(b.mean-reach, p.noise),
		High: p.expected(b.mean+reach, p.noise),
	}
}

// expected returns the mean outcome of a normal target, by Gauss–Hermite quadrature on three points.
func (p *process) expected(mean, variance float64) float64 {
	const outer, middle = 1.0 / 6, 2.0 / 3
	reach := math.Sqrt(3 * variance)
	return outer*p.scale.value(mean-reach) + middle*p.scale.value(mean) + outer*p.scale.value(mean+reach)
}
