package bayesopt

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/kernel"
)

// A Dimension is the range of one input, with both ends included. Constructors
// never fail: New and Minimize report what is wrong.
type Dimension struct {
	name      string
	kind      kind
	low, high float64
}

type kind uint8

const (
	linear kind = iota
	logarithmic
	integer
	categorical
)

// Real is any number from low to high.
func Real(name string, low, high float64) Dimension { return Dimension{name, linear, low, high} }

// Log is Real for a positive number, such as a rate, whose every factor of ten
// deserves the same attention. The function still gets the number, not its log.
func Log(name string, low, high float64) Dimension { return Dimension{name, logarithmic, low, high} }

// Integer is a whole number from low to high, which lie within ±1e15.
func Integer(name string, low, high int) Dimension {
	return Dimension{name, integer, float64(low), float64(high)}
}

// Categorical is one of count choices that have no order. The function gets the
// index of the choice, from 0.
func Categorical(name string, count int) Dimension {
	return Dimension{name, categorical, 0, float64(count) - 1}
}

// largestWhole leaves a float64 room for the halves that encode adds.
const largestWhole = 1e15

func (d Dimension) discrete() bool { return d.kind >= integer }

func (d Dimension) validate() error {
	switch {
	case d.kind == categorical && d.high < 0:
		return errors.New("there are no choices")
	case !check.Finite(d.high-d.low) || d.discrete() && max(-d.low, d.high) > largestWhole:
		return fmt.Errorf("the range from %v to %v is too wide, or not finite", d.low, d.high)
	case d.high < d.low || d.high == d.low && !d.discrete():
		return fmt.Errorf("the range from %v to %v is empty", d.low, d.high)
	case d.kind == logarithmic && (d.low <= 0 || !check.Finite(d.high/d.low)):
		return fmt.Errorf("the range from %v to %v must be positive, with a finite ratio, for a log scale", d.low, d.high)
	}
	return nil
}

// encode maps a value into [0, 1], where each whole number is the middle of a
// cell of the same width.
func (d Dimension) encode(v float64) float64 {
	switch d.kind {
	case linear:
		return (v - d.low) / (d.high - d.low)
	case logarithmic:
		return math.Log(v/d.low) / math.Log(d.high/d.low)
	}
	return (v - d.low + 0.5) / (d.high - d.low + 1)
}

// decode returns the value whose encoding is nearest to u.
func (d Dimension) decode(u float64) float64 {
	v := d.low + u*(d.high-d.low)
	switch {
	case u >= 1:
		return d.high
	case d.kind == logarithmic:
		v = d.low * math.Exp(u*math.Log(d.high/d.low))
	case d.discrete():
		v = d.low + math.Floor(u*(d.high-d.low+1))
	}
	return min(max(v, d.low), d.high)
}

type space []Dimension

func (s space) validate() error {
	if len(s) == 0 {
		return errors.New("the space has no dimensions")
	}
	for i, d := range s {
		if err := d.validate(); err != nil {
			return fmt.Errorf("dimension %d (%q): %w", i, d.name, err)
		}
	}
	return nil
}

// check returns an error unless x is a point of the space.
func (s space) check(x []float64) error {
	if len(x) != len(s) {
		return fmt.Errorf("x has %d values, but the space has %d dimensions", len(x), len(s))
	}
	for i, d := range s {
		if !(x[i] >= d.low && x[i] <= d.high) {
			return fmt.Errorf("x[%d] (%q) is %v, outside the range from %v to %v", i, d.name, x[i], d.low, d.high)
		}
		if d.discrete() && x[i] != math.Floor(x[i]) {
			return fmt.Errorf("x[%d] (%q) is %v, not a whole number", i, d.name, x[i])
		}
	}
	return nil
}

func (s space) encode(x []float64) []float64 { return s.convert(x, Dimension.encode) }
func (s space) decode(u []float64) []float64 { return s.convert(u, Dimension.decode) }

func (s space) convert(from []float64, f func(Dimension, float64) float64) []float64 {
	to := make([]float64, len(s))
	for i, d := range s {
		to[i] = f(d, from[i])
	}
	return to
}

// snap moves u to the nearest encoding of a point.
func (s space) snap(u []float64) {
	for i, d := range s {
		u[i] = min(max(u[i], 0), 1)
		if d.discrete() {
			u[i] = d.encode(d.decode(u[i]))
		}
	}
}

// advance moves x to the next point of a cycle through the whole space.
func (s space) advance(x []float64) {
	for i, d := range s {
		switch {
		case x[i] == d.high:
			x[i] = d.low
			continue
		case d.discrete():
			x[i]++
		default:
			x[i] = math.Nextafter(x[i], d.high)
		}
		return
	}
}

// kernel is Matérn 5/2 on the dimensions that have an order, times the
// categorical kernel on the rest.
func (s space) kernel() kernel.Kernel {
	var ordered, unordered []int
	for i, d := range s {
		if d.kind == categorical {
			unordered = append(unordered, i)
		} else {
			ordered = append(ordered, i)
		}
	}
	switch {
	case unordered == nil:
		return kernel.Matern52()
	case ordered == nil:
		return kernel.Categorical()
	}
	return kernel.Product(kernel.Columns(kernel.Matern52(), ordered...), kernel.Columns(kernel.Categorical(), unordered...))
}

func tried(trials []Trial, x []float64) bool {
	return slices.ContainsFunc(trials, func(t Trial) bool { return slices.Equal(t.X, x) })
}
