package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// periodic is exp(-Σ_c rate_c·sin²(π s_c)), with s_c = |x_c - y_c|·frequency_c.
// In each column it is a radial kernel whose length is the period.
type periodic struct{ rate, frequency []float64 }

func buildPeriodic(n *node) (engine, float64) {
	rate := n.effective(0)
	for i, length := range rate {
		rate[i] = min(2/(length*length), 1e200)
	}
	return &periodic{rate, reciprocals(1, n.effective(1))}, 1
}

// phase sets s to s_c and sine to sin²(π s_c). They may be the same slice.
func (k *periodic) phase(s, sine []float64, t tile, c int) {
	t.column(c).distances(s, k.frequency[min(c, len(k.frequency)-1):][:1])
	simd.Sqrt(s, s)
	simd.SinPi(sine, s, 1)
	simd.Mul(sine, sine, sine)
}

// evaluate sets dst to k, and leaves the last column's phase in s and sine.
func (k *periodic) evaluate(dst, s, sine []float64, t tile) {
	clear(dst)
	for c := range t.columns {
		k.phase(s, sine, t, c)
		simd.AddScaled(dst, sine, at(k.rate, c))
	}
	simd.Exp(dst, dst, -1)
}

func (k *periodic) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	s := t.buffer()
	k.evaluate(dst, s, s, t)
	multiply(dst, factor)
}

func (k *periodic) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	weighted, s, sine := t.buffer(), t.buffer(), t.buffer()
	k.evaluate(weighted, s, sine, t)
	simd.Mul(weighted, weighted, w)
	for c := t.columns - 1; c >= 0; c-- {
		if c < t.columns-1 {
			k.phase(s, sine, t, c)
		}
		rate, period := factor*at(k.rate, c), min(c, len(k.frequency)-1)
		if out.params != nil {
			out.params[min(c, len(k.rate)-1)] += 2 * rate * simd.Dot(weighted, sine)
		}
		slope := sine // w·k·sin(2πs), which is -w·∂k/∂s over π·rate
		simd.SinPi(slope, s, 2)
		simd.Mul(slope, slope, weighted)
		if out.params != nil {
			out.params[len(k.rate)+period] += math.Pi * rate * simd.Dot(slope, s)
		}
		if out.along != nil {
			simd.Affine(s, s, 1, tiny)
			simd.Div(slope, slope, s)
			t.column(c).deriveRadial(out.column(c), slope, nil, k.frequency[period:][:1], math.Pi*rate)
		}
	}
	return factor * total(weighted)
}

// cosine is cos(2π Σ_c (x_c - y_c)·frequency_c). The sum is signed: the cosine
// of a distance is not positive definite.
type cosine struct{ frequency []float64 }

func buildCosine(n *node) (engine, float64) { return &cosine{reciprocals(1, n.effective(0))}, 1 }

func buildSpectral(n *node) (engine, float64) {
	envelope, _ := buildRadial(1, gaussian)(n)
	return buildProduct(&node{parts: []*node{
		{engine: envelope, count: len(n.args[0]), level: 1},
		{engine: &cosine{reciprocals(1, n.effective(1))}, count: len(n.args[1]), level: 1},
	}})
}

// turns sets dst to the signed sum. Each column is subtracted before it is scaled.
func (k *cosine) turns(dst []float64, t tile) {
	defer t.release(t.used)
	x, y, origin := t.buffer(), t.buffer(), t.zeros(1)
	clear(dst)
	for c := range t.columns {
		p := columnRun(t.Pairs, c, 1)
		repeat(y, p.Y[:t.size()/t.rows])
		p.Y = ones[:lanes]
		t.pairwise(simd.Products, x, p, origin)
		simd.AddScaled(x, y, -1)
		simd.AddScaled(dst, x, at(k.frequency, c))
	}
}

// cosineOfTurns sets dst to factor·cos(2π turns), as 1 - 2sin², which is exactly even.
func cosineOfTurns(dst, turns []float64, factor float64) {
	simd.SinPi(dst, turns, 1)
	simd.MulQuadratic(dst, ones[:len(dst)], dst, factor, 0, -2*factor)
}

func (k *cosine) values(dst []float64, t tile, factor float64) {
	k.turns(dst, t)
	cosineOfTurns(dst, dst, factor)
}

func (k *cosine) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	value, slope, frequency := t.buffer(), t.buffer(), t.perColumn(k.frequency)
	k.turns(slope, t)
	cosineOfTurns(value, slope, factor)
	simd.SinPi(slope, slope, 2)
	simd.Mul(slope, slope, w)
	period := simd.Pairs{X: t.take(t.columns), Y: t.zeros(len(t.Y))} // scales to 1
	for c, f := range frequency {
		period.X[c] = 1 / f
	}
	if out.params != nil {
		byLane := t.zeros(len(t.Y))
		t.addMoments(byLane, 2*math.Pi*factor, slope, t.Pairs, period, frequency)
		addLanes(out.params, byLane)
	}
	if out.along != nil {
		t.addMoments(out.along, -2*math.Pi*factor, slope, out.motion, period, frequency)
	}
	return simd.Dot(w, value)
}
