package chol

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Clone returns a copy of f that shares nothing with it.
func (f *Factor) Clone() *Factor {
	c := &Factor{n: f.n, workers: f.workers, panels: slices.Clone(f.panels), rows: slices.Clone(f.rows)}
	for p, panel := range c.panels {
		c.panels[p] = slices.Clone(panel)
	}
	return c
}

// Grow makes room for this many more rows. Extending by them one at a time then
// allocates nothing, and neither do Delete, Update and Downdate.
func (f *Factor) Grow(rows int) {
	n, had := f.n, len(f.panels)
	f.resize(n + max(rows, 0))
	for p := had; p < len(f.panels); p++ {
		if len(f.panels[p]) != (p+1)*tile {
			f.panels[p] = make([]float64, (p+1)*tile)
		}
	}
	f.resize(n)
}

// Extend gives A k more rows and columns, in n² operations each. Rows is
// k×(n+k), and holds the new rows of A's lower triangle. If the result is not
// positive definite, the error is a *PivotError. A failure changes nothing.
func (f *Factor) Extend(rows *mat.Dense) error {
	k, size := rows.Dims()
	if k == 0 {
		return nil
	}
	if size != f.n+k {
		panic(fmt.Sprintf("chol: the new rows are %d×%d, but a factor of %d rows needs %[1]d×%[4]d", k, size, f.n, f.n+k))
	}
	buffer := scratch.Get(size)
	defer buffer.Release()
	n, row := f.n, buffer.Data
	if k == 1 {
		left := f.ForwardVec(row[:n], rows.Row(0)[:n])
		pivot := rows.At(0, n) - simd.Dot(left, left)
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return &PivotError{n, pivot}
		}
		row[n] = math.Sqrt(pivot)
		f.addRow(row, rows.At(0, n))
		return nil
	}
	if err := checkTriangle(rows); err != nil {
		return err
	}
	// With B for the new rows' first n columns, L gains B·L⁻ᵀ, and beside it the
	// factor of what that leaves of the corner.
	left, rest := mat.New(k, n), rows.View(0, n, k, k).Clone()
	if n > 0 {
		solved := mat.Transpose(nil, rows.View(0, 0, k, n))
		explained := mat.Workers(f.workers).Mul(nil, mat.Transpose(left, f.Forward(solved, solved)), solved)
		for i := range k {
			simd.AddScaled(rest.Row(i), explained.Row(i), -1)
		}
	}
	for i := range k {
		clear(rest.Row(i)[i+1:]) // or it could be taken for the only triangle that is filled
	}
	corner, err := Factorize(rest, WithWorkers(f.workers))
	if err != nil {
		if pivot := (*PivotError)(nil); errors.As(err, &pivot) {
			pivot.Index += n
		}
		return err
	}
	l := corner.L()
	for i := range k {
		f.addRow(append(append(row[:0], left.Row(i)...), l.Row(i)[:i+1]...), rows.At(i, n+i))
	}
	return nil
}

// addRow appends a row of L, given also its element on A's diagonal.
func (f *Factor) addRow(row []float64, diagonal float64) {
	p, r := f.n/width, f.n%width
	f.Grow(1)
	f.resize(f.n + 1)
	panel, about := f.panels[p], &f.rows[p]
	if r == 0 {
		clear(panel)
		about.floor = negligible
		for i := range width {
			panel[p*tile+i*width+i], about.inv[i] = 1, 1
		}
	}
	about.admit(diagonal)
	for j, v := range row {
		if math.Abs(v) < about.floor && j < f.n-1 {
			v = 0
		}
		panel[j*width+r] = v
	}
	about.inv[r] = 1 / row[f.n-1]
}

// ForwardVecs is ForwardVec in place for each of several vectors, on one
// goroutine. It allocates nothing, so it suits the solves that follow each change.
func (f *Factor) ForwardVecs(vectors ...[]float64) {
	for len(vectors) > 2 { // for fewer, a panel would be mostly padding
		group := vectors[:min(width, len(vectors))]
		vectors = vectors[len(group):]
		buffer := scratch.Get(len(f.panels) * tile)
		clear(buffer.Data)
		for r, v := range group {
			f.checkRows("a vector", len(v))
			for i, x := range v {
				buffer.Data[i*width+r] = x
			}
		}
		f.forward(context.Background(), [][]float64{buffer.Data}, 0)
		for r, v := range group {
			for i := range v {
				v[i] = buffer.Data[i*width+r]
			}
		}
		buffer.Release()
	}
	for _, v := range vectors {
		f.ForwardVec(v, v)
	}
}

