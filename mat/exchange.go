package mat

import "fmt"

// Raw describes a matrix's memory: element (i, j) is Data[i*Stride+j]. It has
// the fields of gonum's blas64.General, so each is assignable to the other. The
// raw forms of gonum's symmetric, triangular and banded matrices are not, since
// their memory does not hold every element: give those matrices to [FromMatrix].
type Raw = struct {
	Rows, Cols int
	Data       []float64
	Stride     int
}

// FromRaw returns a matrix that shares r.Data, as in FromRaw(g.RawMatrix()) for
// a gonum Dense or a view of one. It panics if the rows overlap or do not fit.
func FromRaw(r Raw) *Dense {
	m := fromRaw(r) // apart, so that FromRaw inlines and need not allocate
	return &m
}

func fromRaw(r Raw) Dense {
	if r.Rows < 0 || r.Cols < 0 {
		panic(fmt.Sprintf("mat: a %d×%d matrix has a negative size", r.Rows, r.Cols))
	}
	if r.Rows == 0 || r.Cols == 0 {
		return Dense{rows: r.Rows, cols: r.Cols}
	}
	if r.Stride < r.Cols {
		panic(fmt.Sprintf("mat: a stride of %d is too short for %d columns", r.Stride, r.Cols))
	}
	lastStart := len(r.Data) - r.Cols // the latest at which a row can begin
	if lastStart < 0 || r.Rows-1 > lastStart/r.Stride {
		panic(fmt.Sprintf("mat: %d values do not hold a %d×%d matrix of stride %d", len(r.Data), r.Rows, r.Cols, r.Stride))
	}
	return Dense{r.Rows, r.Cols, r.Stride, r.Data[:(r.Rows-1)*r.Stride+r.Cols]}
}

// Raw returns m's memory, as in g.SetRawMatrix(m.Raw()) for a gonum Dense.
func (m *Dense) Raw() Raw { return Raw{m.rows, m.cols, m.data, m.stride} }

// FromMatrix returns a copy of a, which may be any gonum matrix. It asks for
// every element, so the result does not depend on how a is stored: a SymDense
// arrives with both triangles.
func FromMatrix(a interface {
	Dims() (rows, cols int)
	At(i, j int) float64
}) *Dense {
	m := New(a.Dims())
	for i := range m.rows {
		row := m.Row(i)
		for j := range row {
			row[j] = a.At(i, j)
		}
	}
	return m
}
