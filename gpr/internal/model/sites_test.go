package model_test

import (
	"math"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var floored = likelihood.Likelihood{Law: likelihood.Censored{}, Noise: 0.1, Range: likelihood.Range{HasFloor: true, Censors: true}}

func settled(s model.Spec, h model.Hyper) *model.Model {
	return must(must(must(s.Task(h.Likelihood)).Settle(background, h, 1e-9)).Solve(background, h))
}

func TestTwoRowsMatchQuadrature(t *testing.T) {
	normal := func(miss, variance float64) float64 {
		return math.Exp(-miss*miss/variance/2) / math.Sqrt(2*math.Pi*variance)
	}
	for _, c := range []struct {
		l           likelihood.Likelihood
		y           []float64
		probability func(y, f float64) float64
		tolerance   float64
	}{
		{likelihood.Likelihood{Law: likelihood.Counts{Dispersion: 1}, Known: true}, []float64{0, 7},
			func(y, f float64) float64 { return math.Exp(y*f) / math.Pow(1+math.Exp(f), y+1) }, 0.002},
		{floored, []float64{0, 0},
			func(_, f float64) float64 { return math.Erfc(f/math.Sqrt(0.2)) / 2 }, 0.005},
		{likelihood.Likelihood{Law: likelihood.StudentT{Freedom: 3}, Noise: 1}, []float64{0.5, 20},
			func(y, f float64) float64 { return 6 * math.Sqrt(3) / math.Pi / math.Pow(3+(y-f)*(y-f), 2) }, 0.1}, // a bound
	} {
		const step = 0.05
		correlation := math.Exp(-0.5)
		var evidence, mean float64
		for a := -8.0; a < 8; a += step {
			for b := -8.0; b < 8; b += step {
				weight := normal(a, 1) * normal(b-correlation*a, 1-correlation*correlation) * step * step
				weight *= c.probability(c.y[0], a) * c.probability(c.y[1], b)
				evidence += weight
				mean += weight * a
			}
		}
		spec := fanning(0, dense.Solver{})
		spec.Rows, spec.Mean = data.Rows{X: mat.Column([]float64{0, 1}), Y: c.y}, data.Mean{}
		m := settled(spec, model.Hyper{Kernel: kernel.RBF(1), Likelihood: c.l})
		weights := must(m.Means()).Weights[0]
		near(t, c.l.Name()+": log likelihood", m.LogLikelihood, math.Log(evidence), c.tolerance)
		near(t, c.l.Name()+": mean", weights[0]+correlation*weights[1], mean/evidence, c.tolerance)
	}
}

func TestEveryLawsGradientMatchesDifferences(t *testing.T) {
	const step = 1e-4
	warped := floored
	warped.Warp = likelihood.Warp{Width: 0.5}
	uneven := &likelihood.Uneven{Kernel: kernel.RBF(0.5), Centers: mat.Column([]float64{1}), Weights: []float64{2, -1}, Least: -9, Most: 9}
	for _, c := range []struct {
		l       likelihood.Likelihood
		observe func(row int, y float64) float64
	}{
		{likelihood.Likelihood{Law: likelihood.Counts{Dispersion: 0.2}, Known: true}, func(_ int, y float64) float64 { return math.Floor(math.Exp(2 * y)) }},
		{floored, func(_ int, y float64) float64 { return max(y, 0) }},
		{warped, func(_ int, y float64) float64 { return max(y, 0) }},
		{likelihood.Likelihood{Law: likelihood.StudentT{Freedom: 3}, Noise: 0.02}, func(row int, y float64) float64 { return y + 5*float64(row/37) }},
		{likelihood.Likelihood{Law: uneven, Noise: 0.02}, func(_ int, y float64) float64 { return y }},
	} {
		for _, solver := range []string{"dense", "state space"} {
			spec := fanning(40, solvers[solver])
			for i, y := range spec.Rows.Y {
				spec.Rows.Y[i] = c.observe(i, y)
			}
			k := kernel.Scale(2, kernel.Matern52(0.3)).(kernel.Tunable)
			moved := func(j int, by float64) *model.Model {
				var values []float64
				for _, p := range slices.Concat(k.Params(), c.l.Params()) {
					values = append(values, p.Value)
				}
				values[j] *= math.Exp(by)
				return settled(spec, model.Hyper{Kernel: k.WithParams(values[:2]), Likelihood: c.l.With(values[2:])})
			}
			byKernel, byLikelihood, err := moved(0, 0).Gradient(background)
			for j, slope := range must(slices.Concat(byKernel, byLikelihood), err) {
				near(t, c.l.Name()+", "+solver, slope, (moved(j, step).LogLikelihood-moved(j, -step).LogLikelihood)/(2*step), 1e-4)
			}
		}
	}
}
