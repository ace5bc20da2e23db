package main

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["stream"] = stream }

// stream ends each case with a prediction, since GPyTorch puts work off until then.
func stream() {
	const columns, variance, length, noise = 8, 1.3, 0.9, 0.05
	k, at := kernel.Scale(variance, kernel.Matern52(length)), uniform(2, 1, columns)
	peers := []peer{
		{"scikit-learn", "openblas", "stream.in_scikit_learn"},
		{"george", "openblas", "stream.in_george"},
		{"GPyTorch", "mkl", "stream.in_gpytorch"},
	}
	t := newTable("Shipping and streaming, each with one prediction, in milliseconds", "Case", "krige", "Fastest peer", "Its time", "Ratio")
	for _, n := range []int{500, 2000} {
		x := uniform(1, n+1, columns)
		y := smooth(x)
		model := must(gpr.New(x.View(0, 0, n, columns), y[:n], k, noise))
		window, pushes := must(gpr.NewWindow(model, n)), 0
		var p gpr.Prediction
		push := func() { // the n+1 rows go round
			i := (n + pushes) % (n + 1)
			check(window.Push(x.Row(i), y[i]))
			p, pushes = must(window.PredictAt(at.Row(0))), pushes+1
		}
		for _, c := range []struct {
			name, work string
			peers      []peer
			run        func()
		}{
			{"Push", "push", peers, push},
			{"Append", "append", peers, func() {
				p = must(must(model.Append(x.View(n, 0, 1, columns), y[n:])).PredictAt(at.Row(0)))
			}},
			{"Save and Load", "pickle", peers[:2], func() {
				var file bytes.Buffer
				check(model.Save(&file))
				p = must(must(gpr.Load(&file)).PredictAt(at.Row(0)))
			}},
		} {
			name := fmt.Sprintf("%s n=%d", c.name, n)
			if !wanted(name) {
				continue
			}
			j := withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y), "at": at})
			j.Numbers = map[string]float64{"variance": variance, "length": length, "noise": noise}
			j.Text = map[string]string{"work": c.work}
			c.run()
			answer := slices.Concat(moments(p))
			ours := bestTime(c.run)
			winner, theirs := fastest(c.peers, name, answer, j)
			t.row(name, millis(ours), winner, millis(theirs), times(theirs/ours))
		}
	}
}
