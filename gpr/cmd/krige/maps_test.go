package main

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// modelAt returns one with two named inputs, and sites that are given end to end.
func modelAt(first, second string, sites ...float64) *model {
	n := len(sites) / 2
	about := metadata{Schema: table.Plain(2, 1)}
	about.Inputs[0].Name, about.Inputs[1].Name = first, second
	return must(newModel(must(gpr.New(mat.FromSlice(n, 2, sites), make([]float64, n), kernel.Matern12(1), 1)), about, nil))
}

func TestAMapKeepsItsProportions(t *testing.T) {
	for _, c := range []struct {
		m      *model
		across string
		shape  float64
	}{
		{modelAt("a", "b", 0, 0, 200, 100), "a", 0.5},
		{modelAt("northing", "easting", 0, 0, 200, 100), "easting", 2},
		{modelAt("x", "y", 0, 0, 1000, 100), "x", 1.0 / 3}, // with more around the sites
		{modelAt("lat", "lon", 55, 175, 65, -175), "lon", 2},
		{modelAt("lon", "lat", 355, -5, 5, 5), "lon", 1},
		{modelAt("pressure", "ph", 900, 6, 1100, 8), "pressure", 0},
	} {
		if f := c.m.frame(c.m.plane()); f.X.Name != c.across || !(math.Abs(f.Shape-c.shape) < 1e-9) {
			t.Errorf("%v: got %+v", c.m.Names(), f)
		}
	}
}

func TestAMapShowsTheSitesAndNothingFarFromThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var sites []float64
	for range 300 { // below the diagonal
		a, b := rng.Float64(), rng.Float64()
		sites = append(sites, max(a, b), min(a, b))
	}
	m := modelAt("x", "y", sites...)
	p := m.plane()
	f := m.frame(p)
	shown, inside := f.Among(p.xs, p.ys), 0
	for _, cell := range shown {
		x, y := f.Center(cell)
		if y > x+0.07 {
			t.Fatalf("(%v, %v) is shown", x, y)
		} else if 0 < y && y < x && x < 1 {
			inside++
		}
	}
	if area := float64(inside) * f.X.Span() * f.Y.Span() / float64(f.Columns*f.Rows); !(area > 0.47) {
		t.Errorf("it shows an area of %v, of 0.5", area)
	}
}

func TestTheVariogramOfARowOfSitesHasItsClosedForm(t *testing.T) {
	x, y := mat.New(11, 2), make([]float64, 11)
	for i := range y {
		x.Set(i, 1, float64(i))
		y[i] = 3 * float64(i)
	}
	m := must(gpr.New(x, y, kernel.Matern12(100, 2), 0.25))
	v := newVariogram(must(newPrior(m, x, y)), x)
	if !slices.Equal(v.distances, []float64{1, 2, 3}) || !slices.Equal(v.observed, []float64{4.5, 18, 40.5}) {
		t.Fatalf("got %+v", v)
	}
	for i, d := range v.distances {
		if want := 0.25 + 1 - math.Exp(-d/2); !(math.Abs(v.expected[i]-want) < 1e-12) {
			t.Errorf("at %v: got %v, want %v", d, v.expected[i], want)
		}
	}
}

// Over many lengths of a field, a model of the right kind expects the variogram that it has.
func TestTheVariogramsShareAScaleUnderAnyLikelihood(t *testing.T) {
	const n = 150
	rng := rand.New(rand.NewPCG(3, 4))
	poisson := func(mean float64) (count float64) {
		for wait := rng.ExpFloat64(); wait < mean; wait += rng.ExpFloat64() {
			count++
		}
		return count
	}
	for _, c := range []struct {
		learn   func(context.Context, *mat.Dense, []float64, ...gpr.Option) (*gpr.Model, error)
		law     gpr.Likelihood
		observe func(f float64) float64
	}{
		{gpr.Search, gpr.Gaussian(), func(f float64) float64 { return 100 * math.Exp(2*f+0.3*rng.NormFloat64()) }}, // which finds a warp
		{gpr.Fit, gpr.Censored(0, math.Inf(1)), func(f float64) float64 { return max(0, 10*f-2+rng.NormFloat64()) }},
		{gpr.Fit, gpr.StudentT(), func(f float64) float64 { return 10*f + 5*rng.NormFloat64() }},
		{gpr.Fit, gpr.Counts(), func(f float64) float64 { return poisson(math.Exp(2 + f/2)) }},
	} {
		x, y, f := mat.New(n, 1), make([]float64, n), 0.0
		for i := range y {
			f = 0.6*f + 0.8*rng.NormFloat64()
			x.Set(i, 0, float64(i))
			y[i] = c.observe(f)
		}
		m := must(c.learn(context.Background(), x, y, gpr.WithKernel(kernel.Matern12()), gpr.WithLikelihood(c.law)))
		v := newVariogram(must(newPrior(m, x, y)), x)
		for i, want := range v.observed {
			if ratio := v.expected[i] / want; !(0.5 < ratio && ratio < 2) {
				t.Errorf("%v\nat %v it expects %v, of %v", m, v.distances[i], v.expected[i], want)
			}
		}
	}
}

func TestAMapIsDrawnAcrossTheDateLine(t *testing.T) {
	s := newShell(t)
	s.run(0, "fit - -search=false -plot p.svg", dateline("train"))
	s.contains(s.words("p.svg"), "z by longitude and latitude", "175\n180\n-175\n", "distance in km", "nugget of 0.002")
	for _, few := range []string{"x,y,z\n1,2,3\n2,4,5\n", "lat,lon,z\n90,2,3\n90,2,4\n90,2,6\n"} {
		s.run(0, "fit - -inputs 1,2 -search=false -plot p.svg", few)
		s.contains(s.words("p.svg"), "semivariance of z")
	}
}
