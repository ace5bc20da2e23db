// Package mat is a dense matrix of float64, with its sums and products.
//
// A matrix is a row-major slice and a stride. A wrong index or shape panics, as
// with slices.
//
// A function that makes a matrix takes its destination first, and returns it.
// A nil destination is allocated; any other must have the result's shape, and
// is overwritten without being read.
//
// # Aliasing
//
// A destination may share memory with the inputs in any way. The result is as
// if the inputs had been copied first, and it lands in the destination's own
// memory, so the parent of a view sees it.
//
// # Gonum
//
// A gonum Dense, or a view of one, crosses without a copy: in by [FromRaw], and
// out by [Dense.Raw]. Give any other gonum matrix to [FromMatrix]. Do not share
// the memory of a SymDense, whose lower triangle holds zeros or stale values.
package mat

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Dense is a matrix. Its zero value is 0×0.
type Dense struct {
	rows, cols, stride int
	data               []float64 // from the first element to the last
}

// New returns a matrix of zeros.
func New(rows, cols int) *Dense {
	if rows < 0 || cols < 0 || cols > 0 && rows > math.MaxInt/8/cols {
		panic(fmt.Sprintf("mat: a %d×%d matrix is not a size that memory can hold", rows, cols))
	}
	return &Dense{rows, cols, cols, make([]float64, rows*cols)}
}

// Identity sets dst to the n×n identity.
func Identity(dst *Dense, n int) *Dense {
	dst = sized(dst, n, n)
	if dst.gapless() {
		clear(dst.data)
	} else {
		for i := range n {
			clear(dst.Row(i))
		}
	}
	for i := range n {
		dst.data[i*dst.stride+i] = 1
	}
	return dst
}

// FromSlice returns a matrix that shares data, which holds the rows end to end.
func FromSlice(rows, cols int, data []float64) *Dense {
	if rows|cols < 0 || float64(rows)*float64(cols) != float64(len(data)) {
		panic(lengthError{rows, cols, len(data)})
	}
	return &Dense{rows, cols, cols, data}
}

// FromRows returns a copy of rows, or an error if their lengths differ.
func FromRows(rows [][]float64) (*Dense, error) {
	if len(rows) == 0 {
		return new(Dense), nil
	}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return nil, fmt.Errorf("mat: row %d has %d values, but row 0 has %d", i, len(row), len(rows[0]))
		}
	}
	m := New(len(rows), len(rows[0]))
	for i, row := range rows {
		copy(m.Row(i), row)
	}
	return m, nil
}

// Column returns an n×1 matrix that shares v: the inputs of a 1-D problem.
func Column(v []float64) *Dense { return &Dense{len(v), 1, 1, v} }

// Dims returns the numbers of rows and columns.
func (m *Dense) Dims() (rows, cols int) { return m.rows, m.cols }

// At returns the element in row i and column j.
func (m *Dense) At(i, j int) float64 { return m.Row(i)[j] }

// Set changes the element in row i and column j.
func (m *Dense) Set(i, j int, v float64) { m.Row(i)[j] = v }

// Row returns row i, which shares m's memory.
func (m *Dense) Row(i int) []float64 {
	if uint(i) >= uint(m.rows) {
		panic(rowError{i, m.rows})
	}
	return m.data[i*m.stride:][:m.cols:m.cols]
}

// Data returns m's memory: element (i, j) is data[i*stride+j].
func (m *Dense) Data() (data []float64, stride int) { return m.data, m.stride }

// gapless reports whether m's rows lie end to end.
func (m *Dense) gapless() bool { return len(m.data) == m.rows*m.cols }

// View returns the rows×cols block whose first element is (i, j). It shares
// m's memory.
func (m *Dense) View(i, j, rows, cols int) *Dense {
	v := m.view(i, j, rows, cols) // apart, so that View inlines and need not allocate
	return &v
}

func (m *Dense) view(i, j, rows, cols int) Dense {
	if i|j|rows|cols < 0 || rows > m.rows-i || cols > m.cols-j {
		panic(fmt.Sprintf("mat: a %d×%d view at (%d, %d) is outside a %d×%d matrix", rows, cols, i, j, m.rows, m.cols))
	}
	if rows == 0 || cols == 0 {
		return Dense{rows: rows, cols: cols}
	}
	return Dense{rows, cols, m.stride, m.data[i*m.stride+j:][:(rows-1)*m.stride+cols]}
}

// Clone returns a copy of m with no gaps between its rows.
func (m *Dense) Clone() *Dense {
	if m.stride == m.cols && len(m.data) > 0 { // then the memory need not be cleared first
		return &Dense{m.rows, m.cols, m.cols, slices.Clip(slices.Clone(m.data))}
	}
	return Copy(nil, m)
}

// String prints m with a line for each row.
func (m *Dense) String() string {
	lines := make([]string, m.rows)
	for i := range lines {
		lines[i] = fmt.Sprintf("%.6g", m.Row(i))
	}
	return strings.Join(lines, "\n")
}

// These errors are formatted late, so that the functions that panic with them inline.
type (
	rowError    struct{ row, rows int }
	lengthError struct{ rows, cols, length int }
)

func (e rowError) Error() string {
	return fmt.Sprintf("mat: row %d is outside a matrix of %d rows", e.row, e.rows)
}

func (e lengthError) Error() string {
	return fmt.Sprintf("mat: %d values do not make a %d×%d matrix", e.length, e.rows, e.cols)
}
