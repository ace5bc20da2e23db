package plot

import (
	"fmt"
	"image"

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

// Map adds a panel that colours some cells by their values, with a scale of this name.
// Any other cells are marked as away from the data.
func (f *Figure) Map(frame Frame, name string, palette Palette, cells []image.Point, values []float64) *Panel {
	p := f.place(frame.X, frame.Y, scaleRoom)
	const nameRoom = 10 // pixels, to keep the name clear of the legend
	p.top += nameRoom
	p.h -= nameRoom
	if frame.Shape > 0 {
		p.w = min(p.w, p.h/frame.Shape)
		p.h = p.w * frame.Shape
	}
	if len(cells) < frame.Columns*frame.Rows {
		f.rect(p.left, p.top, p.w, p.h, `fill="`+blank.colour+`"`)
		f.explain(blank, "away from the rows")
	}
	p.drawAxes()
	scale := NewAxis(table.Column{}, 0, values)
	w, h := p.w/float64(frame.Columns), p.h/float64(frame.Rows)
	f.printf(`<g shape-rendering="crispEdges">` + "\n")
	for i, cell := range cells {
		column, row := float64(cell.X), float64(cell.Y)
		f.rect(p.left+w*column, p.top+p.h-h*(row+1), w+0.3, h+0.3, palette.fill(scale.share(values[i])))
	}
	const shades = 60
	left := p.left + p.w + 8
	for i := range shades {
		f.rect(left, p.top+p.h*float64(i)/shades, 12, p.h/shades+0.3, palette.fill(1-(float64(i)+0.5)/shades))
	}
	f.printf("</g>\n")
	for _, t := range scale.ticks(p.numbersUp()) {
		f.text(left+15, p.top+p.h*(1-scale.share(t.at))+4, `font-size="11"`, t.text)
	}
	f.text(p.left+p.w+20, p.top-5, `text-anchor="end" font-size="13"`, clip(name, p.w+leftRoom))
	return p
}
