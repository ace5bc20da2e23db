package bayesopt

import (
	"math"
	"slices"
)

// To a model, a rugged function looks like a noisy one. Only a repeat tells them apart.
const (
	// The model's own noise mostly follows its prior until there are so many trials, and
	// their residuals add up to so many degrees of freedom.
	trialsToJudgeNoise = 20
	leastResiduals     = 5

	// evidentNoise is the least that counts, as a share of the targets' standard deviation.
	evidentNoise = 3e-4

	// enoughTies is how many repeats must give the same value to show that there is no
	// noise. One could be chance, with a value that is rounded.
	enoughTies = 2
)

// repeats says what became of an outcome at points that were measured again.
type repeats struct {
	varies bool // some point gave two values
	ties   int  // how many times a point gave the same value
}

func (r repeats) exact() bool { return !r.varies && r.ties >= enoughTies }

// countRepeats returns those of each outcome.
func countRepeats(trials []Trial, outcomes int) []repeats {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return !t.succeeded() })
	slices.SortFunc(trials, func(a, b Trial) int { return slices.Compare(a.X, b.X) })
	all := make([]repeats, outcomes)
	for i := 1; i < len(trials); i++ {
		if !slices.Equal(trials[i-1].X, trials[i].X) {
			continue
		}
		for k := range all {
			if trials[i-1].outcome(k) == trials[i].outcome(k) {
				all[k].ties++
			} else {
				all[k].varies = true
			}
		}
	}
	return all
}

// doubtful reports whether the model sees noise in outcome k, and repeats have not settled it.
func (s *surrogate) doubtful(k int) bool {
	if r := s.repeats[k]; r.varies || r.exact() || s.measured < trialsToJudgeNoise {
		return false
	}
	p := s.processes[k]
	squares := 0.0
	for row := range s.measured {
		residual := p.nuggets[row] * p.weights[row]
		squares += residual * residual
	}
	return squares > leastResiduals*p.noise && math.Sqrt(p.noise) > evidentNoise*p.spread
}

// noisy reports whether to trust the model of outcome k over its measurements.
func (s *surrogate) noisy(k int) bool {
	return s.repeats[k].varies || s.repeats[k].ties == 0 && s.doubtful(k)
}
