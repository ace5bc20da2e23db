package likelihood

import "math"

// A Range holds means and quantiles between a floor and a ceiling. The zero value has neither.
type Range struct {
	Floor, Ceiling       float64 `json:",omitzero"`
	HasFloor, HasCeiling bool    `json:",omitzero"`
	// Censors says that y itself is held there, so that a limit has a probability of its own.
	Censors bool `json:",omitzero"`
}

// NewRange takes an infinity for a limit that there is not.
func NewRange(floor, ceiling float64) (r Range) {
	if !math.IsInf(floor, -1) {
		r.Floor, r.HasFloor = floor, true
	}
	if !math.IsInf(ceiling, 1) {
		r.Ceiling, r.HasCeiling = ceiling, true
	}
	return r
}

// Limits undoes NewRange.
func (r Range) Limits() (floor, ceiling float64) {
	floor, ceiling = math.Inf(-1), math.Inf(1)
	if r.HasFloor {
		floor = r.Floor
	}
	if r.HasCeiling {
		ceiling = r.Ceiling
	}
	return floor, ceiling
}

// Hold returns the nearest value to y in r.
func (r Range) Hold(y float64) float64 {
	floor, ceiling := r.Limits()
	return min(max(y, floor), ceiling)
}

// Admitting returns r without any limit that some observations pass.
func (r Range) Admitting(least, most float64) Range {
	if r.HasFloor && least < r.Floor {
		r.Floor, r.HasFloor = 0, false
	}
	if r.HasCeiling && most > r.Ceiling {
		r.Ceiling, r.HasCeiling = 0, false
	}
	return r
}

// shifted returns r with its limits moved.
func (r Range) shifted(by float64) Range {
	if r.HasFloor {
		r.Floor += by
	}
	if r.HasCeiling {
		r.Ceiling += by
	}
	return r
}
