package fill

import (
	"math"
	"slices"
	"sort"

	"github.com/krige-go/krige/mat"
)

// A margin is the distribution of one column. It turns values into normal scores, and back.
type margin struct {
	sorted []float64
	mean   float64

	// Ties leave the raw scores off centre, and too close together.
	center, spread float64
}

func newMargin(x *mat.Dense, j int) margin {
	rows, _ := x.Dims()
	m := margin{spread: 1}
	for i := range rows {
		if !math.IsNaN(x.At(i, j)) {
			m.sorted = append(m.sorted, x.At(i, j))
		}
	}
	if m.sorted == nil {
		m.sorted = []float64{0}
	}
	slices.Sort(m.sorted)
	var mean, center, square float64
	n := float64(len(m.sorted))
	for _, v := range m.sorted {
		score := m.score(v)
		mean += v / n
		center += score / n
		square += score * score / n
	}
	m.mean = min(mean, m.sorted[len(m.sorted)-1]) // which rounding may pass
	if m.sorted[0] != m.sorted[len(m.sorted)-1] {
		m.center = center
		m.spread = math.Sqrt(square - center*center)
	}
	return m
}

// score gives tied values the middle of their ranks.
func (m margin) score(v float64) float64 {
	below := sort.SearchFloat64s(m.sorted, v)
	upTo := sort.SearchFloat64s(m.sorted, math.Nextafter(v, math.Inf(1)))
	rank := float64(below+upTo+1) / 2
	return (normalQuantile(rank/float64(len(m.sorted)+1)) - m.center) / m.spread
}

func (m margin) value(score float64) float64 {
	probability := math.Erfc(-score/math.Sqrt2) / 2
	n := len(m.sorted)
	return m.sorted[min(n-1, int(probability*float64(n)))]
}

func normalQuantile(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
