package kernel

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A user's kernel may add any of these methods to Eval. Each is called for one
// tile at a time, on copies, wherever the kernel stands in a sum or a product.
type (
	// A Validator can refuse a number of columns. It is called often.
	Validator interface{ Validate(columns int) error }
	// A MatrixFiller does the work of [Matrix] faster than Eval does pair by pair.
	MatrixFiller interface{ Matrix(dst, x, y *mat.Dense) }
	// A DiagonalFiller does the work of [Diagonal].
	DiagonalFiller interface {
		Diagonal(dst []float64, x *mat.Dense)
	}
	// A GradientAdder does the work of [AddGradient], in place of finite differences.
	GradientAdder interface {
		AddGradient(grad []float64, w, x, y *mat.Dense)
	}
	// An InputGradientAdder does the work of [AddInputGradient], likewise.
	InputGradientAdder interface{ AddInputGradient(dst, w, x, y *mat.Dense) }
)

// Named gives a user's kernel the text form name(values...), from which
// [ParseWith] restores it. The name is made of ASCII letters, digits and
// underscores, and is not that of a built-in.
func Named(name string, k Kernel) Kernel {
	if !isKernelName(name) || families[name] != nil {
		return invalid("%q cannot name a kernel: it is reserved, or is not a letter followed by letters, digits and underscores", name)
	}
	return named(name, k)
}

func named(name string, k Kernel) *node {
	n := *asNode(k)
	if n.family != userFamily && n.err == nil {
		n = *userNode(k, Params(k))
	}
	n.name = name
	return &n
}

// restore returns the named kernel with the parameters from its text. Where that
// has no values, or no marks on one, those of k stand.
func restore(name string, k Kernel, written []Param) *node {
	n := named(name, k)
	if n.err != nil || len(written) == 0 {
		return n
	}
	if len(written) != n.count {
		return invalid("%s has %d values, but the kernel supplied for it has %d parameters", name, len(written), n.count)
	}
	return n.edit(0, func(i int, p *Param) {
		w := written[i]
		if p.Value, p.Fixed = w.Value, p.Fixed || w.Fixed; w.Min != 0 || w.Max != 0 {
			p.Min, p.Max = w.Min, w.Max
		}
	})
}

func asNode(k Kernel) *node {
	if n, ok := k.(*node); ok {
		return n
	}
	v := reflect.ValueOf(k)
	if k == nil || (v.Kind() == reflect.Pointer || v.Kind() == reflect.Func) && v.IsNil() {
		return invalid("the kernel is nil")
	}
	return userNode(k, Params(k))
}

func userNode(k Kernel, params []Param) *node {
	params = slices.Clone(params)
	for i := range params {
		if params[i].Signed() { // the text and the differences of a user's kernel are for positive numbers
			params[i].Min = 0
		}
		if math.IsInf(params[i].Max, 1) {
			params[i].Max = 0
		}
	}
	return &node{family: userFamily, user: k, args: [][]Param{params}, count: len(params), engine: &foreign{k, params}}
}

func valuesOf(params []Param) []float64 {
	values := make([]float64, len(params))
	for i, p := range params {
		values[i] = p.Value
	}
	return values
}

// retuned returns a user's node with new values and marks.
func (n *node) retuned(params []Param) *node {
	k := n.user.(Tunable).WithParams(valuesOf(params))
	if count := len(Params(k)); count != n.count {
		return invalid("%T has %d parameters, but its WithParams returned a kernel with %d", n.user, n.count, count)
	}
	result := userNode(k, params)
	result.name = n.name
	return result
}

// foreign is the engine of a user's kernel. The kernel only ever sees copies, so
// nothing that it writes can reach the caller's data or another kernel's scratch.
type foreign struct {
	kernel Kernel
	params []Param
}

// lend returns copies of row i of the tile and of the point in lane r.
func (t tile) lend(i, r int) (x, y []float64) {
	d := t.columns
	t.lent = slices.Grow(t.lent[:0], 2*d)
	x, y = t.lent[:d:d], t.lent[d:2*d:2*d]
	for c := range x {
		x[c], y[c] = t.X[i*t.Stride+c], t.Y[c*lanes+r]
	}
	return x, y
}

func cloneBlock(data []float64, stride, rows, cols int) *mat.Dense {
	block := make([]float64, rows*cols)
	simd.CopyMatrix(block, cols, data, stride, rows, cols)
	return mat.FromSlice(rows, cols, block)
}

// clonePoints returns new matrices of the tile's rows and filled lanes.
func (t tile) clonePoints() (x, y *mat.Dense) {
	points := make([]float64, t.filled*t.columns)
	simd.Transpose(points, t.columns, t.Y, lanes, t.columns, t.filled)
	return cloneBlock(t.X, t.Stride, t.rows, t.columns), mat.FromSlice(t.filled, t.columns, points)
}

