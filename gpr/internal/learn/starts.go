package learn

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/spectrum"
	"github.com/krige-go/krige/internal/anatomy"
)

// point returns the coordinates that place gives each variable, within its bounds.
func (s *space) point(place func(Variable) float64) []float64 {
	point := make([]float64, len(s.variables))
	for i, v := range s.variables {
		point[i] = v.clamp(place(v))
	}
	return point
}

func givenStart(v Variable) float64 { return v.Start }

func defaultStart(v Variable) float64 {
	if v.given {
		return v.defaultStart
	}
	return v.Start
}

// wideStart has lengths that span any wide gaps in their columns.
func wideStart(v Variable) float64 {
	const wide = 1 // in logs: nearer starts lead to the same optimum
	if v.logGaps > wide {
		return defaultStart(v) + v.logGaps
	}
	return defaultStart(v)
}

// shortStart has little noise, and lengths that span a few rows. From long lengths,
// fine detail looks like noise.
func (o *optimizer) shortStart(v Variable) float64 {
	const (
		noise   = 1e-3
		spanned = 15  // gaps between rows, for each default length
		longest = 0.2 // of the default length
	)
	switch v.role.kind {
	case anatomy.Length:
		return defaultStart(v) + math.Log(min(longest, spanned/o.rowsAcross()))
	case noiseKind:
		return math.Log(noise)
	}
	return defaultStart(v)
}

// detailStart is for a term that is new in a warm start. It takes over most of the noise,
// at a short length.
func (o *optimizer) detailStart(v Variable) float64 {
	noise := slices.IndexFunc(o.variables, func(v Variable) bool { return v.role.kind == noiseKind })
	switch {
	case v.role.kind == noiseKind:
		return v.Start - quieter
	case v.given:
		return v.Start
	case v.role.kind == anatomy.Variance && noise >= 0:
		return max(o.variables[noise].Start, o.shortStart(o.variables[noise]))
	}
	return o.shortStart(v)
}

func (v Variable) isNewLength() bool { return v.role.kind == anatomy.Length && !v.given }

// turnedStart has each new rotation half way between its columns. Along them, a diagonal grain
// leaves the lengths alike, and then the angle has no slope.
func turnedStart(v Variable) float64 {
	if v.role.kind == anatomy.Angle && !v.given && v.first {
		return math.Pi / 4
	}
	return v.Start
}

// rowsAcross returns how many rows a line across the columns would pass, were they on a grid.
func (o *optimizer) rowsAcross() float64 {
	rows, _ := o.X.Dims()
	return math.Pow(float64(rows), 1/float64(max(len(o.varying), 1)))
}

// mayHideDetail reports whether the rows could show a length far under the default.
func (o *optimizer) mayHideDetail() bool {
	const dense = 32 // rows across
	return len(o.varying) == 1 || o.rowsAcross() >= dense
}

// restartSpread is the sd of a random start's coordinates.
const restartSpread = 1.5

// starts yields the points to optimise from, and whether each deserves to be followed
// to its end. Some repeat.
func (o *optimizer) starts() iter.Seq2[[]float64, bool] {
	const periods = spectrum.MostPeriods
	return func(yield func([]float64, bool) bool) {
		more := yield(o.start(0, givenStart), true)
		for choice := 1; more && choice < periods; choice++ {
			more = yield(o.start(choice, givenStart), false)
		}
		if more {
			more = yield(o.start(0, turnedStart), false)
		}
		if more && (!o.Warm || o.poor()) {
			more = yield(o.start(0, defaultStart), o.poor())
		}
		if more && (!o.Warm && o.mayHideDetail() || o.poor()) {
			more = yield(o.start(0, o.shortStart), false)
		}
		if more && o.Warm && len(o.varying) > 1 && o.mayHideDetail() && slices.ContainsFunc(o.variables, Variable.isNewLength) {
			more = yield(o.start(0, o.detailStart), false)
		}
		for choice := periods; more && choice < 2*periods && o.poor(); choice++ {
			more = yield(o.start(choice, defaultStart), true)
		}
		if more && !o.Warm {
			more = yield(o.start(0, wideStart), false)
		}
		random := rand.New(rand.NewPCG(o.Seed, 0))
		for i := 0; more && i < o.Restarts; i++ {
			center := [...]func(Variable) float64{o.shortStart, defaultStart}[i%2]
			scattered := func(v Variable) float64 { return center(v) + restartSpread*random.NormFloat64() }
			more = yield(o.start(i%periods, scattered), true)
		}
	}
}

// start returns a point with this choice of the periods in the spectrum, and the other
// variables where place puts them. The first MostPeriods choices leave a period that
// was given as it is.
func (o *optimizer) start(choice int, place func(Variable) float64) []float64 {
	return o.point(func(v Variable) float64 {
		if v.role.kind != anatomy.Period {
			return place(v)
		}
		if v.given && choice < spectrum.MostPeriods {
			return v.Start
		}
		found := o.periodsIn(v.role.column)
		if len(found) == 0 {
			return v.Start
		}
		return v.Coordinate(found[(choice%spectrum.MostPeriods+v.role.rank)%len(found)])
	})
}

func (o *optimizer) periodsIn(column int) []float64 {
	if o.Residuals == nil || column < 0 { // a period that columns share has no spectrum
		return nil
	}
	if _, done := o.periods[column]; !done {
		o.periods[column], _ = spectrum.Periods(data.Column(o.X, column), o.Residuals)
	}
	return o.periods[column]
}
