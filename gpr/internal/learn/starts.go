package learn

import (
	"iter"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// FindPeriods lets the plan start periods from the spectrum of y. It looks at
// that only when a period needs it.
func (p *Plan) FindPeriods(x *mat.Dense, y []float64) {
	found := map[int][]float64{-1: nil} // a period that columns share has no spectrum
	p.periods = func(column int) []float64 {
		if _, done := found[column]; !done {
			found[column], _ = Periods(x, column, y)
		}
		return found[column]
	}
}

// First returns the kernel and the extras at the first start.
func (p *Plan) First() (kernel.Kernel, []float64) { return p.At(p.point(0, given)) }

func given(v Variable) float64 { return v.Start }

// starts yields the points to climb from, and whether each deserves a full
// climb. Some repeat. Poor says whether the results so far explain too little.
func (p *Plan) starts(set *option.Set, poor func() bool) iter.Seq2[[]float64, bool] {
	natural := func(v Variable) float64 {
		if v.given {
			return v.natural
		}
		return v.Start
	}
	// From long lengths, fine detail looks like noise. These span a few rows.
	short := func(v Variable) float64 {
		switch v.role.kind {
		case kernel.KindLength:
			return natural(v) + min(math.Log(0.2), math.Log(15)-math.Log(float64(p.rows))/float64(max(p.columns, 1)))
		case noiseKind:
			return math.Log(1e-3)
		}
		return natural(v)
	}
	return func(yield func([]float64, bool) bool) {
		more := yield(p.point(0, given), true)
		for choice := 1; more && choice < mostPeriods; choice++ {
			more = yield(p.point(choice, given), false)
		}
		if more && (!p.warm || poor()) {
			more = yield(p.point(0, natural), poor())
		}
		if more && (!p.warm && p.columns == 1 || poor()) {
			more = yield(p.point(0, short), false)
		}
		for choice := mostPeriods; more && choice < 2*mostPeriods && poor(); choice++ {
			more = yield(p.point(choice, natural), true)
		}
		random := rand.New(rand.NewPCG(set.Seed, 0))
		for choice := 0; more && choice < set.Restarts; choice++ {
			around := [...]func(Variable) float64{short, natural}[choice%2]
			more = yield(p.point(choice%mostPeriods, func(v Variable) float64 { return around(v) + 1.5*random.NormFloat64() }), true)
		}
	}
}

// point returns a start with this choice of the periods found, and the other
// variables where place puts them. The first mostPeriods choices leave a period
// that was given as it is.
func (p *Plan) point(choice int, place func(Variable) float64) []float64 {
	start := make([]float64, len(p.Variables))
	for i, v := range p.Variables {
		if v.role.kind != kernel.KindPeriod {
			v.Start = place(v)
		} else if p.periods != nil && (!v.given || choice >= mostPeriods) {
			if found := p.periods(v.role.column); len(found) > 0 {
				v.Start = v.Log(found[(choice%mostPeriods+v.role.rank)%len(found)])
			}
		}
		start[i] = min(max(v.Start, v.Low), v.High)
	}
	return start
}
