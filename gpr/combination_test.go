package gpr_test

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A modelKind is one way to come by a model of a series.
type modelKind struct {
	name    string
	model   *gpr.Model
	load    []gpr.Option      // what its file needs
	refuses map[string]string // operations that fail, with words of the error
}

func modelKinds() (kinds []modelKind) {
	const rows = 36
	x, y := table(5, rows, 1)
	skewed := tabulate(rows, func(i float64) float64 { return math.Exp(3 * y[int(i)]) })
	k, noises := parse("matern52(0.8) + 0.1*matern32(0.2)"), gpr.WithPointNoise(tabulate(rows, func(i float64) float64 { return i / 1000 }))
	basis := gpr.WithMean(gpr.BasisMean("bowl", 2, func(dst, x []float64) { dst[0], dst[1] = 1, x[0]*x[0] }))
	known := gpr.WithMean(gpr.FuncMean("cosine", func(x []float64) float64 { return math.Cos(x[0]) }))
	add := func(name string, m *gpr.Model, load ...gpr.Option) {
		refuses := map[string]string{}
		if m.Report().Solver == "iterative" {
			refuses["LeaveOneOut"] = "iterative"
		}
		if rows, _ := m.Dims(); rows == 0 {
			for _, call := range []string{"LeaveOneOut", "LogLikelihoodGradient", "Append", "NewWindow", "WithTargets"} {
				refuses[call] = "Summary"
			}
		}
		if _, err := kernel.Text(m.Kernel()); err != nil {
			refuses["Save"] = "Named"
		}
		kinds = append(kinds, modelKind{name, m, load, refuses})
	}
	derive := func(name string, m *gpr.Model, load ...gpr.Option) {
		add(name, m, load...)
		add(name+", appended", must(m.Append(column(0.45, 1.1), []float64{1, 0.2})), load...)
		add(name+", other targets", must(m.WithTargets(tabulate(rows, func(i float64) float64 { return 3*skewed[int(i)] + 1 }))), load...)
		window := must(gpr.NewWindow(m, 20))
		add(name+", from a window", must(must(window, window.Push([]float64{0.5}, 1)).Model()), load...)
		if summary, err := gpr.NewSummary(m); err == nil {
			x, y := m.Data()
			add(name+", from a summary", must(must(summary, summary.Add(background, x, y)).Model()), load...)
		}
	}
	for name, solver := range map[string]gpr.Solver{"dense": gpr.Dense(), "state space": gpr.StateSpace(), "sparse": gpr.Sparse(rows + 4), "iterative": gpr.Iterative(), "neighbors": gpr.Neighbors(rows + 4)} {
		with := gpr.WithSolver(solver)
		derive(name+" with a basis and point noise", must(gpr.New(x, y, k, 0.05, with, basis, noises)), basis)
		add(name, must(gpr.New(x, y, k, 0.05, with)))
		add(name+" with a known mean", must(gpr.New(x, y, k, 0.05, with, known)), known)
		add(name+" fitted with a trend", must(gpr.Fit(background, x, y, with, gpr.WithMean(gpr.LinearMean()))))
		if name != "state space" {
			add(name+" with a user's kernel", must(gpr.New(x, y, evalOnly(k.Eval), 0.05, with)))
		}
	}
	derive("fitted", must(gpr.Fit(background, x, y)))
	warped := must(gpr.Search(background, x, skewed))
	if warped.Report().WarpWidth == 0 {
		panic("a log-normal y has no warp")
	}
	derive("searched", warped)
	derive("sparse and warped", must(gpr.Fit(background, x, skewed, gpr.WithWarmStart(warped), gpr.WithSolver(gpr.Sparse(rows+4)))))
	derive("named", must(gpr.Fit(background, x, y, gpr.WithKernel(kernel.Named("mine", evalOnly(k.Eval))))), gpr.WithNamedKernel("mine", evalOnly(k.Eval)))
	return kinds
}

var modelPoints = column(0.31, 0.4, 0.93)

