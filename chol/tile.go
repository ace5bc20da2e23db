package chol

import (
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A factor of up to 8 rows is one tile. Cutting up its work would take far longer than
// doing it, so it goes straight to the innermost loops.

// identity is never written to.
var identity = simd.Tile{0: 1, 9: 1, 18: 1, 27: 1, 36: 1, 45: 1, 54: 1, 63: 1}

func (f *Factor) factorizeTile(a *mat.Dense) error {
	n, _ := a.Dims()
	f.resize(n)
	if len(f.panels[0]) != tile {
		f.panels[0] = make([]float64, tile)
	}
	t, about := simd.TileAt(f.panels[0], 0), &f.rows[0]
	*t = identity
	about.floor = negligible
	data, stride := a.Data()
	for i := range n {
		for j := range i + 1 {
			t[j*width+i] = data[i*stride+j]
		}
		about.admit(t[i*width+i])
	}
	err := f.factorDiagonal(0)
	if err != nil {
		f.resize(0)
	}
	return err
}

// solveTile solves in place for some columns of a row-major matrix.
func (f *Factor) solveTile(data []float64, stride, cols int, s sweep) {
	const leastForVectors = 16 // numbers, which repay a copy into a tile
	l, inv := simd.TileAt(f.panels[0], 0), &f.rows[0].inv
	for col := 0; col < cols; col += width {
		count := min(width, cols-col)
		if count*f.n <= leastForVectors {
			for j := range count {
				f.solveColumn(data[col+j:], stride, s)
			}
			continue
		}
		var x simd.Tile
		simd.CopyMatrix(x[:], width, data[col:], stride, f.n, count)
		if s.forward {
			simd.Forward(&x, l, inv, 0)
		}
		if s.backward {
			simd.Backward(&x, l, inv, 0)
		}
		simd.CopyMatrix(data[col:], stride, x[:], width, f.n, count)
	}
}

// solveColumn solves in place for every stride'th number of x.
func (f *Factor) solveColumn(x []float64, stride int, s sweep) {
	l, inv, n := simd.TileAt(f.panels[0], 0), &f.rows[0].inv, f.n
	for i := 0; i < n && s.forward; i++ {
		v := x[i*stride]
		for j := range i {
			v -= l[j*width+i] * x[j*stride]
		}
		x[i*stride] = v * inv[i]
	}
	for i := n - 1; i >= 0 && s.backward; i-- {
		v := x[i*stride]
		for j := n - 1; j > i; j-- {
			v -= l[i*width+j] * x[j*stride]
		}
		x[i*stride] = v * inv[i]
	}
}
