package bayesopt

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var mixed = space{Real("a", 0, 1), LogInteger("b", 1, 90), Categorical("few", 3), Categorical("many", 40), Log("c", 1, 9)}

func succeed[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*(1+math.Abs(want))) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func drawPoint(random *rand.Rand) []float64 {
	u := make([]float64, len(mixed))
	for i := range u {
		u[i] = random.Float64()
	}
	mixed.snap(u)
	return u
}

// noisySurrogate models 30 random trials in the mixed space.
func noisySurrogate(objectives int, limits ...float64) *surrogate {
	random := rand.New(rand.NewPCG(1, 2))
	o := succeed(New(mixed, WithObjectives(objectives), WithConstraints(limits...)))
	for range 30 {
		u := drawPoint(random)
		values := make([]float64, o.outcomes())
		for k := range values {
			values[k] = math.Exp(math.Sin(3*u[0]+2*float64(k))+u[1]*u[4]) + u[2] + random.NormFloat64()/5
		}
		succeed(0, o.Tell(mixed.decode(u), values[0], nil, values[1:]...))
	}
	return succeed(o.newSurrogate(context.Background(), o.Trials()))
}

// checkGradient compares a gradient with central differences, in the chosen coordinates.
func checkGradient(t *testing.T, f func(x, grad []float64) float64, x []float64, chosen []int) {
	t.Helper()
	const step = 1e-4
	grad, unused := make([]float64, len(x)), make([]float64, len(x))
	f(x, grad)
	for _, i := range chosen {
		above, below := slices.Clone(x), slices.Clone(x)
		above[i] += step
		below[i] -= step
		near(t, "a derivative", grad[i], (f(above, unused)-f(below, unused))/(2*step), 1e-5)
	}
}

func TestEvidenceHasTheGradientOfItsValue(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, p := range noisySurrogate(1, 2).processes {
		e := newEvidence(p, false, 1)
		h := make(hyperparameters, len(e.priors))
		for i, prior := range e.priors {
			h[i] = prior.mode + random.NormFloat64()
		}
		h[warpOf(1)] = 0 // where the series serves
		checkGradient(t, func(h, grad []float64) float64 {
			return succeed(e.evaluate(context.Background(), h, grad))
		}, h, indices(len(h)))
	}
}

func TestAcquisitionHasTheGradientOfItsScore(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, s := range []*surrogate{noisySurrogate(1), noisySurrogate(2, 3), noisySurrogate(3), noisySurrogate(1, -5)} {
		a := newAcquisition(s.processes, paretoFront(s.contenders()), s.objectives)
		for range 5 {
			u := drawPoint(random)
			checkGradient(t, a.scoreAt, u, []int{0, 1, 4})
			alone := a.scoreAt(u, make([]float64, len(u)))
			near(t, "the score in a batch", succeed(a.scores(context.Background(), [][]float64{u}))[0], alone, 1e-8)
		}
	}
}

func TestAProcessIsTheTextbookPosterior(t *testing.T) {
	const incumbent = 7
	p := noisySurrogate(1).processes[0]
	points := [][]float64{drawPoint(rand.New(rand.NewPCG(7, 8))), p.points[incumbent]}
	at := p.newFeatures(len(points))
	p.embed(at, points...)
	model := succeed(gpr.New(p.rows.all, p.targets, kernel.Scale(p.signal, p.kernel), p.noise))
	means, covariance := succeed(model.Mean(nil, at.all)), succeed(model.Covariance(at.all))
	for i, b := range succeed(p.beliefs(context.Background(), points, p.sharing(incumbent))) {
		near(t, "the mean", b.mean, p.offset+means[i], 1e-9)
		near(t, "the variance", b.variance, covariance.At(i, i), 1e-9)
		near(t, "the covariance", b.shared, covariance.At(i, 1), 1e-9)
	}
	near(t, "the fitted value", p.fitted(incumbent), p.offset+means[1], 1e-9)
}

func TestWarpsAreThoseOfPackageKernel(t *testing.T) {
	for _, warp := range []float64{-3, 0, 1e-6, 2} {
		f := newFeatureMap(space{Real("a", 0, 1)})
		f.set(hyperparameters{firstInput: 0, firstInput + 1: warp})
		at := f.newFeatures(2)
		f.embed(at, []float64{0.1}, []float64{0.8})
		want := kernel.Warp(kernel.Matern52(1), math.Exp(warp)).Eval([]float64{0.1}, []float64{0.8})
		near(t, "the kernel", kernel.Matrix(mat.New(2, 2), kernel.Matern52(1), at.scaled, at.scaled).At(0, 1), want, 1e-10)
	}
}

func TestAScaleGivesBackEveryValue(t *testing.T) {
	values := []float64{3, -2, 1e300, 0.5, 3, -40, 1}
	s := newScale(values, 1)
	for _, logWidth := range []float64{-9, 0, 9} {
		s.setWidth(logWidth)
		for i, target := range s.signed(s.heights) {
			near(t, "the value", s.value(target), values[i], 1e-12)
		}
	}
}

func TestEveryWholeNumberOwnsACell(t *testing.T) {
	const top = min(math.MaxInt, int64(largestWhole))
	for _, d := range []Dimension{Integer("a", -3, 9), LogInteger("b", 1, 300), Integer("c", int(top-5), int(top)), LogInteger("d", int(top-5), int(top))} {
		for v := d.low; v <= d.high; v++ {
			near(t, d.name, d.decode(d.encode(v)), v, 0)
		}
	}
	near(t, "the middle of a log scale", LogInteger("e", 1, 200).decode(0.5), 10, 0) // √(0.5·200.5)
}
