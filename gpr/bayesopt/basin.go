package bayesopt

import (
	"context"
	"math/rand/v2"
	"slices"
)

const (
	// A trial is the bottom of a basin if no better one is within this distance, which is
	// about half of that between two random points.
	basinRadius = 0.2

	// A basin's model takes the trials within localReach of its bottom, and at least
	// leastLocal for each dimension. Its search moves each input by up to localStep.
	localReach = 1.5 * basinRadius
	leastLocal = 3
	localStep  = 0.25

	// catchUp is the share of its lag behind the best that a basin must promise to make up.
	catchUp = 0.01

	// mostBasins are examined for one suggestion. Once in remoteEvery trials, only the best
	// one is, so that many shallow basins cannot keep the search from new ground.
	mostBasins  = 3
	remoteEvery = 4
)

// improveBasins returns a point in the best basin that is not yet resolved, or nil. The
// contenders have one objective, and are in its order.
//
// Each basin has a model of its own, since that of the whole space takes on the shape of
// the basin with the most trials, and is both sure and wrong about the others.
func (s *surrogate) improveBasins(ctx context.Context, contenders []contender, random *rand.Rand) ([]float64, error) {
	basins := mostBasins
	if len(s.trials)%remoteEvery == 0 {
		basins = 1
	}
	region := 0
	for rank, c := range contenders {
		better := contenders[:rank]
		if s.nearAny(s.points[c.row], better) {
			continue
		}
		region++
		best, err := s.searchBasin(ctx, region, c.row, random)
		if err != nil {
			return nil, err
		}
		lag := (c.values[0] - contenders[0].values[0]) / s.processes[0].spread
		worthwhile := best.score > s.scoreOf(max(negligible, catchUp*lag), c)
		if worthwhile && !s.nearAny(best.u, better) {
			return s.lessMeasured(best.x, c), nil
		}
		if region == basins {
			break
		}
	}
	return nil, nil
}

func (s *surrogate) nearAny(u []float64, others []contender) bool {
	return slices.ContainsFunc(others, func(c contender) bool { return s.space.distance(u, s.points[c.row]) < basinRadius })
}

// searchBasin looks for an improvement on one row, near it, with a model of the trials there.
func (s *surrogate) searchBasin(ctx context.Context, region, row int, random *rand.Rand) (candidate, error) {
	local := &surrogate{problem: s.problem, region: region, repeats: s.repeats}
	if err := local.fit(ctx, s.neighbors(row)); err != nil {
		return noCandidate, err
	}
	if local.measured == 0 || local.processes[0].scale.flat() {
		return noCandidate, nil
	}
	if err := local.assume(ctx); err != nil {
		return noCandidate, err
	}
	bottom := slices.IndexFunc(local.trials, func(t Trial) bool { return slices.Equal(t.X, s.trials[row].X) })
	search := local.newSearch([]contender{local.contender(bottom)}, random)
	search.allowed = s.allowed
	for i, u := range s.points[row] {
		step := localStep
		if s.space[i].kind == categorical { // the model may know nothing of the other choices
			step = 0
		}
		search.low[i] = max(u-step, 0)
		search.high[i] = min(u+step, 1)
	}
	return search.run(ctx, localDraws)
}

// neighbors returns the trials around a row, in their order.
func (s *surrogate) neighbors(row int) (near []Trial) {
	distances := make([]float64, len(s.points))
	for i, u := range s.points {
		distances[i] = s.space.distance(u, s.points[row])
	}
	sorted := slices.Sorted(slices.Values(distances))
	reach := max(localReach, sorted[min(leastLocal*len(s.space), len(sorted)-1)])
	for i, t := range s.trials {
		if distances[i] <= reach {
			near = append(near, t)
		}
	}
	return near
}
