package bayesopt

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/internal/par"
)

// Four times as many draws, with twice as many refined, gave no less regret.
const (
	uniformDraws = 96 // from the whole space
	localDraws   = 16 // from the whole of a basin
	nearbyDraws  = 64 // around the front
	stepDraws    = 32 // a discrete step from the best candidate
	refined      = 2  // how many are refined, of each kind of draw

	// Nearby draws lie from 10^farthest of a range away, and down through so many decades.
	farthest, decades = -0.5, 5

	// A refinement ends when the expected improvement gains under leastGain of itself, or
	// after mostSteps. Each moves up to longestStep of a range, to stay by its own optimum.
	leastGain, mostSteps, longestStep = 1e-2, 60, 0.1
)

// A search looks for the point of highest score.
type search struct {
	*acquisition
	space     space
	low, high []float64              // its bounds, encoded
	centers   [][]float64            // of the nearby draws
	allowed   func(x []float64) bool // whether a point may be suggested
	random    *rand.Rand
}

// A candidate is a point and its encoding, with its score.
type candidate struct {
	x, u  []float64
	score float64
}

var noCandidate = candidate{score: math.Inf(-1)}

// newSearch returns a search of the whole space, for an improvement on a front.
func (s *surrogate) newSearch(front []contender, random *rand.Rand) *search {
	var centers [][]float64
	for _, c := range front {
		centers = append(centers, s.points[c.row])
	}
	if front == nil {
		centers = s.points
	}
	return &search{
		acquisition: newAcquisition(s.processes, front, s.objectives),
		space:       s.space,
		low:         make([]float64, len(s.space)),
		high:        slices.Repeat([]float64{1}, len(s.space)),
		centers:     centers,
		allowed:     s.allowed,
		random:      random,
	}
}

// run returns the best point that it meets, or noCandidate if none is allowed.
func (s *search) run(ctx context.Context, uniformDraws int) (candidate, error) {
	best, err := s.challenge(ctx, noCandidate, nearbyDraws, s.drawNearby)
	if err != nil {
		return best, err
	}
	best, err = s.challenge(ctx, best, uniformDraws, func(u []float64) {
		for i := range u {
			u[i] = s.low[i] + (s.high[i]-s.low[i])*s.random.Float64()
		}
	})
	if err != nil || best.u == nil || !slices.ContainsFunc(s.space, Dimension.discrete) {
		return best, err
	}
	return s.challenge(ctx, best, stepDraws, func(u []float64) {
		copy(u, best.u)
		s.step(u)
	})
}

// drawNearby takes a center, and either draws one input anew or moves them all, by a
// distance of any scale and perhaps a discrete step.
func (s *search) drawNearby(u []float64) {
	copy(u, s.centers[s.random.IntN(len(s.centers))])
	switch s.random.IntN(3) {
	case 0:
		u[s.random.IntN(len(u))] = s.random.Float64()
		return
	case 1:
		s.step(u)
	}
	radius := math.Pow(10, farthest-decades*s.random.Float64())
	for i := range u {
		u[i] += radius * s.random.NormFloat64()
	}
}

// step changes one discrete input, if there is any: to a random choice, or by ±1.
func (s *search) step(u []float64) {
	for _, i := range s.random.Perm(len(u)) {
		switch d := s.space[i]; d.kind {
		case categorical:
			u[i] = s.random.Float64()
			return
		case integer:
			next := d.decode(u[i]) + float64(2*s.random.IntN(2)-1)
			u[i] = d.encode(max(next, d.low))
			return
		}
	}
}

// challenge draws some points, and refines the best few that are allowed. It returns the
// best of those, or the champion if that is better.
func (s *search) challenge(ctx context.Context, champion candidate, draws int, draw func(u []float64)) (candidate, error) {
	points := slices.Collect(slices.Chunk(make([]float64, draws*len(s.space)), len(s.space)))
	for _, u := range points {
		draw(u)
		for i := range u {
			u[i] = min(max(u[i], s.low[i]), s.high[i])
		}
		s.space.snap(u)
	}
	scores, err := s.scores(ctx, points)
	if err != nil {
		return champion, err
	}
	order := indices(draws)
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	left := refined
	for _, i := range slices.CompactFunc(order, func(a, b int) bool { return slices.Equal(points[a], points[b]) }) {
		c := candidate{s.space.decode(points[i]), points[i], scores[i]}
		if !s.allowed(c.x) {
			continue
		}
		if c, err = s.refine(ctx, c); err != nil {
			return champion, err
		}
		if c.score > champion.score {
			champion = c
		}
		left--
		if left == 0 {
			break
		}
	}
	return champion, nil
}

// refine improves c by L-BFGS: first with the integers free to take any value, and
// then, if there are any, with them rounded and held.
func (s *search) refine(ctx context.Context, c candidate) (candidate, error) {
	u := c.u
	for _, held := range []kind{categorical, integer} {
		settings := lbfgs.Settings{Low: slices.Clone(u), High: slices.Clone(u), Tolerance: leastGain, MaxStep: longestStep, Evaluations: mostSteps}
		for i, d := range s.space {
			if d.kind < held {
				settings.Low[i], settings.High[i] = s.low[i], s.high[i]
			}
		}
		result, err := lbfgs.Minimize(func(u, grad []float64) (float64, error) {
			score := s.scoreAt(u, grad)
			for i := range grad {
				grad[i] = -grad[i]
			}
			return -score, par.Err(ctx)
		}, u, settings)
		if errors.Is(err, lbfgs.ErrStart) { // no improvement is possible here
			break
		}
		if err != nil {
			return c, err
		}
		u = slices.Clone(result.X)
		s.space.snap(u)
		if slices.Equal(u, result.X) {
			if x := s.space.decode(u); -result.Value > c.score && s.allowed(x) {
				c = candidate{x, u, -result.Value}
			}
			break
		}
	}
	return c, nil
}
