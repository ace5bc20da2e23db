package kernel

import "github.com/krige-go/krige/internal/simd"

// coregion is weight(x)·weight(y), where the only column holds the number of an output.
type coregion struct {
	first   float64
	weights []float64
}

func buildCoregion(n *node) (engine, float64) {
	return &coregion{n.effective(1)[0], n.effective(0)}, 0
}

// index returns that of an output's weight, and whether it has one.
func (k *coregion) index(output float64) (int, bool) {
	place := output - k.first
	if !(place >= 0 && place < float64(len(k.weights))) {
		return 0, false
	}
	return int(place), true
}

// gather returns the weights of some outputs, in scratch.
func (k *coregion) gather(outputs []float64, stride, count int, t tile) []float64 {
	weights := t.zeros(count)
	for i := range weights {
		if j, has := k.index(outputs[i*stride]); has {
			weights[i] = k.weights[j]
		}
	}
	return weights
}

func (k *coregion) hasAny(outputs []float64, stride, count int) bool {
	for i := range count {
		if _, has := k.index(outputs[i*stride]); has {
			return true
		}
	}
	return false
}

func (k *coregion) vanishes(t tile) bool {
	return !k.hasAny(t.Y, 1, lanes) || !k.hasAny(t.X, t.Stride, t.rows)
}

func (k *coregion) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	weights := simd.Pairs{X: k.gather(t.X, t.Stride, t.rows, t), Stride: 1, Y: k.gather(t.Y, 1, lanes, t)}
	t.pairwise(simd.Products, dst, weights, t.zeros(1))
	multiply(dst, factor)
}

func (k *coregion) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	weights := k.gather(t.X, t.Stride, t.rows, t)
	simd.Mul(dst, weights, weights)
}

// derive adds nothing along a motion, since outputs have no slope.
func (k *coregion) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	ofRows, ofLanes := k.gather(t.X, t.Stride, t.rows, t), k.gather(t.Y, 1, lanes, t)
	byRow, byLane := t.take(t.rows), t.zeros(lanes)
	simd.RowDots(byRow, w, lanes, ofLanes)
	if out.params != nil {
		// With the lanes' points at 0, the moment of the weights and 1 sums down a lane.
		origin := t.zeros(lanes)
		t.addMoments(byLane, 1, w, simd.Pairs{X: ofRows, Stride: 1, Y: origin}, simd.Pairs{X: ones[:1], Y: origin}, ones[:1])
		k.scatter(out.params, byRow, t.X, t.Stride, factor)
		k.scatter(out.params, byLane, t.Y, 1, factor)
	}
	return factor * simd.Dot(byRow, ofRows)
}

// scatter adds each of some slopes to the weight of its output.
func (k *coregion) scatter(grad, slopes, outputs []float64, stride int, factor float64) {
	for i, slope := range slopes {
		if j, has := k.index(outputs[i*stride]); has {
			grad[j] += factor * slope
		}
	}
}

// vanishes reports whether n is 0 all over a tile, whatever its parameters. A sum can then
// skip it, so that each output's own term costs only its own pairs.
func (n *node) vanishes(t tile) bool {
	if !n.coregional {
		return false
	}
	defer t.release(t.used)
	switch k := n.engine.(type) {
	case *coregion:
		return k.vanishes(t)
	case *selection:
		return k.part.vanishes(k.inner(t))
	case *product:
		for _, factor := range k.factors {
			if factor.vanishes(t) {
				return true
			}
		}
	}
	return false
}
