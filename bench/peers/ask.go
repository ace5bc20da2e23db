package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayeslinear"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["ask"] = ask }

func ask() {
	const length, noise, draws, columns = 0.7, 0.05, 10, 4
	scikit := func(function string) peer { return peer{"scikit-learn", "openblas", "ask." + function} }
	torch := func(function string) peer { return peer{"GPyTorch", "mkl", "ask." + function} }
	t := newTable("Questions to a model, Matérn 5/2 in 4 columns, in milliseconds", "Case", "krige", "Fastest peer", "Its time", "Ratio")
	at, source := uniform(2, 500, columns), rand.NewPCG(1, 2)
	for _, n := range []int{200, 2000} {
		x := uniform(1, n, columns)
		y := smooth(x)
		model := must(gpr.New(x, y, kernel.Matern52(length), noise))
		for _, c := range []struct {
			name  string
			peers []peer
			run   func() (answer []float64) // nil if it is random
		}{
			{"Sample 10 at 500 points", []peer{scikit("sample_in_scikit_learn"), torch("sample_in_gpytorch")}, func() []float64 {
				must(model.Sample(source, at, draws))
				return nil
			}},
			{"SampleFunc and 500 values", []peer{{"BoTorch", "mkl", "ask.path_in_botorch"}}, func() []float64 {
				f := must(model.SampleFunc(source))
				for i := range 500 {
					must(f(at.Row(i)))
				}
				return nil
			}},
			{"GradientAt", []peer{scikit("gradient_in_scikit_learn"), torch("gradient_in_gpytorch")}, func() []float64 {
				_, g, err := model.GradientAt(at.Row(0))
				check(err)
				return slices.Concat(g.Mean, g.Variance)
			}},
			{"Linear weights", []peer{scikit("weights_in_scikit_learn")}, func() []float64 {
				return must(bayeslinear.New(x, y, bayeslinear.Basis{}, 1, noise)).Weights()
			}},
		} {
			name := fmt.Sprintf("%s n=%d", c.name, n)
			if !wanted(name) {
				continue
			}
			j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y), "at": at})
			j.Numbers = map[string]float64{"length": length, "noise": noise, "draws": draws}
			ours, answer := bestTime(func() { c.run() }), c.run()
			winner, seconds := fastest(c.peers, name, answer, j)
			t.row(name, millis(ours), winner, millis(seconds), times(seconds/ours))
		}
	}
}
