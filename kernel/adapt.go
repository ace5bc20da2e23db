package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Adapt gives k the structure that a fit to x needs: gpr.Fit calls it for you.
// Values that were left out stay so. k must be valid. The second result tells
// krige's fitting loop what each parameter measures.
//
//   - A single length, period or bend that was left out becomes one for each column.
//     Inside [Globe] it stays single.
//   - A kernel of an inner product gains lengths, except linear on one column.
//   - A center becomes the mean, and a warp's range a little more than the data's, unless given.
//   - A rotation with no angles gains them. If it has no lengths either, each column counts in its range.
//   - Each term of a sum gains a variance, unless it has one. In a sum whose size
//     another factor sets, one stationary term goes without, and the rest are ratios to it.
func Adapt(k Kernel, x *mat.Dense) (Kernel, []anatomy.Role) {
	_, columns := x.Dims()
	data := sample{x: x, origins: make([][]int, columns)}
	for c := range columns {
		data.origins[c] = []int{c}
	}
	n := mustFit(k, columns).adapt(data, true)
	return n, n.roles(data)
}

// A sample is the data as one node sees it.
type sample struct {
	x         *mat.Dense
	origins   [][]int // for each column, the caller's columns that it comes from
	isotropic bool    // the columns are axes of one space
}

// inside returns the data as the parts of n see it. A warp nearly keeps each range, so
// it is ignored. So is a rotation's turn: each axis stands for the column that it starts as.
func (s sample) inside(n *node) sample {
	rows, _ := s.x.Dims()
	inner := s
	switch k := n.engine.(type) {
	case *selection:
		inner.x, inner.origins = mat.New(rows, len(k.columns)), nil
		for j, c := range k.columns {
			inner.origins = append(inner.origins, s.origins[c])
			for i := range rows {
				inner.x.Set(i, j, s.x.At(i, c))
			}
		}
	case *rotation:
		inner.x, inner.isotropic = s.x.Clone(), false
		scale := n.effective(1)
		for i := range rows {
			for c, v := range s.x.Row(i) {
				inner.x.Set(i, c, v/at(scale, c))
			}
		}
	case *globe:
		both := s.allOrigins()
		inner = sample{mat.New(rows, 3), [][]int{both, both, both}, true}
		data, stride := inner.x.Data()
		eachTile(*s.x, *mat.New(1, 2), func(t tile, i, _ int) {
			simd.CopyMatrix(data[i*stride:], stride, new(globe).inner(t).X, 3, t.rows, 3)
		})
	}
	return inner
}

func (s sample) allOrigins() []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.origins...))))
}

// perColumn returns a statistic of each column, or 0 if there are no rows. The statistic may reorder its values.
func (s sample) perColumn(statistic func(values []float64) float64) []float64 {
	rows, columns := s.x.Dims()
	results, values := make([]float64, columns), make([]float64, rows)
	if rows == 0 {
		return results
	}
	for c := range results {
		for i := range values {
			values[i] = s.x.At(i, c)
		}
		results[c] = statistic(values)
	}
	return results
}

// ranges returns that of each column.
func (s sample) ranges() []float64 {
	return s.perColumn(func(values []float64) float64 { return slices.Max(values) - slices.Min(values) })
}

// setting returns each column's "center", or the "low" or "high" of its warp.
func (s sample) setting(name string) []float64 {
	return s.perColumn(func(values []float64) float64 {
		if name == "center" {
			return average(values)
		}
		slices.Sort(values)
		if name == "high" {
			slices.Reverse(values)
		}
		return beyondFirst(values)
	})
}

// average keeps the digits of values that are far from 0.
func average(values []float64) float64 {
	mean := 0.0
	for _, v := range values {
		mean += (v - values[0]) / float64(len(values))
	}
	return mean + values[0]
}

// beyondFirst returns an end for the warp of some sorted values. A warp turns straight at its ends,
// which the variances know nothing of, so few new points should lie past them.
func beyondFirst(sorted []float64) float64 {
	// Of the new points that pass the first value, about one in 2^marginGaps passes this many gaps more.
	const marginGaps = 4
	margin := sorted[0] - sorted[min(marginGaps, len(sorted)-1)]
	return min(max(sorted[0]+margin, -largestParam), largestParam)
}

// sized reports whether variances inside n can give it any size.
func (n *node) sized() bool {
	if n.family == sumFamily {
		return !slices.ContainsFunc(n.parts, func(term *node) bool { return !term.sized() })
	}
	return n.family == constantFamily || slices.ContainsFunc(n.parts, (*node).sized)
}

func (n *node) holdsSum() bool {
	return n.family == sumFamily || slices.ContainsFunc(n.parts, (*node).holdsSum)
}

// carrier returns the index of the factor that sets a product's size, or -1. A
// free constant has the best claim, and a sum still short of variances the least.
func (n *node) carrier() int {
	free := func(f *node) bool { return f.family == constantFamily && !f.args[0][0].Fixed }
	for _, claim := range []func(*node) bool{free, (*node).sized, (*node).holdsSum} {
		if i := slices.IndexFunc(n.parts, claim); i >= 0 {
			return i
		}
	}
	return -1
}

