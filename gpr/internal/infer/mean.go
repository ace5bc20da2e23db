package infer

// A Mean is a model's prior mean: a known part, plus a trend whose
// coefficients come from the data. The zero value is zero.
type Mean struct {
	Name string // of the caller's function, if there is one

	Value float64
	Known func(x []float64) float64 // nil, or added to Value

	Trend Trend
	Size  int                    // of a Custom basis
	Basis func(dst, x []float64) // likewise
}

// A Trend is a kind of basis.
type Trend uint8

const (
	NoTrend  Trend = iota
	Constant       // 1
	Linear         // 1 and each column
	Custom         // the caller's
)

// Terms returns the size of the basis, for points with this many columns.
func (m *Mean) Terms(columns int) int {
	return [...]int{NoTrend: 0, Constant: 1, Linear: 1 + columns, Custom: m.Size}[m.Trend]
}

// At sets basis to the basis at x, and returns the known part there.
func (m *Mean) At(basis, x []float64) float64 {
	if m.Trend == Custom {
		clear(basis)
		m.Basis(basis, x)
	} else if len(basis) > 0 {
		basis[0] = 1
		copy(basis[1:], x)
	}
	if m.Known != nil {
		return m.Value + m.Known(x)
	}
	return m.Value
}
