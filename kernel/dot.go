package kernel

import "github.com/krige-go/krige/internal/simd"

// dot is what the kernels of an inner product share. With u = (x - center)·scale
// and v = (y - center)·scale, they are functions of u·v, u·u and v·v.
type dot struct {
	scale, center []float64
	lengths       int // the number of parameters behind scale, which may be 0
}

func newDot(n *node) dot {
	return dot{reciprocals(1, n.effective(0)), n.effective(1), len(n.args[0])}
}

// products sets dst to u·v.
func (k *dot) products(dst []float64, t tile) {
	defer t.release(t.used)
	p := t.Pairs
	p.Y = t.take(len(t.Y))
	for c := range t.columns {
		center, scale := at(k.center, c), at(k.scale, c)
		for i := c * lanes; i < (c+1)*lanes; i++ {
			p.Y[i] = (t.Y[i] - center) * scale * scale
		}
	}
	t.pairwise(simd.Products, dst, p, t.perColumn(k.center))
}

// squares sets dst[i] to u·u for the points x[i*stride+c*step].
func (k *dot) squares(dst, x []float64, stride, step int, t tile) {
	defer t.release(t.used)
	center, scale := t.perColumn(k.center), t.perColumn(k.scale)
	for i := range dst {
		sum := 0.0
		for c, s := range scale {
			u := (x[i*stride+c*step] - center[c]) * s
			sum += u * u
		}
		dst[i] = sum
	}
}

// chain adds the derivatives in the lengths and along the motion, given w times
// the derivatives of k in u·v, u·u and v·v. The last two may both be nil.
func (k *dot) chain(out derivatives, uv, uu, vv []float64, t tile, factor float64) {
	defer t.release(t.used)
	scale, zeros := t.perColumn(k.scale), t.zeros(len(t.Y))
	u := simd.Pairs{X: t.X, Stride: t.Stride, Y: t.take(len(t.Y))}
	for i := range u.Y {
		u.Y[i] = at(k.center, i/lanes)
	}
	minusV := simd.Pairs{X: t.perColumn(k.center), Y: t.Y}
	if out.params != nil && k.lengths > 0 {
		byLane := t.zeros(len(t.Y))
		t.addMoments(byLane, 2*factor, uv, u, minusV, scale)
		if uu != nil {
			t.addMoments(byLane, -2*factor, uu, u, u, scale)
			t.addMoments(byLane, -2*factor, vv, minusV, minusV, scale)
		}
		addLanes(out.params[:k.lengths], byLane)
	}
	if out.along != nil {
		du := simd.Pairs{X: out.motion.X, Stride: out.motion.Stride, Y: zeros}
		minusDV := simd.Pairs{X: zeros, Y: out.motion.Y}
		t.addMoments(out.along, -factor, uv, du, minusV, scale)
		t.addMoments(out.along, -factor, uv, u, minusDV, scale)
		if uu != nil {
			t.addMoments(out.along, 2*factor, uu, u, du, scale)
			t.addMoments(out.along, 2*factor, vv, minusV, minusDV, scale)
		}
	}
}

// polynomial is (offset + u·v)^degree. The offset is a parameter unless it is 0.
type polynomial struct {
	dot
	degree int
	offset float64
}

func buildLinear(n *node) (engine, float64) { return &polynomial{newDot(n), 1, 0}, 0 }

func buildPolynomial(n *node) (engine, float64) {
	return &polynomial{newDot(n), int(n.effective(2)[0]), n.effective(3)[0]}, 0
}

// raise adds the offset to base, and returns factor·base^(degree-1) in scratch.
func (k *polynomial) raise(base []float64, factor float64, s *scratch) []float64 {
	if k.offset != 0 {
		simd.Affine(base, base, 1, k.offset)
	}
	power := fill(s.take(len(base)), factor)
	for range k.degree - 1 {
		simd.Mul(power, power, base)
	}
	return power
}

func (k *polynomial) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.products(dst, t)
	simd.Mul(dst, dst, k.raise(dst, factor, t.scratch))
}

func (k *polynomial) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	k.squares(dst, t.X, t.Stride, 1, t)
	simd.Mul(dst, dst, k.raise(dst, 1, t.scratch))
}

func (k *polynomial) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	base := t.buffer()
	k.products(base, t)
	slope := k.raise(base, factor, t.scratch)
	simd.Mul(slope, slope, w)
	if out.params != nil && k.offset != 0 {
		out.params[k.lengths] += float64(k.degree) * k.offset * total(slope)
	}
	k.chain(out, slope, nil, nil, t, float64(k.degree))
	return simd.Dot(slope, base)
}
