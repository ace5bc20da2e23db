package learn

import (
	"cmp"
	"math"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
)

// A Variable is a number to learn. The optimiser sees its coordinate: the log of its
// ratio to Scale, so that units play no part, or if it is Linear the ratio itself.
type Variable struct {
	Name   string
	Scale  float64
	Linear bool

	Start, Low, High float64 // coordinates
	Prior            Prior

	role         role
	least, most  float64 // the caller's bounds on the value, or 0
	logGaps      float64 // for a length: the log of its columns' range over their extent
	columns      int     // how many it concerns
	first        bool    // of a run of parameters of one kind
	given        bool    // Start is the caller's, or an earlier result
	defaultStart float64 // what it would otherwise have been
}

// A role is what a variable does, in terms that carry from one kernel to another.
type role struct {
	kind   anatomy.Kind
	column int // the only one that it concerns, or -1
	rank   int // how many variables before it have the same kind and column
}

// noiseKind is the kind of no kernel's parameter.
const noiseKind anatomy.Kind = -1

// A Prior is a density on a coordinate, which is normal near its mode.
type Prior struct {
	Mode, Spread float64

	slack    float64 // added to Spread above the mode
	steepest float64 // 0, or the slope that the log density tends to in its tails
	second   float64 // 0, or from the mode to a second one: see Trusted
}

// defaults returns the start, bounds and prior of a kind of parameter. The priors are
// weak: they settle what the data leaves open, such as an irrelevant column's length.
// They hardly resist long lengths and the large variances that go with them, since
// those make a model simpler. They do resist short lengths and low noise, with which
// a few rows can be fitted exactly, but a few more rows overrule them.
//
// A table would be built at start-up, even in a program that never learns.
func defaults(kind anatomy.Kind) Variable {
	switch kind {
	case anatomy.Variance:
		return Variable{Low: -28, High: 16, Prior: Prior{Spread: 3, slack: 3}}
	case anatomy.Length:
		return Variable{Start: math.Log(0.3), Low: -20, High: 12, Prior: Prior{Mode: 0.3, Spread: 0.9, slack: 5, steepest: 2}}
	case anatomy.Period:
		return Variable{Start: math.Log(0.25), Low: -20, High: 12, Prior: Prior{Mode: -2, Spread: 4}}
	case anatomy.Shape:
		return Variable{Low: -12, High: 12, Prior: Prior{Spread: 2}}
	case anatomy.Warp:
		return Variable{Low: -9, High: 9, Prior: Prior{Spread: 1.5}}
	case anatomy.Angle:
		return Variable{Linear: true, Low: -20, High: 20, Prior: Prior{Spread: 3}}
	case anatomy.Weight:
		return Variable{Linear: true, Low: -1e3, High: 1e3, Prior: Prior{Spread: 1, steepest: 2}}
	case noiseKind:
		return Variable{Start: math.Log(0.08), Low: math.Log(1e-12), High: 3, Prior: Prior{Mode: -1.5, Spread: 1.6, steepest: 0.6}}
	}
	return Variable{}
}

// Noise returns the variable for the noise on a target of this variance.
func Noise(variance float64) Variable {
	v := defaults(noiseKind)
	v.Name, v.Scale, v.role.kind = "noise", variance, noiseKind
	return v
}

// Noises is Noise for several, each with a start.
func Noises(variance float64, starts []float64) (variables []Variable) {
	const least = 1e-8 // of the variance, since outputs that are exactly related leave a nearly singular kernel
	for i, start := range starts {
		v := Noise(variance)
		v.role.rank = i
		variables = append(variables, v.obeying(kernel.Param{Value: start, Min: least * variance}))
	}
	return variables
}

// Coordinate returns that of a value.
func (v Variable) Coordinate(value float64) float64 {
	if v.Linear {
		return value / v.Scale
	}
	return math.Log(value) - math.Log(v.Scale)
}

// value undoes Coordinate, without rounding past the caller's bounds.
func (v Variable) value(coordinate float64) float64 {
	if v.Linear {
		return v.Scale * coordinate
	}
	if coordinate == dropped && v.role.kind == anatomy.Warp {
		return 1
	}
	if coordinate == dropped {
		return ignored
	}
	value := max(v.Scale*math.Exp(coordinate), v.least)
	return min(value, cmp.Or(v.most, math.Inf(1)))
}

func (v Variable) clamp(coordinate float64) float64 {
	if coordinate == dropped && v.droppable() {
		return dropped
	}
	return min(max(coordinate, v.Low), v.High)
}

// dropped is the coordinate of each variable of a column that the model ignores.
const dropped = math.MaxFloat64

// Dropped reports whether v, as it starts, belongs to a column that is ignored.
func (v Variable) Dropped() bool { return v.Start == dropped }

// droppable reports whether v has a value at which it ignores its column.
func (v Variable) droppable() bool {
	return (v.role.kind == anatomy.Length || v.role.kind == anatomy.Warp) && v.role.column >= 0 && v.least == 0 && v.most == 0
}

// startRoom is how far the default bounds keep from a start that is given.
const startRoom = 2

// obeying applies the caller's start and bounds, which outrank the defaults.
func (v Variable) obeying(p kernel.Param) Variable {
	v.defaultStart = v.Start
	v.given = p.Value != 0
	if v.given {
		v.Start = v.Coordinate(p.Value)
	}
	if p.Min > 0 {
		v.Start = max(v.Start, v.Coordinate(p.Min))
	}
	if p.Max > 0 {
		v.Start = min(v.Start, v.Coordinate(p.Max))
	}
	v.Low = min(v.Low, v.Start-startRoom)
	v.High = max(v.High, v.Start+startRoom)
	if p.Min > 0 {
		v.Low = v.Coordinate(p.Min)
	}
	if p.Max > 0 {
		v.High = v.Coordinate(p.Max)
	}
	v.least, v.most = max(p.Min, 0), p.Max
	return v
}

// following starts v where an earlier variable starts, and keeps what was believed of that.
func (v Variable) following(earlier Variable) Variable {
	if !v.given {
		v.defaultStart = v.Start
		v.given = true
	}
	v.Start = v.clamp(earlier.Start)
	v.Prior.second = cmp.Or(earlier.Prior.second, v.Prior.second)
	return v
}

// expecting starts v at the mode of a prior, whatever start is tried.
func (v Variable) expecting(p Prior) Variable {
	v.Start, v.defaultStart, v.given = p.Mode, p.Mode, true
	return v
}

// logDensity returns the log density, which is 0 at a mode, and its slope.
func (p Prior) logDensity(coordinate float64) (value, slope float64) {
	spread := p.Spread
	if coordinate > p.Mode {
		spread += p.slack
	}
	z := (coordinate - p.Mode) / spread
	flattening := 1.0
	if p.steepest > 0 { // a hyperbola in place of the parabola
		flattening = math.Hypot(1, z/(p.steepest*spread))
	}
	value = -z * z / (1 + flattening)
	slope = -z / spread / flattening

	other := (coordinate - p.Mode - p.second) / p.Spread
	if p.second != 0 && -other*other/2 > value {
		return -other * other / 2, -other / p.Spread
	}
	return value, slope
}
