// Package learn finds a kernel's parameters: starts, bounds and priors from the
// data, and the loop that maximises an objective within them.
package learn

import (
	"cmp"
	"math"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Variable is a positive number to learn. The search is in the log of its
// ratio to Scale, so that units play no part.
type Variable struct {
	Name  string
	Scale float64

	// These are logs of such ratios. The prior is normal.
	Start, Low, High float64
	Center, Spread   float64

	min, max float64 // the caller's bounds, or 0
}

// shapes holds the defaults for each kind of parameter. The priors are weak:
// they settle what the data leaves open, such as an irrelevant column's length.
var shapes = map[kernel.Kind]Variable{
	kernel.Variance: {Low: -28, High: 16, Spread: 3},
	kernel.Length:   {Start: math.Log(0.3), Low: -20, High: 12, Center: -0.5, Spread: 1.7},
	kernel.Period:   {Start: math.Log(0.25), Low: -20, High: 12, Center: -2, Spread: 4},
	kernel.Shape:    {Low: -12, High: 12, Spread: 2},
	kernel.Warp:     {Low: -9, High: 9, Spread: 1.5},
}

// Noise returns the variable for the noise on a target of this variance.
func Noise(variance float64) Variable {
	return Variable{Name: "noise", Scale: variance, Start: math.Log(0.08), Low: math.Log(1e-12), High: 3, Center: -4, Spread: 4}
}

// ignored is the length of a constant column: the data shows no effect of it.
const ignored = 1e100

// A Plan is what there is to learn: the kernel's free parameters, and then any
// extras that the caller appends to Variables.
type Plan struct {
	Variables []Variable

	kernel kernel.Kernel
	values []float64 // of all its parameters
	free   []int     // the parameter behind each of its variables
}

// NewPlan fills in what k leaves out, for inputs x and a target of this
// variance. A nil k is Matérn 5/2.
func NewPlan(k kernel.Kernel, x *mat.Dense, variance float64) (*Plan, error) {
	if k == nil {
		k = kernel.Matern52()
	}
	_, cols := x.Dims()
	if err := kernel.Validate(k, cols); err != nil {
		return nil, err
	}
	k, roles := kernel.Adapt(k, x)
	varies, plan := varying(x), &Plan{kernel: k}
	live := func(columns []int) (count float64) {
		for _, c := range columns {
			if varies[c] {
				count++
			}
		}
		return count
	}
	for i, param := range kernel.Params(k) {
		role := roles[i]
		v := shapes[role.Kind]
		v.Name, v.Scale = param.Name, role.Scale
		switch role.Kind {
		case kernel.Variance:
			v.Scale *= variance
		case kernel.Length: // distances grow as the root of the number of columns
			shift := math.Log(max(1, live(siblings(roles, i)))) / 2
			v.Start, v.Center = v.Start+shift, v.Center+shift
		}
		switch {
		case param.Fixed:
			plan.values = append(plan.values, param.Value)
		case role.Kind == kernel.Length && live(role.Columns) == 0:
			plan.values = append(plan.values, cmp.Or(param.Value, param.Max, ignored))
		default:
			plan.values, plan.free = append(plan.values, 0), append(plan.free, i)
			plan.Variables = append(plan.Variables, v.obey(param))
		}
	}
	return plan, nil
}

// obey applies the caller's start and bounds, which outrank the defaults.
func (v Variable) obey(p kernel.Param) Variable {
	if p.Value > 0 {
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

// Log returns the coordinate of a value.
func (v Variable) Log(value float64) float64 { return math.Log(value) - math.Log(v.Scale) }

// value undoes Log, without rounding past the caller's bounds.
func (v Variable) value(log float64) float64 {
	return min(max(v.Scale*math.Exp(log), v.min), cmp.Or(v.max, math.Inf(1)))
}

// siblings returns the columns of the run of lengths that holds parameter i.
func siblings(roles []kernel.Role, i int) (columns []int) {
	if len(roles[i].Columns) > 1 {
		return roles[i].Columns
	}
	follows := func(j int) bool {
		a, b := roles[j-1], roles[j]
		return a.Kind == b.Kind && len(a.Columns) == 1 && len(b.Columns) == 1 && a.Columns[0] < b.Columns[0]
	}
	for i > 0 && follows(i) {
		i--
	}
	columns = append(columns, roles[i].Columns...)
	for i++; i < len(roles) && follows(i); i++ {
		columns = append(columns, roles[i].Columns...)
	}
	return columns
}

func varying(x *mat.Dense) []bool {
	rows, cols := x.Dims()
	varies := make([]bool, cols)
	for i := range rows {
		for c, v := range x.Row(i) {
			varies[c] = varies[c] || v != x.At(0, c)
		}
	}
	return varies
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
