package main

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// noData is in no cell, but some readers need its line. It is near the least float32, where no
// prediction falls, and as it is no integer GDAL never takes the cells for integers.
const noData = "-3.4e+38"

func isRaster(path string) bool { return strings.EqualFold(filepath.Ext(path), ".asc") }

// A raster is a sink that writes an ESRI ASCII grid. It takes the grid's centers, with one answer for each.
type raster struct {
	out     *bufio.Writer // which keeps its first error for Flush
	columns int
	written int
}

func newRaster(w io.Writer, g *grid) *raster {
	r := &raster{out: bufio.NewWriter(w), columns: g.columns}
	west, south := table.FormatNumber(g.tidy(g.west)), table.FormatNumber(g.tidy(g.south))
	fmt.Fprintf(r.out, "ncols %d\nnrows %d\nxllcorner %s\nyllcorner %s\ncellsize %s\nNODATA_value %s\n",
		g.columns, g.rows, west, south, table.FormatNumber(g.cell), noData)
	return r
}

func (r *raster) write(_, answers [][]string) error {
	for _, cells := range answers {
		r.out.WriteString(cells[0])
		r.written++
		if r.written%r.columns == 0 {
			r.out.WriteByte('\n')
		} else {
			r.out.WriteByte(' ')
		}
	}
	return r.out.Flush()
}
