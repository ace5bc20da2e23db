package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["classify"] = classification }

// classification times a fit and the test rows' probabilities, and scores them.
// scikit-learn learns 1*RBF(1), one class against the rest. krige runs with no
// options, and again with that kernel and no priors.
func classification() {
	if *tableFolder == "" {
		fmt.Fprintln(os.Stderr, "peers: classify needs -data")
		return
	}
	t := newTable("Classification: fit and probabilities", "Case", "Log likelihood", "scikit-learn's",
		"Log loss", "scikit-learn's", "Milliseconds", "scikit-learn's", "Ratio", "Target")
	for _, set := range []struct {
		name   string
		trains func(row int) bool
	}{
		{"laplace_example", func(row int) bool { return row < 50 }},
		{"ionosphere", func(row int) bool { return row < 200 }},
		{"iris", func(row int) bool { return row%3 != 0 }},
		{"oil", func(row int) bool { return row < 500 }},
	} {
		if !wanted("classify " + set.name) {
			continue
		}
		x, y := labelledRows(set.name, set.trains)
		at, truth := labelledRows(set.name, func(row int) bool { return !set.trains(row) })
		labels := make([]int, len(y))
		for i, v := range y {
			labels[i] = int(v)
		}
		loss := func(p []float64) (sum float64) { // labels count from 0
			for i, label := range truth {
				sum -= math.Log(p[i*len(p)/len(truth)+int(label)]) / float64(len(truth))
			}
			return sum
		}
		theirs := peer{"scikit-learn", "openblas", "classify.fit"}.race(withArrays(map[string]*mat.Dense{"x": x, "y": mat.Column(y), "at": at}))
		for _, way := range []struct {
			name string
			opts []gpr.Option
		}{
			{", no options", nil},
			{", its kernel", []gpr.Option{gpr.WithKernel(kernel.Scale(1, kernel.RBF(1))), gpr.WithMaximumLikelihood()}},
		} {
			var model *classify.Model
			var p *mat.Dense
			seconds := bestTime(func() {
				model = must(classify.Fit(context.Background(), x, labels, way.opts...))
				p = must(model.Probabilities(at))
			})
			likelihoods := []string{"", ""} // the models are the same only for two classes and one kernel
			if way.opts != nil && len(model.Classes()) == 2 {
				likelihoods = []string{fmt.Sprintf("%.6f", model.LogLikelihood()), fmt.Sprintf("%.6f", theirs.answer[0])}
			}
			t.row(set.name+way.name, likelihoods[0], likelihoods[1], digits(loss(values(p))), digits(loss(theirs.answer[1:])),
				millis(seconds), millis(theirs.seconds), times(theirs.seconds/seconds), verdict(theirs.seconds/seconds, 5, 0))
		}
	}
}

// labelledRows returns some rows of a table in the -data folder, and their last column.
func labelledRows(name string, keep func(row int) bool) (x *mat.Dense, y []float64) {
	var rows [][]float64
	for i, row := range readRows(filepath.Join(*tableFolder, name+".csv")) {
		if last := len(row) - 1; keep(i) {
			rows, y = append(rows, row[:last]), append(y, row[last])
		}
	}
	return must(mat.FromRows(rows)), y
}
