package statespace

import "github.com/krige-go/krige/internal/simd"

// A segment is a run of consecutive points, with the memory to pass over them
// forwards (Kalman's filter) and then backwards (its adjoint, which is the
// smoother of Bryson and Frazier).
type segment struct {
	*process
	width int // of a row of the state

	// The state is [P | m]: its covariance, and its mean for each target, given the
	// points so far. The adjoint is [N | r]: the later points' log likelihood has
	// slopes r in m, and (r·rᵀ - N)/2 in P.
	state, adjoint []float64

	rows                 int
	opens                bool // no point comes before the first, whose gap is infinite
	gaps, noise, outputs []float64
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

	// The rest is for all but a single Matérn term.
	a, q, spare []float64 // each cell of A and Q for all rows; working space like them
	stride      int       // between cells
	// Work and weights are like the state. All have a further row, their line.
	work, weights []float64
	h, gains      []float64 // gains has a last entry, which is 1
	// Products with A, with Aᵀ, with hᵀ, with any row, and with [I | gains].
	step, stepBack, observe, weigh, update *simd.Sparse
}

func newSegment(p *process, rows, targets int, grad []float64) *segment {
	rows = wholeSteps(rows)
	w := &segment{process: p, width: p.widthFor(targets), grad: grad, values: make([][]float64, targets), shares: make([][5]float64, rows)}
	allocate := func(size int, parts ...*[]float64) {
		all := make([]float64, size*len(parts))
		for i, part := range parts {
			*part = all[i*size:][:size:size]
		}
	}
	size := p.states * w.width
	allocate(size+w.width, &w.state, &w.adjoint, &w.work, &w.weights)
	w.state, w.adjoint = w.state[:size], w.adjoint[:size]
	allocate(rows, &w.gaps, &w.noise, &w.outputs, &w.variances, &w.inverses, &w.precisions, &w.scaled, &w.decays)
	allocate(rows*p.states, &w.cross)
	for t := range w.values {
		allocate(rows, &w.values[t])
	}
	if grad != nil {
		allocate(rows*size, &w.saved)
	}
	if !p.single {
		w.stride = rows + simd.Width                    // so that the cells fall in different sets of the cache
		allocate(w.stride*(len(p.cells)+1), &w.a, &w.q) // the last cell stays 0
		allocate(w.stride*2, &w.spare)
		allocate(w.width, &w.h, &w.gains)
		w.setProducts()
	}
	return w
}

func (w *segment) setProducts() {
	d := w.states
	step, stepBack, update := make([][]simd.Entry, d), make([][]simd.Entry, d), make([][]simd.Entry, d)
	var heads, all []simd.Entry
	add := func(row *[]simd.Entry, column, value int) {
		*row = append(*row, simd.Entry{Column: column, Value: value})
	}
	for _, b := range w.blocks {
		w.h[b.head] = 1
		add(&heads, b.head, b.head)
		for e, c := range b.cells {
			if b.moves(c) {
				add(&step[b.head+c.row], b.head+c.col, (b.at+e)*w.stride)
				add(&stepBack[b.head+c.col], b.head+c.row, (b.at+e)*w.stride)
			}
		}
	}
	for j := range d {
		add(&all, j, j)
		add(&update[j], j, d)
		add(&update[j], d, j)
	}
	w.gains[d] = 1
	w.step = simd.NewSparse(step, w.width)
	w.stepBack = simd.NewSparse(stepBack, w.width)
	w.update = simd.NewSparse(update, w.width)
	w.observe = simd.NewSparse([][]simd.Entry{heads}, w.width)
	w.weigh = simd.NewSparse([][]simd.Entry{all}, w.width)
}

// row returns row i of a state or an adjoint.
func (w *segment) row(matrix []float64, i int) []float64 { return matrix[i*w.width:][:w.width] }

// forward takes the state from before the first row to after the last.
func (w *segment) forward() {
	if w.single {
		w.forwardSingle()
		return
	}
	w.transitions()
	switch {
	case w.states == 2 && !w.mixed():
		w.forwardTwo()
	case w.states == 3 && !w.mixed():
		w.forwardThree()
	default:
		w.forwardMany()
	}
}

func (w *segment) forwardMany() {
	d, work, line := w.states, w.work, w.row(w.work, w.states)
	for i := range w.rows {
		w.carry(work, w.state, w.step, i)
		for e := 0; e < len(w.cells) && w.gaps[i] != 0; e++ {
			work[w.cells[e].row*w.width+w.cells[e].col] += w.q[e*w.stride+i]
		}
		if w.grad != nil {
			copy(w.saved[i*len(w.state):][:len(w.state)], work)
		}
		w.look(i)
		w.observe.Mul(line, w.h, work)
		variance := 0.0
		for b := range w.blocks {
			head := w.blocks[b].head
			variance += w.h[head] * line[head]
		}
		inverse := 1 / (variance + w.noise[i])
		w.variances[i], w.inverses[i] = variance, inverse
		for t, values := range w.values {
			values[i] -= line[d+t]
			line[d+t] = -values[i]
		}
		for j, u := range line[:d] {
			w.cross[i*d+j], w.gains[j] = u, -u*inverse
		}
		w.update.Mul(w.state, w.gains, work)
	}
}

