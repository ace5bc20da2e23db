package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func init() { suites["kriging"] = kriging }

// These are the variograms of kriging.R. Its angle of 60° from north is 30° from east.
const (
	longTerm, shortTerm = "rotate(spherical(0.5, 0.2), angle=30)", "matern12(0.1)"
	nugget              = 0.1

	oneVariable  = longTerm + " + 0.25*" + shortTerm
	twoVariables = "columns(coregion(1, -2), 2)*columns(" + longTerm + ", 0, 1) + columns(coregion(0.5, 1), 2)*columns(" + shortTerm + ", 0, 1)"
)

// blockSide points along each side stand for a block, as in gstat by default.
const blockSide = 4

// kriging compares ordinary, block and co-kriging with gstat's, from every site.
func kriging() {
	t := newTable("Kriging with given variograms: means and variances", "Kind", "Sites", "Points", "krige, ms", "gstat, ms", "Ratio", "Difference")
	offsets := mat.New(blockSide*blockSide, 2)
	for i := range blockSide * blockSide {
		const spacing = 1. / 128 // which single precision holds exactly
		copy(offsets.Row(i), []float64{spacing * (float64(i%blockSide) - 1.5), spacing * (float64(i/blockSide) - 1.5)})
	}
	for _, size := range [][2]int{{155, 3000}, {1500, 3000}} {
		x, at := uniform(1, size[0], 2), uniform(2, size[1], 2)
		y := field(func(x []float64) float64 { return math.Sin(9*x[0] + 4*x[1]) }).at(x, math.Sqrt(nugget))
		twoOutputs := withOutputs(x, func(row int) int { return min(row%3, 1) })
		for _, c := range []struct {
			kind string
			x    *mat.Dense
			run  func() []gpr.Prediction
		}{
			{"ordinary", x, func() []gpr.Prediction { return must(ordinary(x, y).Predict(at)) }},
			{"block", x, func() []gpr.Prediction { return blocks(ordinary(x, y), at, offsets) }},
			{"co", twoOutputs, func() []gpr.Prediction { return cokrige(twoOutputs, y, at) }},
		} {
			name := fmt.Sprint(c.kind, " n=", size[0])
			if !wanted(name) {
				continue
			}
			var predictions []gpr.Prediction
			seconds := bestTime(func() { predictions = c.run() })
			ours := meansOf(predictions)
			for _, p := range predictions {
				ours = append(ours, p.Variance)
			}
			files := withArrays(map[string]*mat.Dense{"x": c.x, "y": mat.Column(y), "at": at, "offsets": offsets}).Arrays
			r := runR("kriging.R", c.kind, files["x"].Path, files["y"].Path, files["at"].Path, files["offsets"].Path, scratchFile("answer"))
			difference := agree(name, ours, r.answer)
			t.row(c.kind, fmt.Sprint(size[0]), fmt.Sprint(size[1]), millis(seconds), millis(r.seconds), times(r.seconds/seconds), fmt.Sprintf("%.0e", difference))
		}
	}
}

func ordinary(x *mat.Dense, y []float64) *gpr.Model {
	return must(gpr.New(x, y, must(kernel.Parse(oneVariable)), nugget, gpr.WithMean(gpr.ConstantMean())))
}

// blocks shares them among the cores, as kriging.R does.
func blocks(m *gpr.Model, centers, offsets *mat.Dense) []gpr.Prediction {
	count, _ := centers.Dims()
	predictions := make([]gpr.Prediction, count)
	check(par.For(context.Background(), runtime.GOMAXPROCS(0), count, func(i int) {
		points := offsets.Clone()
		for j := range blockSide * blockSide {
			copy(points.Row(j), []float64{centers.At(i, 0) + offsets.At(j, 0), centers.At(i, 1) + offsets.At(j, 1)})
		}
		predictions[i] = must(m.Block(points, nil))
	}))
	return predictions
}

// cokrige predicts the first of two outputs, each with its own unknown mean.
func cokrige(x *mat.Dense, y []float64, at *mat.Dense) []gpr.Prediction {
	mean := gpr.BasisMean("outputs", 2, func(dst, x []float64) { dst[int(x[2])] = 1 })
	m := must(gpr.New(x, y, must(kernel.Parse(twoVariables)), nugget, gpr.WithMean(mean)))
	return must(m.Predict(withOutputs(at, func(int) int { return 0 })))
}

// withOutputs returns some sites with a third column.
func withOutputs(x *mat.Dense, output func(row int) int) *mat.Dense {
	rows, _ := x.Dims()
	stacked := mat.New(rows, 3)
	for i := range rows {
		copy(stacked.Row(i), []float64{x.At(i, 0), x.At(i, 1), float64(output(i))})
	}
	return stacked
}

// runR runs a script that writes its seconds, and then its answer.
func runR(args ...string) result {
	process := exec.Command(filepath.Join(*envs, "r", "bin", "Rscript"), args...)
	process.Stderr = os.Stderr
	process.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1") // each core has a process
	check(process.Run())
	answer := readAnswer()
	return result{answer[0], answer[1:]}
}
