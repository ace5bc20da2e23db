package kernel

import "github.com/krige-go/krige/internal/anatomy"

// A family describes one sort of kernel. Parsing, printing, naming, checking
// and adapting all work from this description.
type family struct {
	name  string
	slots []slot
	wraps bool // its first argument is a kernel
	// build returns the engine of n, and k(x, x) if that is constant, else 0.
	build func(n *node) (engine, float64)
}

// A slot is one named argument, which holds a list of numbers.
type slot struct {
	name        string
	use         use
	kind        anatomy.Kind
	positional  bool    // written first, without its name
	perColumn   bool    // holds one number, or one for each column
	several     bool    // holds any count of numbers
	signed      bool    // see Param.Signed
	absent      float64 // what an empty list evaluates as
	least, most int     // if most > 0, the numbers are whole and in this range
}

type use int

const (
	learned   use = iota // parameters; there is always at least one
	optional             // parameters that exist only if they are written
	removable            // a parameter that exists unless it is written as 0
	setting              // finite numbers that are not learned
)

var (
	lengthSlot         = slot{name: "length", kind: anatomy.Length, positional: true, perColumn: true}
	unitlessLengthSlot = slot{name: "length", kind: anatomy.Shape, positional: true, perColumn: true}
	optionalLengthSlot = slot{name: "length", kind: anatomy.Length, positional: true, perColumn: true, use: optional, absent: 1}
	periodSlot         = slot{name: "period", kind: anatomy.Period, perColumn: true}
	centerSlot         = slot{name: "center", use: setting, perColumn: true}
	networkSlots       = []slot{
		optionalLengthSlot, centerSlot,
		{name: "depth", use: setting, absent: 1, least: 1, most: 1000},
		{name: "weight", kind: anatomy.Shape},
		{name: "bias", kind: anatomy.Shape, use: removable},
	}
)

// The families that have no name(...) form.
var (
	constantFamily = &family{name: "constant", slots: []slot{{name: "variance", kind: anatomy.Variance}}, build: buildConstant}
	sumFamily      = &family{name: "sum", build: buildSum}
	productFamily  = &family{name: "product", build: buildProduct}
	userFamily     = &family{name: "user", slots: []slot{{name: "param", kind: anatomy.Shape, positional: true}}}
)

// families holds the rest, by their names in the text form.
var families = byName([]*family{
	{name: "rbf", slots: []slot{lengthSlot}, build: buildRadial(1, gaussian)},
	{name: "matern12", slots: []slot{lengthSlot}, build: buildRadial(1, matern12)},
	{name: "matern32", slots: []slot{lengthSlot}, build: buildRadial(3, matern32)},
	{name: "matern52", slots: []slot{lengthSlot}, build: buildRadial(5, matern52)},
	{name: "spherical", slots: []slot{lengthSlot}, build: buildRadial(1, spherical)},
	{name: "rq", slots: []slot{lengthSlot, {name: "alpha", kind: anatomy.Shape}}, build: buildRationalQuadratic},
	{name: "periodic", slots: []slot{unitlessLengthSlot, periodSlot}, build: buildPeriodic},
	{name: "cosine", slots: []slot{periodSlot}, build: buildCosine},
	{name: "spectral", slots: []slot{lengthSlot, periodSlot}, build: buildSpectral},
	{name: "categorical", slots: []slot{unitlessLengthSlot}, build: buildCategorical},
	{name: "linear", slots: []slot{optionalLengthSlot, centerSlot}, build: buildLinear},
	{name: "polynomial", build: buildPolynomial, slots: []slot{
		optionalLengthSlot, centerSlot,
		{name: "degree", use: setting, absent: 2, least: 1, most: 32},
		{name: "offset", kind: anatomy.Shape, use: removable},
	}},
	{name: "relu", slots: networkSlots, build: buildNetwork(reluLayer)},
	{name: "erf", slots: networkSlots, build: buildNetwork(erfLayer)},
	{name: "coregion", build: buildCoregion, slots: []slot{
		{name: "weight", kind: anatomy.Weight, positional: true, signed: true},
		{name: "first", use: setting, most: 1 << 30},
	}},
	{name: "rotate", wraps: true, build: buildRotation, slots: []slot{
		{name: "angle", kind: anatomy.Angle, several: true, signed: true},
		{name: "scale", use: setting, perColumn: true, absent: 1},
	}},
	{name: "columns", wraps: true, build: buildSelection, slots: []slot{
		{name: "index", use: setting, positional: true, most: 1 << 30},
	}},
	{name: "globe", wraps: true, build: buildGlobe},
	{name: "warp", wraps: true, build: buildWarp, slots: []slot{
		{name: "bend", kind: anatomy.Warp, positional: true, perColumn: true},
		{name: "low", use: setting, perColumn: true},
		{name: "high", use: setting, perColumn: true, absent: 1},
	}},
})

