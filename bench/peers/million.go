package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["million"] = million }

// The map is a draw of Matérn 1/2 in the unit square, with a variance of 1.
const mapLength, mapNoise = 0.1, 0.0025

// A field is a function of a point.
type field func(x []float64) float64

// at returns the field at each row of x, with noise of some sd.
func (f field) at(x *mat.Dense, sd float64) []float64 {
	rows, _ := x.Dims()
	random, y := rand.New(rand.NewPCG(uint64(rows), 6)), make([]float64, rows)
	for i := range y {
		y[i] = f(x.Row(i)) + sd*random.NormFloat64()
	}
	return y
}

// million maps a million sites onto a million cells, beside gstat.
func million() {
	const sites, side = 1_000_000, 1000
	f := field(kernel.Draw(kernel.Matern12(mapLength), []float64{0, 0}, rand.New(rand.NewPCG(1, 6))))
	x := uniform(1, sites, 2)
	y := f.at(x, math.Sqrt(mapNoise))

	t := newTable("Fit on a map, with no options", "Sites", "Seconds", "Peak MB", "PredictAt, µs", "Its allocations")
	for _, n := range []int{sites / 10, sites} {
		var m *gpr.Model
		seconds, bytes := watch(func() { m = must(gpr.Fit(context.Background(), x.View(0, 0, n, 2), y[:n])) })
		random := rand.New(rand.NewPCG(2, 6))
		anywhere := func() { must(m.PredictAt([]float64{random.Float64(), random.Float64()})) }
		t.row(fmt.Sprint(n), digits(seconds), digits(bytes/1e6), digits(1e6*bestTime(anywhere)), fmt.Sprint(testing.AllocsPerRun(1000, anywhere)))
	}

	grid := mat.New(side*side, 2)
	for i := range side * side {
		copy(grid.Row(i), []float64{(float64(i%side) + 0.5) / side, (float64(i/side) + 0.5) / side})
	}
	truth := f.at(grid, 0)
	m := must(fitRough(context.Background(), x, y))
	var predictions []gpr.Prediction
	seconds := bestTime(func() { predictions = must(m.Predict(grid)) })
	ours := rootMeanSquare(meansOf(predictions), truth)

	t = newTable("Means and variances on a million cells, with Matérn 1/2", "Library", "Neighbours", "RMSE", "Seconds", "Over krige's")
	t.row("krige", "Its default", fmt.Sprintf("%.4g", ours), digits(seconds), "")
	const asGood = 1.005
	for _, count := range []int{8, 12, 16, 24, 32, 64} {
		r := gstat(x, y, grid, count)
		theirs := rootMeanSquare(r.answer, truth)
		t.row("gstat", fmt.Sprint(count), fmt.Sprintf("%.4g", theirs), digits(r.seconds), times(r.seconds/seconds))
		if theirs < asGood*ours {
			break
		}
	}
}

// gstat kriges from so many neighbours. It is told the map's true mean and covariance.
func gstat(x *mat.Dense, y []float64, at *mat.Dense, count int) result {
	files := split{x: x, y: y, at: at}.job().Arrays
	args := []string{"gstat.R", files["x"].Path, files["y"].Path, files["at"].Path, scratchFile("answer")}
	args = append(args, strings.Fields(fmt.Sprint(count, 1, mapLength, mapNoise, 0))...)
	return runR(args...)
}