// backward takes the adjoint from after the last row to before the first. With
// the gain K = u/pivot, a row turns N into (I - h·Kᵀ)·N·(I - K·hᵀ) + h·hᵀ/pivot.
// The two products are taken in turn, since their expansion cancels.
func (w *segment) backward() {
	if w.single {
		w.backwardSingle()
		return
	}
	d, adjoint, line := w.states, w.adjoint[:cap(w.adjoint)], w.row(w.adjoint, w.states)
	for i := w.rows - 1; i >= 0; i-- {
		cross, inverse := w.cross[i*d:][:d], w.inverses[i]
		w.look(i)
		w.weigh.Mul(line, cross, adjoint)
		w.precisions[i] = inverse * (1 + inverse*dot(cross, line))
		for t, values := range w.values {
			line[d+t] -= values[i]
			values[i] = -line[d+t] * inverse
		}
		for j, h := range w.h[:d] {
			w.gains[j] = -h * inverse
		}
		w.update.Mul(adjoint, w.gains, adjoint)
		for j, h := range w.h[:d] {
			w.gains[j] = (h - dot(cross, w.row(adjoint, j))) * inverse
		}
		copy(line, w.h)
		w.update.Mul(w.work, w.gains, adjoint)
		if w.grad != nil && w.mixed() {
			w.addByWeight(i)
		}
		if w.grad != nil && w.gaps[i] != 0 {
			w.addGradient(i)
		}
		w.carry(adjoint, w.work, w.stepBack, i)
	}
}

// addGradient adds the slopes that pass through the step to row i, given the
// adjoint in work. With W for r·rᵀ - N, a block's variance gets ⟨W, Q⟩/2. The step
// makes P - P∞ into A·(P - P∞)·Aᵀ, so a drift F gets gap·⟨F, r·mᵀ + W·(P - P∞)⟩.
func (w *segment) addGradient(i int) {
	d, saved, weights, line := w.states, w.saved[i*len(w.state):], w.weights, w.row(w.work, w.states)
	for j := range d {
		r := w.work[j*w.width+d]
		line[j], w.gains[j] = r, -r
	}
	line[d] = 2
	w.update.Mul(weights, w.gains, w.work) // -[W | r], to meet [P | m]
	for k := range w.blocks {
		b := &w.blocks[k]
		slope, forgets := 0.0, true
		for e, c := range b.cells {
			at := (b.head+c.row)*w.width + b.head + c.col
			slope -= weights[at] * w.q[(b.at+e)*w.stride+i]
			forgets = forgets && w.a[(b.at+e)*w.stride+i] == 0
			saved[at] -= b.stationary[e]
		}
		b.addPowers(w.grad, slope/2)
		if forgets {
			continue // a vast gap would only magnify rounding
		}
		for _, f := range b.drifts {
			slope = 0
			for e, c := range b.cells {
				if f.matrix[e] != 0 {
					slope -= f.matrix[e] * dot(w.row(weights, b.head+c.row), w.row(saved, b.head+c.col))
				}
			}
			w.grad[f.param] += w.gaps[i] * slope
		}
	}
}

// carry sets dst to [A·P·Aᵀ | A·m] with row i's A, and destroys src, which is
// [P | m]. No observation removes the asymmetry that rounding leaves, so every few
// rows it mirrors the result.
func (w *segment) carry(dst, src []float64, a *simd.Sparse, i int) {
	if w.gaps[i] == 0 { // as between outputs that are seen together
		copy(dst[:len(w.state)], src)
	} else {
		w.sandwich(dst, src, a, i)
	}
	if i%shortestRows == 0 {
		simd.Mirror(dst, w.width, w.states)
	}
}

func (w *segment) sandwich(dst, src []float64, a *simd.Sparse, i int) {
	a.Mul(dst, w.a[i:], src)
	d, width := w.states, w.width
	if d >= simd.Width {
		simd.Transpose(src, width, dst, width, d, d)
	} else { // quicker than the call
		for j := range d {
			for k, v := range dst[j*width:][:d] {
				src[k*width+j] = v
			}
		}
	}
	a.Mul(dst, w.a[i:], src)
}

// dot is a plain loop on short rows, where that beats a call. The second slice
// may be the longer.
func dot(a, b []float64) (sum float64) {
	if len(a) >= 2*simd.Width {
		return simd.Dot(a, b[:len(a)])
	}
	for j, v := range b[:len(a)] {
		sum += a[j] * v
	}
	return sum
}
