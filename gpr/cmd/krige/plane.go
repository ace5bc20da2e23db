package main

import (
	"math"
	"regexp"
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

// turn is the degrees in a circle.
const turn = 360

// A plane lays out the sites of a model with two inputs.
type plane struct {
	east, north int // the inputs that run across and up
	// The sites, if the model keeps any. Longitudes have no jump among them, so they may pass 180.
	xs, ys []float64

	degrees  bool    // the inputs are longitude and latitude
	lastEast float64 // where longitudes start again as the table wrote them: 180 or 360
	oneUnit  bool    // as far as can be told
}

// These match a name's words. Each alone proves little, so both must.
var (
	eastName  = regexp.MustCompile(`(^| )(x|east|lon|lng)`)
	northName = regexp.MustCompile(`(^| )(y|north|lat)`)
)

func (m *model) plane() plane {
	p, sites := plane{east: 0, north: 1}, m.sites()
	lat, lon, isGlobe := m.Globe()
	if !isGlobe {
		lat, lon, isGlobe = m.NamedGlobe()
		isGlobe = isGlobe && !slices.ContainsFunc(sites[max(lat, 0)], isPastPole)
	}
	if isGlobe {
		p.east, p.north = lon, lat
	} else if m.namesPoint(1, 0) {
		p.east, p.north = 1, 0
	}
	p.xs, p.ys = sites[p.east], sites[p.north]
	p.degrees = isGlobe
	p.oneUnit = isGlobe || m.areNumbers() && areAlike(span(p.xs), span(p.ys), m.namesPoint(p.east, p.north))
	if isGlobe {
		p.lastEast = turn / 2
		if slices.ContainsFunc(p.xs, func(lon float64) bool { return lon > turn/2 }) {
			p.lastEast = turn
		}
		p.xs = unbroken(p.xs)
	}
	return p
}

// namesPoint reports whether the names of two inputs say that they run east and north.
func (m *model) namesPoint(east, north int) bool {
	return eastName.MatchString(m.Inputs[east].Words()) && northName.MatchString(m.Inputs[north].Words())
}

func (m *model) areNumbers() bool {
	return !slices.ContainsFunc(m.Inputs, func(c table.Column) bool { return c.Kind != table.Number })
}

func isPastPole(lat float64) bool { return math.Abs(lat) > table.Pole }

// areAlike guesses from their spans whether two inputs share a unit.
func areAlike(width, height float64, namedAsMap bool) bool {
	const (
		mostRatio      = 3  // few surveys are narrower
		mostNamedRatio = 20 // but one of a river or a coast may be
	)
	ratio := max(width, height) / min(width, height)
	return ratio <= mostRatio || namedAsMap && ratio <= mostNamedRatio
}

// span returns the greatest value less the least, or 0 if there are none.
func span(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Max(values) - slices.Min(values)
}

// wrap returns the same longitude within the turn that ends at last.
func wrap(lon, last float64) float64 {
	if last-turn <= lon && lon <= last {
		return lon
	}
	return lon - turn*math.Ceil((lon-last)/turn)
}

// unbroken returns the longitudes up to 180 or up to 360, if either brings them closer together.
func unbroken(lons []float64) []float64 {
	const closer = 0.9 // a map of the whole world stays as it was written
	for _, last := range []float64{turn / 2, turn} {
		var wrapped []float64
		for _, lon := range lons {
			wrapped = append(wrapped, wrap(lon, last))
		}
		if span(wrapped) < closer*span(lons) {
			lons = wrapped
		}
	}
	return lons
}

// asWritten returns an east coordinate as the table would have it.
func (p plane) asWritten(x float64) float64 {
	if p.degrees {
		return wrap(x, p.lastEast)
	}
	return x
}

// inputs returns the values of the two inputs at a point, in the model's order.
func (p plane) inputs(x, y float64) (values [2]float64) {
	values[p.east] = p.asWritten(x)
	values[p.north] = y
	return values
}
