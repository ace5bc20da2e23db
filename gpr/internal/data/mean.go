package data

import (
	"cmp"
	"math"
	"slices"

	"github.com/krige-go/krige/mat"
)

// A Mean is a model's prior mean: a known part, plus a basis whose coefficients
// come from the data. The zero value is zero.
type Mean struct {
	Name string // of the caller's function, if there is one

	Value float64
	Known func(x []float64) float64 // nil, or added to Value

	Basis  Basis
	Size   int                    // of a Custom basis
	Custom func(dst, x []float64) // likewise

	Effects []Effect // further terms of a Constant basis
}

// An Effect is a term of the basis that follows one column: the column itself, or a step from
// 0 to 1. One that the rows cannot tell from the others is left out.
type Effect struct {
	Column int
	Step   bool    `json:",omitzero"`
	At     float64 `json:",omitzero"` // where it steps
}

func (e Effect) at(x []float64) float64 {
	switch {
	case !e.Step:
		return x[e.Column]
	case x[e.Column] > e.At:
		return 1
	}
	return 0
}

// A Basis is a kind of basis. Saved models hold its number.
type Basis uint8

const (
	NoBasis  Basis = iota
	Constant       // 1
	Linear         // 1 and each column
	Custom         // the caller's
)

// Flat reports whether the mean is the same everywhere.
func (m *Mean) Flat() bool { return m.Known == nil && m.Basis <= Constant && m.Effects == nil }

// Terms returns the size of the basis, for points with this many columns.
func (m *Mean) Terms(columns int) int {
	return [...]int{NoBasis: 0, Constant: 1 + len(m.Effects), Linear: 1 + columns, Custom: m.Size}[m.Basis]
}

// at sets basis to the basis at x, and returns the known part there.
func (m *Mean) at(basis, x []float64) float64 {
	if m.Basis == Custom {
		clear(basis)
		m.Custom(basis, x)
	} else if len(basis) > 0 {
		basis[0] = 1
		copy(basis[1:], x)
		for j, e := range m.Effects {
			basis[1+j] = e.at(x)
		}
	}
	if m.Known != nil {
		return m.Value + m.Known(x)
	}
	return m.Value
}

// slope is at for the derivatives in one column of x, by central differences. At
// the edge of the mean's domain they are one-sided.
func (m *Mean) slope(basis, x []float64, column int, step float64) float64 {
	point := slices.Clone(x)
	moved := func(dst []float64, by float64) (position, known float64) {
		point[column] = x[column] + by
		known = m.at(dst, point)
		if math.IsNaN(known) || slices.ContainsFunc(dst, math.IsNaN) {
			return x[column], m.at(dst, x)
		}
		return point[column], known
	}
	basisBelow := make([]float64, len(basis))
	high, above := moved(basis, step)
	low, below := moved(basisBelow, -step)
	for j := range basis {
		basis[j] = (basis[j] - basisBelow[j]) / (high - low)
	}
	return (above - below) / (high - low)
}

// differenceStep follows the spread of a column among some points, so that neither
// its unit nor its origin matters.
func differenceStep(points *mat.Dense, x []float64, column int) float64 {
	const (
		share = 1e-6  // of the spread: near the cube root of rounding, as suits central differences
		least = 1e-15 // of the coordinate, so that it moves at all
	)
	n, _ := points.Dims()
	spread := 0.0
	for i := range n {
		spread = max(spread, math.Abs(points.At(i, column)-x[column]))
	}
	size := math.Abs(x[column])
	return max(share*cmp.Or(spread, size, 1), least*size)
}
