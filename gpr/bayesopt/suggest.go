package bayesopt

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

const (
	// opening is how many trials come before the model. It is few, for the sake of
	// small budgets: on Hartmann-6, 10 or 20 found the global minimum no more often.
	opening = 6

	uniformDraws, uniformRefined = 512, 5 // candidates from the whole space, and how many are refined
	nearbyDraws, nearbyRefined   = 128, 2 // the same around the best trial

	// Those lie from 10^farthest of a range away, and down through so many decades.
	farthest, decades = -0.5, 3

	// A refinement ends when the expected improvement gains under leastGain of itself, or
	// after mostSteps. Each moves up to longestStep of a range, to stay by its own optimum.
	leastGain, mostSteps, longestStep = 1e-3, 60, 0.1
)

// suggest returns the next point to try. Where a model has nothing to say, that is
// a random point, or the first untried one after it.
func (o *Optimizer) suggest(ctx context.Context, trials []Trial) ([]float64, error) {
	s, seed := o.space, o.seed
	random := rand.New(rand.NewPCG(seed, uint64(len(trials))+1))
	u := make([]float64, len(s))
	for i := range u {
		u[i] = random.Float64()
	}
	if len(trials) < opening { // a Latin hypercube
		order := rand.New(rand.NewPCG(seed, 0))
		for i := range u {
			u[i] = (u[i] + float64(order.Perm(opening)[len(trials)])) / opening
		}
	} else {
		model, err := newSurrogate(ctx, s, trials, o.limits)
		if err != nil {
			return nil, err
		}
		if model != nil {
			search := search{model, s, trials, random}
			if x, err := search.run(ctx); x != nil || err != nil {
				return x, err
			}
		}
	}
	x := s.decode(u)
	for range len(trials) + 1 {
		if !tried(trials, x) {
			return x, nil
		}
		s.advance(x)
	}
	return nil, ErrExhausted
}

// A search looks for the untried point of greatest expected improvement.
type search struct {
	*surrogate
	space  space
	trials []Trial
	random *rand.Rand
}

// A candidate is an encoded point, with the log of its expected improvement.
type candidate struct {
	u     []float64
	score float64
}

// run refines the best of some random points. It returns nil if it met no
// untried one.
func (s *search) run(ctx context.Context) ([]float64, error) {
	far, err := s.bestDraws(uniformRefined, uniformDraws, func(u []float64) {
		for i := range u {
			u[i] = s.random.Float64()
		}
	})
	if err != nil {
		return nil, err
	}
	near, err := s.bestDraws(nearbyRefined, nearbyDraws, s.around(s.center))
	if err != nil {
		return nil, err
	}
	best := candidate{score: math.Inf(-1)}
	for _, c := range append(near, far...) {
		if c, err = s.refine(ctx, c); err != nil {
			return nil, err
		}
		if c.score > best.score {
			best = c
		}
	}
	if best.u == nil {
		return nil, nil
	}
	return s.space.decode(best.u), nil
}

// around returns a way to draw points near center, at distances of every scale.
func (s *search) around(center []float64) func(u []float64) {
	return func(u []float64) {
		radius := math.Pow(10, farthest-decades*s.random.Float64())
		for i := range u {
			u[i] = center[i] + radius*s.random.NormFloat64()
		}
		// One discrete dimension, perhaps, takes at least a whole step.
		switch i := s.random.IntN(len(u)); s.space[i].kind {
		case categorical:
			u[i] = s.random.Float64()
		case integer:
			u[i] += float64(s.random.IntN(3)-1) / (s.space[i].high - s.space[i].low + 1)
		}
	}
}

// bestDraws draws some points, and returns the best few that have not been tried.
func (s *search) bestDraws(few, draws int, draw func(u []float64)) (best []candidate, err error) {
	points := mat.New(draws, len(s.space))
	for i := range draws {
		draw(points.Row(i))
		s.space.snap(points.Row(i))
	}
	predictions, err := s.model.Predict(points)
	if err != nil {
		return nil, err
	}
	all := make([]candidate, draws)
	for i, p := range predictions {
		all[i].u = points.Row(i)
		all[i].score, _, _ = s.improvement(p)
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range slices.CompactFunc(all, func(a, b candidate) bool { return slices.Equal(a.u, b.u) }) {
		if len(best) < few && !tried(s.trials, s.space.decode(c.u)) {
			best = append(best, c)
		}
	}
	return best, nil
}

// refine improves c by L-BFGS: first with the integers free to take any value, and
// then, if there are any, with them rounded and held.
func (s *search) refine(ctx context.Context, c candidate) (candidate, error) {
	u := c.u
	for _, held := range []kind{categorical, integer} {
		settings := lbfgs.Settings{Low: slices.Clone(u), High: slices.Clone(u), Tolerance: leastGain, MaxStep: longestStep, Evaluations: mostSteps}
		for i, d := range s.space {
			if d.kind < held {
				settings.Low[i], settings.High[i] = 0, 1
			}
		}
		result, err := lbfgs.Minimize(func(u, grad []float64) (float64, error) {
			p, g, err := s.model.GradientAt(u)
			if err = cmp.Or(par.Err(ctx), err); err != nil {
				return 0, err
			}
			value, byMean, byVariance := s.improvement(p)
			for i := range grad {
				grad[i] = -byMean*g.Mean[i] - byVariance*g.Variance[i]
			}
			return -value, nil
		}, u, settings)
		if err != nil {
			return c, err
		}
		u = slices.Clone(result.X)
		s.space.snap(u)
		if slices.Equal(u, result.X) {
			if !tried(s.trials, s.space.decode(u)) && -result.Value > c.score {
				c = candidate{u, -result.Value}
			}
			break
		}
	}
	return c, nil
}
