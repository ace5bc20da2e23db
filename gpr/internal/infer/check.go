package infer

import (
	"errors"
	"fmt"
	"math"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// surelyFinite is a quick test, which huge values fail too.
func surelyFinite(values []float64) bool { return Finite(simd.Dot(values, values)) }

// CheckData returns an error unless x has some rows and columns, all finite, and
// as many rows as there are targets.
func CheckData(x *mat.Dense, targets int) error {
	if x == nil {
		return errors.New("gpr: x is nil")
	}
	rows, cols := x.Dims()
	switch {
	case rows != targets:
		return fmt.Errorf("gpr: x has %d rows, but y has %d values", rows, targets)
	case rows == 0 || cols == 0:
		return fmt.Errorf("gpr: x is empty (%d×%d)", rows, cols)
	}
	return CheckPoints(x, cols)
}

// CheckPoints returns an error unless x has this many columns, all finite.
func CheckPoints(x *mat.Dense, columns int) error {
	if x == nil {
		return errors.New("gpr: x is nil")
	}
	rows, cols := x.Dims()
	if cols != columns && rows > 0 {
		return fmt.Errorf("gpr: x has %d columns, but the model has %d", cols, columns)
	}
	if data, _ := x.Data(); surelyFinite(data) {
		return nil
	}
	for i := range rows {
		for j, v := range x.Row(i) {
			if !Finite(v) {
				return fmt.Errorf("gpr: x[%d][%d] is %v", i, j, v)
			}
		}
	}
	return nil
}

// CheckValues returns an error that names the first value that is not finite.
func CheckValues(name string, values []float64) error {
	if surelyFinite(values) {
		return nil
	}
	for i, v := range values {
		if !Finite(v) {
			return fmt.Errorf("gpr: %s[%d] is %v", name, i, v)
		}
	}
	return nil
}
