// Package learn finds a kernel's parameters: starts, bounds and priors from the
// data, and the loop that maximises an objective within them.
package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Variable is a positive number to learn. The search is in the log of its
// ratio to Scale, so that units play no part.
type Variable struct {
	Name  string
	Scale float64

	// These are logs of such ratios. The prior is normal near its center.
	Start, Low, High float64
	Center, Spread   float64
	slack            float64 // added to Spread above Center
	reach            float64 // 0, or from Center to a second peak: see Trust
	steepest         float64 // 0, or the slope that the log prior tends to in its tails

	min, max float64 // the caller's bounds, or 0
	natural  float64 // if Start was given, what it would have been
	given    bool
	expected bool // see Expect
	role     role
}

// A role is what a variable does, in terms that carry from one kernel to another.
type role struct {
	kind   kernel.Kind
	column int // the only one that it concerns, or -1
	rank   int // how many variables before it have the same kind and column
}

// noiseKind is the kind of no kernel's parameter.
const noiseKind kernel.Kind = -1

// shapes holds the defaults for each kind of parameter. The priors are weak:
// they settle what the data leaves open, such as an irrelevant column's length.
// They hardly resist long lengths and the large variances that go with them,
// since those make a model simpler. They do resist short lengths and low noise,
// with which a few rows can be fitted exactly, but a few more rows overrule them.
var shapes = map[kernel.Kind]Variable{
	kernel.KindVariance: {Low: -28, High: 16, Spread: 3, slack: 3},
	kernel.KindLength:   {Start: math.Log(0.3), Low: -20, High: 12, Center: 0.3, Spread: 0.9, slack: 5, steepest: 2},
	kernel.KindPeriod:   {Start: math.Log(0.25), Low: -20, High: 12, Center: -2, Spread: 4},
	kernel.KindShape:    {Low: -12, High: 12, Spread: 2},
	kernel.KindWarp:     {Low: -9, High: 9, Spread: 1.5},
}

// Noise returns the variable for the noise on a target of this variance.
func Noise(variance float64) Variable {
	return Variable{
		Name: "noise", Scale: variance, Start: math.Log(0.08), Low: math.Log(1e-12), High: 3, Center: -1.5, Spread: 1.6, steepest: 0.6,
		role: role{kind: noiseKind},
	}
}

// ignored is the length of a constant column: the data shows no effect of it.
const ignored = 1e100

// A Plan is what there is to learn: the kernel's free parameters, and then any
// extras that the caller appends to Variables.
type Plan struct {
	Variables []Variable

	// Floor is the log likelihood of a model that explains next to nothing. A
	// result below it makes Maximize try other starts.
	Floor float64

	// Rough asks for a result that is good enough to predict with, in fewer steps.
	Rough bool

	// Memory is that of a Result to go on from, with the same variables.
	Memory lbfgs.Memory

	kernel kernel.Kernel
	values []float64 // of all its parameters
	free   []int     // the parameter behind each of its variables

	rows, columns int                        // of x; only the columns that vary count
	warm          bool                       // the starts are an earlier result
	periods       func(column int) []float64 // nil, or those to try
}

// NewPlan fills in what k leaves out, for inputs x and a target of this
// variance. A nil k is Matérn 5/2.
func NewPlan(k kernel.Kernel, x *mat.Dense, variance float64) (*Plan, error) {
	if k == nil {
		k = kernel.Matern52()
	}
	rows, cols := x.Dims()
	if err := kernel.Validate(k, cols); err != nil {
		return nil, err
	}
	k, roles := kernel.Adapt(k, x)
	varies := Varying(x)
	plan, ranks := &Plan{Floor: math.Inf(-1), kernel: k, rows: rows, columns: len(varies)}, map[role]int{}
	live := func(columns []int) (count float64) {
		for _, c := range columns {
			if _, found := slices.BinarySearch(varies, c); found {
				count++
			}
		}
		return count
	}
	shift := 0.0
	for i, param := range kernel.Params(k) {
		role := roles[i]
		v := shapes[role.Kind]
		v.Name, v.Scale, v.role.kind, v.role.column = param.Name, role.Scale, role.Kind, -1
		if len(role.Columns) == 1 {
			v.role.column = role.Columns[0]
		}
		ranks[v.role]++
		v.role.rank = ranks[v.role] - 1
		switch role.Kind {
		case kernel.KindVariance:
			v.Scale *= variance
		case kernel.KindLength: // distances grow as the root of the number of columns
			if !follows(roles, i) {
				shift = math.Log(max(1, live(siblings(roles, i)))) / 2
			}
			v.Start, v.Center = v.Start+shift, v.Center+shift
			v.Start -= math.Log(4) * float64(min(v.role.rank, 4)) // like terms would never part from like starts
			if param.Value == ignored && !param.Fixed {
				param.Value = 0
			}
		}
		switch {
		case param.Fixed:
			plan.values = append(plan.values, param.Value)
		case role.Kind == kernel.KindWarp && live(role.Columns) == 0:
			plan.values = append(plan.values, cmp.Or(param.Value, param.Min, param.Max, 1))
		case role.Kind == kernel.KindLength && live(role.Columns) == 0:
			plan.values = append(plan.values, cmp.Or(param.Value, param.Max, ignored))
		default:
			plan.values, plan.free = append(plan.values, 0), append(plan.free, i)
			plan.Variables = append(plan.Variables, v.obey(param))
		}
	}
	return plan, nil
}

