package kernel

import "math"

// A layer returns E[φ(f)φ(g)] for Gaussian f and g with covariance c and
// variances a and b, and its derivatives in those three.
type layer func(c, a, b float64) (value, dc, da, db float64)

func reluLayer(c, a, b float64) (value, dc, da, db float64) {
	norm := math.Sqrt(a) * math.Sqrt(b)
	if norm == 0 {
		return 0, 0, 0, 0
	}
	cos := max(-1, min(1, c/norm))
	dc = (math.Pi - math.Acos(cos)) / (2 * math.Pi)
	across := norm * math.Sqrt((1-cos)*(1+cos)) / (2 * math.Pi)
	return across + c*dc, dc, across / (2 * a), across / (2 * b)
}

func erfLayer(c, a, b float64) (value, dc, da, db float64) {
	root := math.Sqrt(1 + 2*(a+b) + 4*max(0, float64(a*b)-float64(c*c))) // of (1+2a)(1+2b) - 4c²
	dc = 4 / (math.Pi * root)
	return 2 / math.Pi * math.Atan(2*c/root), dc, -dc * c / (1 + 2*a), -dc * c / (1 + 2*b)
}

// network starts from K = bias + weight·u·v/columns, and applies
// K ← bias + weight·layer(K) depth times. The bias is a parameter unless it is 0.
type network struct {
	dot
	layer        layer
	depth        int
	weight, bias float64
}

func buildNetwork(f layer) func(*node) (engine, float64) {
	return func(n *node) (engine, float64) {
		return &network{newDot(n), f, int(n.effective(2)[0]), n.effective(3)[0], n.effective(4)[0]}, 0
	}
}

// A point's trace holds, for each layer from the input on, its variance and the
// derivatives of that in u·u, log weight and log bias.
const traceStep = 4

// traces returns count traces in scratch, for points laid out as in squares.
func (k *network) traces(count int, x []float64, stride, step int, t tile) (traces []float64, length int) {
	length = (k.depth + 1) * traceStep
	traces, squares := t.take(count*length), t.take(count)
	k.squares(squares, x, stride, step, t)
	gain := k.weight / float64(t.columns)
	for i, square := range squares {
		a, dSquare, dWeight, dBias := k.bias+gain*square, gain, gain*square, k.bias
		for l := i * length; l < (i+1)*length; l += traceStep {
			traces[l], traces[l+1], traces[l+2], traces[l+3] = a, dSquare, dWeight, dBias
			value, dc, da, db := k.layer(a, a, a)
			slope := k.weight * (dc + da + db)
			a, dSquare, dWeight, dBias = k.bias+k.weight*value, slope*dSquare, k.weight*value+slope*dWeight, k.bias+slope*dBias
		}
	}
	return traces, length
}

// A response is one pair's kernel value and its derivatives.
type response struct{ value, uv, uu, vv, weight, bias float64 }

// eachPair visits the responses in the order of the tile's layout.
func (k *network) eachPair(t tile, visit func(index int, r response)) {
	defer t.release(t.used)
	products, width, gain := t.buffer(), t.size()/t.rows, k.weight/float64(t.columns)
	k.products(products, t)
	rowTraces, length := k.traces(t.rows, t.X, t.Stride, 1, t)
	laneTraces, _ := k.traces(width, t.Y, 1, lanes, t)
	for index, product := range products {
		a, b := rowTraces[index/width*length:], laneTraces[index%width*length:]
		r := response{value: k.bias + gain*product, uv: gain, weight: gain * product, bias: k.bias}
		for l := 0; l < k.depth*traceStep; l += traceStep {
			value, dc, da, db := k.layer(r.value, a[l], b[l])
			value, dc, da, db = k.weight*value, k.weight*dc, k.weight*da, k.weight*db
			r.value, r.uv, r.uu, r.vv = k.bias+value, dc*r.uv, dc*r.uu+da*a[l+1], dc*r.vv+db*b[l+1]
			r.weight = value + dc*r.weight + da*a[l+2] + db*b[l+2]
			r.bias = k.bias + dc*r.bias + da*a[l+3] + db*b[l+3]
		}
		visit(index, r)
	}
}

func (k *network) values(dst []float64, t tile, factor float64) {
	k.eachPair(t, func(i int, r response) { dst[i] = factor * r.value })
}

func (k *network) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	traces, length := k.traces(t.rows, t.X, t.Stride, 1, t)
	for i := range dst {
		dst[i] = traces[(i+1)*length-traceStep]
	}
}

func (k *network) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	uv, uu, vv := t.buffer(), t.buffer(), t.buffer()
	var sum, weight, bias float64
	k.eachPair(t, func(i int, r response) {
		uv[i], uu[i], vv[i] = w[i]*r.uv, w[i]*r.uu, w[i]*r.vv
		sum, weight, bias = sum+w[i]*r.value, weight+w[i]*r.weight, bias+w[i]*r.bias
	})
	if out.params != nil {
		out.params[k.lengths] += factor * weight
		if k.bias != 0 {
			out.params[k.lengths+1] += factor * bias
		}
	}
	k.chain(out, uv, uu, vv, t, factor)
	return factor * sum
}
