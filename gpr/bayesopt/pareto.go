package bayesopt

import (
	"cmp"
	"math"
	"slices"
)

// mostBoxes bounds the work of scoring a point. Two objectives need one box for each
// point of the front, but more objectives need many more.
const mostBoxes = 64

// A contender is a row of the trials, with its objectives.
type contender struct {
	row    int
	values []float64
}

// covers reports whether a is nowhere above b.
func covers(a, b []float64) bool {
	for k := range a {
		if a[k] > b[k] {
			return false
		}
	}
	return true
}

// paretoFront sorts the contenders by their first objective, and returns those that no other
// dominates. Of equal ones it keeps the first.
func paretoFront(all []contender) (front []contender) {
	slices.SortStableFunc(all, func(a, b contender) int { return slices.Compare(a.values, b.values) })
	for _, c := range all {
		if !slices.ContainsFunc(front, func(f contender) bool { return covers(f.values, c.values) }) {
			front = append(front, c)
		}
	}
	return front
}

// A box is a range of each objective. Its low ends may be -Inf.
type box struct{ low, high []float64 }

// undominated divides into boxes the region below the reference that the front does not
// dominate. If that takes too many, it keeps the largest, as measured down to floor.
func undominated(front []contender, floor, reference []float64) []box {
	boxes := []box{{slices.Repeat([]float64{math.Inf(-1)}, len(reference)), reference}}
	for _, c := range front {
		var rest []box
		for _, b := range boxes {
			rest = b.appendWithout(rest, c.values)
		}
		if len(rest) > mostBoxes {
			slices.SortStableFunc(rest, func(a, b box) int { return cmp.Compare(b.volume(floor), a.volume(floor)) })
			rest = rest[:mostBoxes]
		}
		boxes = rest
	}
	return boxes
}

// appendWithout appends the parts of b that a point does not dominate.
func (b box) appendWithout(parts []box, point []float64) []box {
	for k, v := range point {
		if v >= b.high[k] {
			return append(parts, b)
		}
	}
	for k, v := range point {
		if v > b.low[k] {
			part := box{b.low, slices.Clone(b.high)}
			part.high[k] = v
			parts = append(parts, part)
			b.low = slices.Clone(b.low)
			b.low[k] = v
		}
	}
	return parts
}

func (b box) volume(floor []float64) float64 {
	volume := 1.0
	for k, high := range b.high {
		volume *= high - max(b.low[k], floor[k])
	}
	return volume
}
