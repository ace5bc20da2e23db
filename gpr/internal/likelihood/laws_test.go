package likelihood

import (
	"math"
	"testing"
)

// negativeBinomial is the textbook probability, for a size of 1/dispersion.
func negativeBinomial(y, mean, size float64) float64 {
	lgamma := func(x float64) float64 { v, _ := math.Lgamma(x); return v }
	return math.Exp(lgamma(y+size) - lgamma(size) - lgamma(y+1) - size*math.Log1p(mean/size) + y*math.Log(mean/(size+mean)))
}

func TestCountsMatchQuadrature(t *testing.T) {
	for _, dispersion := range []float64{1e-6, 0.3, 8} {
		l := Likelihood{Law: Counts{dispersion}}.Over([]float64{1e9})
		for _, f := range []Latent{{-3, 2, 0}, {1, 0, 0}, {1, 1e-8, 0}, {1.5, 0.2, 0}, {4, 0.01, 0}, {3, 1.5, 0}} {
			p := l.Observe(f)
			d, mean := p.Distribution(), func(t float64) float64 { return math.Exp(f.Mean + t*math.Sqrt(f.Variance)) }
			near(t, "mean", f, p.Mean, expect(0.01, mean), 1e-9)
			near(t, "noise", f, p.NoiseVariance, expect(0.01, func(t float64) float64 { return mean(t) * (1 + dispersion*mean(t)) }), 1e-8)
			total := 0.0
			for y := range 70 {
				y := float64(y)
				want := expect(0.02, func(t float64) float64 { return negativeBinomial(y, mean(t), 1/dispersion) })
				before := total
				total += want
				if want < 1e-6 {
					continue
				}
				near(t, "probability", f, math.Exp(d.LogDensity(y)), want, 1e-5)
				near(t, "CDF", f, d.CDF(y+0.5), total, 1e-4)
				if want > 1e-3 {
					near(t, "quantile", f, d.Quantile((before+total)/2), y, 0)
				}
			}
			if d.LogDensity(0.5) != math.Inf(-1) || d.CDF(-0.5) != 0 {
				t.Errorf("%+v gives what is no count", f)
			}
		}
	}
}

func TestHugeCountsAreNormal(t *testing.T) {
	const mean, variance = 1e10, 3e-10 // of the log: three times Poisson's
	f := Latent{Mean: math.Log(mean), Variance: variance}
	l := Likelihood{Law: Counts{leastDispersion}}.Over([]float64{mean})
	d, sd := l.Observe(f).Distribution(), math.Sqrt(4.01*mean)
	near(t, "quantile", f, d.Quantile(0.975)-mean, 1.959964*sd, 1e-3)
	near(t, "probability", f, d.LogDensity(mean), -math.Log(sd*math.Sqrt(2*math.Pi)), 1e-5)
}

func TestCountsFarFromTheDataStayPlausible(t *testing.T) {
	l := Likelihood{Law: Counts{0.01}}.Over([]float64{0, 250})
	for _, f := range []Latent{{5, 25, 0}, {40, 1, 0}, {-500, 1e4, 0}} {
		p := l.Observe(f)
		if low, high := p.Distribution().Interval(0.95); !(0 <= low && low <= high && high < 1e5 && 0 <= p.Mean && p.Mean < 1e5) {
			t.Errorf("%+v gives a mean of %v, from %v to %v", f, p.Mean, low, high)
		}
	}
}

func TestStudentsNoiseMatchesClosedForms(t *testing.T) {
	three := Likelihood{Law: StudentT{3}}
	density := func(t float64) float64 { return 6 * math.Sqrt(3) / math.Pi / (3 + t*t) / (3 + t*t) }
	cdf := func(t float64) float64 { return 0.5 + (t/math.Sqrt(3)/(1+t*t/3)+math.Atan(t/math.Sqrt(3)))/math.Pi }
	for _, f := range []Latent{{1, 0, 4}, {1, 0.5, 4}, {1, 30, 4}} {
		p := three.Observe(f)
		d := p.Distribution()
		near(t, "noise", f, p.NoiseVariance, 12, 1e-15)
		for _, y := range []float64{-60, -2, 1, 9, 1e6} {
			at := func(of func(float64) float64) float64 {
				return expect(0.01, func(t float64) float64 { return of((y - 1 - t*math.Sqrt(f.Variance)) / 2) })
			}
			near(t, "density", f, math.Exp(d.LogDensity(y)), at(density)/2, 1e-5)
			near(t, "CDF", f, d.CDF(y), at(cdf), 1e-5)
		}
		for _, q := range []float64{1e-9, 0.025, 0.5, 0.999} {
			near(t, "a quantile's probability", f, d.CDF(d.Quantile(q)), q, 1e-8)
		}
	}
}

