package gpr_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayeslinear"
	"github.com/krige-go/krige/gpr/bayesopt"
	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/gpr/functional"
	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/gpr/nested"
	"github.com/krige-go/krige/gpr/robust"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var (
	rerecord  = flag.Bool("record", false, "rewrite testdata/recorded.json, after a change that is meant to alter results")
	tightness = flag.Float64("within", 0, "the tolerance of the recorded results, on the build and CPU that made them")
)

// A record holds results by the name of the model and the operation.
type record map[string][]float64

func flat(m *mat.Dense) []float64 {
	data, _ := m.Clone().Data()
	return data
}

func described(predictions []gpr.Prediction) (numbers []float64) {
	for _, p := range predictions {
		low, high := p.Interval(0.9)
		_, function := p.WithoutNoise().Interval(0.9)
		numbers = append(numbers, p.Mean, p.Variance, p.NoiseVariance, low, high, function, p.LogDensity(high))
	}
	return numbers
}

// ask records every operation that m supports, at two points.
func (r record) ask(name string, m *gpr.Model, points *mat.Dense, load ...gpr.Option) {
	put := func(operation string, numbers ...float64) { r[name+": "+operation] = numbers }
	report := m.Report()
	put("Predict", described(must(m.Predict(points)))...)
	put("Report", slices.Concat([]float64{m.LogLikelihood(), report.Jitter, report.Gap}, report.Mean, report.Relevance)...)
	put("Covariance", flat(must(m.ObservationCovariance(points)))...)
	put("Sample", flat(must(m.Sample(rand.NewPCG(1, 2), points, 1)))...)
	if m.InducingPoints() == nil { // whose draw follows a pivoted factor, and so its rounding
		put("SampleFunc", must(must(m.SampleFunc(rand.NewPCG(1, 2)))(points.Row(0))))
	}
	_, slopes, err := m.GradientAt(points.Row(0))
	put("GradientAt", must(slices.Concat(slopes.Mean, slopes.Variance), err)...)
	if left, err := m.LeaveOneOut(); err == nil {
		put("LeaveOneOut", moments(left[0], left[len(left)-1])...)
	}
	if grad, err := m.LogLikelihoodGradient(); err == nil && report.Stop == "" {
		put("LogLikelihoodGradient", grad...)
	}
	if term, err := m.Term(0); err == nil {
		put("Term", moments(must(term.Predict(points))...)...)
	}
	var file bytes.Buffer
	if m.Save(&file) == nil {
		put("LoadMeans", must(must(gpr.LoadMeans(&file, load...)).Median(nil, points))...)
	}
}

func (r record) askTables() {
	x, y := table(11, 90, 3)
	points, _ := table(12, 2, 3)
	k := parse("1.5*matern52(0.5, 0.9, 1.4) + 0.1*rbf(0.3)")
	for name, solver := range map[string]gpr.Solver{"dense": gpr.Dense(), "sparse": gpr.Sparse(25), "iterative": gpr.Iterative(), "neighbors": gpr.Neighbors(20)} {
		m := must(gpr.New(x, y, k, 0.02, gpr.WithSolver(solver), gpr.WithMean(gpr.LinearMean())))
		r.ask("a table, "+name, m, points)
		e := must(must(gpr.New(x, y, k, 0.02, gpr.WithSolver(solver), gpr.WithMean(gpr.ConstantMean()))).Expansion())
		r["a table, "+name+": Expansion"] = slices.Concat(e.Weights[:2], e.Reduction.Row(1)[:2], e.Weights[len(e.Weights)-1:])
	}
	r.ask("a table, fitted", must(gpr.Fit(background, x, y)), points)
	r.ask("a table, fitted by likelihood", must(gpr.Fit(background, x, y, gpr.WithMaximumLikelihood(), gpr.WithKernel(kernel.RBF(1)))), points)
	r.ask("a table, searched", must(gpr.Search(background, x, y)), points)

	times, values := table(13, 600, 1)
	r.ask("a long series", must(gpr.New(times, values, parse("matern32(0.4) + 0.1*matern12(1)*cosine(period=0.2)"), 0.01)), column(0.5, 1.1))
	r.ask("a long series, fitted", must(gpr.Fit(background, times, values)), column(0.5, 1.1))
}

