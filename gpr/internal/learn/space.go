// Package learn finds hyperparameters. [Maximize] takes a Config, from which come the
// starts, bounds and priors, and returns a Result.
package learn

import (
	"cmp"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/anatomy"
	"github.com/krige-go/krige/internal/lbfgs"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Config says what to learn, and how.
type Config struct {
	Kernel   kernel.Kernel // nil for Matérn 5/2; what it leaves out comes from X
	X        *mat.Dense
	Variance float64    // of the target: the unit of the kernel's variances
	Extras   []Variable // to learn beside the kernel's parameters

	// Extents is data.Extents of X, or nil if that is yet to be worked out.
	Extents []float64

	MaxVariance float64 // 0, or the most that a term may have, in that unit
	Given       Belief  // in the values that Kernel has

	// Expectations is nil, or replaces the priors.
	Expectations *Expectations

	// A warm fit starts from the variable in From with the same role, if there is one,
	// and tries no other start unless the result is poor.
	Warm      bool
	From      []Variable
	Curvature lbfgs.Memory // nil, or that of a Result with the same variables

	// Select gives each column that is used a prior cost. With LeftOut, weak ones are dropped.
	Select bool
	// LeftOut is nil, or returns some rows and their residuals when each is left out of a
	// model. If those have structure, it gives another start.
	LeftOut func(k kernel.Kernel, extras []float64) (x *mat.Dense, residuals []float64)
	// Residuals are y less its trend, or nil. Periods that are left out start from their spectrum.
	Residuals []float64
	// Poor is nil, or says whether a result explains so little that other starts are worth trying.
	Poor func(logLikelihood float64) bool
	// Tolerance is a gain in the log posterior that is too small to pursue.
	Tolerance float64
	// Budget is 0, or the most evaluations that one start may take.
	Budget int

	Effort
}

// Expectations are log-normal priors. Their medians are the values in the kernel, and Noise.
type Expectations struct {
	Spreads            []float64 // the sd in logs of each of the kernel's first parameters
	Noise, NoiseSpread float64
}

// Effort holds the caller's options.
type Effort struct {
	MaximumLikelihood bool
	Restarts          int
	Seed              uint64
	Progress          func(k kernel.Kernel, logLikelihood float64)
}

// A Precision is a gain in the log posterior that is too small to pursue.
type Precision float64

const (
	// Fine, which the zero value stands for, leaves each hyperparameter within a twentieth of
	// its standard error.
	Fine Precision = 1e-3
	// Rough is good enough to rank models by, and to predict with.
	Rough Precision = 0.05
	// Coarse is for a likelihood whose own error is far larger.
	Coarse Precision = 0.5
)

// ToleranceFor returns a Config's Tolerance for so many rows.
func (e Effort) ToleranceFor(rows int, p Precision) float64 {
	const (
		perRow      = 1e-6 // stays above the rounding of a long sum
		exactPerRow = 1e-9 // is to compare with other libraries
	)
	if e.MaximumLikelihood {
		return exactPerRow * float64(rows)
	}
	return max(perRow*float64(rows), float64(cmp.Or(p, Fine)))
}

// A Belief says what a value that is given means for its prior. A fit that follows
// the result keeps those priors.
type Belief int

const (
	// Starts are only that.
	Starts Belief = iota
	// Trusted gives the prior a second mode there. So a good start is not pulled away,
	// and a bad one costs the usual mode nothing. A poor result withdraws the trust.
	Trusted
)

// ignored is the length of a constant column: the data shows no effect of it.
const ignored = 1e100

// A space is the variables: the kernel's free parameters, and then the extras.
type space struct {
	variables []Variable
	kernel    kernel.Kernel
	values    []float64 // of all its parameters
	free      []int     // the parameter behind each of its variables
	varying   []int     // the columns that are not constant
	extents   []float64 // see data.Extents
}

// Variables returns c's variables, at their starts.
func Variables(c Config) ([]Variable, error) {
	s, err := newSpace(c)
	if err != nil {
		return nil, err
	}
	return s.variables, nil
}

// First returns the kernel and the extras at those starts.
func First(c Config) (kernel.Kernel, []float64, error) {
	s, err := newSpace(c)
	if err != nil {
		return nil, nil, err
	}
	k, extras := s.at(s.point(givenStart))
	return k, extras, nil
}

func newSpace(c Config) (*space, error) {
	k := cmp.Or(c.Kernel, kernel.Matern52())
	_, cols := c.X.Dims()
	if err := kernel.Validate(k, cols); err != nil {
		return nil, err
	}
	k, roles := kernel.Adapt(k, c.X)
	s := &space{kernel: k, varying: data.Varying(c.X), extents: c.Extents}
	if s.extents == nil {
		s.extents = data.Extents(c.X)
	}
	s.addParams(roles, c.Variance)
	s.variables = append(s.variables, c.Extras...)
	for i := range s.variables {
		v := &s.variables[i]
		if c.MaxVariance > 0 && v.role.kind == anatomy.Variance && v.least == 0 && i < len(s.free) {
			v.High = min(v.High, math.Log(c.MaxVariance))
		}
		if v.given && c.Given == Trusted {
			v.Prior.second = v.Start - v.Prior.Mode
		}
		expected := c.Expectations.of(s, i)
		if expected.Spread > 0 {
			*v = v.expecting(expected)
		}
		if j := slices.IndexFunc(c.From, func(e Variable) bool { return e.role == v.role }); j >= 0 {
			*v = v.following(c.From[j])
		}
		if expected.Spread > 0 {
			v.Prior = expected
		}
		if v.droppable() && slices.ContainsFunc(c.From, func(e Variable) bool { return e.Dropped() && e.role.column == v.role.column }) {
			v.Start = dropped
		}
	}
	return s, nil
}

// of returns the prior for variable i, at its given start, or the zero one.
func (e *Expectations) of(s *space, i int) Prior {
	switch v := s.variables[i]; {
	case e == nil:
	case i >= len(s.free):
		return Prior{Mode: v.Coordinate(e.Noise), Spread: e.NoiseSpread}
	case s.free[i] < len(e.Spreads):
		return Prior{Mode: v.Start, Spread: e.Spreads[s.free[i]]}
	}
	return Prior{}
}

// Each further length on a column starts shorter by termRatio, since like terms would
// never part from like starts. Past mostTerms they would be shorter than any data shows.
const termRatio, mostTerms = 4, 4

// addParams makes a variable of each parameter that the data can say something about.
func (s *space) addParams(roles []anatomy.Role, variance float64) {
	ranks := map[role]int{}
	reach := 0.0 // the log of a typical distance over one column's, in the kernel at hand
	runEnd := 0  // the first parameter after that kernel's lengths
	for i, param := range kernel.Params(s.kernel) {
		kind := roles[i].Kind
		v := defaults(kind)
		v.Name, v.Scale = param.Name, roles[i].Scale
		v.role = role{kind: kind, column: -1}
		if len(roles[i].Columns) == 1 {
			v.role.column = roles[i].Columns[0]
		}
		v.columns = len(roles[i].Columns)
		v.first = i == 0 || roles[i-1].Kind != kind
		rank := ranks[v.role]
		ranks[v.role]++
		v.role.rank = rank
		switch kind {
		case anatomy.Variance:
			v.Scale *= variance
		case anatomy.Length:
			if i >= runEnd { // distances grow as the root of the number of columns
				var columns []int
				columns, runEnd = runOfLengths(roles, i)
				reach = math.Log(max(1, s.countVarying(columns))) / 2
			}
			v.logGaps = -math.Log(s.extent(roles[i].Columns))
			v.Prior.Mode += reach - v.logGaps
			v.Start += reach - v.logGaps
			v.Low -= v.logGaps
			v.Start -= math.Log(termRatio) * float64(min(rank, mostTerms))
			if param.Value == ignored && !param.Fixed {
				param.Value = 0
			}
		}
		constant := s.countVarying(roles[i].Columns) == 0
		switch {
		case param.Fixed:
			s.values = append(s.values, param.Value)
		case kind == anatomy.Warp && constant:
			s.values = append(s.values, cmp.Or(param.Value, param.Min, param.Max, 1))
		case kind == anatomy.Length && constant:
			s.values = append(s.values, cmp.Or(param.Value, param.Max, ignored))
		default:
			s.values = append(s.values, 0)
			s.free = append(s.free, i)
			s.variables = append(s.variables, v.obeying(param))
		}
	}
}

// extent returns the share of some columns' ranges that their rows occupy.
func (s *space) extent(columns []int) float64 {
	share := 0.0
	for _, c := range columns {
		share = max(share, s.extents[c])
	}
	return cmp.Or(share, 1)
}

func (s *space) countVarying(columns []int) (count float64) {
	for _, c := range columns {
		if _, found := slices.BinarySearch(s.varying, c); found {
			count++
		}
	}
	return count
}

// runOfLengths returns the columns of the lengths from parameter i on, for as long as each
// has another column to itself, and the parameter after those.
func runOfLengths(roles []anatomy.Role, i int) (columns []int, end int) {
	columns = slices.Clone(roles[i].Columns)
	for end = i + 1; end < len(roles) && len(roles[i].Columns) == 1; end++ {
		next := roles[end]
		if next.Kind != anatomy.Length || len(next.Columns) != 1 || slices.Contains(columns, next.Columns[0]) {
			break
		}
		columns = append(columns, next.Columns[0])
	}
	return columns, end
}

// at returns the kernel and the extras at some coordinates.
func (s *space) at(point []float64) (k kernel.Kernel, extras []float64) {
	values := slices.Clone(s.values)
	for i, v := range s.variables {
		if i < len(s.free) {
			values[s.free[i]] = v.value(point[i])
		} else {
			extras = append(extras, v.value(point[i]))
		}
	}
	return s.kernel.(kernel.Tunable).WithParams(values), extras
}
