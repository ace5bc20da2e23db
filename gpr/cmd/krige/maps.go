package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/data"
)

// mapPoints is the number of cells along a map's longer side: each is five pixels wide.
const mapPoints = 64

// drawMaps draws the mean and the deviation of each target. Beside a single one goes its variogram.
func (m *model) drawMaps() (*plot.Figure, error) {
	p := m.plane()
	frame := m.frame(p)
	shown := frame.Among(p.xs, p.ys)
	points := m.grid(len(shown), func(point, input int) float64 {
		return p.inputs(frame.Center(shown[point]))[input]
	})
	hasVariogram := m.single != nil && !m.hasCategories()
	layout := mapLayout
	if hasVariogram {
		layout.Across++
	}
	f := plot.New(fmt.Sprintf("%s by %s and %s", m.subject(), frame.X.Name, frame.Y.Name), layout)
	_, y := m.Data()
	for target, name := range m.Targets() {
		predictions, err := m.Predict(points, target)
		if err != nil {
			return nil, err
		}
		var means, deviations []float64
		for _, prediction := range predictions {
			means = append(means, prediction.Mean)
			deviations = append(deviations, deviation(prediction))
		}
		seen := data.Observed(y, target)
		east, north := data.Pick(p.xs, seen), data.Pick(p.ys, seen)
		f.Map(frame, "mean of "+name, plot.Greens, shown, means).Draw(plot.Dots, "rows learned from", east, north)
		f.Map(frame, "standard deviation", plot.Oranges, shown, deviations).Draw(plot.Dots, "", east, north)
	}
	if hasVariogram {
		return f, m.drawVariogram(f, p)
	}
	return f, nil
}

func (m *model) hasCategories() bool {
	return slices.ContainsFunc(m.Inputs, func(c table.Column) bool { return c.Kind == table.Category })
}

// frame returns one around the sites, which is in true proportion if they have one unit.
func (m *model) frame(p plane) plot.Frame {
	const (
		margin    = 0.03
		narrowest = 1.0 / 3 // of the longer side, which leaves room for ticks
		mostCells = 360     // one to a pixel
	)
	f := plot.Frame{
		X: plot.NewAxis(m.Inputs[p.east], margin, p.xs), Columns: mapPoints,
		Y: plot.NewAxis(m.Inputs[p.north], margin, p.ys), Rows: mapPoints,
	}
	if m.hasCategories() { // which leave room for a finer grid along the other axis
		n := min(max(mapPoints, mapPoints*mapPoints/m.Width()), mostCells)
		f.Columns, f.Rows = len(f.X.Grid(n)), len(f.Y.Grid(n))
	}
	if !p.oneUnit {
		return f
	}
	eastUnit := 1.0 // in units north
	if p.degrees {
		middle := (f.Y.Low + f.Y.High) / 2
		eastUnit = math.Cos(middle * math.Pi / 180)
		f.X.Label = p.asWritten
	}
	f.X.Widen(narrowest * f.Y.Span() / eastUnit)
	f.Y.Widen(narrowest * f.X.Span() * eastUnit)
	if p.degrees {
		f.Y.Low = max(f.Y.Low, -table.Pole)
		f.Y.High = min(f.Y.High, table.Pole)
	}
	f.Shape = f.Y.Span() / (eastUnit * f.X.Span())
	f.Columns = int(mapPoints / max(f.Shape, 1))
	f.Rows = int(mapPoints * min(f.Shape, 1))
	return f
}
