package nearest

import (
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A Searcher is the memory for one search at a time.
type Searcher struct {
	targets *mat.Dense
	count   int
	barred  Span

	queue []visit // the nearest last
	hits  []Hit   // keyed by squared distance
	bound float64 // the farthest that a new hit may be

	lanes, ones, distances, least []float64
}

// A visit is a node that is yet to be searched, with the squared distance to its box.
type visit struct {
	node     *Node
	distance float64
}

// A search looks at up to leastEffort points, or effortEach for each that is wanted. In
// a few columns that is never reached. In many, it has by then seen the likeliest leaves.
const leastEffort, effortEach = 2048, 16

// Nearest returns the count rows that are nearest to any of some targets, keyed by squared
// distance and in no order. It takes none of the barred places, which must be whole
// leaves. The result lasts until the next search.
func (s *Searcher) Nearest(t *Tree, targets *mat.Dense, count int, barred Span) []Hit {
	s.count, s.barred = count, barred
	s.begin(targets)
	for _, root := range t.roots {
		s.push(root)
	}
	for effort := max(leastEffort, effortEach*count); len(s.queue) > 0 && effort > 0; {
		next := s.queue[len(s.queue)-1]
		s.queue = s.queue[:len(s.queue)-1]
		if !(next.distance < s.bound) {
			break
		}
		if next.node.left != nil {
			s.push(next.node.left)
			s.push(next.node.right)
			continue
		}
		s.scan(t, next.node)
		effort -= next.node.End - next.node.First
		if len(s.hits)-count > count/2 {
			s.trim()
		}
	}
	s.trim()
	return s.hits
}

// begin lays the targets out in panels. The spare lanes repeat the last.
func (s *Searcher) begin(targets *mat.Dense) {
	s.targets = targets
	s.queue, s.hits = s.queue[:0], s.hits[:0]
	s.bound = math.Inf(1)
	rows, dims := targets.Dims()
	s.lanes = data.Resize(s.lanes, panel.Count(rows)*dims*panel.Width)
	for i := range panel.Count(rows) * panel.Width {
		lanes := s.lanes[i/panel.Width*dims*panel.Width+i%panel.Width:]
		for axis, v := range targets.Row(min(i, rows-1)) {
			lanes[axis*panel.Width] = v
		}
	}
	for len(s.ones) < dims {
		s.ones = append(s.ones, 1)
	}
}

// push queues a node, if it could hold a hit.
func (s *Searcher) push(node *Node) {
	if s.barred.First <= node.First && node.End <= s.barred.End {
		return
	}
	distance := s.bound
	values, _ := s.targets.Data()
	dims := len(node.low)
	low, high := node.low[:dims], node.high[:dims]
	for ; len(values) > 0 && distance > 0; values = values[dims:] {
		sum := 0.0
		for axis, v := range values[:dims] {
			below, above := low[axis]-v, v-high[axis]
			gap := (below+math.Abs(below))/2 + (above+math.Abs(above))/2 // their positive parts, far quicker than by max
			sum += gap * gap
		}
		if sum < distance {
			distance = sum
		}
	}
	if !(distance < s.bound) {
		return
	}
	at := len(s.queue)
	for at > 0 && s.queue[at-1].distance < distance {
		at--
	}
	s.queue = slices.Insert(s.queue, at, visit{node, distance})
}

// scan adds the hits in a leaf.
func (s *Searcher) scan(t *Tree, leaf *Node) {
	size := leaf.End - leaf.First
	rows, dims := s.targets.Dims()
	points, _ := t.Points.Data()
	s.distances = data.Resize(s.distances, size*panel.Width)
	s.least = data.Resize(s.least, size)
	for i := range s.least {
		s.least[i] = s.bound
	}
	for p := range panel.Count(rows) {
		pairs := simd.Pairs{X: points[leaf.First*dims:], Stride: dims, Y: s.lanes[p*dims*panel.Width:][:dims*panel.Width]}
		simd.Distances(s.distances, pairs, s.ones)
		_, filled := panel.Span(p, rows)
		for i, least := range s.least {
			bits := math.Float64bits(least) // which are in the same order, and compare with no branch
			for _, distance := range s.distances[i*panel.Width:][:filled] {
				bits = min(bits, math.Float64bits(distance))
			}
			s.least[i] = math.Float64frombits(bits)
		}
	}
	for i, distance := range s.least {
		if distance < s.bound {
			s.hits = append(s.hits, Hit{distance, t.Rows[leaf.First+i]})
		}
	}
}

// trim keeps the nearest hits, and if there are enough it tightens the bound.
func (s *Searcher) trim() {
	if len(s.hits) >= s.count {
		Select(s.hits, s.count-1)
		s.hits = s.hits[:s.count]
		s.bound = s.hits[s.count-1].Key
	}
}