// adapt does the work of Adapt. If size is set, the result is sized.
func (n *node) adapt(data sample, size bool) *node {
	if size && !n.sized() && !n.holdsSum() {
		return combine(productFamily, []Kernel{Constant(0), n.adapt(data, false)})
	}
	if n.family == userFamily {
		return n
	}
	if n.family == sumFamily || n.family == productFamily {
		parts, carrier := make([]Kernel, len(n.parts)), n.carrier()
		// The term that the others are measured against must not depend on the units of x.
		reference := slices.IndexFunc(n.parts, func(term *node) bool { return !term.sized() && term.level > 0 })
		for i, part := range n.parts {
			if n.family == sumFamily {
				parts[i] = part.adapt(data, size || i != reference)
			} else {
				parts[i] = part.adapt(data, size && i == carrier)
			}
		}
		return combine(n.family, parts)
	}
	if n.family.name == "rotate" {
		turned := data
		turned.isotropic = false
		return newNode(n.family, []*node{n.parts[0].adapt(turned, false)}, n.adaptedRotation(data)...)
	}
	var parts []*node
	if n.family.wraps {
		parts = []*node{n.parts[0].adapt(data.inside(n), size)}
	}
	args, columns := slices.Clone(n.args), len(data.origins)
	for i, s := range n.family.slots {
		if s.use == optional && len(args[i]) == 0 && (columns > 1 || n.family.name != "linear") {
			args[i] = []Param{{}}
		}
		switch {
		case !s.perColumn:
		case s.use == setting && len(args[i]) == 0:
			args[i] = numbers(data.setting(s.name)...)
		case s.use != setting && len(args[i]) == 1 && args[i][0].Value == 0 && !data.isotropic:
			args[i] = slices.Repeat(args[i], columns)
		}
	}
	if n.family.name == "warp" && (len(n.args[1]) == 0) != (len(n.args[2]) == 0) {
		args[1], args[2] = n.args[1], n.args[2] // half a range was given, and the data may lie beyond it
	}
	return newNode(n.family, parts, args...)
}

func (n *node) roles(data sample) []anatomy.Role {
	if n.family == productFamily {
		return n.productRoles(data)
	}
	var roles []anatomy.Role
	for _, part := range n.parts {
		roles = append(roles, part.roles(data.inside(n))...)
	}
	for i, s := range n.family.slots {
		if s.use == setting {
			continue
		}
		var ranges []float64
		if s.kind == anatomy.Length || s.kind == anatomy.Period {
			ranges = data.ranges()
		}
		for c, p := range n.args[i] {
			role := anatomy.Role{Kind: s.kind, Scale: 1}
			switch {
			case s.perColumn && len(n.args[i]) > 1:
				role.Columns = slices.Clone(data.origins[c])
				if ranges != nil {
					role.Scale = typical(ranges[c : c+1])
				}
			case s.kind == anatomy.Angle:
				role.Columns, role.Scale = data.allOrigins(), 1/degree
			case n.family == userFamily:
				role.Columns, role.Scale = data.allOrigins(), p.effective()
			default:
				role.Columns, role.Scale = data.allOrigins(), typical(ranges)
			}
			roles = append(roles, role)
		}
	}
	return roles
}

// typical returns the root mean square of the ranges that are not 0, or else 1.
func typical(ranges []float64) float64 {
	norm, count := 0.0, 0.0
	for _, r := range ranges {
		if r > 0 {
			norm, count = math.Hypot(norm, r), count+1
		}
	}
	return cmp.Or(min(norm, largestParam)/math.Sqrt(max(count, 1)), 1)
}

// productRoles leaves anatomy.Variance to the carrier alone, and divides its
// scale by the mean diagonal of the other factors at their natural values.
func (n *node) productRoles(data sample) []anatomy.Role {
	roles, carrier := make([][]anatomy.Role, len(n.parts)), n.carrier()
	var others []Kernel
	for i, part := range n.parts {
		if roles[i] = part.roles(data); i == carrier {
			continue
		}
		for j := range roles[i] {
			if roles[i][j].Kind == anatomy.Variance {
				roles[i][j].Kind = anatomy.Shape
			}
		}
		others = append(others, part.edit(0, func(j int, p *Param) { p.Value = cmp.Or(p.Value, roles[i][j].Scale) }))
	}
	if carrier >= 0 {
		diagonal, mean := Diagonal(nil, Product(others...), data.x), 0.0
		for i, v := range diagonal {
			mean += (v - mean) / float64(i+1)
		}
		for j, role := range roles[carrier] {
			if role.Kind == anatomy.Variance && mean > smallestParam && mean < largestParam {
				roles[carrier][j].Scale /= mean
			}
		}
	}
	return slices.Concat(roles...)
}
