package kernel

import (
	"fmt"

	"github.com/krige-go/krige/internal/alias"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Matrix sets dst[i][j] to k(x_i, y_j) and returns dst. A nil dst is allocated,
// and an input that overlaps dst is copied; otherwise built-in kernels allocate
// nothing. It is fastest when y has 8 rows and dst is contiguous, or y has one row.
func Matrix(dst *mat.Dense, k Kernel, x, y *mat.Dense) *mat.Dense {
	n, rows, cols := prepare(k, x, y)
	if dst == nil {
		dst = mat.New(rows, cols)
	}
	mustBe("dst", dst, rows, cols)
	data, stride := dst.Data()
	eachTile(apart(x, data), apart(y, data), func(t tile, i, j int) {
		t.narrow = t.filled == 1
		block, width := data[i*stride+j:], t.size()/t.rows
		if stride == width && t.filled == width {
			n.engine.values(block[:t.size()], t, 1)
			return
		}
		values := t.buffer()
		n.engine.values(values, t, 1)
		simd.CopyMatrix(block, stride, values, width, t.rows, t.filled)
	})
	return dst
}

// Eval is Matrix for a single pair. It is far slower for each value.
func (n *node) Eval(x, y []float64) float64 {
	if len(x) != len(y) {
		panic(fmt.Sprintf("kernel: x has %d columns and y has %d", len(x), len(y)))
	}
	mustFit(n, len(x))
	s := scratchPool.Get().(*scratch)
	defer s.close()
	t := tile{Pairs: simd.Pairs{X: x, Stride: len(x)}, rows: 1, columns: len(x), narrow: true, scratch: s}
	t.load(y, len(y), 1)
	value := t.buffer()
	n.engine.values(value, t, 1)
	return value[0]
}

// Diagonal sets dst[i] to k(x_i, x_i) and returns dst. A nil dst is allocated.
func Diagonal(dst []float64, k Kernel, x *mat.Dense) []float64 {
	n, rows, _ := prepare(k, x, x)
	if dst == nil {
		dst = make([]float64, rows)
	}
	if len(dst) != rows {
		panic(fmt.Sprintf("kernel: dst has %d values for %d points", len(dst), rows))
	}
	if n.level > 0 || rows == 0 {
		return fill(dst, n.level)
	}
	_, columns := x.Dims()
	eachTile(apart(x, dst), apart(mat.FromSlice(1, columns, x.Row(0)), dst), func(t tile, i, _ int) { n.diagonal(dst[i:i+t.rows], t) })
	return dst
}

func (n *node) diagonal(dst []float64, t tile) {
	if v, ok := n.engine.(varying); ok && !(n.level > 0) {
		v.diagonal(dst, t)
	} else {
		fill(dst, n.level)
	}
}

// AddGradient adds Σ_ij w[i][j] ∂k(x_i, y_j)/∂log θ_p to grad[p], for each θ_p
// of Params(k). The entries for fixed parameters may be skipped. It is fastest
// when y has 8 rows and w is contiguous.
func AddGradient(grad []float64, k Kernel, w, x, y *mat.Dense) {
	n, rows, cols := prepare(k, x, y)
	mustBe("w", w, rows, cols)
	if len(grad) != n.count {
		panic(fmt.Sprintf("kernel: grad has %d values for %d parameters", len(grad), n.count))
	}
	if n.count == 0 {
		return
	}
	weights := apart(w, grad)
	eachTile(apart(x, grad), apart(y, grad), func(t tile, i, j int) {
		n.engine.derive(derivatives{params: grad}, t.weights(&weights, i, j), t, 1)
	})
}

// AddInputGradient adds Σ_i w[i][j] ∂k(x_i, y_j)/∂y_jc to dst[j][c]. Where k has
// a cusp, as Matérn 1/2 has at x = y, the slope counts as 0. dst has the shape
// of y.
func AddInputGradient(dst *mat.Dense, k Kernel, w, x, y *mat.Dense) {
	n, rows, cols := prepare(k, x, y)
	_, columns := y.Dims()
	mustBe("w", w, rows, cols)
	mustBe("dst", dst, cols, columns)
	data, _ := dst.Data()
	weights := apart(w, data)
	eachTile(apart(x, data), apart(y, data), func(t tile, i, j int) {
		out := derivatives{
			along:  t.zeros(len(t.Y)),
			motion: simd.Pairs{X: t.zeros(columns), Y: fill(t.take(len(t.Y)), 1)},
		}
		n.engine.derive(out, t.weights(&weights, i, j), t, 1)
		for r := range t.filled {
			row := dst.Row(j + r)
			for c := range row {
				row[c] += out.along[c*lanes+r]
			}
		}
	})
}

// prepare checks k, x and y against each other, and returns their matrix's shape.
func prepare(k Kernel, x, y *mat.Dense) (n *node, rows, cols int) {
	rows, columns := x.Dims()
	cols, _ = y.Dims()
	mustBe("y", y, cols, columns)
	return mustFit(k, columns), rows, cols
}

// apart returns m, or a copy if writing to dst could change it. It is returned
// by value, so that a caller's view can stay on the stack.
func apart(m *mat.Dense, dst []float64) mat.Dense {
	if data, stride := m.Data(); alias.Overlap(data, dst) {
		rows, cols := m.Dims()
		return *cloneBlock(data, stride, rows, cols)
	}
	return *m
}

func mustBe(name string, m *mat.Dense, rows, cols int) {
	if r, c := m.Dims(); r != rows || c != cols {
		panic(fmt.Sprintf("kernel: %s is %d×%d, not %d×%d", name, r, c, rows, cols))
	}
}

// eachTile covers the pairs of x and y. A tile starts at row i of x and row j of y.
func eachTile(x, y mat.Dense, visit func(t tile, i, j int)) {
	s := scratchPool.Get().(*scratch)
	defer s.close()
	rows, columns := x.Dims()
	cols, _ := y.Dims()
	xData, xStride := x.Data()
	yData, yStride := y.Data()
	for i := 0; i < rows; i += tileRows {
		t := tile{Pairs: simd.Pairs{X: xData[i*xStride:], Stride: xStride}, rows: min(tileRows, rows-i), columns: columns, scratch: s}
		for j := 0; j < cols; j += lanes {
			s.release(0)
			t.load(yData[j*yStride:], yStride, min(lanes, cols-j))
			visit(t, i, j)
		}
	}
}

// load puts count row-major points into the lanes.
func (t *tile) load(y []float64, stride, count int) {
	t.Y, t.filled = t.take(t.columns*lanes), count
	if count == lanes {
		simd.Transpose(t.Y, lanes, y, stride, lanes, t.columns)
		return
	}
	for r := range lanes {
		for c, v := range y[min(r, count-1)*stride:][:t.columns] {
			t.Y[c*lanes+r] = v
		}
	}
}

// weights returns the tile's part of w, with 0 in the spare lanes.
func (t tile) weights(w *mat.Dense, i, j int) []float64 {
	data, stride := w.Data()
	block := data[i*stride+j:]
	if stride == lanes && t.filled == lanes {
		return block[:t.size()]
	}
	padded := t.zeros(t.size())
	simd.CopyMatrix(padded, lanes, block, stride, t.rows, t.filled)
	return padded
}
