package gpr

import (
	"fmt"
	"math"

	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/option"
)

// A Likelihood says how observations scatter about the function. The zero value is Gaussian.
type Likelihood struct {
	form likelihood.Likelihood
	err  error
}

// WithLikelihood chooses the likelihood. Fit's default is Gaussian. Search's is to try each
// that the data allow, and to hold at 0 the means and bounds of a y that is never negative.
func WithLikelihood(l Likelihood) Option {
	return option.New("WithLikelihood", func(s *option.Set) error {
		s.Likelihood = &l.form
		return l.err
	})
}

// Gaussian is normal noise, with the same variance everywhere.
func Gaussian() Likelihood { return Likelihood{} }

// Heteroscedastic is normal noise whose variance is a learned, smooth function of the inputs.
func Heteroscedastic() Likelihood {
	return Likelihood{form: likelihood.Likelihood{Law: new(likelihood.Uneven)}}
}

// StudentT is noise with heavy tails, whose degrees of freedom are learned. Rows that are
// far off then hardly move the function, and [Report] lists them.
func StudentT() Likelihood {
	return Likelihood{form: likelihood.Likelihood{Law: likelihood.NewStudentT()}}
}

// Counts is for whole numbers from 0. They are negative binomial, with a learned dispersion
// that can fall to Poisson's, and the process models the log of their mean.
func Counts() Likelihood {
	return Likelihood{form: likelihood.Likelihood{Law: likelihood.NewCounts(), Known: true}}
}

// Censored is for a y that piles up at a floor or a ceiling, as rain does at 0. It is the
// function plus normal noise, but reads as the limit wherever that sum would pass it. Give an
// infinity for a limit that there is not.
func Censored(floor, ceiling float64) Likelihood {
	if !(floor < ceiling) || math.IsInf(floor, 0) && math.IsInf(ceiling, 0) {
		return Likelihood{err: fmt.Errorf("Censored(%v, %v) needs a floor below the ceiling, and one of them finite", floor, ceiling)}
	}
	limits := likelihood.NewRange(floor, ceiling)
	limits.Censors = true
	return Likelihood{form: likelihood.Likelihood{Law: likelihood.Censored{}, Range: limits}}
}
