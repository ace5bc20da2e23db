package main

import (
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var adamSteps = flag.Int("steps", 100, "sparse: the `number` of GPyTorch's steps on kin40k.csv, if -data has it")

const (
	sparseRows     = 36000
	inducingPoints = 512
)

func init() {
	suites["sparse"] = func() {
		sparseSpeed()
		if *tableFolder != "" && wanted("kin40k") {
			sparseError()
		}
	}
}

// sparseSpeed gives GPyTorch the points that krige chose. krige's time includes the choice.
func sparseSpeed() {
	const variance, noise = 1.3, 0.05
	lengths := []float64{0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3}
	x := uniform(1, sparseRows, len(lengths))
	y, k := smooth(x), kernel.Scale(variance, kernel.Matern52(lengths...))
	build := func() *gpr.Model { return must(gpr.New(x, y, k, noise, gpr.WithSolver(gpr.Sparse(inducingPoints)))) }
	gpytorch := peer{"GPyTorch", "mkl", "sparse.bound"}
	t := newTable(fmt.Sprintf("Sparse regression, %d rows and %d points, in milliseconds", sparseRows, inducingPoints),
		"Case", "krige", gpytorch.name, "Ratio", "Of peak", "Target")
	for _, c := range []struct {
		name string
		cost float64 // operations for each row, over m²
		run  func() []float64
	}{
		{"Bound", 2, func() []float64 { return []float64{build().LogLikelihood()} }},
		{"Bound and gradient", 5, func() []float64 { return must(build().LogLikelihoodGradient()) }},
	} {
		if !wanted(c.name) {
			continue
		}
		j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y), "points": build().InducingPoints(), "lengths": mat.Column(lengths)})
		j.Numbers, j.Text = map[string]float64{"variance": variance, "noise": noise}, map[string]string{"work": c.name}
		var answer []float64
		ours := bestTime(func() { answer = c.run() })
		share, theirs := shareOfPeak(c.cost*sparseRows*inducingPoints*inducingPoints, ours), gpytorch.against(c.name, answer, j)
		t.row(c.name, millis(ours), millis(theirs), times(theirs/ours), percent(share), verdict(theirs/ours, 5, share))
	}
}

// sparseError has each side learn a constant mean, a Matérn 5/2 kernel with a
// length for each column, the noise and the places of the points.
func sparseError() {
	table := must(mat.FromRows(readRows(filepath.Join(*tableFolder, "kin40k.csv"))))
	rows, cols := table.Dims()
	x, at := table.View(0, 0, sparseRows, cols-1), table.View(sparseRows, 0, rows-sparseRows, cols-1)
	y := values(table.View(0, cols-1, rows, 1).Clone())
	t := newTable(fmt.Sprintf("kin40k, %d points, on the %d rows after the first %d", inducingPoints, rows-sparseRows, sparseRows),
		"Library", "Seconds", "RMSE", "Log density", "Target")

	j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y[:sparseRows]), "at": at})
	j.Numbers = map[string]float64{"points": inducingPoints, "steps": float64(*adamSteps)}
	r := peer{"GPyTorch", "mkl", "sparse.learn"}.once(j)
	predictions := make([]gpr.Prediction, rows-sparseRows)
	for i := range predictions {
		predictions[i] = gpr.Prediction{Mean: r.answer[i], NoiseVariance: r.answer[len(predictions)+i]}
	}
	theirs := must(gpr.Score(predictions, y[sparseRows:]))
	row := func(name string, seconds float64, s gpr.Scores, target string) {
		t.row(name, digits(seconds), digits(s.RMSE), fmt.Sprintf("%.3f", s.LogDensity), target)
	}
	row(fmt.Sprintf("GPyTorch, %d steps", *adamSteps), r.seconds, theirs, "")

	start := time.Now()
	model := must(gpr.Fit(context.Background(), x, y[:sparseRows], gpr.WithSolver(gpr.Sparse(inducingPoints))))
	ours := must(gpr.Score(must(model.Predict(at)), y[sparseRows:]))
	row("krige", time.Since(start).Seconds(), ours, verdict(theirs.RMSE/ours.RMSE, 1, 0))
}
