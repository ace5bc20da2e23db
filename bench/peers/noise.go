package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/robust"
	"github.com/krige-go/krige/mat"
)

func init() { suites["noise"] = noise }

// noise scores the likelihoods. It has no peer: the true process, or the clean table, stands in.
func noise() {
	generatedNoise()
	if *tableFolder == "" {
		fmt.Fprintln(os.Stderr, "peers: the rest of noise needs -data")
		return
	}
	unevenSeries()
	outliers()
	trimming()
}

// learner is gpr.Fit or gpr.Search.
type learner func(context.Context, *mat.Dense, []float64, ...gpr.Option) (*gpr.Model, error)

// A sample is rows whose last number is the target.
type sample [][]float64

func (s sample) split() (x *mat.Dense, y []float64) {
	var inputs [][]float64
	for _, row := range s {
		inputs = append(inputs, row[:len(row)-1])
		y = append(y, row[len(row)-1])
	}
	return must(mat.FromRows(inputs)), y
}

func (s sample) learn(how learner, opts ...gpr.Option) (*gpr.Model, float64) {
	x, y := s.split()
	start := time.Now()
	return must(how(context.Background(), x, y, opts...)), time.Since(start).Seconds()
}

func (s sample) score(m *gpr.Model) gpr.Scores {
	x, y := s.split()
	return must(gpr.Score(must(m.Predict(x)), y))
}

// deviation returns the target's.
func (s sample) deviation() float64 {
	_, y := s.split()
	var mean, square float64
	for _, v := range y {
		mean += v / float64(len(y))
		square += v * v / float64(len(y))
	}
	return math.Sqrt(square - mean*mean)
}

// A scatter draws y about a function's value, given the first column, and returns its log density too.
type scatter func(random *rand.Rand, f, a float64) (y, logDensity float64)

func normalScatter(random *rand.Rand, f, sd float64) (y, logDensity float64) {
	z := random.NormFloat64()
	return f + sd*z, -z*z/2 - math.Log(sd*math.Sqrt(2*math.Pi))
}

func (draw scatter) rows(random *rand.Rand, n int) (s sample, logDensity float64) {
	for range n {
		a, b := random.Float64(), random.Float64()
		y, own := draw(random, math.Sin(6*a)+a*math.Cos(4*b), a)
		s = append(s, []float64{a, b, y})
		logDensity += own / float64(n)
	}
	return s, logDensity
}

func generatedNoise() {
	const seeds, rows, tests = 20, 400, 2000
	t := newTable("Generated noise: log density short of the true process's, and time over the Gaussian's",
		"Noise", "Search", "Its worst", "Gaussian Search", "Fit's time", "Search's time")
	for _, c := range []struct {
		name       string
		likelihood gpr.Likelihood
		draw       scatter
	}{
		{"even", gpr.Gaussian(), func(r *rand.Rand, f, _ float64) (float64, float64) { return normalScatter(r, f, 0.2) }},
		{"uneven", gpr.Heteroscedastic(), func(r *rand.Rand, f, a float64) (float64, float64) { return normalScatter(r, f, 0.02*math.Exp(4*a)) }},
		{"Student-t", gpr.StudentT(), func(r *rand.Rand, f, _ float64) (float64, float64) {
			z := r.NormFloat64() / math.Sqrt(r.ExpFloat64())
			return f + 0.1*z, -1.5*math.Log(2+z*z) - math.Log(0.1)
		}},
		{"Poisson", gpr.Counts(), func(r *rand.Rand, f, _ float64) (y, _ float64) {
			mean := math.Exp(f + 0.7)
			for wait := r.ExpFloat64(); wait < mean; wait += r.ExpFloat64() {
				y++
			}
			logFactorial, _ := math.Lgamma(y + 1)
			return y, y*math.Log(mean) - mean - logFactorial
		}},
		{"floored", gpr.Censored(0, math.Inf(1)), func(r *rand.Rand, f, _ float64) (float64, float64) {
			if y, logDensity := normalScatter(r, f, 0.2); y > 0 {
				return y, logDensity
			}
			return 0, math.Log(math.Erfc(f/0.2/math.Sqrt2) / 2)
		}},
	} {
		if !wanted("noise " + c.name) {
			continue
		}
		var gap, worst, plainGap float64
		var seconds [4]float64
		for seed := range uint64(seeds) {
			random := rand.New(rand.NewPCG(seed, 17))
			train, _ := c.draw.rows(random, rows)
			test, truth := c.draw.rows(random, tests)
			var models [4]*gpr.Model
			for i, opts := range [][]gpr.Option{{gpr.WithLikelihood(c.likelihood)}, nil, nil, {gpr.WithLikelihood(gpr.Gaussian())}} {
				var took float64
				models[i], took = train.learn([]learner{gpr.Fit, gpr.Search}[i/2], opts...)
				seconds[i] += took
			}
			short := truth - test.score(models[2]).LogDensity
			gap += short / seeds
			worst = max(worst, short)
			plainGap += (truth - test.score(models[3]).LogDensity) / seeds
		}
		t.row(c.name, fmt.Sprintf("%.3f", gap), fmt.Sprintf("%.3f", worst), fmt.Sprintf("%.3f", plainGap), times(seconds[0]/seconds[1]), times(seconds[2]/seconds[3]))
	}
}

