package likelihood

import (
	"iter"
	"math"
	"slices"

	"github.com/krige-go/krige/kernel"
)

// StudentT is noise with heavy tails. It is normal with variance Noise/w, for a weight w
// that each row draws from a gamma distribution of mean 1 and shape Freedom/2.
//
// Its curvature can be negative, which no site could stand for. So its sites are those of a
// variational bound, in which each row's weight is independent of the function.
type StudentT struct{ Freedom float64 }

// The variance is finite only above 2 degrees of freedom. At the most, the law is normal
// to any data.
const leastFreedom, mostFreedom = 2.1, 200

// NewStudentT returns the law from which a fit starts.
func NewStudentT() StudentT { return StudentT{Freedom: 4} }

func (StudentT) Name() string { return "Student-t" }

func (s StudentT) Param() kernel.Param {
	return kernel.Param{Name: "freedom", Value: s.Freedom, Min: leastFreedom, Max: mostFreedom}
}

func (StudentT) With(freedom float64) Tunable { return StudentT{freedom} }

// Start sets aside only the rows that are far from all the others. Taken for normal noise,
// those would hide the function altogether.
func (StudentT) Start(_ Likelihood, rows Observed, sites *Sites) error {
	const far = 10 // times the distance from the median within which three quarters lie
	n := rows.Len()
	sorted := slices.Sorted(slices.Values(sites.Targets))
	median := sorted[n/2]
	for i, z := range sorted {
		sorted[i] = math.Abs(z - median)
	}
	slices.Sort(sorted)
	limit := far * sorted[3*n/4]
	*sites = MakeSites(n).After(*sites)
	for i, z := range sites.Targets {
		if limit > 0 && math.Abs(z-median) > limit {
			sites.Set(i, Site{Target: median, Scale: 1, Extra: limit * limit})
		}
	}
	return nil
}

// Refine maximises the bound in the site's scale, which is 1/E[w]. There can be two optima: one
// that believes the row, and one that doubts it.
func (s StudentT) Refine(l Likelihood, r Row, cavity Latent) (Site, float64) {
	const (
		farthest = 1e100 // a miss, in units of the noise, whose square is finite
		// A site that is weaker than this, beside its cavity, moves nearer with the same pull.
		// A vast y would otherwise cost the solver its digits.
		weakest = 1e6
	)
	noise := l.Noise + r.Noise
	miss := min(max((r.Z-cavity.Mean)/math.Sqrt(noise), -farthest), farthest)
	spread := cavity.Variance / noise
	scale, bound := s.optimum(0, miss, spread)
	if miss*miss > spread {
		if doubting, other := s.optimum(1+miss*miss, miss, spread); other > bound {
			scale, bound = doubting, other
		}
	}
	site := Site{Target: r.Z, Scale: scale}
	if most := weakest * (1 + spread); scale > most {
		site = Site{Target: cavity.Mean + math.Sqrt(noise)*miss*((spread+most)/(spread+scale)), Scale: most}
	}
	site.Extra = site.Scale * r.Noise
	return site, bound + math.Log(r.Slope) - math.Log(noise)/2
}

// optimum returns the scale that is nearest to a start, by expectation maximisation, and its
// bound on the row's log density. The miss and the cavity's variance are in units of the noise.
func (s StudentT) optimum(start, miss, spread float64) (scale, bound float64) {
	const mostSteps, precise = 100, 1e-7 // each step usually leaves under a third of the way
	scale = max(start, s.Freedom/(s.Freedom+1))
	for range mostSteps {
		left := scale / (spread + scale) // of the miss, by the posterior
		before := scale
		scale = (s.Freedom + miss*left*miss*left + spread*left) / (s.Freedom + 1)
		if math.Abs(scale-before) < precise*scale {
			break
		}
	}
	shape := s.Freedom / 2
	constant := stirlingError(shape+0.5) - stirlingError(shape) - math.Log1p(0.5/shape)/2
	sd := math.Sqrt(spread + scale)
	return scale, normalLogDensity(miss/sd) - math.Log(sd) + constant - shape*(math.Log(scale)+1/scale-1)
}

