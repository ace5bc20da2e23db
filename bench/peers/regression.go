package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["regression"] = regression }

func regression() {
	const variance, noise, queries = 1.3, 0.05, 2000
	lengths := []float64{0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.3}
	k := must(kernel.Parse(fmt.Sprintf("%g*matern52(%s)", variance, commas(lengths))))
	peers := []peer{
		{"scikit-learn", "openblas", "regression.in_scikit_learn"},
		{"GPyTorch", "mkl", "regression.in_gpytorch"},
		{"george", "openblas", "regression.in_george"},
	}
	t := newTable("Regression, Matérn 5/2 with 8 length scales, in milliseconds",
		"Case", "krige", peers[0].name, peers[1].name, peers[2].name, "Ratio", "Of peak", "Target")
	at := uniform(2, queries, len(lengths))
	for _, n := range []int{200, 211, 2000, 2029} {
		x := uniform(1, n, len(lengths))
		y := smooth(x)
		build := func() *gpr.Model { return must(gpr.New(x, y, k, noise)) }
		model := build()
		var gradient []float64
		var many []gpr.Prediction
		var one gpr.Prediction
		predictAt := func() { one = must(model.PredictAt(at.Row(0))) }
		square := float64(n) * float64(n)
		for _, c := range []struct {
			name, work string
			points     int
			flops      float64    // of the linear algebra alone
			targets    [2]float64 // near 200 and near 2000
			run        func()
			answer     func() []float64
		}{
			{"New", "condition", 1, square * float64(n) / 3, [2]float64{6, 3},
				func() { model = build() }, func() []float64 { return []float64{model.LogLikelihood()} }},
			{"New and gradient", "gradient", 1, square * float64(n), [2]float64{12, 7},
				func() { gradient = must(build().LogLikelihoodGradient()) }, func() []float64 { return gradient }},
			{"Predict 2000", "predict", queries, square * queries, [2]float64{3, 1.7},
				func() { many = must(model.Predict(at)) }, func() []float64 { return slices.Concat(moments(many...)) }},
			{"PredictAt", "predict", 1, square, [2]float64{20, 1.3},
				predictAt, func() []float64 { return slices.Concat(moments(one)) }},
		} {
			name := fmt.Sprintf("%s n=%d", c.name, n)
			if !wanted(name) {
				continue
			}
			j := withArrays(map[string]*mat.Dense{
				"x": x, "y": mat.Column(y), "at": at.View(0, 0, c.points, len(lengths)), "lengths": mat.Column(lengths),
			})
			j.Numbers = map[string]float64{"variance": variance, "noise": noise}
			j.Text = map[string]string{"work": c.work}
			ours, fastest := bestTime(c.run), math.Inf(1)
			target, share := c.targets[min(n/1000, 1)], shareOfPeak(c.flops, ours)
			cells := []string{name, millis(ours)}
			for _, p := range peers {
				seconds := p.against(name, c.answer(), j)
				fastest, cells = min(fastest, seconds), append(cells, millis(seconds))
			}
			outcome := verdict(fastest/ours, target, share)
			if c.name == "PredictAt" && testing.AllocsPerRun(100, predictAt) > 0 {
				outcome = "**missed**: it allocates"
			}
			t.row(append(cells, times(fastest/ours), percent(share), outcome)...)
		}
	}
}

// smooth returns a smooth function of each row of x.
func smooth(x *mat.Dense) []float64 {
	rows, _ := x.Dims()
	y := make([]float64, rows)
	for i := range y {
		for d, v := range x.Row(i) {
			y[i] += math.Sin(3*v + float64(d))
		}
	}
	return y
}

func moments(predictions ...gpr.Prediction) (means, variances []float64) {
	for _, p := range predictions {
		means, variances = append(means, p.Mean), append(variances, p.Variance)
	}
	return means, variances
}

// commas writes numbers as the arguments of a kernel.
func commas(numbers []float64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
}
