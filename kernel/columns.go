package kernel

import "github.com/krige-go/krige/internal/simd"

// selection gives its part some of the columns.
type selection struct {
	part     *node
	columns  []int
	adjacent bool // the columns are an ascending run, so they need no copy
}

func buildSelection(n *node) (engine, float64) {
	k := &selection{part: n.parts[0], adjacent: true}
	for i, c := range n.effective(0) {
		k.columns = append(k.columns, int(c))
		k.adjacent = k.adjacent && k.columns[i] == k.columns[0]+i
	}
	return k, k.part.level
}

// pick returns the chosen columns of p, in scratch if need be.
func (k *selection) pick(p simd.Pairs, t tile) simd.Pairs {
	count := len(k.columns)
	if k.adjacent {
		return columnRun(p, k.columns[0], count)
	}
	picked := simd.Pairs{X: t.take(t.rows * count), Stride: count, Y: t.take(count * lanes)}
	for j, c := range k.columns {
		copy(picked.Y[j*lanes:][:lanes], p.Y[c*lanes:])
		for i := range t.rows {
			picked.X[i*count+j] = p.X[i*p.Stride+c]
		}
	}
	return picked
}

func (k *selection) inner(t tile) tile { return t.with(k.pick(t.Pairs, t)) }

func (k *selection) values(dst []float64, t tile, factor float64) {
	defer t.release(t.used)
	k.part.engine.values(dst, k.inner(t), factor)
}

func (k *selection) diagonal(dst []float64, t tile) {
	defer t.release(t.used)
	k.part.diagonal(dst, k.inner(t))
}

func (k *selection) derive(out derivatives, w []float64, t tile, factor float64) float64 {
	defer t.release(t.used)
	inner := derivatives{params: out.params}
	if out.along != nil {
		inner.along, inner.motion = t.zeros(len(k.columns)*lanes), k.pick(out.motion, t)
	}
	result := k.part.engine.derive(inner, w, k.inner(t), factor)
	for i, v := range inner.along {
		out.along[k.columns[i/lanes]*lanes+i%lanes] += v
	}
	return result
}

// A sheet holds a tile's points column by column, the lanes and then the rows,
// so that one vector call can transform a whole column.
type sheet struct {
	data          []float64
	rows, columns int
}

func (s sheet) column(c int) []float64 { return s.data[c*(lanes+s.rows):][:lanes+s.rows] }

// newSheet returns a sheet in scratch, as do the next two.
func (t tile) newSheet(columns int) sheet {
	return sheet{t.take(columns * (lanes + t.rows)), t.rows, columns}
}

func (t tile) toSheet(p simd.Pairs) sheet {
	s := t.newSheet(t.columns)
	simd.CopyMatrix(s.data, lanes+t.rows, p.Y, lanes, t.columns, lanes)
	simd.Transpose(s.data[lanes:], lanes+t.rows, p.X, p.Stride, t.rows, t.columns)
	return s
}

func (t tile) fromSheet(s sheet) simd.Pairs {
	p := simd.Pairs{X: t.take(t.rows * s.columns), Stride: s.columns, Y: t.take(s.columns * lanes)}
	simd.CopyMatrix(p.Y, lanes, s.data, lanes+t.rows, s.columns, lanes)
	simd.Transpose(p.X, p.Stride, s.data[lanes:], lanes+t.rows, s.columns, t.rows)
	return p
}