func byName(list []*family) map[string]*family {
	m := map[string]*family{}
	for _, f := range list {
		m[f.name] = f
	}
	return m
}

func numbers(values ...float64) []Param {
	list := make([]Param, len(values))
	for i, v := range values {
		list[i].Value = v
	}
	return list
}

// unlessZero returns the argument of a removable slot.
func unlessZero(v float64) []Param {
	if v == 0 {
		return nil
	}
	return numbers(v)
}

func leaf(name string, args ...[]Param) Kernel { return newNode(families[name], nil, args...) }

func wrapper(name string, k Kernel, args ...[]Param) Kernel {
	return newNode(families[name], []*node{asNode(k)}, args...)
}

// RBF returns exp(-r²/2), where r² = Σ ((x_c - y_c)/length_c)². As for every
// kernel with lengths, give one for all columns, one for each, or none.
func RBF(lengths ...float64) Kernel { return leaf("rbf", numbers(lengths...)) }

// Matern12 returns exp(-r), with r as in [RBF].
func Matern12(lengths ...float64) Kernel { return leaf("matern12", numbers(lengths...)) }

// Matern32 returns (1 + s) exp(-s), where s = √3 r.
func Matern32(lengths ...float64) Kernel { return leaf("matern32", numbers(lengths...)) }

// Matern52 returns (1 + s + s²/3) exp(-s), where s = √5 r.
func Matern52(lengths ...float64) Kernel { return leaf("matern52", numbers(lengths...)) }

// Spherical returns 1 - 1.5r + 0.5r³ for r < 1, and 0 beyond. It is valid for
// up to three columns.
func Spherical(ranges ...float64) Kernel { return leaf("spherical", numbers(ranges...)) }

// RationalQuadratic returns (1 + r²/(2 alpha))^-alpha.
func RationalQuadratic(alpha float64, lengths ...float64) Kernel {
	return leaf("rq", numbers(lengths...), numbers(alpha))
}

// Periodic returns exp(-2 Σ sin²(π(x_c - y_c)/period) / length_c²).
// Its lengths have no unit.
func Periodic(period float64, lengths ...float64) Kernel {
	return leaf("periodic", numbers(lengths...), numbers(period))
}

// Cosine returns cos(2π Σ (x_c - y_c)/period_c).
func Cosine(periods ...float64) Kernel { return leaf("cosine", numbers(periods...)) }

// Spectral returns RBF(lengths...) times Cosine(period): one Gaussian peak in
// the spectrum.
func Spectral(period float64, lengths ...float64) Kernel {
	return leaf("spectral", numbers(lengths...), numbers(period))
}

// SpectralMixture returns a sum of [Spectral] kernels, one at each period, with
// their variances and lengths left out.
func SpectralMixture(periods ...float64) Kernel {
	terms := make([]Kernel, len(periods))
	for i, period := range periods {
		terms[i] = Scale(0, Spectral(period))
	}
	return Sum(terms...)
}

// Categorical returns exp(-Σ 1/length_c), summed over the columns in which x
// and y differ. The columns hold integer codes, whose order plays no part.
func Categorical(lengths ...float64) Kernel { return leaf("categorical", numbers(lengths...)) }

