package plot

import (
	"image"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// A Frame is the axes of a map, and its cells. Cell (0, 0) is at the bottom left.
type Frame struct {
	X, Y          Axis
	Columns, Rows int     // along an axis of categories, their number
	Shape         float64 // the height over the width, or 0 to fill the panel
}

// Center returns that of a cell.
func (f Frame) Center(cell image.Point) (x, y float64) {
	return f.X.center(cell.X, f.Columns), f.Y.center(cell.Y, f.Rows)
}

// center returns that of part i, if the axis is cut into n.
func (a Axis) center(i, n int) float64 {
	if a.Kind == table.Category {
		return float64(i)
	}
	return a.Low + a.Span()*(float64(i)+0.5)/float64(n)
}

// cells returns all of them, and a border of more beyond each edge.
func (f Frame) cells(border int) (cells []image.Point) {
	for row := -border; row < f.Rows+border; row++ {
		for column := -border; column < f.Columns+border; column++ {
			cells = append(cells, image.Pt(column, row))
		}
	}
	return cells
}

// Among returns the cells that some sites surround, with a narrow rim. Beyond those a map shows
// only a model's trend, which can outshine all that was measured. A disc rolls wherever there
// is no site, and the cells that it cannot reach remain.
func (f Frame) Among(xs, ys []float64) []image.Point {
	const (
		radiusGaps = 2.5 // so that the disc fits no hole among sites that lie at random
		rim        = 0.2 // of the radius, and so half a gap
		// In cells. The least spans the holes between clusters or transects, and the most bounds the time.
		leastRadius, mostRadius = 8, 32
	)
	if f.X.Kind == table.Category || f.Y.Kind == table.Category {
		return f.cells(0)
	}
	sites := f.holding(xs, ys)
	radius := min(max(radiusGaps*usualGap(sites), leastRadius), mostRadius)
	discs := awayFrom(sites, radius, f.cells(int(radius)))
	return awayFrom(discs, (1-rim)*radius, f.cells(0))
}

// holding returns the cells in which there are points.
func (f Frame) holding(xs, ys []float64) []image.Point {
	holds := map[image.Point]bool{}
	for i := range xs {
		column := min(int(f.X.share(xs[i])*float64(f.Columns)), f.Columns-1)
		row := min(int(f.Y.share(ys[i])*float64(f.Rows)), f.Rows-1)
		holds[image.Pt(column, row)] = true
	}
	return slices.DeleteFunc(f.cells(0), func(cell image.Point) bool { return !holds[cell] })
}

// usualGap returns the distance within which nine sites in ten have another.
func usualGap(sites []image.Point) float64 {
	var squares []int
	for _, site := range sites {
		least := math.MaxInt
		for _, other := range sites {
			if other != site {
				least = min(least, squaredDistance(site, other))
			}
		}
		squares = append(squares, least)
	}
	slices.Sort(squares)
	return math.Sqrt(float64(squares[len(squares)*9/10]))
}

// awayFrom keeps the cells that are over some distance from all the others.
func awayFrom(others []image.Point, distance float64, cells []image.Point) []image.Point {
	limit := int(distance * distance)
	return slices.DeleteFunc(cells, func(cell image.Point) bool {
		return slices.ContainsFunc(others, func(other image.Point) bool { return squaredDistance(cell, other) <= limit })
	})
}

func squaredDistance(a, b image.Point) int {
	d := a.Sub(b)
	return d.X*d.X + d.Y*d.Y
}
