package kernel

import (
	"math"

	"github.com/krige-go/krige/internal/simd"
)

// A layer returns E[φ(f)φ(g)] for Gaussian f and g with covariance c and
// variances a and b, and its derivatives in those three.
type layer func(c, a, b float64) (value, dc, da, db float64)

func reluLayer(c, a, b float64) (value, dc, da, db float64) {
	norm := math.Sqrt(a) * math.Sqrt(b)
	if norm == 0 {
		return 0, 0, 0, 0
	}
	cos := c / norm
	if math.Abs(cos) > 1 {
		cos = math.Copysign(1, cos)
	}
	dc = 0.25 + math.Asin(cos)*(0.5/math.Pi) // (π - θ)/2π
	across := norm * math.Sqrt((1-cos)*(1+cos)) * (0.5 / math.Pi)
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

// slopes holds the derivatives of a tile's values in u·v, u·u, v·v, log weight and log bias.
type slopes struct{ uv, uu, vv, weight, bias []float64 }

// forward sets dst to k, and fills d unless it is empty. It takes a layer at a
// time, so that the processor can overlap the long chains of different pairs.
func (k *network) forward(dst []float64, d slopes, t tile) {
	defer t.release(t.used)
	width, gain := t.size()/t.rows, k.weight/float64(t.columns)
	rowTraces, length := k.traces(t.rows, t.X, t.Stride, 1, t)
	laneTraces, _ := k.traces(width, t.Y, 1, lanes, t)
	k.products(dst, t)
	for i := range d.uv {
		d.uv[i], d.uu[i], d.vv[i], d.weight[i], d.bias[i] = gain, 0, 0, gain*dst[i], k.bias
	}
	simd.Affine(dst, dst, gain, k.bias)
	for l := 0; l < k.depth*traceStep; l += traceStep {
		for row := range t.rows {
			for r := range width {
				i, a, b := row*width+r, rowTraces[row*length+l:], laneTraces[r*length+l:]
				value, dc, da, db := k.layer(dst[i], a[0], b[0])
				value, dc, da, db = k.weight*value, k.weight*dc, k.weight*da, k.weight*db
				if dst[i] = k.bias + value; d.uv != nil {
					d.uv[i], d.uu[i], d.vv[i] = dc*d.uv[i], dc*d.uu[i]+da*a[1], dc*d.vv[i]+db*b[1]
					d.weight[i] = value + dc*d.weight[i] + da*a[2] + db*b[2]
					d.bias[i] = k.bias + dc*d.bias[i] + da*a[3] + db*b[3]
				}
			}
		}
	}
}

func (k *network) values(dst []float64, t tile, factor float64) {
	k.forward(dst, slopes{}, t)
	multiply(dst, factor)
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
	value, d := t.buffer(), slopes{t.buffer(), t.buffer(), t.buffer(), t.buffer(), t.buffer()}
	k.forward(value, d, t)
	if out.params != nil {
		out.params[k.lengths] += factor * simd.Dot(w, d.weight)
		if k.bias != 0 {
			out.params[k.lengths+1] += factor * simd.Dot(w, d.bias)
		}
	}
	for _, slope := range [][]float64{d.uv, d.uu, d.vv} {
		simd.Mul(slope, slope, w)
	}
	k.chain(out, d.uv, d.uu, d.vv, t, factor)
	return factor * simd.Dot(w, value)
}