// Follow starts each variable where the one with the same role starts in
// earlier, relative to its scale. Maximize then trusts the start.
func (p *Plan) Follow(earlier []Variable) {
	p.warm = true
	for i := range p.Variables {
		v := &p.Variables[i]
		if j := slices.IndexFunc(earlier, func(e Variable) bool { return e.role == v.role }); j >= 0 {
			if !v.given {
				v.natural, v.given = v.Start, true
			}
			v.Start = min(max(earlier[j].Start, v.Low), v.High)
			if e := earlier[j]; e.expected {
				v.expect(e.Center)
			} else if !v.expected {
				v.reach = cmp.Or(e.reach, v.reach)
			}
		}
	}
}

// Trust gives each variable's prior a second peak at its start, if that was given.
// So a good start is not pulled away, and a bad one costs the usual peak nothing.
// Maximize withdraws that if the result is under Floor. Otherwise a plan that
// follows the result keeps those priors.
func (p *Plan) Trust() {
	for i, v := range p.Variables {
		if v.given {
			p.Variables[i].reach = v.Start - v.Center
		}
	}
}

// distrust undoes Trust, and reports whether that changed anything.
func (p *Plan) distrust() (changed bool) {
	for i, v := range p.Variables {
		changed, p.Variables[i].reach = changed || v.reach != 0, 0
	}
	return changed
}

// Expect centres the prior of each variable on its start, if that was given.
// A plan that follows the result keeps those priors.
func (p *Plan) Expect() {
	for i, v := range p.Variables {
		if v.given {
			p.Variables[i].expect(v.Start)
		}
	}
}

func (v *Variable) expect(center float64) {
	v.Center, v.Spread, v.slack, v.steepest, v.expected = center, max(v.Spread, 2), 0, 0, true
}

// LimitVariances keeps each term's mean variance to this multiple of the target's.
func (p *Plan) LimitVariances(multiple float64) {
	for i, v := range p.Variables {
		if v.role.kind == kernel.KindVariance && v.min == 0 {
			p.Variables[i].High = min(v.High, math.Log(multiple))
		}
	}
}

// obey applies the caller's start and bounds, which outrank the defaults.
func (v Variable) obey(p kernel.Param) Variable {
	if v.natural, v.given = v.Start, p.Value > 0; v.given {
		v.Start = v.Log(p.Value)
	}
	if p.Min > 0 {
		v.Start = max(v.Start, v.Log(p.Min))
	}
	if p.Max > 0 {
		v.Start = min(v.Start, v.Log(p.Max))
	}
	v.Low, v.High = min(v.Low, v.Start-2), max(v.High, v.Start+2)
	if p.Min > 0 {
		v.Low = v.Log(p.Min)
	}
	if p.Max > 0 {
		v.High = v.Log(p.Max)
	}
	v.min, v.max = p.Min, p.Max
	return v
}

// prior returns the log prior at a coordinate, and its slope.
func (v Variable) prior(log float64) (value, slope float64) {
	spread := v.Spread
	if log > v.Center {
		spread += v.slack
	}
	z := (log - v.Center) / spread
	bend := 1.0
	if v.steepest > 0 { // a hyperbola in place of the parabola
		bend = math.Hypot(1, z/(v.steepest*spread))
	}
	value, slope = -z*z/(1+bend), -z/spread/bend
	if z = (log - v.Center - v.reach) / v.Spread; v.reach != 0 && -z*z/2 > value {
		return -z * z / 2, -z / v.Spread
	}
	return value, slope
}

// Log returns the coordinate of a value.
func (v Variable) Log(value float64) float64 { return math.Log(value) - math.Log(v.Scale) }

// value undoes Log, without rounding past the caller's bounds.
func (v Variable) value(log float64) float64 {
	return min(max(v.Scale*math.Exp(log), v.min), cmp.Or(v.max, math.Inf(1)))
}

// follows reports whether parameter i goes on with a run of lengths, one for each column.
func follows(roles []kernel.Role, i int) bool {
	a, b := roles[max(i-1, 0)], roles[i]
	return a.Kind == b.Kind && len(a.Columns) == 1 && len(b.Columns) == 1 && a.Columns[0] < b.Columns[0]
}

// siblings returns the columns of the run of lengths that starts at parameter i.
func siblings(roles []kernel.Role, i int) []int {
	columns := slices.Clone(roles[i].Columns)
	for i++; i < len(roles) && follows(roles, i); i++ {
		columns = append(columns, roles[i].Columns...)
	}
	return columns
}

// Varying returns the columns of x that are not constant.
func Varying(x *mat.Dense) (columns []int) {
	rows, cols := x.Dims()
	for c := range cols {
		for i := range rows {
			if x.At(i, c) != x.At(0, c) {
				columns = append(columns, c)
				break
			}
		}
	}
	return columns
}

// At returns the kernel and the extras at a point of the search.
func (p *Plan) At(point []float64) (k kernel.Kernel, extras []float64) {
	values := append([]float64(nil), p.values...)
	for i, v := range p.Variables {
		if i < len(p.free) {
			values[p.free[i]] = v.value(point[i])
		} else {
			extras = append(extras, v.value(point[i]))
		}
	}
	return p.kernel.(kernel.Tunable).WithParams(values), extras
}

// Widen multiplies a result's variances and noise by a factor, within any bounds
// that the caller set. That leaves the mean of the process as it is.
func (p *Plan) Widen(r *Result, factor float64) {
	point := make([]float64, len(r.Variables))
	for i, v := range r.Variables {
		if point[i] = v.Start; v.role.kind == kernel.KindVariance || v.role.kind == noiseKind {
			point[i] += math.Log(factor)
		}
	}
	r.Kernel, r.Extras = p.At(point)
}
