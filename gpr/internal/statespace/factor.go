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
		f.rate, f.size = f.rate*math.Sqrt(float64(2*order-1)), order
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

// decay sets, for each of w's gaps, the scaled gap s, exp(-s), and the shares
// of P∞ that make up Q. Share k, for the cells with a+b = k, is the incomplete
// gamma function exp(-x)·Σ x^j/j! over j > k, at x = 2s. For a short gap that is
// summed as it stands, since P∞ - A·P∞·Aᵀ would be all rounding error.
func (w *segment) decay(rate float64) {
	scaled, decays, shares := w.scaled[:w.rows], w.decays[:w.rows], w.shares[:w.rows]
	for i, gap := range w.gaps[:w.rows] {
		if scaled[i] = gap * rate; scaled[i] > forgotten {
			scaled[i] = forgotten
		}
	}
	simd.Exp(decays, scaled, -1)
	for i, s := range scaled {
		x, t0 := 2*s, decays[i]*decays[i]
		t1, square := t0*x, x*x
		t2, t3, t4 := t0*square*(1./2), t1*square*(1./6), t0*square*square*(1./24)
		tails, short := [2]float64{ // both, since uneven gaps would defeat a branch
			1 - t0 - t1 - t2 - t3 - t4,
			t4 * x * (1./5 + x*(1./30) + square*(1./210+x*(1./1680)+square*(1./15120+x*(1./151200)+square*(1./1663200)))),
		}, 0
		if x < 1./16 {
			short = 1
		}
		tail := tails[short]
		share := &shares[i]
		share[4], share[3], share[2], share[1], share[0] = tail, tail+t4, tail+t4+t3, tail+t4+t3+t2, tail+t4+t3+t2+t1
	}
}

// A small is a factor's A, in its top left corner.
type small [3][3]float64

// transitions sets A and Q for all of w's rows. Each further factor of a block,
// with its P∞' and Q', turns Q into Q⊗P∞' + (P∞ - Q)⊗Q'.
func (w *segment) transitions() {
	cells, factors := len(w.cells), len(w.factors)
	clear(w.q[:w.rows*cells])
	for _, b := range w.blocks {
		done := 1 // cells so far; their P∞ is the start of the block's
		for k, f := range b.factors {
			w.setFactor(w.a[b.firstFactor+k:], f)
			for outer := len(f.stationary) - 1; outer >= 0; outer-- {
				share := max(2*f.order-2-outer/f.size-outer%f.size, 0)
				for inner, prior := range b.stationary[:done] {
					from, to, stationary := w.q[b.at+inner:], w.q[b.at+outer*done+inner:], f.stationary[outer]
					for i := range w.shares[:w.rows] {
						q := from[i*cells]
						to[i*cells] = stationary * (q + (prior-q)*w.shares[i][share])
					}
				}
			}
			done *= len(f.stationary)
		}
		if w.opens {
			copy(w.q[b.at:], b.stationary)
		}
	}
	if w.opens {
		clear(w.a[:factors])
	}
}

// setFactor sets f's A for each row, a row of factors apart, and its shares.
func (w *segment) setFactor(a []small, f factor) {
	if f.order == 0 {
		clear(w.shares[:w.rows])
		for i, gap := range w.gaps[:w.rows] {
			turns := gap * f.rate
			sin, cos := math.Sincos(2 * math.Pi * (turns - math.Round(turns)))
			a[i*len(w.factors)] = small{{cos, -sin}, {sin, cos}}
		}
		return
	}
	w.decay(f.rate)
	for i, s := range w.scaled[:w.rows] {
		e := w.decays[i]
		a[i*len(w.factors)] = small{{e, e * s, e * s * s / 2}, {0, e, e * s}, {0, 0, e}}
	}
}
