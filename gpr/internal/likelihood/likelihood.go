// Package likelihood says how observations follow from the latent function. A solver
// sees only sites: for each row, a Gaussian observation that stands in for the real one.
package likelihood

import (
	"slices"

	"github.com/krige-go/krige/kernel"
)

// A Likelihood is a law of observations, with its parameters. The zero value has no noise.
type Likelihood struct {
	Law   Law     // nil for even, normal noise
	Noise float64 // the variance that sets the scale of the law, in warped units
	Known bool    // so it is not learned
	Warp  Warp
	Range Range

	// Outputs is nil, or takes the place of Noise while several outputs are learned.
	Outputs *Outputs

	curve Curve // see Over
}

// Outputs gives each its own even, normal noise. The last column of x says which a row is of.
type Outputs struct{ Noises []float64 }

// Of returns the output of a row.
func (*Outputs) Of(x []float64) int { return int(x[len(x)-1]) }

// A Law is a kind of noise.
type Law interface {
	// Name is what a file, a report and an error call it.
	Name() string
	// Start turns the sites of even, normal noise into its own first ones. If a row cannot
	// come from the law, the error is a *ValueError.
	Start(l Likelihood, rows Observed, sites *Sites) error
	// Observe returns the prediction of y, given that of the latent function.
	Observe(l Likelihood, f Latent) Prediction
}

// A Refiner is a Law whose sites depend on the posterior.
type Refiner interface {
	Law
	// Refine returns a row's site and its log probability, given what the other rows say.
	Refine(l Likelihood, r Row, cavity Latent) (site Site, logProbability float64)
}

// A Modal is a Refiner whose sites depend only on the posterior's mode. It is given that as a
// cavity of no variance, which saves leaving the rows out, and makes each sweep a Newton step.
type Modal interface {
	Refiner
	Modal()
}

// A Tunable is a Refiner with one parameter beside the noise.
type Tunable interface {
	Refiner
	Param() kernel.Param // with its bounds
	With(value float64) Tunable
}

// A Link is a Law under which E[y|f] is not f, even with no warp.
type Link interface {
	// Curve returns the way from f to y, for a model whose y lie from least to most.
	Curve(l Likelihood, least, most float64) Curve
}

// A Latent is a prediction of the latent function, with the Likelihood's noise there.
type Latent struct{ Mean, Variance, Noise float64 }

// Name is that of the law.
func (l Likelihood) Name() string {
	if l.Law == nil {
		return "Gaussian"
	}
	return l.Law.Name()
}

// Linear reports whether the warped y is f plus noise.
func (l Likelihood) Linear() bool {
	_, linked := l.Law.(Link)
	return !linked
}

// Identity reports whether E[y|f] is f itself, within the Range.
func (l Likelihood) Identity() bool { return l.Linear() && l.Warp.Identity() }

// Plain reports whether E[y|f] is f itself, everywhere.
func (l Likelihood) Plain() bool { return l.Identity() && l.Range == (Range{}) }

// Transform names what keeps l from being the Identity.
func (l Likelihood) Transform() string {
	if !l.Linear() {
		return "the " + l.Name() + " likelihood"
	}
	return "a warp of y"
}

// Warps reports whether the law combines with a warp of y. Counts have a log of their own.
func (l Likelihood) Warps() bool { return l.Linear() || l.Range.Censors }

// Refines reports whether the sites depend on the posterior.
func (l Likelihood) Refines() bool {
	_, refines := l.Law.(Refiner)
	return refines
}

// Params lists the noise, unless it is known, and then any parameter of the law.
func (l Likelihood) Params() (params []kernel.Param) {
	if !l.Known {
		params = append(params, kernel.Param{Name: "noise", Value: l.Noise})
	}
	if law, tunable := l.Law.(Tunable); tunable {
		params = append(params, law.Param())
	}
	return params
}

// With returns l with other values for the first of its Params, or for its Outputs.
func (l Likelihood) With(values []float64) Likelihood {
	if l.Outputs != nil {
		l.Outputs = &Outputs{values}
		return l
	}
	if !l.Known && len(values) > 0 {
		l.Noise = values[0]
		values = values[1:]
	}
	if len(values) > 0 {
		l.Law = l.Law.(Tunable).With(values[0])
	}
	return l
}

// NoiseAt returns the Noise of a new observation at x.
func (l *Likelihood) NoiseAt(x []float64) float64 {
	if law, uneven := l.Law.(*Uneven); uneven {
		return l.Noise * law.Scale(x)
	}
	if l.Outputs != nil {
		return l.Outputs.Noises[l.Outputs.Of(x)]
	}
	return l.Noise
}

// Over returns the likelihood that predicts for a model of these y. Observe needs that.
func (l Likelihood) Over(y []float64) Likelihood {
	l.curve = Curve{Warp: l.Warp}
	if len(y) == 0 || l.Plain() {
		return l
	}
	least, most := slices.Min(y), slices.Max(y)
	l.Range = l.Range.Admitting(least, most)
	l.curve = l.Warp.over(least, most)
	if law, linked := l.Law.(Link); linked {
		l.curve = law.Curve(l, least, most)
	}
	return l
}

// Observe returns the prediction of y, given that of the latent function.
func (l *Likelihood) Observe(f Latent) Prediction {
	var p Prediction
	if l.Law == nil {
		p = l.curve.predict(f)
	} else {
		p = l.Law.Observe(*l, f)
	}
	if l.Range != (Range{}) {
		p.Mean = l.Range.Hold(p.Mean)
		p.Shape.Range = l.Range
		p.Shape.Latent = f
	}
	return p.sealed()
}

// Median returns the y that goes with a latent value, were there no noise.
func (l *Likelihood) Median(latent float64) float64 {
	return l.Observe(Latent{Mean: latent}).Mean
}
