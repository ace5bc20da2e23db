package likelihood

import (
	"fmt"
	"math"
)

// Censored is even, normal noise, after which y is held within the Likelihood's Range.
// Its sites are those of expectation propagation.
type Censored struct{}

func (Censored) Name() string { return "censored" }

// Start takes each row at its word.
func (Censored) Start(l Likelihood, rows Observed, _ *Sites) error {
	floor, ceiling := l.Range.Limits()
	for i, y := range rows.Y {
		switch {
		case y < floor:
			return &ValueError{i, y, fmt.Sprintf("below the censored likelihood's floor of %v", floor)}
		case y > ceiling:
			return &ValueError{i, y, fmt.Sprintf("above the censored likelihood's ceiling of %v", ceiling)}
		}
	}
	return nil
}

func (Censored) Refine(l Likelihood, r Row, cavity Latent) (Site, float64) {
	const (
		faintest = 1e-10 // a share of the variance that a site may take, so that its own is finite
		certain  = 1e3   // standard deviations, from which the sum below would be all rounding
	)
	variance := cavity.Variance + l.Noise + r.Noise
	sd := math.Sqrt(variance)
	floor, ceiling := l.Range.Limits()
	if floor < r.Y && r.Y < ceiling {
		return Site{r.Z, 1, r.Noise}, normalLogDensity((r.Z-cavity.Mean)/sd) + math.Log(r.Slope/sd)
	}
	outwards := 1.0
	if r.Y == floor {
		outwards = -1
	}
	beyond := outwards * (cavity.Mean - r.Z) / sd
	logProbability := normalLogCDF(beyond)
	push, taken := -beyond, 1.0 // on the mean, in sds, and of the variance
	if beyond > -certain {
		push = math.Exp(normalLogDensity(beyond) - logProbability)
		taken = min(max(push*(beyond+push), faintest), 1)
	}
	return Site{cavity.Mean + outwards*sd*push/taken, 1, r.Noise + variance*(1/taken-1)}, logProbability
}

// Curve is level beyond each limit.
func (Censored) Curve(l Likelihood, least, most float64) Curve {
	c := l.Warp.over(least, most)
	floor, ceiling := l.Range.Limits()
	if l.Range.HasFloor || c.Identity() {
		c.Low, _ = l.Warp.Apply(floor)
		c.levelBelow = true
	}
	if l.Range.HasCeiling || c.Identity() {
		c.High, _ = l.Warp.Apply(ceiling)
		c.levelAbove = true
	}
	return c
}

// Observe leaves it to the Range to level the Shape.
func (Censored) Observe(l Likelihood, f Latent) Prediction {
	p := l.curve.predict(f)
	p.Shape.Curve = Curve{}
	if !l.Warp.Identity() {
		p.Shape.Curve = Curve{Warp: l.Warp, Low: l.curve.Low, High: l.curve.High}
	}
	return p
}

// heldMoments returns the mean and variance of a normal that is held between two limits.
// They are summed about the nearest value to its mean, so that little cancels.
func heldMoments(mean, variance, floor, ceiling float64) (float64, float64) {
	const far = 40 // standard deviations, past which there is no probability
	held, sd := min(max(mean, floor), ceiling), math.Sqrt(variance)
	if sd == 0 || math.Abs(held-mean) > far*sd {
		return held, 0
	}
	low, high, center := max((floor-mean)/sd, -far), min((ceiling-mean)/sd, far), (held-mean)/sd
	below, above := normalCDF(low), normalCDF(-high)
	inside := normalCDF(high) - below
	if low > 0 {
		inside = normalCDF(-low) - above
	}
	atLow, atHigh := math.Exp(normalLogDensity(low)), math.Exp(normalLogDensity(high))
	first := (low-center)*below + (high-center)*above + atLow - atHigh - center*inside
	second := (low-center)*(low-center)*below + (high-center)*(high-center)*above +
		(1+center*center)*inside + (low-2*center)*atLow - (high-2*center)*atHigh
	return held + sd*first, variance * max(second-first*first, 0)
}