// Coregion returns weight(x)·weight(y), on one column that holds the number of an output.
// The weights, of either sign, are those of outputs first, first+1 and so on, and any other
// output has 0. Times a kernel on the other columns, it is one term of a linear model of
// coregionalisation. Package gpr/multi builds and learns such models for you.
func Coregion(first int, weights ...float64) Kernel {
	if first == 0 {
		return leaf("coregion", numbers(weights...))
	}
	return leaf("coregion", numbers(weights...), numbers(float64(first)))
}

// Linear returns (x - center)·(y - center). The center is not learned. Left
// out, it is 0, or the mean in a fit.
func Linear(center ...float64) Kernel { return leaf("linear", nil, numbers(center...)) }

// Polynomial returns (offset + (x - center)·(y - center))^degree, with the
// center as in [Linear]. An offset of 0 means none.
func Polynomial(degree int, offset float64, center ...float64) Kernel {
	return leaf("polynomial", nil, numbers(center...), numbers(float64(degree)), unlessZero(offset))
}

// ReLUNetwork returns the covariance of an infinitely wide network with depth
// hidden ReLU layers, given the variances of its weights and biases. A bias of
// 0 means none.
func ReLUNetwork(depth int, weight, bias float64) Kernel {
	return leaf("relu", nil, nil, numbers(float64(depth)), numbers(weight), unlessZero(bias))
}

// ErfNetwork is [ReLUNetwork] with the error function as its activation.
func ErfNetwork(depth int, weight, bias float64) Kernel {
	return leaf("erf", nil, nil, numbers(float64(depth)), numbers(weight), unlessZero(bias))
}

// Constant returns the kernel that is variance everywhere.
func Constant(variance float64) Kernel { return newNode(constantFamily, nil, numbers(variance)) }

// Scale returns variance times k.
func Scale(variance float64, k Kernel) Kernel { return Product(Constant(variance), k) }

// Sum returns the sum of one or more kernels.
func Sum(terms ...Kernel) Kernel { return combine(sumFamily, terms) }

// Product returns the product of one or more kernels.
func Product(factors ...Kernel) Kernel { return combine(productFamily, factors) }

// combine flattens as it goes, so that each text has one structure.
func combine(f *family, kernels []Kernel) *node {
	var parts []*node
	for _, k := range kernels {
		if n := asNode(k); n.family == f {
			parts = append(parts, n.parts...)
		} else {
			parts = append(parts, n)
		}
	}
	switch len(parts) {
	case 0:
		return invalid("a %s needs at least one kernel", f.name)
	case 1:
		return parts[0]
	}
	return newNode(f, parts)
}

// Columns returns k applied to the given columns only, counted from 0.
func Columns(k Kernel, columns ...int) Kernel {
	indices := make([]Param, len(columns))
	for i, c := range columns {
		indices[i].Value = float64(c)
	}
	return wrapper("columns", k, indices)
}

// Globe returns a kernel on two columns, latitude and longitude in degrees. It
// gives k the three coordinates of each place on a sphere of the Earth's mean
// radius, so k's lengths are chords in kilometres.
func Globe(k Kernel) Kernel { return wrapper("globe", k) }

// Rotate returns a radial kernel, such as [Matern52], on turned axes: geometric anisotropy. For
// two columns, k's first length is along the direction at an angle in degrees from the first column
// towards the second, and its second length is across that.
//
// With up to 32 columns, the angles turn the first axis towards each later one in order, then
// the second axis likewise, and so on. So d-1 angles let one direction point anywhere. With no
// angles, a fit learns three directions.
func Rotate(k Kernel, angles ...float64) Kernel { return wrapper("rotate", k, numbers(angles...)) }

// Warp returns k applied to monotonically warped columns. With u running from
// 0 to 1 over a column's range, u becomes log(1 + (bend - 1)u) / log(bend), and
// continues straight outside. A bend of 1 changes nothing. The ranges are [0, 1]
// until [Adapt] takes them from the data.
func Warp(k Kernel, bends ...float64) Kernel { return wrapper("warp", k, numbers(bends...)) }
