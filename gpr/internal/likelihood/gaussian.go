package likelihood

import (
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/kernel"
)

// Gaussian is even, normal noise on a warp of y.
type Gaussian struct {
	Variance float64 // in warped units
	Known    bool    // so it is not learned
	Warping  Warp

	curve Curve
}

func (g Gaussian) Noise() float64 { return g.Variance }
func (g Gaussian) Warp() Warp     { return g.Warping }
func (g Gaussian) Identity() bool { return g.Warping.Identity() }

func (g Gaussian) Sites(rows data.Rows) Sites {
	if g.Identity() {
		return Sites{Targets: rows.Y, RowNoise: rows.Noise}
	}
	s := Sites{Targets: make([]float64, rows.Len()), RowNoise: slices.Clone(rows.Noise)}
	for i, y := range rows.Y {
		z, slope := g.Warping.Apply(y)
		s.Targets[i] = z
		s.LogRatio += math.Log(slope)
		if s.RowNoise != nil {
			s.RowNoise[i] = WarpedNoise(s.RowNoise[i], slope)
		}
	}
	return s
}

// WarpedNoise carries a row's own noise, which is in the units of y, through a warp
// that has this slope there.
func WarpedNoise(variance, slope float64) float64 { return variance * slope * slope }

func (g Gaussian) Params() []kernel.Param {
	if g.Known {
		return nil
	}
	return []kernel.Param{{Name: "noise", Value: g.Variance}}
}

func (g Gaussian) Variables(variance float64) []learn.Variable {
	if g.Known {
		return nil
	}
	return []learn.Variable{learn.Noise(variance)}
}

func (g Gaussian) With(values []float64) Likelihood {
	if !g.Known {
		g.Variance = values[0]
	}
	return g
}

func (g Gaussian) Gradient(byNoise float64, _ []float64) []float64 {
	if g.Known {
		return nil
	}
	return []float64{g.Variance * byNoise}
}

func (g Gaussian) Over(targets []float64) Likelihood {
	g.Cover(targets)
	return g
}

// Cover is Over in place, which allocates nothing.
func (g *Gaussian) Cover(targets []float64) { g.curve = g.Warping.Over(targets) }

func (g Gaussian) Observe(_ []float64, f Latent) Prediction { return g.curve.predict(f) }
