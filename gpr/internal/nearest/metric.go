// Package nearest finds the rows that a kernel takes to be near a point. A [Metric] gives
// points coordinates in which near means correlated, and a [Tree] searches those.
package nearest

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Metric places points so that the squared distance between two near ones is about what
// the kernel falls by. Each column counts in length scales, a season as a circle, and each
// term by its variance.
type Metric struct {
	wrappers []wrapper
	axes     []axis
}

// A wrapper, such as the globe, appends to a point the columns that its part sees.
type wrapper struct {
	columns []int
	pass    func(dst, x []float64) []float64
}

// An axis is one coordinate.
type axis struct {
	source
	origin, scale float64
	distances     []float64 // of each output: see separateOutputs
}

// A source is a function of one column of a point, as the wrappers have extended it.
type source struct {
	column int
	shape  shape
	period float64 // of a wave
	part   uint64  // which of a circle's or a category's coordinates
}

type shape int

const (
	line shape = iota
	wave
	category
	output
)

// categoryAxes of random numbers set any two categories about equally far apart.
const categoryAxes = 8

func (a *axis) at(point []float64) float64 {
	const farthest = 1e90 // so that squares stay finite
	v := point[a.column]
	switch a.shape {
	case line:
		v -= a.origin
	case wave:
		turns := math.Mod(v-a.origin, a.period) / a.period
		v = math.Sin(2 * math.Pi * (turns + float64(a.part)/4))
	case category:
		var hash rand.PCG
		hash.Seed(math.Float64bits(cmp.Or(v, 0)), a.part) // -0 is 0
		v = float64(hash.Uint64()) / math.MaxUint64
	case output:
		v = a.offset(v)
	}
	if v *= a.scale; math.Abs(v) < farthest {
		return v
	}
	return math.Copysign(farthest, v)
}

// Dims returns the number of coordinates.
func (m *Metric) Dims() int { return max(len(m.axes), 1) }

// Place sets dst to the coordinates of x. It returns its working memory, to be given again.
func (m *Metric) Place(dst, x, work []float64) []float64 {
	work = append(work[:0], x...)
	for _, w := range m.wrappers {
		end := len(work)
		for _, c := range w.columns {
			work = append(work, work[c])
		}
		work = slices.Delete(w.pass(work, work[end:]), end, end+len(w.columns))
	}
	dst[0] = 0
	for i := range m.axes {
		dst[i] = m.axes[i].at(work)
	}
	return work
}

// PlaceAll returns the coordinates of each row of x.
func (m *Metric) PlaceAll(x *mat.Dense) *mat.Dense {
	rows, _ := x.Dims()
	points := mat.New(rows, m.Dims())
	var work []float64
	for i := range rows {
		work = m.Place(points.Row(i), x.Row(i), work)
	}
	return points
}

// A claim is the weight that one factor of one term gives a source.
type claim struct {
	source
	origin   float64
	variance float64 // of its term
	rate     float64 // the reciprocal of its length scale
}

// A survey walks a kernel, and collects its claims.
type survey struct {
	Metric
	width   int // of a point with its wrappers' columns so far
	claims  []claim
	outputs int // -1, or the column that a coregion reads
}

// A view is what a kernel inside another sees: some columns, and some rows of those.
type view struct {
	columns []int
	sample  *mat.Dense
}

const (
	// sampleRows show how large a term is, and how far apart rows are.
	sampleRows = 64
	// reachedCycles is how many seasons back the same phase stays near. A short-term term
	// has long since faded there, and must not count for more with every step.
	reachedCycles = 4
)

// NewMetric returns that of a kernel, for points like the rows of x.
func NewMetric(k kernel.Kernel, x *mat.Dense) *Metric {
	rows, columns := x.Dims()
	spread := Sequence[int](min(rows, sampleRows))
	for i := range spread {
		spread[i] *= rows / len(spread)
	}
	s := survey{width: columns, outputs: -1}
	s.add(k, view{Sequence[int](columns), data.Gather(x, spread)}, 1)

	periods := make([]float64, s.width) // the longest in each column
	for _, c := range s.claims {
		periods[c.column] = max(periods[c.column], c.period)
	}
	for _, c := range s.claims {
		if c.shape == line {
			c.rate = min(c.rate, 1/(reachedCycles*periods[c.column]))
		}
		scale := math.Sqrt(c.variance) * c.rate
		if !(scale > 0) {
			continue
		}
		i := slices.IndexFunc(s.axes, func(a axis) bool { return a.source == c.source })
		if i < 0 {
			i = len(s.axes)
			s.axes = append(s.axes, axis{source: c.source, origin: c.origin})
		}
		s.axes[i].scale = min(math.Hypot(s.axes[i].scale, scale), math.MaxFloat64)
	}
	if s.outputs >= 0 && s.outputs < columns {
		s.separateOutputs(x, s.outputs)
	}
	return &s.Metric
}

