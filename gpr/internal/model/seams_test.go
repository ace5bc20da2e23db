package model_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/fit"
	"github.com/krige-go/krige/gpr/internal/iterative"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/gpr/internal/sparse"
	"github.com/krige-go/krige/gpr/internal/statespace"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var background = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tolerance)
	}
}

// fanning returns a sine whose noise variance is 0.001·exp(5x).
func fanning(rows int, solver solve.Solver) model.Spec {
	random, x, y := rand.New(rand.NewPCG(1, 1)), make([]float64, rows), make([]float64, rows)
	for i := range x {
		x[i] = random.Float64()
		y[i] = math.Sin(5*x[i]) + math.Sqrt(0.001*math.Exp(5*x[i]))*random.NormFloat64()
	}
	return model.Spec{Rows: data.Rows{X: mat.Column(x), Y: y}, Mean: data.Mean{Basis: data.Constant}, Solver: solver, Limits: check.Limits{Memory: 1 << 30}}
}

var solvers = map[string]solve.Solver{"dense": dense.Solver{}, "state space": statespace.Solver{}, "sparse": sparse.Solver{Inducing: 15}, "iterative": iterative.Solver{}}

func TestEverySolverGivesTheGradientInEachRowsNoise(t *testing.T) {
	const rows, step = 40, 1e-7
	h := model.Hyper{Kernel: kernel.Matern52(0.3), Likelihood: likelihood.Likelihood{Noise: 0.02}}
	for name, solver := range solvers {
		spec := fanning(rows, solver)
		spec.Mean = data.Mean{}
		spec.Rows.Noise = slices.Repeat([]float64{0.01}, rows)
		m, byRow := must(model.New(background, spec, h)), make([]float64, rows)
		total := must(m.Posterior.Gradient(background, []float64{1}, byRow)).Noise
		var misses, sizes, sum float64
		for i, slope := range byRow {
			spec.Rows.Noise = slices.Clone(m.Rows.Noise)
			spec.Rows.Noise[i] += step
			want := (must(model.New(background, spec, h)).LogLikelihood - m.LogLikelihood) / step
			misses, sizes, sum = math.Hypot(misses, slope-want), math.Hypot(sizes, want), sum+slope
		}
		tolerance := 1e-4
		if name == "iterative" { // an estimate from random probes
			tolerance = 0.2
		}
		near(t, name, misses/sizes, 0, tolerance)
		near(t, name+": their sum", sum, total, 1e-9*sizes)
	}
}

// bare is a solver with none of the optional abilities.
type bare struct{ solve.Solver }

type barePosterior struct{ solve.Posterior }

func (b bare) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	posterior, err := b.Solver.Condition(ctx, p)
	return barePosterior{posterior}, err
}

func TestASolverWithNoOptionalAbilityFallsBackOrSaysSo(t *testing.T) {
	points := mat.Column([]float64{0.2, 0.7})
	answers := func(solver solve.Solver) (m *model.Model, numbers []float64) {
		spec := fanning(30, solver)
		m = must(must(fit.Learn(background, fit.Config{Spec: spec, Likelihood: likelihood.Likelihood{}})).Model(background, spec))
		m = must(m.WithTargets(background, spec.Rows.Inputs(), true))
		m = must(m.Append(background, points, []float64{1, 2}, []float64{0, 1}))
		m = must(m.Task.Restore(background, m.Hyper, m.State()))
		_, weights, _, err := m.WrittenOut()
		return m, slices.Concat(
			must(weights, err)[:1], must(m.Function.Mean(nil, points)), must(m.Function.Sample(rand.NewPCG(1, 1), points, 1)).Row(0),
			[]float64{must(must(model.NewWindow(m, 9)).Function().PredictAt([]float64{0.5})).Mean},
			[]float64{must(must(m.SamplePath(rand.NewPCG(1, 1)))([]float64{0.5}))},
		)
	}
	m, got := answers(bare{dense.Solver{}})
	_, want := answers(dense.Solver{})
	for i := range want {
		near(t, "an answer", got[i], want[i], 1e-6*math.Abs(want[i]))
	}
	_, errSummary := m.Summarize()
	_, errMeans := m.Means()
	for _, err := range []error{errSummary, errMeans, m.LeaveOneOut(background, nil)} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got error %v", err)
		}
	}
}
