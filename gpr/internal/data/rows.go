// Package data is the observations, and what is worked out from them before a solver
// runs: subsets, and the trend with its least squares.
package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/mat"
)

// Rows are checked observations, in the caller's units. Nothing changes their slices.
type Rows struct {
	X     *mat.Dense // contiguous
	Y     []float64
	Noise []float64 // nil, or each row's own known variance
}

// Check returns an error unless x, y and any point noise suit each other.
func Check(x *mat.Dense, y, noise []float64) error {
	if err := check.Table(x, y); err != nil {
		return err
	}
	if noise != nil && len(noise) != len(y) {
		return fmt.Errorf("WithPointNoise has %d variances, but y has %d values", len(noise), len(y))
	}
	return nil
}

// New checks some observations, and copies x and y.
func New(x *mat.Dense, y, noise []float64) (Rows, error) {
	if err := Check(x, y, noise); err != nil {
		return Rows{}, err
	}
	return Rows{x.Clone(), slices.Clone(y), noise}, nil
}

// Len returns the number of rows.
func (r Rows) Len() int { return len(r.Y) }

// Columns returns the number of columns of x.
func (r Rows) Columns() int {
	_, columns := r.X.Dims()
	return columns
}

// Inputs returns the rows of x end to end, without a copy.
func (r Rows) Inputs() []float64 {
	inputs, _ := r.X.Data()
	return inputs
}

// Noises returns each row's own noise, which is 0 if none was given.
func (r Rows) Noises() []float64 {
	if r.Noise == nil {
		return make([]float64, r.Len())
	}
	return r.Noise
}

// Join returns a copy of some rows end to end. It keeps no noise that is all zero.
func Join(parts ...Rows) Rows {
	var inputs, y, noise []float64
	for _, part := range parts {
		inputs = append(inputs, part.Inputs()...)
		y = append(y, part.Y...)
		noise = append(noise, part.Noises()...)
	}
	if slices.Max(noise) == 0 {
		noise = nil
	}
	return Rows{mat.FromSlice(len(y), parts[0].Columns(), inputs), y, noise}
}

// Subset returns a copy of the listed rows.
func (r Rows) Subset(rows []int) Rows {
	return Rows{Gather(r.X, rows), Pick(r.Y, rows), Pick(r.Noise, rows)}
}

// First returns the first rows, which share r's memory.
func (r Rows) First(count int) Rows {
	first := Rows{X: Slice(r.X, 0, count), Y: r.Y[:count:count]}
	if r.Noise != nil {
		first.Noise = r.Noise[:count:count]
	}
	return first
}

// Gather returns a copy of the listed rows of x.
func Gather(x *mat.Dense, rows []int) *mat.Dense {
	_, cols := x.Dims()
	some := mat.New(len(rows), cols)
	for i, row := range rows {
		copy(some.Row(i), x.Row(row))
	}
	return some
}

// Observed returns the rows at which a column of y is not NaN.
func Observed(y *mat.Dense, column int) (rows []int) {
	count, _ := y.Dims()
	for i := range count {
		if !math.IsNaN(y.At(i, column)) {
			rows = append(rows, i)
		}
	}
	return rows
}

// Pick is Gather for a slice. If that is nil, so is the result.
func Pick[T any](values []T, rows []int) []T {
	if values == nil {
		return nil
	}
	some := make([]T, len(rows))
	for i, row := range rows {
		some[i] = values[row]
	}
	return some
}

// Slice returns count rows of x from first on, which share its memory.
func Slice(x *mat.Dense, first, count int) *mat.Dense {
	part := slice(x, first, count) // apart, so that Slice inlines and need not allocate
	return &part
}

func slice(x *mat.Dense, first, count int) mat.Dense {
	_, cols := x.Dims()
	return *x.View(first, 0, count, cols)
}

// Column returns a copy of one column of x.
func Column(x *mat.Dense, column int) []float64 {
	rows, _ := x.Dims()
	values := make([]float64, rows)
	for i := range values {
		values[i] = x.At(i, column)
	}
	return values
}

// RowsOf returns the rows of a, which share its memory.
func RowsOf(a *mat.Dense) [][]float64 {
	count, _ := a.Dims()
	rows := make([][]float64, count)
	for i := range rows {
		rows[i] = a.Row(i)
	}
	return rows
}

// Varies reports whether a column of x is not constant.
func Varies(x *mat.Dense, column int) bool {
	rows, _ := x.Dims()
	for i := range rows {
		if x.At(i, column) != x.At(0, column) {
			return true
		}
	}
	return false
}

// Varying returns the columns of x that are not constant.
func Varying(x *mat.Dense) (columns []int) {
	_, cols := x.Dims()
	for c := range cols {
		if Varies(x, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// Resize returns n values, in the memory of s if it has room.
func Resize(s []float64, n int) []float64 { return slices.Grow(s[:0], n)[:n] }

// Sum adds up some values.
func Sum(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

// Grow is append. Unless it may work in place, it leaves the memory of s alone.
func Grow[T int | float64](s []T, inPlace bool, more ...T) []T {
	if !inPlace {
		s = slices.Clone(s)
	}
	return append(s, more...)
}