func moments(predictions ...gpr.Prediction) (numbers []float64) {
	for _, p := range predictions {
		numbers = append(numbers, p.Mean, p.Variance)
	}
	return numbers
}

// Each operation checks its result against Predict, or against a sibling.
var modelOperations = map[string]func(t *testing.T, c modelKind, want []gpr.Prediction) error{
	"PredictAt": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		sameNumbers(t, "PredictAt", moments(at(c.model, 0.31)), moments(want[0]), 1e-8)
		sameNumbers(t, "Mean", must(c.model.Mean(nil, modelPoints))[1:2], []float64{want[1].Mean}, 1e-8)
		return nil
	},
	"Covariance": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		v := must(c.model.Covariance(column(0.31, 0.4, 0.31)))
		sameNumbers(t, "Covariance", []float64{v.At(0, 2), v.At(1, 1), v.At(0, 1)}, []float64{want[0].Variance, want[1].Variance, v.At(2, 1)}, 1e-8)
		return nil
	},
	"LeaveOneOut": func(t *testing.T, c modelKind, _ []gpr.Prediction) error {
		left, err := c.model.LeaveOneOut()
		if err == nil { // a window with room for all but the first row
			x, _ := c.model.Data()
			sameNumbers(t, "LeaveOneOut", moments(left[0]), moments(must(must(gpr.NewWindow(c.model, len(left)-1)).PredictAt(x.Row(0)))), 1e-5)
		}
		return err
	},
	"LogLikelihoodGradient": func(t *testing.T, c modelKind, _ []gpr.Prediction) error {
		grad, err := c.model.LogLikelihoodGradient()
		if err == nil {
			rows, _ := c.model.Dims()
			dense := must(must(gpr.NewWindow(c.model, rows)).Model())
			tol := 1e-4
			if c.model.Report().Solver == "iterative" { // an estimate from random probes
				tol = 0.3
			}
			sameNumbers(t, "gradient", grad, must(dense.LogLikelihoodGradient()), tol)
			near(t, "likelihood", c.model.LogLikelihood(), dense.LogLikelihood(), 1e-4)
			near(t, "its length", float64(len(grad)), float64(len(c.model.Params())), 0)
		}
		return err
	},
	"GradientAt": func(t *testing.T, c modelKind, _ []gpr.Prediction) error {
		const step = 1e-4
		_, g, err := c.model.GradientAt([]float64{0.31})
		above, below := at(c.model, 0.31+step), at(c.model, 0.31-step)
		sameNumbers(t, "GradientAt", append(g.Mean, g.Variance...), []float64{(above.Mean - below.Mean) / (2 * step), (above.Variance - below.Variance) / (2 * step)}, 1e-4)
		return err
	},
	"Sample": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		const count = 400
		draws := mat.Transpose(nil, must(c.model.Sample(rand.NewPCG(1, 2), modelPoints, count)))
		for i, p := range want {
			mean, square, sd := 0.0, 0.0, math.Sqrt(p.Variance)
			for _, v := range draws.Row(i) {
				mean, square = mean+(v-p.Mean)/sd/count, square+(v-p.Mean)*(v-p.Mean)/p.Variance/count
			}
			sameNumbers(t, "Sample", []float64{mean, square}, []float64{0, 1}, 4/math.Sqrt(count))
		}
		// Over a few functions, the squared deviations must be neither near 0 nor large.
		const paths = 6
		square := 0.0
		for seed := range uint64(paths) {
			path := must(c.model.SampleFunc(rand.NewPCG(seed, 2)))
			for i, p := range want {
				square += math.Pow(must(path(modelPoints.Row(i)))-p.Mean, 2) / p.Variance / float64(paths*len(want))
			}
		}
		near(t, "SampleFunc's log variance ratio", math.Log(square), 0, 1.5)
		return nil
	},
	"Term": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		indices := []int{gpr.MeanTerm}
		for i := range kernel.Terms(c.model.Kernel()) {
			indices = append(indices, i)
		}
		all, err := c.model.Term(indices...)
		if err == nil {
			sameNumbers(t, "Term", moments(must(all.Predict(modelPoints))...), moments(want...), 1e-7)
		}
		if c.model.Report().WarpWidth != 0 {
			wantError(t, failure(c.model.Term(0)), "warp")
		}
		return err
	},
	"Append": func(t *testing.T, c modelKind, _ []gpr.Prediction) error {
		grown, err := c.model.Append(column(0.35), []float64{2})
		if err == nil {
			window := must(gpr.NewWindow(c.model, 50))
			err = window.Push([]float64{0.35}, 2)
			sameNumbers(t, "Append", moments(at(grown, 0.31)), moments(must(window.PredictAt([]float64{0.31}))), 1e-5)
		}
		return err
	},
	"NewWindow": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		window, err := gpr.NewWindow(c.model, 50)
		if err == nil {
			sameNumbers(t, "NewWindow", moments(must(window.PredictAt([]float64{0.31}))), moments(want[0]), 1e-5)
		}
		return err
	},
	"WithTargets": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		_, y := c.model.Data()
		same, err := c.model.WithTargets(y)
		if err == nil {
			sameNumbers(t, "WithTargets", moments(at(same, 0.31)), moments(want[0]), 1e-7)
		}
		return err
	},
	"Save": func(t *testing.T, c modelKind, want []gpr.Prediction) error {
		var file bytes.Buffer
		if err := c.model.Save(&file); err != nil {
			return err
		}
		means, loaded := must(gpr.LoadMeans(bytes.NewReader(file.Bytes()), c.load...)), must(gpr.Load(&file, c.load...))
		sameNumbers(t, "Load", append(moments(at(loaded, 0.31)), loaded.LogLikelihood()), append(moments(want[0]), c.model.LogLikelihood()), 1e-7)
		median, _ := want[0].Interval(1e-12)
		sameNumbers(t, "LoadMeans", must(means.Median(nil, modelPoints))[:1], []float64{median}, 1e-7)
		return nil
	},
	"String": func(_ *testing.T, c modelKind, _ []gpr.Prediction) error {
		if text := c.model.String(); !strings.Contains(text, c.model.Report().Solver) || strings.Contains(text, "NaN") || strings.Contains(text, "%!") {
			return errors.New(text)
		}
		return nil
	},
	"WithWarmStart": func(t *testing.T, c modelKind, _ []gpr.Prediction) error {
		x, y := c.model.Data()
		if len(y) == 0 { // a summary's
			x, y = table(5, 36, 1)
		}
		m, err := gpr.Fit(background, x, y, gpr.WithWarmStart(c.model))
		if err == nil { // the same form, and a better fit than noise about a constant
			near(t, "terms", float64(len(kernel.Terms(m.Kernel()))), float64(len(kernel.Terms(c.model.Kernel()))), 0)
			if flat := must(gpr.Fit(background, x, y, gpr.WithKernel(parse("1")))); !(m.LogLikelihood() > flat.LogLikelihood()) {
				t.Errorf("WithWarmStart gives %v", m)
			}
		}
		return err
	},
}

// All of a model's operations run at once, for the race detector.
func TestEveryKindOfModelAnswersOrRefusesEveryOperation(t *testing.T) {
	for _, c := range modelKinds() {
		t.Run(c.name, func(t *testing.T) {
			var wg sync.WaitGroup
			for name, operation := range modelOperations {
				wg.Add(1)
				go func() {
					defer wg.Done()
					defer func() {
						if r := recover(); r != nil {
							t.Errorf("%s: %v", name, r)
						}
					}()
					err, cause := operation(t, c, must(c.model.Predict(modelPoints))), c.refuses[name]
					if (err != nil) != (cause != "") || err != nil && !(strings.Contains(err.Error(), name) && strings.Contains(err.Error(), cause)) {
						t.Errorf("%s: got error %v, want %s", name, err, cmp.Or(cause, "none"))
					}
				}()
			}
			wg.Wait()
		})
	}
}
