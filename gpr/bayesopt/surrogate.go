package bayesopt

import (
	"context"
	"fmt"
	"math"
	"slices"
)

// A surrogate models each outcome of some trials. It is for one goroutine.
type surrogate struct {
	*problem
	region  int // 0 for the whole space, and from 1 for the basins
	repeats []repeats

	trials    []Trial     // those that succeeded, and then the others
	points    [][]float64 // the same, encoded
	measured  int         // how many succeeded
	processes []*process  // for each outcome; none if no trial succeeded
}

// newSurrogate models the trials that succeeded.
func (p *problem) newSurrogate(ctx context.Context, trials []Trial) (*surrogate, error) {
	s := &surrogate{problem: p, repeats: countRepeats(trials, p.outcomes())}
	return s, s.fit(ctx, trials)
}

func (s *surrogate) fit(ctx context.Context, trials []Trial) error {
	var others []Trial
	for _, t := range trials {
		if t.succeeded() {
			s.trials = append(s.trials, t)
		} else {
			others = append(others, t)
		}
	}
	s.measured = len(s.trials)
	s.trials = append(s.trials, others...)
	for _, t := range s.trials {
		s.points = append(s.points, s.space.encode(t.X))
	}
	if s.measured == 0 {
		return nil
	}
	if err := s.claimMemory(); err != nil {
		return err
	}
	for k := range s.outcomes() {
		h, err := s.learn(ctx, k)
		if err != nil {
			return err
		}
		p := s.newProcess(k, indices(s.measured))
		if err := p.fit(ctx, h); err != nil {
			return err
		}
		s.processes = append(s.processes, p)
	}
	return nil
}

// claimMemory counts two triangles for each outcome, for the whole space and for a basin,
// and the three squares that learning needs.
func (s *surrogate) claimMemory() error {
	n, learned := float64(len(s.trials)), float64(min(s.measured, mostLearned))
	bytes := 8 * (n*n*float64(s.outcomes()) + 3*learned*learned)
	if err := s.resources.Claim(bytes, fmt.Sprintf("%d trials", len(s.trials)), "resume from fewer"); err != nil {
		return fmt.Errorf("bayesopt: %w", err)
	}
	return nil
}

// newProcess returns that of outcome k at some rows, still to be fitted. Its scale is
// finest at an objective's lowest value, or at a constraint's boundary, where the target is 0.
func (s *surrogate) newProcess(k int, rows []int) *process {
	points, values := make([][]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		points[i] = s.points[row]
		values[i] = s.trials[row].outcome(k)
	}
	finest := slices.Min(values)
	if k >= s.objectives {
		finest = boundary(values, s.limits[k-s.objectives])
	}
	return newProcess(s.space, points, newScale(values, finest), s.resources.Workers)
}

// boundary returns the limit, unless values lie right on it, as counts of errors may. Those
// are not in doubt, so the boundary is then halfway to the nearest value that is over.
func boundary(values []float64, limit float64) float64 {
	over := slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return v <= limit })
	if len(over) == 0 || !slices.Contains(values, limit) {
		return limit
	}
	return limit/2 + slices.Min(over)/2
}

// assume counts pending and failed trials as exact values, so that none looks worth
// repeating. A pending one gets what the model expects. A failed one gets poor objectives
// that are still plausible: a cliff would spoil the fit around it.
func (s *surrogate) assume(ctx context.Context) error {
	trials, points := s.trials[s.measured:], s.points[s.measured:]
	if len(trials) == 0 {
		return nil
	}
	for k, p := range s.processes {
		beliefs, err := p.beliefs(ctx, points, nil)
		if err != nil {
			return err
		}
		targets := make([]float64, len(trials))
		for i, b := range beliefs {
			targets[i] = b.mean
			if k < s.objectives && !trials[i].Pending {
				targets[i] = max(b.mean, 0) + math.Sqrt(b.variance) // 0 is the lowest value's target
			}
		}
		if err := p.extend(ctx, points, targets); err != nil {
			return err
		}
	}
	return nil
}

// contender returns a row with the model's means of its objectives.
func (s *surrogate) contender(row int) contender {
	c := contender{row, make([]float64, s.objectives)}
	for k := range c.values {
		c.values[k] = s.processes[k].fitted(row)
	}
	return c
}

// contenders returns the rows that have not failed, and are thought to meet the constraints.
func (s *surrogate) contenders() (all []contender) {
	for row, t := range s.trials {
		feasible := t.succeeded() || t.Pending
		for i, limit := range s.limits {
			if k := s.objectives + i; t.succeeded() && !s.noisy(k) {
				feasible = feasible && t.outcome(k) <= limit
			} else {
				feasible = feasible && s.processes[k].fitted(row) <= 0
			}
		}
		if feasible {
			all = append(all, s.contender(row))
		}
	}
	return all
}
