package model

import (
	"context"
	"math"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
)

// This file is the site loop. It solves, asks what the other rows say of the function at
// each row, and has the likelihood replace every site at once.

// These are how near their fixed point the sites must be: see likelihood.Likelihood.Refine.
const (
	// Settled leaves predictions within about a thousandth of a standard deviation.
	Settled = 1e-3
	// Roughly is for a solver whose own error is larger.
	Roughly = 0.05
)

// Observed returns the rows, for a likelihood to work on.
func (s *Spec) Observed() likelihood.Observed {
	return likelihood.Observed{Rows: s.Rows, Workers: s.Limits.Workers}
}

// Settle returns t with sites that agree with their own posterior.
func (t Task) Settle(ctx context.Context, h Hyper, tolerance float64) (Task, error) {
	if !h.Likelihood.Refines() {
		return t, nil
	}
	// Five to ten sweeps are usual. Any sites make a valid model, so it is no error if a few
	// rows go on taking turns to be doubted.
	const mostSweeps, patience = 200, 10
	solver, damper := solve.ForSites(t.Solver), NewDamper()
	least, leastAt := math.Inf(1), 0
	for sweep := 0; sweep < min(mostSweeps, leastAt+patience); sweep++ {
		cavities, err := t.Cavities(ctx, h, solver)
		if err != nil {
			return t, err
		}
		if t, err = damper.Refine(t, h.Likelihood, cavities); err != nil || damper.Distance < tolerance {
			return t, err
		}
		if damper.Distance < least {
			least, leastAt = damper.Distance, sweep
		}
	}
	return t, nil
}

// SettleAndSolve does both.
func (t Task) SettleAndSolve(ctx context.Context, h Hyper, tolerance float64) (*Model, error) {
	t, err := t.Settle(ctx, h, tolerance)
	if err != nil {
		return nil, err
	}
	return t.Solve(ctx, h)
}

// sitesOf returns those of rows that f has not seen. That makes f's predictions their cavities.
func (f *Function) sitesOf(rows data.Rows) (likelihood.Sites, error) {
	observed := likelihood.Observed{Rows: rows, Workers: 1}
	sites, err := f.likelihood.Start(observed)
	if err != nil || !f.likelihood.Refines() {
		return sites, err
	}
	q, cavities := f.query(rows.X), make([]likelihood.Latent, rows.Len())
	q.Variances = make([]float64, rows.Len())
	if err := f.latents(new(workspace), q, func(i int, z likelihood.Latent, _ []float64) { cavities[i] = z }); err != nil {
		return sites, err
	}
	sites, _ = f.likelihood.Refine(observed, sites, cavities, 1)
	return sites, nil
}

// Cavities returns what the other sites say of the function at each row. The trend counts
// as known, as it does in the log likelihood.
func (t Task) Cavities(ctx context.Context, h Hyper, solver solve.Solver) ([]likelihood.Latent, error) {
	t.Solver = solver
	m, err := t.Solve(ctx, h)
	if err != nil {
		return nil, err
	}
	cavities := make([]likelihood.Latent, t.Rows.Len())
	if _, modal := h.Likelihood.Law.(likelihood.Modal); modal {
		e, err := m.Means()
		if err != nil {
			return nil, err
		}
		for i, weight := range e.Weights[0] {
			site := t.Sites.At(i)
			cavities[i].Mean = site.Target - (site.Variance(h.Likelihood.Noise)+m.Jitter)*weight
		}
		return cavities, nil
	}
	err = m.leftOut(ctx, false, func(i int, f likelihood.Latent) { cavities[i] = f })
	return cavities, err
}

// A Damper shortens the steps of sites that overshoot, as neighbours do when they all make up
// for the same error.
type Damper struct {
	Distance float64 // the root mean square of the last moves

	share float64
	moves []float64
}

// NewDamper starts with whole steps.
func NewDamper() *Damper { return &Damper{Distance: math.Inf(1), share: 1} }

// Refine returns t with better sites. The next step is the one that would have left nothing
// of the last moves, were they linear in it.
func (d *Damper) Refine(t Task, l likelihood.Likelihood, cavities []likelihood.Latent) (Task, error) {
	const leastShare = 0.25
	sites, moves := l.Refine(t.Observed(), t.Sites, cavities, d.share)
	if d.moves != nil {
		left := simd.Dot(moves, d.moves) / simd.Dot(d.moves, d.moves)
		if left < 1 {
			d.share = min(max(d.share/(1-left), leastShare), 1)
		}
	}
	d.moves = moves
	d.Distance = data.RootMeanSquare(moves)
	return t.OnSites(sites)
}