func unevenSeries() {
	const folds = 10
	t := newTable("Search on uneven noise, in ten folds", "Table", "Negative log density, y standardised", "In the 95% interval: quiet part", "Noisy part")
	for name, noisyFrom := range map[string]float64{"mcycle": 14, "lidar": 555} {
		if !wanted("noise " + name) {
			continue
		}
		all := sample(readRows(filepath.Join(*tableFolder, name+".csv")))
		foldOf := rand.New(rand.NewPCG(1, 1)).Perm(len(all))
		if name == "mcycle" { // whose folds are published
			for i, row := range readRows(filepath.Join(*tableFolder, "mcycle.folds.csv")) {
				foldOf[i] = int(row[0])
			}
		}
		var density float64
		var covered, counts [2]float64
		for fold := range folds {
			var train sample
			var parts [2]sample
			for i, row := range all {
				switch {
				case foldOf[i]%folds != fold:
					train = append(train, row)
				case row[0] > noisyFrom:
					parts[1] = append(parts[1], row)
				default:
					parts[0] = append(parts[0], row)
				}
			}
			m, _ := train.learn(gpr.Search)
			for p, part := range parts {
				if n := float64(len(part)); n > 0 {
					scores := part.score(m)
					density += n * scores.LogDensity
					covered[p] += n * scores.Coverage
					counts[p] += n
				}
			}
		}
		t.row(name, fmt.Sprintf("%.3f", -density/(counts[0]+counts[1])-math.Log(all.deviation())), percent(covered[0]/counts[0]), percent(covered[1]/counts[1]))
	}
}

func readSample(name string) sample { return readRows(filepath.Join(*tableFolder, name+".csv")) }

// spoil returns some rows in a random order. The first 15% have noise of twice the target's
// deviation added, and sound are the rest.
func (s sample) spoil(random *rand.Rand) (all, sound sample) {
	wrong, sd := len(s)*15/100, 2*s.deviation()
	for k, i := range random.Perm(len(s)) {
		all = append(all, slices.Clone(s[i]))
		if k < wrong {
			all[k][len(s[i])-1] += sd * random.NormFloat64()
		}
	}
	return all, all[wrong:]
}

func outliers() {
	const draws = 3
	t := newTable("Search with 15% outliers: test RMSE over that of a Gaussian Search on the clean table",
		"Table", "That RMSE", "Clean", "With outliers", "With just those rows removed", "Gaussian, with outliers")
	for _, name := range []string{"airfoil", "concrete"} {
		if !wanted("noise " + name) {
			continue
		}
		train, test := readSample(name+".train"), readSample(name+".test")
		rmse := func(s sample, opts ...gpr.Option) float64 {
			m, _ := s.learn(gpr.Search, opts...)
			return test.score(m).RMSE
		}
		gaussian := gpr.WithLikelihood(gpr.Gaussian())
		base := rmse(train, gaussian)
		var with, without, plain float64
		for seed := range uint64(draws) {
			all, sound := train.spoil(rand.New(rand.NewPCG(seed, 17)))
			with += rmse(all) / draws
			without += rmse(sound, gaussian) / draws
			plain += rmse(all, gaussian) / draws
		}
		t.row(name, digits(base), digits(rmse(train)/base), digits(with/base), digits(without/base), digits(plain/base))
	}
}

func trimming() {
	const draws, rows = 4, 300
	t := newTable("robust.Fit on 300 rows: RMSE over Fit's, and the share in the 95% interval", "Table", "Clean", "Covered", "15% outliers", "Covered")
	for _, name := range []string{"airfoil", "concrete", "energy", "yacht", "wine_red"} {
		if !wanted("noise robust " + name) {
			continue
		}
		var ratios, covered [2][]float64
		for seed := range uint64(draws) {
			random := rand.New(rand.NewPCG(seed, 17))
			all := readSample(name + ".train")
			random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			clean := all[:min(rows, len(all))]
			test := slices.Concat(all[len(clean):], readSample(name+".test"))
			spoilt, _ := clean.spoil(random)
			for i, train := range []sample{clean, spoilt} {
				plain, _ := train.learn(gpr.Fit)
				x, y := train.split()
				scores := test.score(must(robust.Fit(context.Background(), x, y)).Model())
				ratios[i] = append(ratios[i], scores.RMSE/test.score(plain).RMSE)
				covered[i] = append(covered[i], scores.Coverage)
			}
		}
		span := func(v []float64, format func(float64) string) string {
			return format(slices.Min(v)) + " to " + format(slices.Max(v))
		}
		t.row(name, span(ratios[0], digits), span(covered[0], percent), span(ratios[1], digits), span(covered[1], percent))
	}
}
