package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/multi"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["maps"] = mapsAndOutputs }

// mapsAndOutputs scores the defaults on the tables in maps/, and on a hundred generated outputs.
func mapsAndOutputs() {
	t := newTable("Maps and several outputs, with no options", "Table", "Score", "Value", "Seconds")
	timed := func(name string, run func(report func(score string, value float64))) {
		if start := time.Now(); wanted(name) {
			run(func(score string, value float64) {
				t.row(name, score, fmt.Sprintf("%.3g", value), digits(time.Since(start).Seconds()))
			})
		}
	}
	timed("sic97", swissRain)
	timed("jura", jura)
	timed("fx2007", func(report func(string, float64)) { report("SMSE", fillGaps("fx2007")) })
	timed("weather", func(report func(string, float64)) { report("SMSE", fillGaps("weather")) })
	for _, rank := range []int{3, 100} {
		x, y := blended(500, 100, rank)
		timed(fmt.Sprint("100 outputs of rank ", rank), func(report func(string, float64)) {
			m := must(multi.Fit(context.Background(), x, y))
			report("Leave-one-out RMSE of the first", rootMeanSquare(meansOf(must(m.LeaveOneOut(0))), mat.Transpose(nil, y).Row(0)))
		})
	}
}

func mapTables(name string) (train, test [][]float64) {
	path := filepath.Join(*tableFolder, "maps", name)
	return readRows(path + ".train.csv"), readRows(path + ".test.csv")
}

// pick returns some columns of some rows.
func pick(rows [][]float64, columns ...int) *mat.Dense {
	m := mat.New(len(rows), len(columns))
	for i, row := range rows {
		for j, c := range columns {
			m.Set(i, j, row[c])
		}
	}
	return m
}

func swissRain(report func(string, float64)) {
	train, test := mapTables("sic97")
	m := must(gpr.Search(context.Background(), pick(train, 0, 1), values(pick(train, 2))))
	report("RMSE", rootMeanSquare(meansOf(must(m.Predict(pick(test, 0, 1)))), values(pick(test, 2))))
}

// jura predicts cadmium at the test sites, where nickel and zinc are known.
func jura(report func(string, float64)) {
	const nickel, zinc, cadmium = 6, 7, 8
	train, test := mapTables("jura")
	all := slices.Concat(train, test)
	y := pick(all, cadmium, nickel, zinc)
	for i := range test {
		y.Set(len(train)+i, 0, math.NaN())
	}
	m := must(multi.Fit(context.Background(), pick(all, 0, 1), y))
	var ofMean, ofMedian float64
	for i, p := range must(m.Predict(pick(test, 0, 1), 0)) {
		ofMean += math.Abs(p.Mean-test[i][cadmium]) / float64(len(test))
		ofMedian += math.Abs(p.Quantile(0.5)-test[i][cadmium]) / float64(len(test))
	}
	report("MAE of the mean", ofMean)
	report("MAE of the median", ofMedian)
}

// fillGaps takes rows of a time, an output and a value. It returns the squared error over that of
// the output's training mean, averaged over the outputs that have test rows.
func fillGaps(name string) (smse float64) {
	train, test := mapTables(name)
	outputs := 1 + int(slices.Max(values(pick(train, 1))))
	y := mat.FromSlice(len(train), outputs, slices.Repeat([]float64{math.NaN()}, len(train)*outputs))
	for i, row := range train {
		y.Set(i, int(row[1]), row[2])
	}
	m := must(multi.Fit(context.Background(), pick(train, 0), y))
	var ratios []float64
	for j := range outputs {
		isOther := func(row []float64) bool { return int(row[1]) != j }
		seen, hidden := slices.DeleteFunc(slices.Clone(train), isOther), slices.DeleteFunc(slices.Clone(test), isOther)
		if len(hidden) > 0 {
			truth := values(pick(hidden, 2))
			flat := slices.Repeat([]float64{average(values(pick(seen, 2)))}, len(truth))
			ratio := rootMeanSquare(meansOf(must(m.Predict(pick(hidden, 0), j))), truth) / rootMeanSquare(flat, truth)
			ratios = append(ratios, ratio*ratio)
		}
	}
	return average(ratios)
}

func average(values []float64) (mean float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	return mean
}

// blended returns outputs that are random blends of some fields in three columns, with noise of sd 0.1.
func blended(rows, outputs, rank int) (x, y *mat.Dense) {
	random := rand.New(rand.NewPCG(19, 1))
	x = uniform(19, rows, 3)
	fields, weights := mat.New(rank, rows), mat.New(outputs, rank)
	for i := range rank {
		copy(fields.Row(i), field(kernel.Draw(kernel.Matern52(0.5), x.Row(0), random)).at(x, 0))
	}
	for i := range values(weights) {
		values(weights)[i] = random.NormFloat64() / math.Sqrt(float64(rank))
	}
	y = mat.Transpose(nil, mat.Mul(nil, weights, fields))
	for i := range values(y) {
		values(y)[i] += 0.1 * random.NormFloat64()
	}
	return x, y
}
