package statespace

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// A factor is a Matérn kernel with order states, or for order 0 a cosine, whose
// two states rotate.
//
// A Matérn's states are f, (D+1)f and (D+1)²f, where D differentiates in the
// scaled time s = rate·x. Then A[i][j] = exp(-s)·s^(j-i)/(j-i)!, and Q is P∞
// times a share that needs no subtraction: see decay.
type factor struct {
	order      int
	rate       float64 // for a cosine, in turns
	size       int
	stationary []float64
}

// stationaries holds P∞ for each order. With a and b counted back from the last
// state, a Matérn's is in proportion to ∫ s^(a+b)·exp(-2s) ds/(a!·b!).
var stationaries = [...][]float64{
	{1, 0, 0, 1},
	{1},
	{1, 1, 1, 2},
	{1, 1, 2. / 3, 1, 4. / 3, 4. / 3, 2. / 3, 4. / 3, 8. / 3},
}

// newFactor takes a Matérn's length or a cosine's period.
func newFactor(order int, length float64) factor {
	f := factor{order: order, rate: min(1/length, 1e300), size: 2, stationary: stationaries[order]}
	if order > 0 {
		f.rate *= math.Sqrt(float64(2*order - 1))
		f.size = order
	}
	return f
}

// block returns f as a term, given the index of its length or period.
func (f factor) block(param int) block {
	b := block{factors: []factor{f}, size: f.size, stationary: f.stationary}
	slopes := make([]float64, f.size*f.size)
	for e := range slopes {
		c := cell{e / f.size, e % f.size}
		b.cells = append(b.cells, c)
		switch {
		case f.order == 0:
			slopes[e] = 2 * math.Pi * f.rate * float64(c.col-c.row)
		case c.col == c.row:
			slopes[e] = f.rate
		case c.col == c.row+1:
			slopes[e] = -f.rate
		}
	}
	b.drifts = []drift{{param, slopes}}
	return b
}

// forgotten is a scaled gap past which simd.Exp gives exactly 0.
const forgotten = 240

// shortGap is where seven terms of the series in decay reach rounding error.
const shortGap = 1. / 16

// decay sets, for each of w's gaps, the scaled gap s, exp(-s), and the shares
// of P∞ that make up Q. Share k, for the cells with a+b = k, is the incomplete
// gamma function exp(-x)·Σ x^j/j! over j > k, at x = 2s. For a short gap that is
// summed as it stands, since P∞ - A·P∞·Aᵀ would be all rounding error.
func (w *segment) decay(f factor) {
	scaled, decays, shares := w.scaled[:w.rows], w.decays[:w.rows], w.shares[:w.rows]
	for i, gap := range w.gaps[:w.rows] {
		scaled[i] = gap * f.rate
		if scaled[i] > forgotten {
			scaled[i] = forgotten
		}
	}
	simd.Exp(decays, scaled, -1)
	if f.order == 1 { // its only share is 2·exp(-s)·sinh(s)
		for i, s := range scaled {
			decay, square := decays[i], s*s
			series := decay * s * (2 + square*(1./3+square*(1./60+square*(1./2520))))
			shares[i][0] = ifShort(2*s, series, 1-decay*decay)
		}
		return
	}
	for i, s := range scaled {
		x, t0 := 2*s, decays[i]*decays[i]
		t1, square := t0*x, x*x
		t2, t3, t4 := t0*square*(1./2), t1*square*(1./6), t0*square*square*(1./24)
		series := t4 * x * (1./5 + x*(1./30) + square*(1./210+x*(1./1680)+square*(1./15120+x*(1./151200)+square*(1./1663200))))
		tail := ifShort(x, series, 1-t0-t1-t2-t3-t4)
		share := &shares[i]
		share[4], share[3], share[2], share[1], share[0] = tail, tail+t4, tail+t4+t3, tail+t4+t3+t2, tail+t4+t3+t2+t1
	}
}

// ifShort chooses by the size of x, with no branch for uneven gaps to defeat.
func ifShort(x, short, long float64) float64 {
	bits, other := math.Float64bits(long), math.Float64bits(short)
	if x < shortGap {
		bits = other
	}
	return math.Float64frombits(bits)
}

// cell returns one cell of A or Q for all of w's rows, and some spare ones.
func (w *segment) cell(cells []float64, e int) []float64 {
	return cells[e*w.stride:][:wholeSteps(w.rows)]
}

// wholeSteps rounds up to a length that package simd takes at full speed.
func wholeSteps(rows int) int { return simd.Panels(rows) * simd.Width }

// transitions sets A and Q for all of w's rows. Each further factor of a block,
// with its A', P∞' and Q', turns A into A⊗A', and Q into Q⊗P∞' + (P∞ - Q)⊗Q'.
func (w *segment) transitions() {
	var last factor // that decay was given
	entry, added := w.cell(w.spare, 0), w.cell(w.spare, 1)
	for k := range w.blocks {
		b := &w.blocks[k]
		for i := 0; i < w.rows && b.factors == nil; i++ {
			w.a[b.at*w.stride+i], w.q[b.at*w.stride+i] = 1, 0
		}
		done := 1 // cells so far; their P∞ is the start of the block's
		for n, f := range b.factors {
			if f.order > 0 && (f.rate != last.rate || f.order != last.order) { // the harmonics of a season share one
				last = f
				w.decay(f)
			}
			for outer := len(f.stationary) - 1; outer >= 0; outer-- {
				if n == 0 {
					w.setCell(w.cell(w.a, b.at+outer), w.cell(w.q, b.at+outer), f, outer, b.stationary[0])
					continue
				}
				w.setCell(entry, added, f, outer, 1)
				for inner, prior := range b.stationary[:done] {
					from, to := b.at+inner, b.at+outer*done+inner
					simd.Mul(w.cell(w.a, to), w.cell(w.a, from), entry)
					next, stationary := w.cell(w.q, to), f.stationary[outer]
					for i, q := range w.cell(w.q, from)[:w.rows] {
						next[i] = q*stationary + (prior-q)*added[i]
					}
				}
			}
			done *= len(f.stationary)
		}
		for e := 0; e < len(b.cells) && w.opens; e++ {
			w.a[(b.at+e)*w.stride], w.q[(b.at+e)*w.stride] = 0, b.stationary[e]
		}
	}
}

// setCell sets cell e of f's A and of its Q, at this variance, for each row.
func (w *segment) setCell(a, q []float64, f factor, e int, variance float64) {
	row, col := e/f.size, e%f.size
	if f.order > 0 {
		var powers [5]float64 // of s, from -2
		powers[2+col-row] = 1
		simd.MulQuadratic(a, w.decays, w.scaled, powers[2], powers[3], powers[4]/2)
		prior, share := variance*f.stationary[e], 2*f.order-2-row-col
		shares := w.shares[:w.rows]
		for i := range q[:len(shares)] {
			q[i] = prior * shares[i][share]
		}
		return
	}
	clear(q)
	if row != col {
		simd.SinPi(a, w.gaps, 2*f.rate*float64(row-col))
		return
	}
	simd.SinPi(a, w.gaps, f.rate)
	simd.Mul(a, a, a)
	simd.Affine(a, a, -2, 1)
}
