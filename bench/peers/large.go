package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["large"] = large }

// large learns with no options from more rows than an exact solver could.
func large() {
	if *tableFolder == "" {
		return
	}
	t := newTable("Large tables: RMSE / inside the 95% interval / seconds to learn and predict", "Table", "Rows × columns", "LightGBM", "Fit", "Search")
	var logRatios [2]float64
	count := 0.0
	for _, name := range []string{"kin8nm", "power", "protein", "pol", "elevators", "kin40k"} {
		if !wanted(name) {
			continue
		}
		s := readLarge(name)
		trees := peer{"LightGBM", "openblas", "large.lightgbm"}.once(s.job())
		theirs := rootMeanSquare(trees.answer, s.truth)
		fit, search := s.byKrige(gpr.Fit), s.byKrige(gpr.Search)
		rows, columns := s.x.Dims()
		t.row(name, fmt.Sprint(rows, " × ", columns), digits(theirs)+" / – / "+digits(trees.seconds), fit.withCoverage(), search.withCoverage())
		logRatios[0] += math.Log(fit.RMSE / theirs)
		logRatios[1] += math.Log(search.RMSE / theirs)
		count++
	}
	if count > 0 {
		t.row("RMSE over LightGBM's, geometric mean", "", "", digits(math.Exp(logRatios[0]/count)), digits(math.Exp(logRatios[1]/count)))
	}
	if wanted("satellite") {
		s := readLarge("satellite")
		t := newTable("Satellite temperatures: RMSE / inside the 95% interval / seconds", "Search", "Fit with Matérn 1/2", "Fit")
		t.row(s.byKrige(gpr.Search).withCoverage(), s.byKrige(fitRough).withCoverage(), s.byKrige(gpr.Fit).withCoverage())
	}
}

func fitRough(ctx context.Context, x *mat.Dense, y []float64, opts ...gpr.Option) (*gpr.Model, error) {
	return gpr.Fit(ctx, x, y, append(opts, gpr.WithKernel(kernel.Matern12()))...)
}

func (o outcome) withCoverage() string {
	return fmt.Sprintf("%.4g / %.1f%% / %s", o.RMSE, 100*o.Coverage, digits(o.seconds))
}

// readLarge keeps a table's own split.
func readLarge(name string) split {
	if name == "kin40k" {
		const learned = 36_000
		rows := readRows(filepath.Join(*tableFolder, "kin40k.csv"))
		return newSplit(rows[:learned], rows[learned:])
	}
	stem := filepath.Join(*tableFolder, "large", name)
	return newSplit(readRows(stem+".train.csv"), readRows(stem+".test.csv"))
}

// rootMeanSquare returns that of the errors.
func rootMeanSquare(got, truth []float64) (sum float64) {
	for i, v := range truth {
		sum += (got[i] - v) * (got[i] - v)
	}
	return math.Sqrt(sum / float64(len(truth)))
}

func meansOf(predictions []gpr.Prediction) (means []float64) {
	for _, p := range predictions {
		means = append(means, p.Mean)
	}
	return means
}
