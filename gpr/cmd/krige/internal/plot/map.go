package plot

import (
	"fmt"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// A Palette runs through colours from low to high, and darkens all the way, so
// that it also reads in grey.
type Palette [][3]float64

// The palettes.
var (
	Greens  = Palette{{252, 245, 170}, {160, 215, 130}, {60, 170, 150}, {45, 110, 165}, {75, 60, 140}}
	Oranges = Palette{{255, 247, 236}, {253, 200, 140}, {245, 130, 80}, {190, 50, 40}}
)

func (p Palette) fill(share float64) string {
	at := min(max(share, 0), 1) * float64(len(p)-1)
	i := min(int(at), len(p)-2)
	mix := func(c int) int { return int(p[i][c] + (at-float64(i))*(p[i+1][c]-p[i][c])) }
	return fmt.Sprintf(`fill="#%02x%02x%02x"`, mix(0), mix(1), mix(2))
}

// Map adds a panel that colours values, with a scale of this name. They are at
// x.Grid(n) for each of y.Grid(n) in turn.
func (f *Figure) Map(x, y Axis, n int, name string, palette Palette, values []float64) *Panel {
	p := f.place(x, y, scaleRoom)
	p.drawAxes()
	scale := NewAxis(table.Column{}, 0, values)
	xs, ys := x.edges(n), y.edges(n)
	f.printf(`<g shape-rendering="crispEdges">` + "\n")
	for i, v := range values {
		column, row := i%(len(xs)-1), i/(len(xs)-1)
		left, bottom := p.at(xs[column], ys[row])
		right, top := p.at(xs[column+1], ys[row+1])
		f.rect(left, top, right-left+0.3, bottom-top+0.3, palette.fill(scale.share(v)))
	}
	const shades = 60
	left := p.left + p.w + 8
	for i := range shades {
		f.rect(left, p.top+p.h*float64(i)/shades, 12, p.h/shades+0.3, palette.fill(1-(float64(i)+0.5)/shades))
	}
	f.printf("</g>\n")
	for _, t := range scale.ticks(8) {
		f.text(left+15, p.top+p.h*(1-scale.share(t.at))+4, `font-size="11"`, t.text)
	}
	f.text(p.left+p.w+20, p.top-5, `text-anchor="end" font-size="13"`, clip(name, p.w))
	return p
}

// edges returns the bounds of the cells around Grid(n).
func (a Axis) edges(n int) []float64 {
	grid, edges := a.Grid(n), []float64{a.Low}
	for i := 1; i < len(grid); i++ {
		edges = append(edges, (grid[i-1]+grid[i])/2)
	}
	return append(edges, a.High)
}
