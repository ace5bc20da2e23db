package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// The numbers of points along a curve and a small panel.
const curvePoints, effectPoints = 1200, 60

// maxEffects is the most inputs that get a panel.
const maxEffects = 23

// These layouts are all 900 pixels wide, which fits a page.
var (
	curveLayout  = plot.Layout{Across: 1, Width: 900, Height: 420}
	mapLayout    = plot.Layout{Across: 2, Width: 450, Height: 380}
	partLayout   = plot.Layout{Across: 1, Width: 900, Height: 200}
	effectLayout = plot.Layout{Across: 3, Width: 300, Height: 250}
	squareLayout = plot.Layout{Across: 2, Width: 450, Height: 250} // leaves no panel alone in a row
)

func savePicture(path string, f *plot.Figure) error {
	return replace(path, func(w io.Writer) error { _, err := w.Write(f.SVG()); return err })
}

// draw saves the picture that suits the model's number of inputs, given a trial of each target.
func (m *model) draw(path string, trials []*trial) error {
	values := m.sites()
	if values[0] == nil {
		return errors.New("the model keeps no rows to draw")
	}
	status.set("drawing")
	var f *plot.Figure
	var err error
	switch len(m.Inputs) {
	case 1:
		f, err = m.drawCurves(m.subject()+" by "+m.Inputs[0].Name, usualLevel)
	case 2:
		f, err = m.drawMaps()
	default:
		f, err = m.drawEffects(values, trials)
	}
	if err != nil {
		return err
	}
	return savePicture(path, f)
}

// subject names the targets, for a title.
func (m *model) subject() string { return strings.Join(m.Targets(), ", ") }

// valueAxis returns one that covers the values, and keeps them clear of its ends.
func valueAxis(name string, values ...[]float64) plot.Axis {
	return plot.NewAxis(table.Column{Name: name}, 0.04, values...)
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

// drawCurves draws each target of a model of one input, whose axis also covers moreX.
func (m *model) drawCurves(title string, level float64, moreX ...float64) (*plot.Figure, error) {
	f := plot.New(title, curveLayout)
	for target := range m.Targets() {
		if _, err := m.drawCurve(f, target, level, moreX, nil); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// drawCurve adds the panel of one target. Its axes also cover moreX and moreY.
func (m *model) drawCurve(f *plot.Figure, target int, level float64, moreX, moreY []float64) (*plot.Panel, error) {
	axis := plot.NewAxis(m.Inputs[0], 0.01, m.sites()[0], moreX)
	grid := axis.Grid(curvePoints)
	predictions, err := m.Predict(m.grid(len(grid), along(grid, 0, nil)), target)
	if err != nil {
		return nil, err
	}
	x, y := m.observed(target)
	b := newBand(grid, predictions, level)
	p := f.Panel(axis, valueAxis(m.Targets()[target], y, moreY, b.means, b.lows, b.highs))
	b.draw(p, fmt.Sprintf("%.4g%% interval", 100*level))
	p.Draw(plot.Dots, "rows learned from", decode(m.Inputs, x)[0], y)
	return p, nil
}

// drawEffects draws, for each target, predicted against observed and then the inputs' effects.
func (m *model) drawEffects(values [][]float64, trials []*trial) (*plot.Figure, error) {
	layout := effectLayout
	if len(m.Inputs) == 3 {
		layout = squareLayout
	}
	f := plot.New(m.subject()+": accuracy, and each input's effect with the others typical", layout)
	for target, name := range m.Targets() {
		t := trials[target]
		if len(t.Observed) == 0 {
			return nil, errors.New("the picture needs rows that were left out")
		}
		observed := valueAxis("observed "+name, t.Observed, t.Predicted)
		p := f.Panel(observed, valueAxis("predicted "+name, t.Observed, t.Predicted))
		ends := observed.Grid(2)
		p.Draw(plot.Dots, "rows left out", t.Observed, t.Predicted)
		p.Draw(plot.Guide, "exact", ends, ends)
		if err := m.drawEffectsOn(f, target, values); err != nil {
			return nil, err
		}
		f.EndRow()
	}
	return f, nil
}

// drawEffectsOn adds each input's effect on a target, while the others stay at their
// typical values. The effects share one scale.
func (m *model) drawEffectsOn(f *plot.Figure, target int, values [][]float64) error {
	typical := m.typicalValues(values)
	var axes []plot.Axis
	var bands []band
	var extent [][]float64
	for _, k := range m.mostRelevant(maxEffects) {
		axis := plot.NewAxis(m.Inputs[k], 0, values[k])
		grid := axis.Grid(effectPoints)
		predictions, err := m.Predict(m.grid(len(grid), along(grid, k, typical)), target)
		if err != nil {
			return err
		}
		for i, p := range predictions {
			predictions[i] = p.WithoutNoise()
		}
		b := newBand(grid, predictions, usualLevel)
		axes = append(axes, axis)
		bands = append(bands, b)
		extent = append(extent, b.means, b.lows, b.highs)
	}
	scale := valueAxis(m.Targets()[target], extent...)
	for i, b := range bands {
		b.draw(f.Panel(axes[i], scale), "95% interval of the mean")
	}
	return nil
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