// Doubted lists the rows that count for under a tenth of a typical one.
func (StudentT) Doubted(sites Sites) (rows []int) {
	const doubt = 10
	for i, scale := range sites.Scales {
		if scale > doubt {
			rows = append(rows, i)
		}
	}
	return rows
}

// Observe takes the moments under a warp from the normals of which the noise is a mixture. Those
// too wide to be listed lie far beyond the knees, where the curve is straight.
func (s StudentT) Observe(l Likelihood, f Latent) Prediction {
	noise := f.Noise * s.Freedom / (s.Freedom - 2)
	p := Prediction{f.Mean, f.Variance, noise, Shape{Latent: f, Curve: l.curve, Freedom: s.Freedom}}
	if l.curve.Identity() {
		return p
	}
	normal := l.curve.predict(f)
	if f.Noise == 0 {
		return normal
	}
	var shift, square float64 // about the normal's mean
	for logShare, variance := range (student{noise: f.Noise, freedom: s.Freedom}).parts(0) {
		share := math.Exp(logShare)
		mean, spread := l.curve.moments(f.Mean, f.Variance+variance)
		shift += share * (mean - normal.Mean)
		square += share * (spread + (mean-normal.Mean)*(mean-normal.Mean))
		noise -= share * variance
	}
	below, above := l.curve.Width*math.Cosh(l.curve.Low), l.curve.Width*math.Cosh(l.curve.High)
	square += max(noise, 0) * (below*below + above*above) / 2
	p.Mean, p.Variance = normal.Mean+shift, normal.Variance
	p.NoiseVariance = max(square-shift*shift-p.Variance, 0)
	return p
}

// A student is the sum of a normal and of Student's t times the root of some noise.
type student struct{ mean, variance, noise, freedom float64 }

// parts states s as a mixture of normals, by the trapezoid rule in the log of the weight.
// It yields the log share and the variance of each, as far out as matters at y.
func (s student) parts(y float64) iter.Seq2[float64, float64] {
	const negligible = 20 // in logs
	shape := s.freedom / 2
	step := 0.5 / math.Sqrt(shape)
	constant := math.Log(step) + math.Log(shape/(2*math.Pi))/2 - stirlingError(shape)
	miss := min(math.Abs(y-s.mean)/math.Sqrt(s.noise+s.variance), math.MaxFloat32)
	atY := math.Log((s.noise + s.variance) * (1 + miss*miss/s.freedom) / s.noise) // -log w, if the noise made all the miss
	fall := func(logWeight float64) float64 { return shape * (math.Expm1(logWeight) - logWeight) }
	return func(yield func(logShare, variance float64) bool) {
		logWeight := 0.0
		for fall(logWeight) < negligible {
			logWeight += step
		}
		for ; logWeight > -atY || fall(logWeight+atY) < negligible; logWeight -= step {
			if !yield(constant-fall(logWeight), s.variance+s.noise*math.Exp(-logWeight)) {
				return
			}
		}
	}
}

func (s student) cdf(y float64) float64 {
	tail := 0.0
	for logShare, variance := range s.parts(y) {
		tail += math.Exp(logShare) * normalCDF(-math.Abs(y-s.mean)/math.Sqrt(variance))
	}
	if y > s.mean {
		return 1 - tail
	}
	return tail
}

func (s student) logDensity(y float64) float64 {
	top, mass := -math.MaxFloat64, 0.0 // the sum so far is mass·exp(top), which cannot underflow
	for logShare, variance := range s.parts(y) {
		sd := math.Sqrt(variance)
		term := logShare + normalLogDensity((y-s.mean)/sd)
		if term > top {
			mass = mass*math.Exp(top-term) + 1/sd
			top = term
		} else {
			mass += math.Exp(term-top) / sd
		}
	}
	return top + math.Log(mass)
}
