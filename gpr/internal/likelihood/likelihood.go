// Package likelihood says how observations follow from the latent function. A solver
// sees only sites: for each row, a Gaussian observation that stands in for the real one.
package likelihood

import (
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/kernel"
)

// A Likelihood is a law of observations, with the values of its hyperparameters.
// It never changes.
type Likelihood interface {
	// Sites returns the first stand-ins for some rows. They do not depend on the variables.
	Sites(rows data.Rows) Sites
	// Noise returns the variance that all sites share, beside each row's own.
	Noise() float64
	// Warp returns the map from y to the units of the sites.
	Warp() Warp

	// Params lists the hyperparameters that are learned.
	Params() []kernel.Param
	// Variables returns one for each of those, for sites of this variance.
	Variables(variance float64) []learn.Variable
	// With returns the likelihood with other values of them.
	With(values []float64) Likelihood
	// Gradient returns the derivatives in their coordinates, given those in the
	// shared noise and, only for a Refiner, in each row's.
	Gradient(byNoise float64, byRow []float64) []float64

	// Over returns the likelihood that predicts for a model of sites with these
	// targets. The methods below are those of its result.
	Over(targets []float64) Likelihood
	// Observe returns the prediction of y, given that of the latent function at x.
	Observe(x []float64, f Latent) Prediction
	// Identity reports whether E[y|f] is f itself.
	Identity() bool
}

// A Refiner is a Likelihood whose sites depend on its variables, or on the posterior.
type Refiner interface {
	// Refine returns better sites, given what the other rows say of the latent function
	// at each. It reports whether the ones that it was given will do.
	Refine(rows data.Rows, sites Sites, leftOut []Latent) (next Sites, done bool)
}

// Sites are Gaussian stand-ins for some rows.
type Sites struct {
	Targets  []float64
	RowNoise []float64 // nil, or each one's variance beside the shared noise
	// LogRatio turns the log likelihood of the sites into that of the rows.
	LogRatio float64
}

// A Latent is a prediction of the latent function, with the noise of a site there.
type Latent struct{ Mean, Variance, Noise float64 }
