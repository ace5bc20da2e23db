package statespace

import (
	"slices"

	"github.com/krige-go/krige/internal/simd"
)

// A segment is a run of consecutive points, with the memory to pass over them
// forwards (Kalman's filter) and then backwards (its adjoint, which is the
// smoother of Bryson and Frazier). A point with infinite noise changes nothing.
type segment struct {
	*process
	width int // of a row of the state: the states, and then the targets

	// The state is [P | m]: its covariance, and its mean for each target, given the
	// points so far. The adjoint is [N | r]: the later points' log likelihood has
	// slopes r in m, and (r·rᵀ - N)/2 in P.
	state, adjoint []float64

	rows        int
	opens       bool // no point comes before the first, whose gap is infinite
	gaps, noise []float64
	// values holds each target. The forward pass takes from it what the earlier
	// points predict, and the backward pass leaves Ky⁻¹y times the pivot.
	values [][]float64

	cross     []float64 // u = P·h, before each row is observed
	variances []float64 // hᵀu; with the noise, a pivot of Ky's Cholesky factor
	inverses  []float64 // of the pivots
	explained []float64 // uᵀN·u

	grad  []float64 // nil, or where the backward pass adds the gradient, for one target
	saved []float64 // what that needs of each row's state

	scaled, decays []float64
	shares         [][5]float64
	a, q           []float64 // each row's entries of A and Q
	spare, line    []float64 // the sizes of the state and of one of its rows
}

func newSegment(p *process, rows, targets int, grad []float64) *segment {
	w := &segment{process: p, width: p.states + targets, grad: grad, values: make([][]float64, targets), shares: make([][5]float64, rows)}
	allocate := func(size int, parts ...*[]float64) {
		all := make([]float64, size*len(parts))
		for i, part := range parts {
			*part = all[i*size:][:size:size]
		}
	}
	allocate(p.states*w.width, &w.state, &w.adjoint, &w.spare)
	allocate(rows, &w.gaps, &w.noise, &w.variances, &w.inverses, &w.explained, &w.scaled, &w.decays)
	allocate(rows*p.states, &w.cross)
	for t := range w.values {
		allocate(rows, &w.values[t])
	}
	if !p.single() {
		allocate(rows*p.entries, &w.a, &w.q)
		allocate(w.width, &w.line)
	}
	if grad != nil {
		allocate(rows*len(w.state), &w.saved)
	}
	return w
}

// row returns row i of a state or an adjoint.
func (w *segment) row(matrix []float64, i int) []float64 { return matrix[i*w.width:][:w.width] }

// forward takes the state from before the first row to after the last.
func (w *segment) forward() {
	if w.single() {
		w.forwardSingle()
		return
	}
	w.transitions()
	d, line := w.states, w.line
	for i := range w.rows {
		w.carry(w.state, i, false)
		w.addCells(w.state, w.q[i*w.entries:])
		if w.grad != nil {
			copy(w.saved[i*len(w.state):], w.state)
		}
		clear(line)
		for b := range w.blocks {
			addScaled(line, w.row(w.state, w.blocks[b].head), 1)
		}
		variance := 0.0
		for b := range w.blocks {
			variance += line[w.blocks[b].head]
		}
		inverse := 1 / (variance + w.noise[i])
		w.variances[i], w.inverses[i] = variance, inverse
		for t, values := range w.values {
			values[i] -= line[d+t]
			line[d+t] = -values[i]
		}
		for j, u := range line[:d] {
			w.cross[i*d+j] = u
			addScaled(w.row(w.state, j), line, -u*inverse)
		}
	}
}

// backward takes the adjoint from after the last row to before row first. With
// the gain K = u/pivot, a row turns N into (I - h·Kᵀ)·N·(I - K·hᵀ) + h·hᵀ/pivot.
// The two products are taken in turn, since their expansion cancels.
func (w *segment) backward(first int) {
	if w.single() {
		w.backwardSingle(first)
		return
	}
	d, line := w.states, w.line
	for i := w.rows - 1; i >= first; i-- {
		cross, inverse := w.cross[i*d:][:d], w.inverses[i]
		clear(line)
		for j, u := range cross {
			addScaled(line, w.row(w.adjoint, j), u)
		}
		w.explained[i] = dot(cross, line)
		for t, values := range w.values {
			values[i] -= line[d+t]
			line[d+t] = -values[i]
		}
		for b := range w.blocks {
			addScaled(w.row(w.adjoint, w.blocks[b].head), line, -inverse)
		}
		for j := range d {
			line[j] = -dot(cross, w.row(w.adjoint, j))
		}
		for b := range w.blocks {
			line[w.blocks[b].head]++
		}
		for b := range w.blocks {
			for j, v := range line[:d] {
				w.adjoint[j*w.width+w.blocks[b].head] += v * inverse
			}
		}
		if w.grad != nil {
			w.addGradient(i)
		}
		w.carry(w.adjoint, i, true)
	}
}

