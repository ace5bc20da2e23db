package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/cmd/krige/internal/plot"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	// As in gstat, so many bins reach this share of the diagonal of the sites' bounds.
	variogramBins, variogramReach = 15, 1.0 / 3
	// A sample of so many sites has two million pairs: enough for any bin, in a fraction of a second.
	variogramSites = 2000
)

// A variogram has means over the pairs of sites in each bin of distance: of half the square of
// their difference, and of what the model expects of that. The pairs are the same, so the two
// compare even if the kernel depends on direction or place.
type variogram struct{ distances, observed, expected []float64 }

// newVariogram takes the positions of the prior's sites.
func newVariogram(p *prior, positions *mat.Dense) (v variogram) {
	type sums struct{ pairs, distance, observed, expected float64 }
	var bins [variogramBins]sums
	width := variogramReach * diagonal(positions) / variogramBins
	for i, z := range p.values {
		for j, other := range p.values[:i] {
			d := distance(positions.Row(i), positions.Row(j))
			if !(d/width < variogramBins) {
				continue
			}
			bin := &bins[int(d/width)]
			bin.pairs++
			bin.distance += d
			bin.observed += (z - other) * (z - other) / 2
			bin.expected += p.semivariance(i, j)
		}
	}
	for _, bin := range bins {
		if bin.pairs > 0 {
			v.distances = append(v.distances, bin.distance/bin.pairs)
			v.observed = append(v.observed, bin.observed/bin.pairs)
			v.expected = append(v.expected, bin.expected/bin.pairs)
		}
	}
	return v
}

func distance(a, b []float64) float64 {
	squares := 0.0
	for j := range a {
		squares += (a[j] - b[j]) * (a[j] - b[j])
	}
	return math.Sqrt(squares)
}

// diagonal returns that of the box around some points.
func diagonal(points *mat.Dense) (length float64) {
	_, columns := points.Dims()
	for j := range columns {
		length = math.Hypot(length, span(data.Column(points, j)))
	}
	return length
}

// positions returns some sites as points between which distance makes sense, and a name for that distance.
func (p plane) positions(sites []int) (*mat.Dense, string) {
	var values []float64
	if p.degrees {
		inSpace := anatomy.Of(kernel.Globe(kernel.Matern52())).Pass
		for _, i := range sites {
			values = inSpace(values, []float64{p.ys[i], p.xs[i]})
		}
		return mat.FromSlice(len(sites), 3, values), "distance in km"
	}
	width, height, name := 1.0, 1.0, "distance"
	if !p.oneUnit {
		width, height = cmp.Or(span(p.xs), 1), cmp.Or(span(p.ys), 1)
		name = "distance, with each input's range as 1"
	}
	for _, i := range sites {
		values = append(values, p.xs[i]/width, p.ys[i]/height)
	}
	return mat.FromSlice(len(sites), 2, values), name
}

// drawVariogram adds that of a model of one target.
func (m *model) drawVariogram(f *plot.Figure, p plane) error {
	x, y := m.single.Data()
	sample := shuffled(len(y))[:min(len(y), variogramSites)]
	prior, err := newPrior(m.single, data.Gather(x, sample), data.Pick(y, sample))
	if err != nil {
		return err
	}
	positions, distanceName := p.positions(sample)
	v := newVariogram(prior, positions)
	lags := slices.Concat([]float64{0}, v.distances)
	curve := slices.Concat([]float64{prior.nugget()}, v.expected)
	name := m.Target
	if m.single.Report().WarpWidth != 0 {
		name = "warped " + name
	}
	panel := f.Panel(plot.FromZero(distanceName, lags), plot.FromZero("semivariance of "+name, v.observed, curve))
	panel.Draw(plot.Points, "empirical variogram", v.distances, v.observed)
	panel.Draw(plot.Line, fmt.Sprintf("the model's, with a nugget of %.3g", curve[0]), lags, curve)
	return nil
}
