package nearest

import (
	"math"
	"slices"

	"github.com/krige-go/krige/mat"
)

// A Hit is a row, with a number to order it by.
type Hit struct {
	Key float64
	Row int32
}

// Select reorders hits so that hit k is where sorting would put it, with none greater
// before it and none less after. It takes O(n).
func Select(hits []Hit, k int) {
	for low, high := 0, len(hits); high-low > 1; {
		part := hits[low:high]
		a, b, c := part[0].Key, part[len(part)/2].Key, part[len(part)-1].Key
		pivot := max(min(a, b), min(max(a, b), c))
		below := low + moveBelow(part, pivot)
		if k < below {
			high = below
			continue
		}
		if below == low { // the pivot is the least, and all of its equals can go
			below += moveBelow(part, above(pivot))
			if k < below {
				return
			}
		}
		low = below
	}
}

// moveBelow moves to the front the hits whose keys are less than a bound, and counts them.
// It has no branch for the CPU to mispredict.
func moveBelow(hits []Hit, bound float64) (count int) {
	for i, hit := range hits {
		hits[i] = hits[count]
		hits[count] = hit
		less := 0
		if hit.Key < bound {
			less = 1
		}
		count += less
	}
	return count
}

func above(v float64) float64 { return math.Nextafter(v, math.Inf(1)) }

// A Cut parts some rows along an axis. The first Count are below Value, unless all are equal.
type Cut struct {
	Axis, Count int
	Value       float64
}

// Split reorders some hits' rows along the axis on which they spread most, and cuts them
// near the middle. It keeps equal points together, and otherwise leaves a multiple of leaf
// in the first part. There must be more than that.
func Split(points *mat.Dense, hits []Hit, leaf int) Cut {
	leaves := (len(hits) + leaf - 1) / leaf
	middle := leaves / 2 * leaf
	axis := widestAxis(points, hits)
	coordinates, stride := points.Data()
	for i, hit := range hits {
		hits[i].Key = coordinates[int(hit.Row)*stride+axis]
	}
	Select(hits, middle)
	value := hits[middle].Key
	if !slices.ContainsFunc(hits[:middle], func(h Hit) bool { return h.Key == value }) {
		return Cut{axis, middle, value}
	}
	first := moveBelow(hits[:middle], value) // of those that equal it
	end := middle + moveBelow(hits[middle:], above(value))
	switch {
	case first == 0 && end == len(hits):
		return Cut{axis, middle, value}
	case end == len(hits) || first > 0 && middle-first <= end-middle:
		return Cut{axis, first, value}
	}
	return Cut{axis, end, above(value)}
}

// widestAxis returns that with the most variance, in a sample if that has any.
func widestAxis(points *mat.Dense, hits []Hit) (widest int) {
	const sample = 64
	_, dims := points.Dims()
	coordinates, stride := points.Data()
	for _, step := range [...]int{max(1, len(hits)/sample), 1} {
		most := 0.0
		for axis := range dims {
			origin := coordinates[int(hits[0].Row)*stride+axis]
			var count, sum, squares float64
			for i := 0; i < len(hits); i += step {
				v := coordinates[int(hits[i].Row)*stride+axis] - origin
				count++
				sum += v
				squares += v * v
			}
			if spread := squares - sum*sum/count; spread > most {
				widest, most = axis, spread
			}
		}
		if most > 0 {
			break
		}
	}
	return widest
}
