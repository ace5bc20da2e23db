package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// periodic is exp(-Σ_c rate_c·sin²(π s_c)), with s_c = (x_c - y_c)·frequency_c.
type periodic struct{ rate, frequency []float64 }

func buildPeriodic(n *node) (engine, float64) {
	rate := n.effective(0)
	for i, length := range rate {
		rate[i] = min(2/(length*length), 1e200)
	}
	return &periodic{rate, reciprocals(1, n.effective(1))}, 1
}

// phase sets s to s_c.
func (k *periodic) phase(s []float64, t tile, c int) {
	t.pairwise(simd.Differences, s, columnRun(t.Pairs, c, 1), k.frequency[min(c, len(k.frequency)-1):])
}

func (k *periodic) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	s := t.buffer()
	simd.Clear(dst)
	for c := range t.columns {
		k.phase(s, t, c)
		simd.AddSineSquared(dst, s, at(k.rate, c))
	}
	simd.Exp(dst, dst, -1)
	multiply(dst, factor)
}

func (k *periodic) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	weighted, s, sine := t.buffer(), t.buffer(), t.buffer()
	k.values(weighted, t, 1)
	simd.Mul(weighted, weighted, w)
	for c := range t.columns {
		rate, period := factor*at(k.rate, c), min(c, len(k.frequency)-1)
		k.phase(s, t, c)
		slope := sine // w·k·sin(2πs), which is -w·∂k/∂s over π·rate
		simd.SinPi(slope, s, 2)
		simd.Mul(slope, slope, weighted)
		if out.along != nil {
			own := out.column(c)
			t.addMoments(own.along, -math.Pi*rate*k.frequency[period], slope, own.motion, t.unitSteps(1), ones[:1])
		}
		if out.params != nil {
			out.params[len(k.rate)+period] += math.Pi * rate * simd.Dot(slope, s)
			simd.Clear(sine)
			simd.AddSineSquared(sine, s, 1)
			out.params[min(c, len(k.rate)-1)] += 2 * rate * simd.Dot(weighted, sine)
		}
	}
	return factor * total(weighted)
}

// unitSteps returns pairs that differ by 1 in each of so many columns.
func (t tile) unitSteps(columns int) simd.Pairs {
	return simd.Pairs{X: fill(t.take(columns), 1), Y: t.zeros(columns * lanes)}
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

// turns sets dst to the signed sum.
func (k *cosine) turns(dst []float64, t tile) {
	defer t.release(t.used)
	t.pairwise(simd.Differences, dst, t.Pairs, t.perColumn(k.frequency))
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