// Sequence returns the numbers from 0 to before n.
func Sequence[T int | int32](n int) []T {
	numbers := make([]T, n)
	for i := range numbers {
		numbers[i] = T(i)
	}
	return numbers
}

// add collects the claims of a kernel that is multiplied by a variance.
func (s *survey) add(k kernel.Kernel, v view, variance float64) {
	form := anatomy.Of(k)
	switch form.Name {
	case "constant":
	case "coregion":
		s.outputs = v.columns[0]
	case "sum":
		for _, term := range form.Parts {
			s.add(term, v, variance)
		}
	case "product":
		for _, factor := range form.Parts {
			s.add(factor, v, variance*v.level(k)/v.level(factor))
		}
	case "columns", "globe", "warp", "rotate":
		if form.Pass != nil { // a rotation of like lengths has none
			v = s.inside(form, v)
		}
		s.add(form.Parts[0], v, variance)
	default:
		s.addFormula(k, form, v, variance)
	}
}

// level returns the mean of k(x, x).
func (v view) level(k kernel.Kernel) (mean float64) {
	diagonal := kernel.Diagonal(nil, k, v.sample)
	for _, variance := range diagonal {
		mean += variance / float64(len(diagonal))
	}
	return cmp.Or(mean, 1)
}

// inside returns the view of a wrapper's part.
func (s *survey) inside(form anatomy.Form, outer view) (inner view) {
	var values []float64
	for _, row := range data.RowsOf(outer.sample) {
		values = form.Pass(values, row)
	}
	rows, _ := outer.sample.Dims()
	width := len(values) / rows
	inner.sample = mat.FromSlice(rows, width, values)
	for _, c := range form.Columns {
		inner.columns = append(inner.columns, outer.columns[c])
	}
	if form.Columns == nil {
		s.wrappers = append(s.wrappers, wrapper{outer.columns, form.Pass})
		for range width {
			inner.columns = append(inner.columns, s.width)
			s.width++
		}
	}
	return inner
}

// addFormula is add for a kernel with no parts.
func (s *survey) addFormula(k kernel.Kernel, form anatomy.Form, v view, variance float64) {
	for c, column := range v.columns {
		value := func(argument int) float64 {
			list := form.Values[argument]
			return list[min(c, len(list)-1)]
		}
		add := func(shape shape, parts uint64, period, rate float64) {
			for part := range parts {
				s.claims = append(s.claims, claim{source{column, shape, period, part}, v.sample.At(0, c), variance, rate})
			}
		}
		switch form.Name {
		case "rbf", "matern12", "matern32", "matern52", "spherical", "rq":
			add(line, 1, 0, 1/value(0))
		case "periodic":
			add(wave, 2, value(1), 1/value(0))
		case "cosine":
			add(wave, 2, value(0), 1)
		case "spectral":
			add(line, 1, 0, 1/value(0))
			add(wave, 2, value(1), 1)
		case "categorical": // two uniform numbers have a mean squared difference of 1/6
			add(category, categoryAxes, 0, math.Sqrt(2*6/(categoryAxes*value(0))))
		default:
			add(line, 1, 0, v.measureRate(k, c))
		}
	}
}

// measureRate finds the length scale of a column in any kernel. It takes ever longer steps
// along it, until the kernel has fallen by a share of what it does between rows.
func (v view) measureRate(k kernel.Kernel, column int) float64 {
	const (
		share             = 0.05
		shortest, longest = 1e-12, 1e6 // in ranges of the column
		growth            = 1.2        // which is as closely as it matters
	)
	fall := func(a, b []float64) float64 { return k.Eval(a, a) + k.Eval(b, b) - 2*k.Eval(a, b) }
	rows := data.RowsOf(v.sample)
	goal := 0.0
	for _, row := range rows {
		goal += share * fall(rows[0], row) / float64(len(rows))
	}
	values := data.Column(v.sample, column)
	unit := cmp.Or(slices.Max(values)-slices.Min(values), 1)
	moved := slices.Clone(rows[0])
	for step := shortest; step < longest; step *= growth {
		moved[column] = rows[0][column] + step*unit
		if fall(rows[0], moved) > goal {
			return math.Sqrt(goal) / (step * unit)
		}
	}
	return 0
}
