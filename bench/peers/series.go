package main

import (
	"context"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["series"] = series }

func series() {
	const noise = 0.01
	celerite := peer{"celerite2", "openblas", "series.in_celerite2"}
	t := newTable("The likelihood of a sorted, uneven series, in milliseconds", "Case", "krige", celerite.name, "Ratio", "Target")
	for _, c := range []struct {
		name, text string
		n          int
		target     float64
	}{
		{"Matérn 3/2", "1.3*matern32(2)", 10_000, 0},
		{"Matérn 3/2", "1.3*matern32(2)", 1_000_000, 2},
		{"Matérn 3/2", "1.3*matern32(2)", 1_234_567, 2},
		{"Matérn 1/2", "1.3*matern12(2)", 1_000_000, 2},
		{"Two Matérn 1/2", "1.3*matern12(2) + 0.4*matern12(30)", 1_000_000, 2},
		{"Damped cosine", "1.3*matern12(20)*cosine(period=6)", 1_000_000, 2},
		{"That and Matérn 3/2", "1.3*matern12(20)*cosine(period=6) + 0.4*matern32(2)", 1_000_000, 2},
	} {
		name := fmt.Sprintf("%s n=%d", c.name, c.n)
		if !wanted(name) {
			continue
		}
		x, y := noisyWave(c.n)
		k := must(kernel.Parse(c.text))
		var likelihood float64
		ours := bestTime(func() { likelihood = must(gpr.New(x, y, k, noise)).LogLikelihood() })
		j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y)})
		j.Numbers, j.Text = map[string]float64{"noise": noise}, map[string]string{"kernel": c.text}
		theirs, outcome := celerite.against(name, []float64{likelihood}, j), "none"
		if c.target > 0 {
			outcome = verdict(theirs/ours, c.target, 0)
		}
		t.row(name, millis(ours), millis(theirs), times(theirs/ours), outcome)
	}

	if name := "Fit n=1000000"; wanted(name) {
		x, y := noisyWave(1_000_000)
		var model *gpr.Model
		seconds := bestTime(func() { model = must(gpr.Fit(context.Background(), x, y)) })
		newTable("Fit with its defaults, on the same series", "Case", "Seconds", "Evaluations").
			row(name, digits(seconds), fmt.Sprint(model.Report().Evaluations))
	}
}

// noisyWave returns ascending times with exponential gaps of mean 0.1, and a
// wave with noise of variance 0.01.
func noisyWave(n int) (*mat.Dense, []float64) {
	draws, x, y, now := uniform(1, n, 2), mat.New(n, 1), make([]float64, n), 0.0
	for i := range n {
		now -= 0.1 * math.Log1p(-draws.At(i, 0))
		x.Set(i, 0, now)
		y[i] = math.Sin(now) + math.Sqrt(0.12)*(draws.At(i, 1)-0.5)
	}
	return x, y
}
