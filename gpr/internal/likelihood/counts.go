package likelihood

import (
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/kernel"
)

// Counts is the negative binomial law of mean exp(f). For a mean m its variance is
// m + Dispersion·m², which tends to Poisson's. It has no other noise. Its sites are those
// of expectation propagation.
type Counts struct{ Dispersion float64 }

const (
	// At the least dispersion, any count is Poisson's. At the most, nearly all are 0.
	leastDispersion, mostDispersion = 1e-12, 100
	// LargestCount leaves the log probability of a count five digits.
	LargestCount = 1e12
)

// NewCounts returns the law from which a fit starts.
func NewCounts() Counts { return Counts{Dispersion: 0.05} }

func (Counts) Name() string { return "counts" }

func (c Counts) Param() kernel.Param {
	return kernel.Param{Name: "dispersion", Value: c.Dispersion, Min: leastDispersion, Max: mostDispersion}
}

func (Counts) With(dispersion float64) Tunable { return Counts{dispersion} }

// Start takes the log of each count, and half more so that 0 has one.
func (c Counts) Start(_ Likelihood, rows Observed, sites *Sites) error {
	if rows.Noise != nil {
		return check.Unsupported("the counts likelihood does not combine with a known noise for each row: a count's variance follows from its mean")
	}
	*sites = Sites{Targets: make([]float64, rows.Len()), Extras: make([]float64, rows.Len())}
	for i, y := range rows.Y {
		if !check.Whole(y, 0, LargestCount) {
			return &ValueError{i, y, "but the counts likelihood needs whole numbers from 0 to 1e12"}
		}
		sites.Targets[i] = math.Log(y + 0.5)
		sites.Extras[i] = 1/(y+0.5) + c.Dispersion
	}
	return nil
}

func (c Counts) Refine(_ Likelihood, r Row, cavity Latent) (Site, float64) {
	return Propagate(newCount(r.Y, c.Dispersion).at, cavity)
}

// logOffset is added to f, so that a Curve can stand for exp: sinh is half of that, to rounding,
// for any mean above 1e-20.
const logOffset = 70

// Curve is exp up to twice the largest count, and straight from there.
func (Counts) Curve(_ Likelihood, _, most float64) Curve {
	return Curve{Warp: Warp{Width: 2 * math.Exp(-logOffset)}, High: logOffset + math.Log1p(most) + kneeMargin, levelBelow: true}
}

func (c Counts) Observe(l Likelihood, f Latent) Prediction {
	const vaguest = 25 // an sd of 5 in logs; if all counts are 0, nothing else bounds it
	f = Latent{Mean: f.Mean + logOffset, Variance: min(f.Variance, vaguest)}
	mean, variance := l.curve.moments(f.Mean, f.Variance)
	shape := Shape{Curve: Curve{Warp: l.curve.Warp, High: l.curve.High}, Latent: f, Dispersion: c.Dispersion}
	return Prediction{mean, variance, mean + c.Dispersion*(mean*mean+variance), shape}
}

// A count is an observed one, whose probability is a function of the log of its mean.
type count struct {
	y, logY, dispersion float64
	highest             float64 // the log probability if the mean is y
}

func newCount(y, dispersion float64) count {
	c := count{y: y, logY: math.Log(y), dispersion: dispersion}
	if y > 0 {
		size := 1 / dispersion
		c.highest = stirlingError(y+size) - stirlingError(y) - stirlingError(size) - math.Log(2*math.Pi*y*(1+dispersion*y))/2
	}
	return c
}

// at is a Factor. It works from the mean's ratio to y, so that large counts keep their digits.
func (c count) at(logMean float64) (value, slope, curvature float64) {
	const overflows = 300 // in the square of a mean
	logMean = min(logMean, overflows)
	size := 1 / c.dispersion
	var excess float64 // of the mean over y
	if c.y == 0 {
		excess = math.Exp(logMean)
	} else {
		excess = c.y * math.Expm1(logMean-c.logY)
		value = c.highest + c.y*(logMean-c.logY)
	}
	value -= (c.y + size) * math.Log1p(excess/(c.y+size))
	mean := c.y + excess
	damping := 1 / (1 + c.dispersion*mean)
	return value, -excess * damping, mean * damping * (1 + c.dispersion*c.y) * damping
}