// Delete removes row and column i of A, in at most 3n² operations. It cannot fail.
func (f *Factor) Delete(i int) {
	f.At(i, i) // panics if there is no such row

	// The later rows move up and the later columns left, and the column that goes
	// is rotated into them as in Update, all in one pass.
	buffer := scratch.Get((2 + width) * len(f.panels) * width)
	defer buffer.Release()
	turns, padding := buffer.Data[:2*len(f.panels)*width], buffer.Data[2*len(f.panels)*width:]
	clear(padding)
	for p := i / width; p < simd.Panels(f.n-1); p++ {
		row, panel, below := p*width, f.panels[p], padding
		if p+1 < len(f.panels) {
			below, f.rows[p].floor = f.panels[p+1], min(f.rows[p].floor, f.rows[p+1].floor)
		}
		corner, v := f.cornerWithout(i, p)
		for j := range min(i, row) {
			column := panel[j*width+max(i-row, 0) : (j+1)*width]
			copy(column, column[1:])
			column[len(column)-1] = below[j*width]
		}
		if i < row {
			// The top row has been used. With the row below written in its place,
			// every element's successor lies width+1 further on.
			for at := (i + 1) * width; at <= row*width; at += width {
				panel[at+width] = below[at]
			}
			simd.Rotate(panel[i*width:], panel[(i+1)*width+1:], &v, turns[2*i:2*row])
		}
		*simd.TileAt(panel, p) = corner
		f.absorb(p, &v, turns)
	}
	f.resize(f.n - 1)
}

// cornerWithout returns the last tile of panel p once row and column i are cut
// from L, and what column i holds in the same rows.
func (f *Factor) cornerWithout(i, p int) (corner simd.Tile, cut simd.Lanes) {
	var old [width]int // where each row and column is now
	for r := range old {
		if old[r] = p*width + r; old[r] >= i {
			old[r]++
		}
	}
	for r, from := range old {
		if from >= f.n {
			corner[r*width+r] = 1
			continue
		}
		row := f.panels[from/width][from%width:]
		for c, j := range old[:r+1] {
			corner[c*width+r] = row[j*width]
		}
		if from > i && math.Abs(row[i*width]) >= f.rows[p].floor {
			cut[r] = row[i*width]
		}
	}
	return corner, cut
}

// smallSine is a rotation that changes A by far less than rounding. Skipping it
// keeps a vector that decays from becoming subnormal.
const smallSine = 0x1p-100

// absorb rotates what is left of v into the last tile of panel p, and records the
// turns for the panels below.
func (f *Factor) absorb(p int, v *simd.Lanes, turns []float64) {
	corner := simd.TileAt(f.panels[p], p)
	for j := range width {
		column, turn := corner[j*width:][:width], turns[2*(p*width+j):][:2]
		if turn[0], turn[1] = 1, 0; math.Abs(v[j]) > smallSine*column[j] {
			root := math.Hypot(column[j], v[j])
			turn[0], turn[1] = column[j]/root, -v[j]/root
			simd.Rotate(column, column, v, turn)
			column[j] = root
		}
		v[j], f.rows[p].inv[j] = 0, 1/column[j]
	}
}

// Update adds v·vᵀ to A, in 3n² operations. If that is not finite, the error is
// a *PivotError, and f is unchanged.
func (f *Factor) Update(v []float64) error {
	f.checkRows("the vector", len(v))
	for i, x := range v {
		if !(x*x <= math.MaxFloat64) {
			return &PivotError{i, x * x}
		}
	}
	turns := scratch.Get(2 * len(f.panels) * width)
	defer turns.Release()
	for p, panel := range f.panels {
		var own simd.Lanes
		for _, x := range own[:copy(own[:], v[p*width:])] {
			f.rows[p].admit(max(x*x, 1))
		}
		simd.Rotate(panel, panel, &own, turns.Data[:2*p*width])
		f.absorb(p, &own, turns.Data)
	}
	return nil
}

// Downdate takes v·vᵀ from A, in 4n² operations. If the result is not positive
// definite to working precision, the error is a *PivotError, and f is unchanged.
func (f *Factor) Downdate(v []float64) error {
	// This is LINPACK's method. With L·a = v, the result is positive definite if
	// |a| < 1. The turns that fold a into √(1 - |a|²), last first, draw v out of L.
	buffer := scratch.Get(3 * f.n)
	defer buffer.Release()
	a, turns, left := f.ForwardVec(buffer.Data[:f.n], v), buffer.Data[f.n:], 1.0
	for i, x := range a {
		if !(left-x*x > 0x1p-50) {
			return &PivotError{i, f.At(i, i) * f.At(i, i) * (left - x*x) / left}
		}
		left -= x * x
	}
	root := math.Sqrt(left)
	for j, x := range slices.Backward(a) {
		next := math.Hypot(root, x)
		turns[2*j], turns[2*j+1], root = root/next, x/next, next
	}
	for p, panel := range f.panels {
		row, rows := span(p, f.n)
		var drawn simd.Lanes
		for j := row + rows - 1; j >= 0; j-- {
			simd.Rotate(panel[j*width:], panel[j*width:], &drawn, turns[2*j:2*j+2])
		}
		for r := range rows {
			f.rows[p].inv[r] = 1 / f.At(row+r, row+r)
		}
	}
	return nil
}
