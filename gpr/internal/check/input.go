package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// FirstNotFinite returns the index of the first value that is NaN or infinite, or -1.
func FirstNotFinite(values []float64) int {
	if Finite(simd.Dot(values, values)) { // a quick test, which huge values fail too
		return -1
	}
	return slices.IndexFunc(values, func(v float64) bool { return !Finite(v) })
}

// AllFinite reports whether no value is NaN or infinite.
func AllFinite(values []float64) bool { return FirstNotFinite(values) < 0 }

// Whole reports whether v is a whole number from low to high.
func Whole(v, low, high float64) bool { return v >= low && v <= high && v == math.Floor(v) }

// Values returns an error that names the first value that is not finite.
func Values(name string, values []float64) error {
	if i := FirstNotFinite(values); i >= 0 {
		return fmt.Errorf("%s[%d] is %v", name, i, values[i])
	}
	return nil
}

// Matrix returns an error unless a has this many columns, all finite.
func Matrix(name string, a *mat.Dense, columns int) error {
	if a == nil {
		return errors.New(name + " is nil")
	}
	rows, cols := a.Dims()
	if cols != columns && rows > 0 {
		return fmt.Errorf("%s has %d columns, but the model has %d", name, cols, columns)
	}
	if data, _ := a.Data(); AllFinite(data) {
		return nil
	}
	for i := range rows { // a view's gaps may hold anything
		if j := FirstNotFinite(a.Row(i)); j >= 0 {
			return fmt.Errorf("%s[%d][%d] is %v", name, i, j, a.At(i, j))
		}
	}
	return nil
}

// Filled returns an error unless a has some rows and columns, all finite.
func Filled(name string, a *mat.Dense) error {
	if a == nil {
		return errors.New(name + " is nil")
	}
	rows, cols := a.Dims()
	if rows == 0 || cols == 0 {
		return fmt.Errorf("%s is empty (%d×%d)", name, rows, cols)
	}
	return Matrix(name, a, cols)
}

// Count returns an error unless x, if it is there, has a row for each value of y.
func Count(x *mat.Dense, values int) error {
	if x == nil {
		return nil
	}
	if rows, _ := x.Dims(); rows != values {
		return fmt.Errorf("x has %d rows, but y has %d values", rows, values)
	}
	return nil
}

// Table returns an error unless x and y are finite, and hold the same rows, one or more.
func Table(x *mat.Dense, y []float64) error {
	return cmp.Or(Count(x, len(y)), Filled("x", x), Values("y", y))
}

// Variance returns an error unless v could be a noise variance.
func Variance(v float64) error {
	if v < 0 || !Finite(v) {
		return fmt.Errorf("the noise variance is %v: it must be finite and not negative", v)
	}
	return nil
}

// Variances is Variance for each row.
func Variances(variances []float64) error {
	for i, v := range variances {
		if err := Variance(v); err != nil {
			return fmt.Errorf("row %d: %w", i, err)
		}
	}
	return nil
}