func (k *foreign) values(dst []float64, t tile, factor float64) {
	width := t.size() / t.rows
	clear(dst)
	if filler, ok := k.kernel.(MatrixFiller); ok {
		block := make([]float64, t.rows*t.filled)
		x, y := t.clonePoints()
		filler.Matrix(mat.FromSlice(t.rows, t.filled, block), x, y)
		simd.CopyMatrix(dst, width, block, t.filled, t.rows, t.filled)
	} else {
		for i := range t.rows {
			for r := range t.filled {
				dst[i*width+r] = k.kernel.Eval(t.lend(i, r))
			}
		}
	}
	multiply(dst, factor)
}

func (k *foreign) diagonal(dst []float64, t tile) {
	if filler, ok := k.kernel.(DiagonalFiller); ok {
		values := make([]float64, len(dst))
		filler.Diagonal(values, cloneBlock(t.X, t.Stride, t.rows, t.columns))
		copy(dst, values)
		return
	}
	for i := range dst {
		x, y := t.lend(i, 0)
		copy(y, x)
		dst[i] = k.kernel.Eval(x, y)
	}
}

func (k *foreign) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	if len(out.params) > 0 {
		simd.AddScaled(out.params, k.gradient(w, t), factor)
	}
	if out.along != nil {
		k.addAlong(out, w, t, factor)
	}
	values := t.buffer()
	k.values(values, t, factor)
	return simd.Dot(w, values)
}

// gradient falls back on central differences, which stay within the bounds.
func (k *foreign) gradient(w []float64, t tile) []float64 {
	grad := make([]float64, len(k.params))
	if adder, ok := k.kernel.(GradientAdder); ok {
		x, y := t.clonePoints()
		adder.AddGradient(grad, cloneBlock(w, lanes, t.rows, t.filled), x, y)
		return grad
	}
	const step = 1 + 1e-5 // near the cube root of the rounding error
	above, below := t.buffer(), t.buffer()
	valuesAt := func(dst []float64, index int, v float64) {
		values := valuesOf(k.params)
		values[index] = v
		(&foreign{kernel: k.kernel.(Tunable).WithParams(values)}).values(dst, t, 1)
	}
	for i, p := range k.params {
		low, high := max(p.effective()/step, p.Min), min(p.effective()*step, cmp.Or(p.Max, math.Inf(1)))
		if !p.Fixed && low < high {
			valuesAt(above, i, high)
			valuesAt(below, i, low)
			simd.AddScaled(above, below, -1)
			grad[i] = simd.Dot(w, above) / math.Log(high/low)
		}
	}
	return grad
}

func (k *foreign) addAlong(out derivatives, w []float64, t tile, factor float64) {
	var exact *mat.Dense
	if adder, ok := k.kernel.(InputGradientAdder); ok {
		exact = mat.New(t.filled, t.columns)
		x, y := t.clonePoints()
		adder.AddInputGradient(exact, cloneBlock(w, lanes, t.rows, t.filled), x, y)
	}
	for c := range t.columns {
		for r := range t.filled {
			step, ySpeed, rate := t.step(c, r), out.motion.Y[c*lanes+r], 0.0
			if exact != nil {
				rate, ySpeed = ySpeed*exact.At(r, c), 0
			}
			for i := range t.rows {
				for side, speed := range [2]float64{out.motion.X[i*out.motion.Stride+c], ySpeed} {
					if weight := speed * w[i*lanes+r]; weight != 0 {
						rate += weight * k.slope(t, i, r, side, c, step)
					}
				}
			}
			out.along[c*lanes+r] += factor * rate
		}
	}
}

// step returns a finite-difference step for column c of lane r. It follows the
// spread of the points, so that neither their unit nor their origin matters.
func (t tile) step(c, r int) float64 {
	y, spread := t.Y[c*lanes+r], 0.0
	for i := range t.rows {
		spread = max(spread, math.Abs(t.X[i*t.Stride+c]-y))
	}
	return max(1e-6*cmp.Or(spread, math.Abs(y), 1), 1e-15*math.Abs(y))
}

// slope returns the derivative of k(row i, lane r) in column c of its first
// (side 0) or second argument. At the edge of k's domain it is one-sided.
func (k *foreign) slope(t tile, i, r, side, c int, step float64) float64 {
	moved := func(by float64) (position, value float64) {
		x, y := t.lend(i, r)
		point := [2][]float64{x, y}[side]
		point[c] += by
		position = point[c]
		return position, k.kernel.Eval(x, y)
	}
	high, above := moved(step)
	low, below := moved(-step)
	if math.IsNaN(above) {
		high, above = moved(0)
	} else if math.IsNaN(below) {
		low, below = moved(0)
	}
	return (above - below) / (high - low)
}
