package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// The numbers of points along a curve, a side of a map, and a small panel.
const curvePoints, mapPoints, effectPoints = 1200, 56, 60

// maxEffects is the most inputs that get a panel.
const maxEffects = 23

func savePicture(path string, f *plot.Figure) error {
	return replace(path, func(w io.Writer) error { _, err := w.Write(f.SVG()); return err })
}

// draw saves the picture that suits the model's number of inputs.
func (m *model) draw(path string, t *trial) error {
	x, y := m.Data()
	if len(y) == 0 {
		return errors.New("the model keeps no rows to draw")
	}
	status.set("drawing")
	var f *plot.Figure
	var err error
	values := decode(m.Inputs, x)
	switch len(m.Inputs) {
	case 1:
		f, _, err = m.drawCurve(m.Target+" by "+m.Inputs[0].Name, 0.95, nil, nil)
	case 2:
		f, err = m.drawMaps(values)
	default:
		f, err = m.drawEffects(values, t)
	}
	if err != nil {
		return err
	}
	return savePicture(path, f)
}

func (m *model) targetAxis(prefix string, values ...[]float64) plot.Axis {
	return plot.NewAxis(table.Column{Name: prefix + m.Target}, 0.04, values...)
}

// A band is a run of predictions.
type band struct{ at, means, lows, highs []float64 }

func newBand(at []float64, predictions []gpr.Prediction, level float64) band {
	b := band{at: at}
	for _, p := range predictions {
		low, high := p.Interval(level)
		b.means = append(b.means, p.Mean)
		b.lows = append(b.lows, low)
		b.highs = append(b.highs, high)
	}
	return b
}

func (b band) draw(p *plot.Panel, label string) {
	p.Fill(label, b.at, b.lows, b.highs)
	p.Draw(plot.Line, "mean", b.at, b.means)
}

// drawCurve draws a model of one input. Its axes also cover moreX and moreY.
func (m *model) drawCurve(title string, level float64, moreX, moreY []float64) (*plot.Figure, *plot.Panel, error) {
	x, y := m.Data()
	values := decode(m.Inputs, x)[0]
	axis := plot.NewAxis(m.Inputs[0], 0.01, values, moreX)
	grid := axis.Grid(curvePoints)
	predictions, err := m.Predict(m.grid(len(grid), along(grid, 0, nil)))
	if err != nil {
		return nil, nil, err
	}
	b, f := newBand(grid, predictions, level), plot.New(title, 1, 420)
	p := f.Panel(axis, m.targetAxis("", y, moreY, b.means, b.lows, b.highs))
	b.draw(p, fmt.Sprintf("%.4g%% interval", 100*level))
	p.Draw(plot.Dots, "rows learned from", values, y)
	return f, p, nil
}

func (m *model) drawMaps(values [][]float64) (*plot.Figure, error) {
	across, up := plot.NewAxis(m.Inputs[0], 0.03, values[0]), plot.NewAxis(m.Inputs[1], 0.03, values[1])
	n := mapPoints
	if m.Width() > 2 { // categories leave room for a finer grid along the other axis
		n = min(max(n, n*n/m.Width()), 360)
	}
	xs, ys := across.Grid(n), up.Grid(n)
	predictions, err := m.Predict(m.grid(len(xs)*len(ys), func(point, input int) float64 {
		return [...]float64{xs[point%len(xs)], ys[point/len(xs)]}[input]
	}))
	if err != nil {
		return nil, err
	}
	var means, deviations []float64
	for _, p := range predictions {
		means, deviations = append(means, p.Mean), append(deviations, deviation(p))
	}
	f := plot.New(fmt.Sprintf("%s by %s and %s", m.Target, across.Name, up.Name), 2, 380)
	f.Map(across, up, n, "mean of "+m.Target, plot.Greens, means).Draw(plot.Dots, "rows learned from", values[0], values[1])
	f.Map(across, up, n, "standard deviation", plot.Oranges, deviations).Draw(plot.Dots, "", values[0], values[1])
	return f, nil
}

// drawEffects draws predicted against observed, and then each input's effect while
// the others stay at their typical values. The effects share one scale.
func (m *model) drawEffects(values [][]float64, t *trial) (*plot.Figure, error) {
	typical := m.typicalValues(values)
	var axes []plot.Axis
	var bands []band
	var extent [][]float64
	for _, k := range m.mostRelevant(maxEffects) {
		axis := plot.NewAxis(m.Inputs[k], 0, values[k])
		grid := axis.Grid(effectPoints)
		predictions, err := m.Predict(m.grid(len(grid), along(grid, k, typical)))
		if err != nil {
			return nil, err
		}
		for i, p := range predictions {
			predictions[i] = p.WithoutNoise()
		}
		b := newBand(grid, predictions, 0.95)
		axes = append(axes, axis)
		bands = append(bands, b)
		extent = append(extent, b.means, b.lows, b.highs)
	}
	across := 3
	if len(axes) == 3 {
		across = 2
	}
	f := plot.New(m.Target+": accuracy, and each input's effect with the others typical", across, 250)
	observed := m.targetAxis("observed ", t.Observed, t.Predicted)
	p := f.Panel(observed, m.targetAxis("predicted ", t.Observed, t.Predicted))
	ends := observed.Grid(2)
	p.Draw(plot.Dots, "rows left out", t.Observed, t.Predicted)
	p.Draw(plot.Guide, "exact", ends, ends)
	for i, b := range bands {
		b.draw(f.Panel(axes[i], m.targetAxis("", extent...)), "95% interval of the mean")
	}
	return f, nil
}

func (m *model) typicalValues(values [][]float64) (typical []float64) {
	for k, c := range m.Inputs {
		typical = append(typical, typicalValue(c, values[k]))
	}
	return typical
}

// typicalValue returns the median, or the commonest category.
func typicalValue(c table.Column, values []float64) float64 {
	if c.Kind != table.Category {
		return slices.Sorted(slices.Values(values))[len(values)/2]
	}
	counts := make([]int, c.Width())
	for _, v := range values {
		counts[int(v)]++
	}
	return float64(slices.Index(counts, slices.Max(counts)))
}