func (r record) askModelsOnTop() {
	const rows = 40
	x, y := table(14, rows, 3)
	points, _ := table(15, 2, 3)
	labels, curves := make([]int, rows), make(functional.Curves, rows)
	for i := range rows {
		labels[i], curves[i] = int(3*x.At(i, 0)), x.Row(i)
	}
	r["bayeslinear"] = moments(must(must(bayeslinear.New(x, y, bayeslinear.Basis{}, 2, 0.1)).Predict(points))...)
	r["classify"] = flat(must(must(classify.New(x, labels, kernel.Scale(4, kernel.RBF(0.5)))).Probabilities(points)))
	r["classify, fitted"] = flat(must(must(classify.Fit(background, x, labels)).Probabilities(points)))
	r["robust, fitted"] = moments(must(must(robust.Fit(background, x, slices.Concat([]float64{9}, y[1:]))).Predict(points))...)
	onCurves := must(functional.Fit(background, functional.Inputs{Curves: []functional.Curves{curves}}, y))
	r["functional, fitted"] = moments(must(onCurves.Predict(functional.Inputs{Curves: []functional.Curves{{points.Row(0)}}}))...)
	embedding := must(latent.New(x, x.View(0, 0, rows, 2), kernel.RBF(0.5), 0.1))
	r["latent"] = append(flat(must(embedding.Reconstruct(points.View(0, 0, 2, 2)))), embedding.LogLikelihood())
	r["latent, fitted"] = []float64{must(latent.Fit(background, x.View(0, 0, 12, 3), 1)).LogLikelihood()}
	for _, k := range []kernel.Kernel{kernel.RBF(0.5), kernel.Matern52(0.5)} {
		uncertain := must(nested.NewUncertain(must(gpr.New(x, y, k, 0.1))))
		r[fmt.Sprint("nested, ", k)] = moments(must(uncertain.PredictAt(background, points.Row(0), []float64{0.01, 0, 0.02})))
	}
	bowl := func(x []float64) (float64, error) { return math.Cosh(x[0] - 0.3), nil }
	r["bayesopt, fitted"] = must(bayesopt.Minimize(background, bowl, []bayesopt.Dimension{bayesopt.Real("x", -1, 2)}, 8)).X
}

func (r record) write(path string) error {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(r)) {
		var numbers []string
		for _, v := range r[name] {
			numbers = append(numbers, strconv.FormatFloat(v, 'g', 11, 64))
		}
		lines = append(lines, fmt.Sprintf("%q: [%s]", name, strings.Join(numbers, ",")))
	}
	return os.WriteFile(path, []byte("{\n"+strings.Join(lines, ",\n")+"\n}\n"), 0o644)
}

// The other tests say that results are right. This one says that none changes by accident.
func TestResultsAreAsRecorded(t *testing.T) {
	const path = "testdata/recorded.json"
	got, want := record{}, record{}
	for _, c := range modelKinds() {
		got.ask(c.name, c.model, column(0.31, 0.93), c.load...)
	}
	got.askTables()
	got.askModelsOnTop()
	if *rerecord {
		must(0, got.write(path))
	}
	must(0, json.Unmarshal(must(os.ReadFile(path)), &want))
	for name, numbers := range want {
		tolerance := 1e-6
		for _, word := range []string{"fitted", "searched", "warped", "named", "iterative"} {
			if strings.Contains(name, word) { // an iteration stops within its own tolerance
				tolerance = 2e-3
			}
		}
		if *tightness > 0 {
			tolerance = *tightness
		}
		sameNumbers(t, name, got[name], numbers, tolerance)
	}
}
