package learn

import "github.com/krige-go/krige/internal/anatomy"

// A free angle can always find some direction in which a few rows agree, and the likelihood
// then overstates the grain. So a map's two lengths have a prior on the log of their ratio.
// It lowers the error by about half a percent, on satellite temperatures and on generated maps.
var ratioPrior = Prior{Spread: 0.7, steepest: 4}

// turnsMap reports whether variable i is the one angle of two lengths, which come just before it.
func (s *space) turnsMap(i int) bool {
	isKind := func(j int, kind anatomy.Kind) bool {
		return j >= 0 && j < len(s.free) && s.variables[j].role.kind == kind
	}
	return isKind(i, anatomy.Angle) && s.variables[i].columns == 2 &&
		isKind(i-1, anatomy.Length) && isKind(i-2, anatomy.Length) && s.free[i-2] == s.free[i]-2
}

// grainPrior returns the log of those priors at a point, and adds their gradient to grad.
func (s *space) grainPrior(point, grad []float64) (sum float64) {
	for i := range s.variables {
		if s.turnsMap(i) && point[i-1] != dropped && point[i-2] != dropped {
			prior, slope := ratioPrior.logDensity(point[i-1] - point[i-2])
			sum += prior
			grad[i-1] += slope
			grad[i-2] -= slope
		}
	}
	return sum
}
