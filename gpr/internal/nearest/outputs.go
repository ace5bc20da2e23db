package nearest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A row of one of several outputs needs neighbours of its own output, however few those are, and
// of the others, however weakly they are correlated. So each output is moved along an axis of its
// own, by just enough to give its own rows a head start.

const (
	// That is the distance to its headStart-th nearest row, as the median at startProbes of them.
	headStart, startProbes = 8, 5
	// Outputs past outputAxes share those of earlier ones, so that a search stays quick.
	outputAxes = 32
)

// byOutput lists the rows of each, given the column of their numbers. It leaves out any other row.
func byOutput(x *mat.Dense, column int) (rows [][]int) {
	count, _ := x.Dims()
	for i := range count {
		if v := x.At(i, column); v >= 0 && v < float64(count) {
			for len(rows) <= int(v) {
				rows = append(rows, nil)
			}
			rows[int(v)] = append(rows[int(v)], i)
		}
	}
	return rows
}

// separateOutputs adds their axes.
func (m *Metric) separateOutputs(x *mat.Dense, column int) {
	var distances []float64
	for _, rows := range byOutput(x, column) {
		distances = append(distances, headStartAmong(m.PlaceAll(data.Gather(x, rows))))
	}
	for part := range min(len(distances), outputAxes) {
		m.axes = append(m.axes, axis{source: source{column: column, shape: output, part: uint64(part)}, scale: 1, distances: distances})
	}
}

func headStartAmong(points *mat.Dense) float64 {
	count, _ := points.Dims()
	if count == 0 {
		return 0
	}
	var found [startProbes]float64
	for probe := range found {
		from := points.Row((2*probe + 1) * count / (2 * startProbes))
		nearest := slices.Repeat([]float64{math.Inf(1)}, min(count, headStart+1)) // squared, in order
		for i := range count {
			square := 0.0
			for c, v := range points.Row(i) {
				square += (v - from[c]) * (v - from[c])
			}
			if last := len(nearest) - 1; square < nearest[last] {
				nearest[last] = square
				slices.Sort(nearest)
			}
		}
		found[probe] = math.Sqrt(nearest[len(nearest)-1])
	}
	slices.Sort(found[:])
	return found[startProbes/2]
}

// offset returns an output's coordinate on one of their axes.
func (a *axis) offset(output float64) float64 {
	if output >= 0 && output < float64(len(a.distances)) && uint64(output)%outputAxes == a.part {
		return a.distances[int(output)]
	}
	return 0
}

// SampleOutputs is Sample for rows whose last column is their output. Each output gets as many
// patches, so that a rare one is not lost.
func SampleOutputs(ctx context.Context, k kernel.Kernel, x *mat.Dense, count, workers int) ([]int, error) {
	points := NewMetric(k, x).PlaceAll(x)
	t, err := NewTree(ctx, points, leastPatch, workers)
	if err != nil {
		return nil, err
	}
	_, columns := x.Dims()
	outputs, random := byOutput(x, columns-1), rand.New(rand.NewPCG(2, 2))
	var searcher Searcher
	var sample []int
	for _, rows := range outputs {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		for _, row := range rows[:min(len(rows), max(count/leastPatch/len(outputs), 1))] {
			sample = append(sample, row)
			for _, hit := range searcher.Nearest(t, data.Slice(points, row, 1), leastPatch-1, Span{}) {
				sample = append(sample, int(hit.Row))
			}
		}
	}
	slices.Sort(sample)
	return slices.Compact(sample), nil
}
