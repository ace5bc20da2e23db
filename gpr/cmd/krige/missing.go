package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/fill"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

// A gapList has, for each input, the rows in which it is missing. It is nil if there are none.
type gapList [][]int

// fillGaps sets each missing cell of the data to the mean of its fills.
func fillGaps(data *table.Data) (gapList, error) {
	gaps := make(gapList, len(data.Inputs))
	var rows []int
	for i := range data.Lines {
		rest := data.X.Row(i)
		if fill.IsNeeded(rest) {
			rows = append(rows, i)
		}
		for k, c := range data.Inputs {
			if math.IsNaN(rest[0]) {
				gaps[k] = append(gaps[k], i)
			}
			rest = rest[c.Width():]
		}
	}
	if rows == nil {
		return nil, nil
	}
	filler, err := fill.New(data.Inputs, data.X)
	if err != nil {
		return nil, err
	}
	for _, i := range rows {
		row := data.X.Row(i)
		fills, err := filler.Fill(row)
		if err != nil {
			return nil, err
		}
		copy(row, fills.Row(0))
		for d := 1; d < fill.Draws; d++ {
			for j, v := range fills.Row(d) {
				row[j] += (v - row[j]) / float64(d+1)
			}
		}
	}
	return gaps, nil
}

// rows returns how many rows have a gap.
func (g gapList) rows() int {
	all := slices.Concat(g...)
	slices.Sort(all)
	return len(slices.Compact(all))
}

// blank makes input k missing in an encoded row.
func (m *model) blank(row []float64, k int) {
	first := columnOf(m.Inputs, k)
	m.Inputs[k].Encode(row[first:], math.NaN())
}

// newFiller learns the fills from the model's own rows, with their gaps put back.
func (m *model) newFiller() (*fill.Filler, error) {
	x, _ := m.Data()
	n, _ := x.Dims()
	if n == 0 {
		return nil, errors.New("an input is missing, and the model keeps no rows to fill it from")
	}
	for k, rows := range m.Gaps[:min(len(m.Gaps), len(m.Inputs))] {
		for _, i := range rows {
			if 0 <= i && i < n {
				m.blank(x.Row(i), k)
			}
		}
	}
	return fill.New(m.Inputs, x)
}

// predictFills predicts encoded rows, end to end. One with missing cells gives a prediction
// for each of its fills.
func (m *model) predictFills(x []float64, target int) (_ []gpr.Prediction, err error) {
	width := m.Width()
	var points []float64
	for row := range slices.Chunk(x, width) {
		if !fill.IsNeeded(row) {
			points = append(points, row...)
			continue
		}
		if m.filler == nil {
			if m.filler, err = m.newFiller(); err != nil {
				return nil, err
			}
		}
		fills, err := m.filler.Fill(row)
		if err != nil {
			return nil, err
		}
		for d := range fill.Draws {
			points = append(points, fills.Row(d)...)
		}
	}
	return m.Predict(mat.FromSlice(len(points)/width, width, points), target)
}

// predictRows is predictFills with one prediction for each row.
func (m *model) predictRows(x []float64, target int) (predictions []gpr.Prediction, err error) {
	each, err := m.predictFills(x, target)
	if err != nil {
		return nil, err
	}
	for row := range slices.Chunk(x, m.Width()) {
		n := 1
		if fill.IsNeeded(row) {
			n = fill.Draws
		}
		predictions = append(predictions, mix(each[:n]))
		each = each[n:]
	}
	return predictions, nil
}

// mix is likelihood.Mix.
func mix(parts []gpr.Prediction) gpr.Prediction {
	inner := make([]likelihood.Prediction, len(parts))
	for i, p := range parts {
		inner[i] = likelihood.Prediction(p)
	}
	return gpr.Prediction(likelihood.Mix(inner))
}

// relearn fits again, now that the model can say how much noisier the rows with gaps
// are. Otherwise all rows would share that noise, and whole ones get too wide an interval.
func (m *model) relearn(ctx context.Context, opts []gpr.Option) (*model, error) {
	noise, err := m.gapNoise()
	if err != nil {
		return nil, err
	}
	x, y := m.single.Data()
	opts = append(slices.Clip(opts), gpr.WithWarmStart(m.single), gpr.WithPointNoise(noise), option.EstimatedNoise)
	learned, err := gpr.Fit(ctx, x, y, opts...)
	if errors.Is(err, context.DeadlineExceeded) {
		note("-timeout left no time to weigh the rows with a missing input, so intervals may be too wide")
		return m, nil
	} else if err != nil {
		return nil, err
	}
	return newModel(learned, m.metadata, m.opts)
}

// gapNoise returns the variance that each row's gaps add to its target. Each input adds the
// spread of the means over its fills, on average over some of the rows that lack it.
func (m *model) gapNoise() ([]float64, error) {
	const sample = 16 // rows for an input; their mean is good to a quarter of their spread
	x, y := m.single.Data()
	report := m.single.Report()
	warp := likelihood.Warp{Center: report.WarpCenter, Width: report.WarpWidth}
	noise := make([]float64, len(y))
	for k, rows := range m.Gaps {
		n := min(sample, len(rows))
		added := 0.0 // on the warp's scale
		for s := range n {
			row := slices.Clone(x.Row(rows[s*len(rows)/n]))
			m.blank(row, k)
			parts, err := m.predictFills(row, 0)
			if err != nil {
				return nil, err
			}
			for i, p := range parts {
				z, _ := warp.Apply(p.Mean)
				parts[i] = gpr.Prediction{Mean: z}
			}
			added += mix(parts).NoiseVariance / float64(n)
		}
		for _, i := range rows {
			_, slope := warp.Apply(y[i])
			noise[i] += added / (slope * slope)
		}
	}
	return noise, nil
}
