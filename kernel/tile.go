package kernel

import (
	"sync"

	"github.com/krige-go/krige/internal/simd"
)

const (
	lanes = simd.Width
	// tileRows makes a tile 8 KiB, so that the few that a kernel holds at once
	// stay in the first-level cache.
	tileRows = 128
	// tiny keeps a slope of the form g(r)/r finite at r = 0, where it only ever
	// multiplies zero.
	tiny = 1e-150
)

// An engine evaluates one node on tiles.
type engine interface {
	// values sets dst to factor·k.
	values(dst []float64, t tile, factor float64)
	// derive adds the derivatives of S = factor·Σ w·k to out, and returns S.
	// It leaves w unchanged. The tile is never narrow.
	derive(out derivatives, w []float64, t tile, factor float64) float64
}

// A varying engine is one whose k(x, x) can depend on x.
type varying interface {
	// diagonal sets dst[i] to k(x_i, x_i) for the rows of t.
	diagonal(dst []float64, t tile)
}

// A wrapping engine gives its one part other coordinates.
type wrapping interface {
	// inner returns the tile that the part sees, in scratch.
	inner(t tile) tile
}

// derivatives says what derive is to add up. Either slice may be nil.
type derivatives struct {
	// params[p] gains ∂S/∂log θ_p.
	params []float64
	// along[c*lanes+r] gains the rate at which lane r's share of S changes when
	// column c of every point moves at the speed that motion gives for it.
	// With x at rest and y at speed 1 that is the gradient in y; with the
	// tangents of a warp it is the gradient in the warp's parameters.
	along  []float64
	motion simd.Pairs
}

// slice returns the derivatives for count parameters from first on.
func (out derivatives) slice(first, count int) derivatives {
	if out.params != nil {
		out.params = out.params[first : first+count]
	}
	return out
}

// column returns the part of out that concerns the motion of one column.
func (out derivatives) column(c int) derivatives {
	if out.along == nil {
		return derivatives{}
	}
	return derivatives{along: out.along[c*lanes:][:lanes], motion: columnRun(out.motion, c, 1)}
}

// A tile pairs up to tileRows points X with the points Y, one in each lane.
// Its values are laid out rows×lanes, or rows×1 if it is narrow.
type tile struct {
	simd.Pairs
	rows, columns int
	filled        int  // lanes that hold a point; the others repeat the last, with weight 0
	narrow        bool // only the first lane is wanted
	*scratch
}

func (t tile) size() int {
	if t.narrow {
		return t.rows
	}
	return t.rows * lanes
}

// buffer returns scratch for one value a pair.
func (t tile) buffer() []float64 { return t.take(t.size()) }

// with returns a tile of the same shape on other coordinates.
func (t tile) with(p simd.Pairs) tile {
	t.Pairs, t.columns = p, len(p.Y)/lanes
	return t
}

func (t tile) column(c int) tile { return t.with(columnRun(t.Pairs, c, 1)) }

func columnRun(p simd.Pairs, first, count int) simd.Pairs {
	return simd.Pairs{X: p.X[first:], Stride: p.Stride, Y: p.Y[first*lanes:][:count*lanes]}
}

// pairwise runs simd.Distances, or one like it, into the tile's layout. A narrow
// tile drops its spare lanes here, before anything costly is done to them.
func (t tile) pairwise(op func([]float64, simd.Pairs, []float64), dst []float64, p simd.Pairs, perColumn []float64) {
	if !t.narrow {
		op(dst, p, perColumn)
		return
	}
	defer t.release(t.used)
	wide := t.take(t.rows * lanes)
	op(wide, p, perColumn)
	for i := range dst {
		dst[i] = wide[i*lanes]
	}
}

// distances sets dst to Σ_c ((x_c - y_c)·scale_c)².
func (t tile) distances(dst, scale []float64) {
	if t.narrow && t.columns >= 16 { // it pays to move the rows into the idle lanes
		defer t.release(t.used)
		swapped := simd.Pairs{X: t.take(t.columns), Y: t.take(len(t.Y))}
		for c := range swapped.X {
			swapped.X[c] = t.Y[c*lanes]
		}
		for ; t.rows > lanes; t.rows, t.X, dst = t.rows-lanes, t.X[lanes*t.Stride:], dst[lanes:] {
			simd.Transpose(swapped.Y, lanes, t.X, t.Stride, lanes, t.columns)
			simd.Distances(dst[:lanes], swapped, scale)
		}
	}
	t.pairwise(simd.Distances, dst, t.Pairs, scale)
}

// addMoments adds coefficient·Σ_i w·(p.X - p.Y)·(q.X - q.Y)·scale² to dst, which
// has a row of lanes for each column.
func (t tile) addMoments(dst []float64, coefficient float64, w []float64, p, q simd.Pairs, scale []float64) {
	defer t.release(t.used)
	moments := t.take(len(dst))
	simd.Moments(moments, w, p, q, scale)
	simd.AddScaled(dst, moments, coefficient)
}

// addLanes adds each column's row of lanes to that column's parameter, or to
// the only one.
func addLanes(params, byLane []float64) {
	for c := range len(byLane) / lanes {
		v := (*[lanes]float64)(byLane[c*lanes:])
		params[min(c, len(params)-1)] += ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]))
	}
}

// at returns column c's entry in a list of one for each column, or one for all.
func at(list []float64, c int) float64 { return list[min(c, len(list)-1)] }

// perColumn returns such a list with an entry for each column.
func (t tile) perColumn(list []float64) []float64 {
	if len(list) == t.columns {
		return list
	}
	return fill(t.take(t.columns), list[0])
}

// ones is never written to.
var ones = repeat(make([]float64, tileRows*lanes), []float64{1})

// repeat fills dst with copies of pattern.
func repeat(dst, pattern []float64) []float64 {
	for n := copy(dst, pattern); n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
	return dst
}

func fill(dst []float64, v float64) []float64 {
	for i := 0; i < len(dst); i += len(ones) {
		part := dst[i:min(len(dst), i+len(ones))]
		simd.Affine(part, ones[:len(part)], v, 0)
	}
	return dst
}

func multiply(dst []float64, factor float64) {
	if factor != 1 {
		simd.Affine(dst, dst, factor, 0)
	}
}

func total(v []float64) float64 { return simd.Dot(v, ones[:len(v)]) }

// scratch is a stack of working memory. A function that takes from it starts
// with "defer t.release(t.used)", unless it takes on its caller's behalf.
type scratch struct {
	memory []float64
	used   int
	lent   []float64 // all that a user's Eval ever sees
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// take returns n values with arbitrary contents.
func (s *scratch) take(n int) []float64 {
	start := s.used
	s.used += (n + lanes - 1) / lanes * lanes
	if s.used > len(s.memory) {
		// Slices that were taken earlier keep the old memory alive.
		s.memory = make([]float64, max(2*s.used, 4*tileRows*lanes))
	}
	return s.memory[start : start+n : start+n]
}

func (s *scratch) zeros(n int) []float64 {
	v := s.take(n)
	clear(v)
	return v
}

func (s *scratch) release(used int) { s.used = used }

func (s *scratch) close() {
	s.used = 0
	scratchPool.Put(s)
}
