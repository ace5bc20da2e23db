package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

const (
	// maxCells is some minutes of work, and some gigabytes of text. More is a slip in the unit.
	maxCells = 100_000_000
	// An automatic cell is a round size, of which at most autoCells cover the longer side.
	autoCells = 250
	// slack is the share of a cell that is put down to rounding.
	slack = 1e-6
)

// A box has its edges in the units of the inputs.
type box struct{ west, south, east, north float64 }

// A gridRequest holds -grid and -bounds.
type gridRequest struct {
	wanted bool
	cell   float64 // 0 for auto
	bounds *box    // nil for the sites'
}

func (r *gridRequest) parseCell(text string) (err error) {
	r.wanted = true
	if strings.EqualFold(text, "auto") {
		r.cell = 0
		return nil
	}
	r.cell, err = parseFinite(text)
	if err != nil || r.cell <= 0 {
		return errors.New("it must be a cell's size, above 0, or auto")
	}
	return nil
}

func (r *gridRequest) parseBounds(text string) error {
	var edges []float64
	for _, part := range strings.Split(text, ",") {
		edge, err := parseFinite(part)
		if err != nil {
			return err
		}
		edges = append(edges, edge)
	}
	if len(edges) != 4 {
		return errors.New("it must be four numbers: WEST,SOUTH,EAST,NORTH")
	}
	r.bounds = &box{edges[0], edges[1], edges[2], edges[3]}
	return nil
}

func parseFinite(text string) (float64, error) {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return v, nil
}

// A grid is square cells on a plane.
type grid struct {
	plane
	west, south, cell float64
	columns, rows     int
}

// newGrid covers the bounds with cells, from their south-west corner. That of the sites'
// bounds is moved out to a multiple of the cell, so that grids of one size line up.
func (m *model) newGrid(r gridRequest) (*grid, error) {
	if len(m.Inputs) != 2 || !m.areNumbers() {
		return nil, fmt.Errorf("-grid needs a model of two inputs that are both numbers, and this one has %s: give a file of the rows to predict", m.listInputs())
	}
	p := m.plane()
	b, err := p.extent(r.bounds)
	if err != nil {
		return nil, err
	}
	cell := r.cell
	if cell == 0 && !p.oneUnit && r.bounds == nil {
		return nil, errors.New("-grid auto finds no square cell that suits both inputs, whose ranges are so unlike: give a size")
	} else if cell == 0 {
		cell = plot.RoundUp(max(b.east-b.west, b.north-b.south) / autoCells)
	}
	if r.bounds == nil {
		b.west = cell * math.Floor(b.west/cell+slack)
		b.south = cell * math.Floor(b.south/cell+slack)
	}
	columns := max(1, math.Ceil((b.east-b.west)/cell-slack))
	rows := max(1, math.Ceil((b.north-b.south)/cell-slack))
	if !(columns*rows <= maxCells) || math.IsInf(b.west+b.south, 0) {
		return nil, fmt.Errorf("-grid %v makes over %d cells: give a larger size, in the inputs' unit, or smaller -bounds", cell, maxCells)
	}
	g := &grid{plane: p, west: b.west, south: b.south, cell: cell, columns: int(columns), rows: int(rows)}
	if p.degrees {
		return g, g.stopAtPoles()
	}
	return g, nil
}

func (m *model) listInputs() string {
	const most = 4 // keeps the message short
	var inputs []string
	for _, c := range m.Inputs[:min(most, len(m.Inputs))] {
		inputs = append(inputs, fmt.Sprintf("%q (a %s)", c.Name, c.Kind))
	}
	if len(m.Inputs) > most {
		inputs = append(inputs, "and more")
	}
	return strings.Join(inputs, ", ")
}

// extent checks the bounds that were given, or else returns those of the sites.
func (p plane) extent(given *box) (box, error) {
	if given == nil && p.xs == nil {
		return box{}, errors.New("the model keeps no sites, so -grid needs -bounds")
	} else if given == nil {
		return box{slices.Min(p.xs), slices.Min(p.ys), slices.Max(p.xs), slices.Max(p.ys)}, nil
	}
	b := *given
	if p.degrees && b.east < b.west { // across the date line
		b.east += turn
	}
	switch {
	case p.degrees && (isPastPole(b.south) || isPastPole(b.north)):
		return box{}, errors.New("-bounds has a latitude beyond ±90: are they swapped? The order is WEST,SOUTH,EAST,NORTH")
	case b.east <= b.west || b.north <= b.south:
		return box{}, errors.New("-bounds encloses nothing: the order is WEST,SOUTH,EAST,NORTH")
	}
	return b, nil
}

// stopAtPoles drops a first or a last row whose centre is beyond a pole.
func (g *grid) stopAtPoles() error {
	if isPastPole(g.south + g.cell/2) {
		g.south += g.cell
		g.rows--
	}
	if isPastPole(g.south + g.cell*(float64(g.rows)-0.5)) {
		g.rows--
	}
	if g.rows < 1 {
		return fmt.Errorf("-grid %v leaves no cell between the poles: its unit is degrees", g.cell)
	}
	return nil
}

// tidy rounds a coordinate to a power of ten within the slack, so that 0.1 + 0.2 prints as 0.3.
func (g *grid) tidy(v float64) float64 {
	scale := math.Pow10(max(0, -int(math.Floor(math.Log10(slack*g.cell)))))
	return math.Round(v*scale)/scale + 0 // the sum is never -0
}

// centers yields those of the cells: the north row first, and each from west to east.
func (g *grid) centers() table.Source {
	done := 0
	return func(x []float64) (text []string, err error) {
		if done == g.columns*g.rows {
			return nil, io.EOF
		}
		column, row := done%g.columns, g.rows-1-done/g.columns
		done++
		for k, v := range g.inputs(g.west+g.cell*(float64(column)+0.5), g.south+g.cell*(float64(row)+0.5)) {
			x[k] = g.tidy(v)
			text = append(text, table.FormatNumber(x[k]))
		}
		return text, nil
	}
}