// With 3 degrees, t is √3·tan θ, and θ has the density 2cos²θ/π.
func TestWarpedStudentsMomentsMatchQuadrature(t *testing.T) {
	l := logLike
	l.Law = StudentT{3}
	for _, f := range []Latent{{3, 0.01, 0.002}, {5.5, 0.3, 0.1}, {1, 2, 0.5}} {
		const step = math.Pi / 4000
		var mean, square float64
		for angle := (step - math.Pi) / 2; angle < math.Pi/2; angle += step {
			share := 2 * math.Pow(math.Cos(angle), 2) / math.Pi * step
			noise := math.Sqrt(3*f.Noise) * math.Tan(angle)
			y := func(t float64) float64 { return l.curve.Undo(f.Mean + t*math.Sqrt(f.Variance) + noise) }
			mean += share * expect(0.1, y)
			square += share * expect(0.1, func(t float64) float64 { return y(t) * y(t) })
		}
		p := l.Observe(f)
		near(t, "mean", f, p.Mean, mean, 1e-3)
		near(t, "total variance", f, p.Variance+p.NoiseVariance, square-mean*mean, 1e-2)
	}
}

// With the function known, the bound is the density itself.
func TestStudentsBoundIsTightWhereItShouldBe(t *testing.T) {
	l := Likelihood{Law: StudentT{3}, Noise: 4}
	for _, f := range []Latent{{1, 0, 4}, {1, 3, 4}} {
		for _, y := range []float64{1, 4, -30, 1e9} {
			_, bound := StudentT{3}.Refine(l, l.Warp.Row(y, 0), f)
			exact := l.Observe(f).Distribution().LogDensity(y)
			if f.Variance == 0 {
				near(t, "the bound", f, bound, exact, 1e-6)
			} else if !(bound < exact+1e-6 && bound > exact-0.2) {
				t.Errorf("at %v the bound is %v, and the density %v", y, bound, exact)
			}
		}
	}
}

func TestCensoredMomentsMatchQuadrature(t *testing.T) {
	for _, warp := range []Warp{{}, {Center: 0, Width: 2}} {
		for _, limits := range []Range{NewRange(0, math.Inf(1)), NewRange(0, 5), NewRange(math.Inf(-1), 5)} {
			limits.Censors = true
			l := Likelihood{Law: Censored{}, Warp: warp, Range: limits}.Over([]float64{0, 5})
			unheld := Likelihood{Warp: warp}.Over([]float64{0, 5}).curve
			for _, f := range []Latent{{1, 1e-3, 1e-3}, {0.2, 1, 0.3}, {-1, 0.1, 0.2}, {4, 9, 0.5}} {
				sd := math.Sqrt(f.Variance + f.Noise)
				y := func(t float64) float64 { return limits.Hold(unheld.Undo(f.Mean + t*sd)) }
				p, mean := l.Observe(f), expect(2e-4, y)
				near(t, "mean", f, p.Mean, mean, 1e-6)
				near(t, "total variance", f, p.Variance+p.NoiseVariance, expect(2e-4, func(t float64) float64 { return math.Pow(y(t)-mean, 2) }), 1e-6)
				d := p.Distribution()
				low, high := d.Interval(0.95)
				near(t, "the lower bound", f, low, y(-1.959963984540054), 1e-9)
				near(t, "the upper bound", f, high, y(1.959963984540054), 1e-9)
				if limits.HasFloor {
					near(t, "the floor's probability", f, math.Exp(d.LogDensity(0)), math.Erfc(f.Mean/sd/math.Sqrt2)/2, 1e-9)
					near(t, "below the floor", f, d.CDF(-1e-9), 0, 0)
				}
			}
		}
	}
}