// A counted is the distribution of a count whose mean is exp(f), for a normal f. Above
// the knee, the mean goes on along its tangent.
type counted struct{ mean, variance, knee, dispersion float64 }

// countedWith returns the one that has some moments, or as little variance as it can.
func countedWith(mean, variance, dispersion float64) counted {
	ofMean := (variance - mean - dispersion*mean*mean) / (1 + dispersion)
	latent := math.Log1p(max(ofMean, 0) / mean / mean)
	return counted{math.Log(mean) - latent/2, latent, math.Inf(1), dispersion}
}

// logMean returns the log of the mean at f, and its slope.
func (c counted) logMean(f float64) (value, slope float64) {
	if f <= c.knee {
		return f, 1
	}
	return c.knee + math.Log1p(f-c.knee), 1 / (1 + f - c.knee)
}

// latent undoes logMean.
func (c counted) latent(logMean float64) float64 {
	if logMean <= c.knee {
		return logMean
	}
	return c.knee + math.Expm1(logMean-c.knee)
}

func (c counted) logProbability(y float64) float64 {
	if !check.Whole(y, 0, math.MaxFloat64) {
		return math.Inf(-1)
	}
	observed := newCount(y, c.dispersion)
	_, logProbability := Propagate(func(f float64) (value, slope, curvature float64) {
		logMean, rise := c.logMean(f)
		value, slope, curvature = observed.at(logMean)
		return value, slope * rise, curvature * rise * rise
	}, Latent{Mean: c.mean, Variance: c.variance})
	return min(logProbability, 0)
}

// cdf uses that a count is y or less just if its log mean is under a threshold, whose
// density is y+1 times the probability of y+1. It sums the smaller tail over that threshold.
// The steps start at the narrower of the two distributions, and grow with the distance.
func (c counted) cdf(y float64) float64 {
	const (
		step      = 0.125 // resolves the wider one out to eight of its standard deviations
		narrowest = 1e-6  // of the threshold's, below which f is as good as certain
	)
	if y < 0 || math.IsInf(y, 1) {
		return max(math.Copysign(1, y), 0)
	}
	next := newCount(math.Floor(y)+1, c.dispersion)
	median, slope := c.logMean(c.mean)
	center, scale := next.logY, math.Sqrt(1/next.y+c.dispersion)
	sd := max(math.Sqrt(c.variance), narrowest*scale/slope)
	if sd*slope < scale {
		center, scale = median, sd*slope
	}
	side := math.Copysign(1, median-next.logY)
	tail := 0.0
	walkOut(step, func(t float64) float64 {
		growth := math.Exp(t)
		threshold := center + scale*(growth-1/growth)/2
		logDensity, _, _ := next.at(threshold)
		term := math.Exp(logDensity) * normalCDF(side*(c.latent(threshold)-c.mean)/sd) * (growth + 1/growth) / 2
		tail += term
		return term
	})
	tail = min(tail*step*scale*next.y, 1)
	if side < 0 {
		return 1 - tail
	}
	return tail
}

// quantile returns the least count whose cdf reaches q. It gallops from a guess, and bisects.
func (c counted) quantile(q float64) float64 {
	switch q {
	case 0:
		return 0
	case 1:
		return math.Inf(1)
	}
	logMean, _ := c.logMean(c.mean + normalQuantile(q)*math.Sqrt(c.variance))
	mean := math.Exp(logMean)
	high := math.Floor(max(mean+normalQuantile(q)*math.Sqrt(mean+c.dispersion*mean*mean)/2, 0))
	low := high // in the end, the cdf is short of q here and reaches it at high
	if c.cdf(high) < q {
		for stride := 1.0; low == high || c.cdf(high) < q; stride *= 2 {
			low, high = high, high+stride
		}
	} else {
		for stride := 1.0; low == high || c.cdf(low) >= q; stride *= 2 {
			low, high = low-stride, low
		}
	}
	for middle := math.Floor((low + high) / 2); low < middle && middle < high; middle = math.Floor((low + high) / 2) {
		if c.cdf(middle) < q {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}
