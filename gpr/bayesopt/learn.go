package bayesopt

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/krige-go/krige/internal/lbfgs"
)

// Hyperparameters are learned afresh each time that the trials have grown by stageGrowth,
// and take a few steps from there for the trials since. So they depend on the trials
// alone, and yet most calls are cheap. More evaluations gave no less regret.
const (
	stageGrowth      = 1.3
	freshEvaluations = 50
	laterEvaluations = 6

	// mostLearned is how many trials they are learned from, which keeps an evaluation under 1 ms.
	mostLearned = 160
)

// learn returns the hyperparameters of outcome k.
func (s *surrogate) learn(ctx context.Context, k int) (hyperparameters, error) {
	exact := s.repeats[k].exact()
	minimize := func(count int, from lbfgs.Result, evaluations int) (lbfgs.Result, error) {
		key := memoKey{s.region, k, evaluations, exact}
		return s.memo.recall(key, s.trials[:count], func() (lbfgs.Result, error) {
			p := s.newProcess(k, s.rowsToLearn(k, count))
			return newEvidence(p, exact, s.resources.Workers).minimize(ctx, from, evaluations)
		})
	}
	stage := 1
	for next := 2; next <= s.measured; next = int(math.Ceil(float64(next) * stageGrowth)) {
		stage = next
	}
	result, err := minimize(stage, lbfgs.Result{}, freshEvaluations)
	if err == nil && stage < s.measured {
		result, err = minimize(s.measured, result, laterEvaluations)
	}
	return result.X, err
}

// rowsToLearn returns the first count rows or, if they are too many, some evenly spaced in rank.
func (s *surrogate) rowsToLearn(k, count int) []int {
	rows := indices(count)
	if count <= mostLearned {
		return rows
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(s.trials[a].outcome(k), s.trials[b].outcome(k)) })
	for i := range mostLearned {
		rows[i] = rows[i*(count-1)/(mostLearned-1)]
	}
	return rows[:mostLearned]
}

// A memo keeps the latest result of each kind of learning. It changes no answer.
type memo struct {
	mutex   sync.Mutex
	entries map[memoKey]memoEntry
}

type memoKey struct {
	region, outcome, evaluations int
	exact                        bool
}

type memoEntry struct {
	trials []Trial
	result lbfgs.Result
}

// recall calls learn, unless the memo has its result for these trials.
func (m *memo) recall(key memoKey, trials []Trial, learn func() (lbfgs.Result, error)) (lbfgs.Result, error) {
	m.mutex.Lock()
	entry := m.entries[key]
	m.mutex.Unlock()
	same := func(a, b Trial) bool {
		return slices.Equal(a.X, b.X) && a.outcome(key.outcome) == b.outcome(key.outcome)
	}
	if slices.EqualFunc(entry.trials, trials, same) {
		return entry.result, nil
	}
	result, err := learn()
	if err != nil {
		return result, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.entries[key] = memoEntry{trials, result}
	return result, nil
}
