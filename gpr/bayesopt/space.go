package bayesopt

import (
	"errors"
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
)

// A Dimension is the range of one input, with both ends included. Constructors
// never fail: New and Minimize report what is wrong.
type Dimension struct {
	name      string
	kind      kind
	log       bool // searched on a log scale
	low, high float64
}

type kind uint8

const (
	continuous kind = iota
	integer
	categorical
)

// Real is any number from low to high.
func Real(name string, low, high float64) Dimension {
	return Dimension{name: name, low: low, high: high}
}

// Log is Real for a positive number, such as a rate, whose every factor of ten
// deserves the same attention. The function still gets the number, not its log.
func Log(name string, low, high float64) Dimension {
	return Dimension{name: name, log: true, low: low, high: high}
}

// Integer is a whole number from low to high, which lie within ±1e15.
func Integer(name string, low, high int) Dimension {
	return Dimension{name: name, kind: integer, low: float64(low), high: float64(high)}
}

// LogInteger is Integer on a log scale, for a positive number such as a batch size.
func LogInteger(name string, low, high int) Dimension {
	d := Integer(name, low, high)
	d.log = true
	return d
}

// Categorical is one of count choices that have no order. The function gets the
// index of the choice, from 0.
func Categorical(name string, count int) Dimension {
	return Dimension{name: name, kind: categorical, high: float64(count) - 1}
}

// Named returns the values of a point by the names of their dimensions, which must differ.
func Named(dimensions []Dimension, x []float64) (map[string]float64, error) {
	if err := space(dimensions).check(x); err != nil {
		return nil, fmt.Errorf("bayesopt: %w", err)
	}
	values := make(map[string]float64, len(x))
	for i, d := range dimensions {
		if _, taken := values[d.name]; taken {
			return nil, fmt.Errorf("bayesopt: dimension %d has the same name, %q, as an earlier one", i, d.name)
		}
		values[d.name] = x[i]
	}
	return values, nil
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
	case d.log && (d.low <= 0 || !check.Finite(d.high/d.low)):
		return fmt.Errorf("the range from %v to %v must be positive, with a finite ratio, for a log scale", d.low, d.high)
	}
	return nil
}

// ends returns the values that are encoded as 0 and 1. A whole number owns the cell
// of numbers that round to it.
func (d Dimension) ends() (from, to float64) {
	if d.discrete() {
		return d.low - 0.5, d.high + 0.5
	}
	return d.low, d.high
}

// encode maps a value into [0, 1].
func (d Dimension) encode(v float64) float64 {
	from, to := d.ends()
	if d.log {
		return math.Log1p((v-from)/from) / math.Log1p((to-from)/from)
	}
	return (v - from) / (to - from)
}

// decode undoes encode, and gives the nearest end for a u outside [0, 1].
func (d Dimension) decode(u float64) float64 {
	if u >= 1 {
		return d.high
	}
	from, to := d.ends()
	v := from + u*(to-from)
	if d.log {
		v = from + from*math.Expm1(u*math.Log1p((to-from)/from))
	}
	if d.discrete() {
		v = math.Floor(v + 0.5)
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

// distance returns the root mean square of the steps between two encoded points. A change
// of choice is the step that it is to the kernel.
func (s space) distance(a, b []float64) float64 {
	squares := 0.0
	for i := range s {
		step := a[i] - b[i]
		if s[i].kind == categorical && step != 0 {
			step = codeLength * math.Sqrt2
		}
		squares += step * step
	}
	return math.Sqrt(squares / float64(len(s)))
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
