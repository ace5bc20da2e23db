package gpr

import (
	"errors"
	"fmt"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/option"
)

// A Mean is what a model expects far from its data. The zero value is zero.
type Mean struct {
	mean data.Mean
	err  error
}

// WithMean sets the mean. The default is zero in New, and ConstantMean in Fit.
func WithMean(m Mean) Option {
	return option.New("WithMean", func(s *option.Set) error {
		s.Mean = &m.mean
		return m.err
	})
}

// KnownMean is a given constant: simple kriging.
func KnownMean(value float64) Mean {
	if !check.Finite(value) {
		return Mean{err: fmt.Errorf("the mean is %v", value)}
	}
	return Mean{mean: data.Mean{Value: value}}
}

// FuncMean is a given function, which must be safe for concurrent use and must
// not change x. A saved model knows it by its name.
func FuncMean(name string, f func(x []float64) float64) Mean {
	if name == "" || f == nil {
		return Mean{err: errors.New("FuncMean needs a name and a function")}
	}
	return Mean{mean: data.Mean{Name: name, Known: f}}
}

// ConstantMean is an unknown constant: ordinary kriging. It is found by
// generalised least squares, and its uncertainty is part of every variance.
func ConstantMean() Mean { return Mean{mean: data.Mean{Basis: data.Constant}} }

// LinearMean is ConstantMean with an unknown slope for each column that varies.
func LinearMean() Mean { return Mean{mean: data.Mean{Basis: data.Linear}} }

// BasisMean is ConstantMean for a sum of size given functions: universal
// kriging. Basis sets dst to their values at x, under the rules of FuncMean.
func BasisMean(name string, size int, basis func(dst, x []float64)) Mean {
	if name == "" || size < 1 || basis == nil {
		return Mean{err: errors.New("BasisMean needs a name, a positive size and a function")}
	}
	return Mean{mean: data.Mean{Name: name, Basis: data.Custom, Size: size, Custom: basis}}
}