// addGradient adds the slopes that pass through the step to row i. With W for
// r·rᵀ - N, a block's variance gets ⟨W, Q⟩/2. The step makes P - P∞ into
// A·(P - P∞)·Aᵀ, so a drift F gets gap·⟨F, r·mᵀ + W·(P - P∞)⟩.
func (w *segment) addGradient(i int) {
	d, saved, weights := w.states, w.saved[i*len(w.state):], w.spare
	for j := range d {
		w.line[j] = w.adjoint[j*w.width+d]
	}
	for j, r := range w.line[:d] {
		row := w.row(weights, j)
		for k, n := range w.row(w.adjoint, j)[:d] {
			row[k] = r*w.line[k] - n
		}
		row[d] = r // to meet m, which follows P in a row of the state
	}
	for k := range w.blocks {
		b := &w.blocks[k]
		a, q, slope := w.a[i*w.entries+b.at:][:len(b.cells)], w.q[i*w.entries+b.at:], 0.0
		for e, c := range b.cells {
			at := (b.head+c.row)*w.width + b.head + c.col
			slope += weights[at] * q[e]
			saved[at] -= b.stationary[e]
		}
		b.addPowers(w.grad, slope/2)
		if !slices.ContainsFunc(a, func(v float64) bool { return v != 0 }) {
			continue // a vast gap would only magnify rounding
		}
		for _, f := range b.drifts {
			slope = 0
			for e, c := range b.cells {
				if f.matrix[e] != 0 {
					slope += f.matrix[e] * dot(w.row(weights, b.head+c.row), w.row(saved, b.head+c.col))
				}
			}
			w.grad[f.param] += w.gaps[i] * slope
		}
	}
}

// addCells adds the entries of a block-diagonal matrix to a state's covariance.
func (w *segment) addCells(matrix, entries []float64) {
	for k := range w.blocks {
		b := &w.blocks[k]
		for e, c := range b.cells {
			matrix[(b.head+c.row)*w.width+b.head+c.col] += entries[b.at+e]
		}
	}
}

// carry turns [P | m] into [A·P·Aᵀ | A·m], with row i's A or its transpose. The
// covariance comes out exactly symmetric.
func (w *segment) carry(matrix []float64, i int, transposed bool) {
	d, width, spare := w.states, w.width, w.spare
	w.multiply(spare, matrix, i, transposed, width)
	for j := range d {
		for k := range j {
			spare[j*width+k], spare[k*width+j] = spare[k*width+j], spare[j*width+k]
		}
	}
	w.multiply(matrix, spare, i, transposed, d)
	for j := range d {
		for k, v := range matrix[j*width:][:j] {
			matrix[k*width+j] = v
		}
		for t := j*width + d; t < (j+1)*width; t++ {
			matrix[t] = spare[t]
		}
	}
}

// multiply sets dst to A or Aᵀ times the first columns of src.
func (w *segment) multiply(dst, src []float64, i int, transposed bool, columns int) {
	clear(dst)
	for k := range w.blocks {
		b := &w.blocks[k]
		for e, a := range w.a[i*w.entries+b.at:][:len(b.cells)] {
			if a == 0 {
				continue
			}
			to, from := b.head+b.cells[e].row, b.head+b.cells[e].col
			if transposed {
				to, from = from, to
			}
			addScaled(dst[to*w.width:][:columns], src[from*w.width:][:columns], a)
		}
	}
}

// short is the length below which a plain loop beats a call to a vector one.
const short = 12

func addScaled(dst, a []float64, scale float64) {
	if len(dst) >= short {
		simd.AddScaled(dst, a, scale)
		return
	}
	for j, v := range a[:len(dst)] {
		dst[j] += scale * v
	}
}

// dot returns the product of a with the start of b.
func dot(a, b []float64) (sum float64) {
	if b = b[:len(a)]; len(a) >= short {
		return simd.Dot(a, b)
	}
	for j, v := range a {
		sum += v * b[j]
	}
	return sum
}
