package bayesopt

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// opening is how many trials come before the model. It is few, for the sake of
	// small budgets: even in 10 dimensions, 12 gave more regret.
	opening = 6

	// These are expected improvements, as shares of the targets' standard deviation.
	promising  = 1e-3 // below it, what the model of the whole space offers is a long shot
	negligible = 1e-8 // below it, a minimum is resolved about as far as the model's rounding allows
	// Under noise, so is one below this share of the noise's standard deviation.
	negligibleInNoise = 3e-3

	// confirmations is how often a noisy best trial is measured before its basin can count
	// as resolved, since that verdict rests on an estimate of the noise.
	confirmations = 3

	// mostMeasurements of one point leave a fifth of the noise. With it, a finite space runs out.
	mostMeasurements = 25

	// remoteDraws is how many random points compete to be the farthest from the trials.
	remoteDraws = 16
)

// suggest returns the next point to try. Where the model has nothing to say, that is
// a point far from all the trials, or the first untried one after it.
func (p *problem) suggest(ctx context.Context, trials []Trial) ([]float64, error) {
	random := rand.New(rand.NewPCG(p.seed, uint64(len(trials))+1))
	if len(trials) < opening { // a Latin hypercube
		order := rand.New(rand.NewPCG(p.seed, 0))
		u := make([]float64, len(p.space))
		for i := range u {
			u[i] = (random.Float64() + float64(order.Perm(opening)[len(trials)])) / opening
		}
		return p.untried(trials, u)
	}
	s, err := p.newSurrogate(ctx, trials)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(s.processes, func(p *process) bool { return !p.scale.flat() }) {
		if x, err := s.improve(ctx, random); x != nil || err != nil {
			return x, err
		}
	}
	return p.untried(trials, s.remote(random))
}

// untried returns the first point from u on that has not been tried.
func (p *problem) untried(trials []Trial, u []float64) ([]float64, error) {
	x := p.space.decode(u)
	for range len(trials) + 1 {
		if countAt(trials, x) == 0 {
			return x, nil
		}
		p.space.advance(x)
	}
	return nil, ErrExhausted
}

// remote returns the one of a few random points that is farthest from every trial. Each
// range is joined end to end, since otherwise the edges of the space would always win.
func (s *surrogate) remote(random *rand.Rand) (best []float64) {
	widest := math.Inf(-1)
	for range remoteDraws {
		u := make([]float64, len(s.space))
		for i := range u {
			u[i] = random.Float64()
		}
		s.space.snap(u)
		gap := math.Inf(1)
		for _, other := range s.points {
			squares := 0.0
			for i := range u {
				step := math.Abs(u[i] - other[i])
				step = min(step, 1-step)
				squares += step * step
			}
			gap = min(gap, squares)
		}
		if gap > widest {
			best, widest = u, gap
		}
	}
	return best
}

// improve returns a point that is worth a call, or nil.
func (s *surrogate) improve(ctx context.Context, random *rand.Rand) ([]float64, error) {
	if err := s.assume(ctx); err != nil {
		return nil, err
	}
	contenders := s.contenders()
	front := paretoFront(contenders)
	if front != nil && slices.ContainsFunc(indices(s.outcomes()), s.doubtful) {
		if x := s.trials[front[0].row].X; s.repeatable(x) {
			return slices.Clone(x), nil
		}
	}
	best, err := s.newSearch(front, random).run(ctx, uniformDraws)
	switch {
	case err != nil || best.x == nil:
		return nil, err
	case front == nil:
		return best.x, nil
	case s.objectives > 1 && best.score > s.scoreOf(negligible, front[0]):
		return best.x, nil
	case s.objectives > 1:
		return nil, nil
	case best.score > s.scoreOf(promising, front[0]):
		return s.lessMeasured(best.x, front[0]), nil
	}
	if x := s.trials[front[0].row].X; s.allowed(x) && countAt(s.trials, x) < confirmations {
		return slices.Clone(x), nil
	}
	return s.improveBasins(ctx, contenders, random)
}

// scoreOf returns the score of improving on c by a share of each objective's spread,
// or by the least that counts under its noise.
func (s *surrogate) scoreOf(share float64, c contender) (score float64) {
	for k, target := range c.values {
		p := s.processes[k]
		score += math.Log(max(share*p.spread, negligibleInNoise*math.Sqrt(p.noise))) + p.scale.logSlope(target)
	}
	return score
}

// repeatable reports whether x is not pending, has never failed, and has measurements to spare.
func (s *surrogate) repeatable(x []float64) bool {
	return countAt(s.trials[s.measured:], x) == 0 && countAt(s.trials, x) < mostMeasurements
}

// allowed reports whether x is new or, if an outcome is known to be noisy, may be measured again.
func (s *surrogate) allowed(x []float64) bool {
	if slices.ContainsFunc(s.repeats, func(r repeats) bool { return r.varies }) {
		return s.repeatable(x)
	}
	return countAt(s.trials, x) == 0
}

// lessMeasured returns x, or the incumbent's point if that has been measured fewer times.
// The incumbent cannot improve on itself, but to measure it may settle which is better.
func (s *surrogate) lessMeasured(x []float64, incumbent contender) []float64 {
	rival := s.trials[incumbent.row].X
	if countAt(s.trials, rival) < countAt(s.trials, x) && s.allowed(rival) {
		return slices.Clone(rival)
	}
	return x
}
