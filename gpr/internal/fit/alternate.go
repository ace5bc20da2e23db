package fit

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
)

// With its sites held still, any likelihood is a Gaussian problem, whose gradient is the
// true one once they have settled. So a law is learned in rounds: its parameters and sites
// follow the cavities, and then the kernel follows the sites. Each round goes on with the
// curvature of the last, and takes only a few evaluations.

const (
	// mostRounds is far more than the five or so that are usual.
	mostRounds = 30
	// roundBudget is the most evaluations in one, since its sites will not last.
	roundBudget = 6
	// roundGain in the log posterior leaves a hyperparameter within half its standard error.
	roundGain = 0.15
	// Sites that are further than farSites from their refinement get up to mostSweeps in a round.
	farSites, mostSweeps = 0.2, 4
)

// An alternation is the state of those rounds.
type alternation struct {
	task       model.Task // whose solver is a run
	likelihood likelihood.Likelihood
	config     learn.Config // of the next
	found      learn.Result
	damper     *model.Damper
	noise      noiseFit // of an uneven law
}

// alternate is learn.Maximize for a likelihood that has a law. It leaves that, and its sites,
// in the best estimate.
func (l *learner) alternate(ctx context.Context, config learn.Config, t model.Task) (_ learn.Result, err error) {
	a := &alternation{task: t, likelihood: l.best.Likelihood, config: config, damper: model.NewDamper(), noise: l.best.noise}
	switch {
	case !config.Warm:
		err = l.open(ctx, a)
	case l.best.sitesOf == t.Rows.X: // only the kernel is new
		err = a.maximize(ctx, t, config)
	default:
		err = a.resume()
	}
	if err == nil {
		err = a.run(ctx)
	}
	if a.found.Evaluations == 0 {
		return learn.Result{}, err
	}
	l.best.Likelihood, l.best.noise = a.likelihood, a.noise
	l.best.sites, l.best.sitesOf = a.task.Sites, t.Rows.X
	return a.found, err
}

// resume begins at the configuration's start.
func (a *alternation) resume() error {
	k, extras, err := learn.First(a.config)
	if err != nil {
		return err
	}
	a.found.Kernel = k
	a.likelihood = a.likelihood.With(extras)
	a.config.From, err = learn.Variables(a.config)
	return err
}

// open begins with a Gaussian fit of the first sites, from every start. If the law has no
// noise to learn, one stands in for the variances of its sites, which are as yet only guesses.
func (l *learner) open(ctx context.Context, a *alternation) error {
	law, t, config := a.likelihood, a.task, a.config
	config.Tolerance = max(config.Tolerance, float64(learn.Coarse))
	if !law.Known || law.Linear() {
		return a.maximize(ctx, t, l.searching(ctx, config, t, law))
	}
	a.likelihood = likelihood.Likelihood{}
	t.Sites.Extras = nil
	config.Extras = []learn.Variable{learn.Noise(config.Variance)}
	err := a.maximize(ctx, t, l.searching(ctx, config, t, a.likelihood))
	a.likelihood = law
	a.found.Extras = nil
	a.config.Curvature = nil
	return err
}

func (a *alternation) hyper() model.Hyper {
	h := model.Hyper{Kernel: a.found.Kernel, Likelihood: a.likelihood}
	h.Jitter = noiseFloor(a.task.Rows, h)
	return h
}

// maximize learns the kernel and the noise from the sites of a task.
func (a *alternation) maximize(ctx context.Context, t model.Task, config learn.Config) error {
	found, err := learn.Maximize(ctx, config, objective(ctx, t, a.likelihood))
	if found.Kernel != nil {
		found.Evaluations += a.found.Evaluations
		a.found = found
		a.likelihood = a.likelihood.With(found.Extras)
		a.config = resumed(a.config, found, 1)
	}
	return err
}

// run takes rounds until neither the law nor the kernel gains. An approximate solver's cavities
// do not quite agree with its likelihood, and then each undoes the other's last small step. So it
// also ends when the two together have not gained.
func (a *alternation) run(ctx context.Context) error {
	solver := solve.ForSites(a.task.Solver)
	tolerance := max(a.config.Tolerance, roundGain)
	before := math.Inf(-1)
	for range mostRounds {
		gain, err := a.follow(ctx, solver)
		if err != nil {
			return err
		}
		config := a.config
		config.Budget = roundBudget
		config.Tolerance = tolerance
		if err := a.maximize(ctx, a.task, config); err != nil {
			return err
		}
		if a.likelihood.Refines() && a.damper.Distance > farSites {
			continue
		}
		posterior := a.found.LogPosterior - a.noise.cost
		if math.Abs(gain)+a.found.Gain < 2*tolerance || posterior < before+tolerance {
			break
		}
		before = posterior
	}
	return nil
}

// follow improves the law and the sites, and returns what the law gained.
func (a *alternation) follow(ctx context.Context, solver solve.Solver) (total float64, err error) {
	for sweep := 0; sweep == 0 || sweep < mostSweeps && a.likelihood.Refines() && a.damper.Distance > farSites; sweep++ {
		cavities, err := a.task.Cavities(ctx, a.hyper(), solver)
		if err != nil {
			return 0, err
		}
		var gain float64
		if a.likelihood.Refines() {
			a.likelihood, gain = tune(a.task.Observed(), a.likelihood, cavities, a.config.Variance)
			a.task, err = a.damper.Refine(a.task, a.likelihood, cavities)
		} else if a.likelihood, gain, err = a.noise.improve(ctx, a.task, a.likelihood, cavities); err == nil {
			a.task, err = a.task.Task(a.likelihood)
		}
		if err != nil {
			return 0, err
		}
		total += gain
	}
	a.restartNoise()
	return total, nil
}

// restartNoise has the next round start from the likelihood's noise.
func (a *alternation) restartNoise() {
	if len(a.config.Extras) == 0 {
		return
	}
	a.config.From = slices.Clone(a.config.From)
	noise := &a.config.From[len(a.config.From)-1]
	noise.Start = noise.Coordinate(a.likelihood.Noise)
}
