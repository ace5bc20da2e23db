package statespace

import "slices"

// A segment is a run of consecutive points, with the memory to pass over them
// forwards (Kalman's filter) and then backwards (its adjoint, which is the
// smoother of Bryson and Frazier).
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
	// points predict, and the backward pass leaves Ky⁻¹ times the target.
	values [][]float64

	cross      []float64 // u = P·h, before each row is observed
	variances  []float64 // hᵀu; with the noise, a pivot of Ky's Cholesky factor
	inverses   []float64 // of the pivots
	precisions []float64 // the diagonal of Ky⁻¹, from the backward pass

	grad  []float64 // nil, or where the backward pass adds the gradient, for one target
	saved []float64 // what that needs of each row's state

	scaled, decays []float64
	shares         [][5]float64
	a              []small   // each row's A for each factor
	q              []float64 // each row's Q in each cell
	weights, line  []float64 // working space, the sizes of the state and of a row of it
}

func newSegment(p *process, rows, targets int, grad []float64) *segment {
	w := &segment{process: p, width: p.states + targets, grad: grad, values: make([][]float64, targets), shares: make([][5]float64, rows)}
	allocate := func(size int, parts ...*[]float64) {
		all := make([]float64, size*len(parts))
		for i, part := range parts {
			*part = all[i*size:][:size:size]
		}
	}
	allocate(p.states*w.width, &w.state, &w.adjoint, &w.weights)
	allocate(rows, &w.gaps, &w.noise, &w.variances, &w.inverses, &w.precisions, &w.scaled, &w.decays)
	allocate(rows*p.states, &w.cross)
	for t := range w.values {
		allocate(rows, &w.values[t])
	}
	if !p.single() {
		w.a = make([]small, rows*len(p.factors))
		allocate(rows*len(p.cells), &w.q)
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
		w.carry(w.state, i)
		for e, c := range w.cells {
			w.state[c.row*w.width+c.col] += w.q[i*len(w.cells)+e]
		}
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
		for k := range w.blocks {
			head := w.blocks[k].head
			for j := head; j < head+w.blocks[k].size; j++ {
				w.cross[i*d+j] = line[j]
				addScaled(w.row(w.state, j)[head:], line[head:], -line[j]*inverse)
			}
		}
	}
}

// backward takes the adjoint from after the last row to before the first. With
// the gain K = u/pivot, a row turns N into (I - h·Kᵀ)·N·(I - K·hᵀ) + h·hᵀ/pivot.
// The two products are taken in turn, since their expansion cancels.
func (w *segment) backward() {
	if w.single() {
		w.backwardSingle()
		return
	}
	d, line := w.states, w.line
	for i := w.rows - 1; i >= 0; i-- {
		cross, inverse := w.cross[i*d:][:d], w.inverses[i]
		clear(line)
		for j, u := range cross {
			addScaled(line, w.row(w.adjoint, j), u)
		}
		w.precisions[i] = inverse * (1 + inverse*dot(cross, line))
		for t, values := range w.values {
			line[d+t] -= values[i]
			values[i] = -line[d+t] * inverse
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
		for k := range w.factors {
			w.a[i*len(w.factors)+k].transpose()
		}
		w.carry(w.adjoint, i)
	}
}

// addGradient adds the slopes that pass through the step to row i. With W for
// r·rᵀ - N, a block's variance gets ⟨W, Q⟩/2. The step makes P - P∞ into
// A·(P - P∞)·Aᵀ, so a drift F gets gap·⟨F, r·mᵀ + W·(P - P∞)⟩.
func (w *segment) addGradient(i int) {
	d, saved, weights := w.states, w.saved[i*len(w.state):], w.weights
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
		q, slope := w.q[i*len(w.cells)+b.at:], 0.0
		for e, c := range b.cells {
			at := (b.head+c.row)*w.width + b.head + c.col
			slope += weights[at] * q[e]
			saved[at] -= b.stationary[e]
		}
		b.addPowers(w.grad, slope/2)
		if slices.Contains(w.a[i*len(w.factors)+b.firstFactor:][:len(b.factors)], small{}) {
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

// carry turns [P | m] into [A·P·Aᵀ | A·m], with row i's A, one
// factor at a time. It reads the blocks on and above the diagonal, and leaves the
// covariance whole and exactly symmetric.
func (w *segment) carry(matrix []float64, i int) {
	d, width, factors := w.states, w.width, w.a[i*len(w.factors):][:len(w.factors)]
	for _, g := range w.groups {
		factors[g.factor].apply(matrix[g.first*width+g.head:(g.first+1)*width], g.size, g.stride*width, 1)
	}
	for _, g := range w.groups {
		factors[g.factor].apply(matrix[g.first:g.first+(g.end-1)*width+1], g.size, g.stride, width)
	}
	for j := 1; j < d; j++ {
		row := matrix[j*width:][:j]
		for k := range row {
			row[k] = matrix[k*width+j]
		}
	}
}

func (a *small) transpose() {
	a[0][1], a[0][2], a[1][2], a[1][0], a[2][0], a[2][1] = a[1][0], a[2][0], a[2][1], a[0][1], a[0][2], a[1][2]
}

// apply multiplies some vectors by a. They start at every step-th element of
// starts, and have size elements, a stride apart, which may lie past its length.
func (a *small) apply(starts []float64, size, stride, step int) {
	x, a00, a01, a10, a11 := starts, a[0][0], a[0][1], a[1][0], a[1][1]
	switch size {
	case 1:
		for j := 0; j < len(x); j += step {
			x[j] *= a00
		}
	case 2:
		y := x[stride : stride+len(x)]
		for j := 0; j < len(x); j += step {
			x[j], y[j] = a00*x[j]+a01*y[j], a10*x[j]+a11*y[j]
		}
	default:
		y, z := x[stride:stride+len(x)], x[2*stride:2*stride+len(x)]
		for j := 0; j < len(x); j += step {
			u, v, w := x[j], y[j], z[j]
			x[j], y[j], z[j] = a00*u+a01*v+a[0][2]*w, a10*u+a11*v+a[1][2]*w, a[2][0]*u+a[2][1]*v+a[2][2]*w
		}
	}
}

// addScaled and dot are inlined, which on short rows beats their vector twins.
// The second slice may be the longer.
func addScaled(dst, a []float64, scale float64) {
	for j, v := range a[:len(dst)] {
		dst[j] += scale * v
	}
}

func dot(a, b []float64) (sum float64) {
	for j, v := range b[:len(a)] {
		sum += a[j] * v
	}
	return sum
}
