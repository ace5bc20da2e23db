package functional_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/functional"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var background = context.Background()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tol float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tol) {
		t.Errorf("%s: got %v, want %v ± %.3g", what, got, want, tol)
	}
}

func times(samples int) (t []float64) {
	for i := range samples {
		t = append(t, float64(i)/float64(samples-1))
	}
	return t
}

// runs returns y = x₁ + 2x₂ + 4 mean(t·f₁) + mean(f₂), for curves of 10 and 22
// samples that are uniform noise, and so the hardest to compress.
func runs(seed uint64, n int) (functional.Inputs, []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	in, y := functional.Inputs{Scalars: mat.New(n, 2), Curves: make([]functional.Curves, 2)}, make([]float64, n)
	for i := range y {
		in.Scalars.Row(i)[0], in.Scalars.Row(i)[1] = rng.Float64(), rng.Float64()
		y[i] = in.Scalars.At(i, 0) + 2*in.Scalars.At(i, 1)
		for f, samples := range []int{10, 22} {
			curve := times(samples)
			for s, t := range curve {
				curve[s] = rng.Float64()
				y[i] += []float64{4 * t, 1}[f] * curve[s] / float64(samples)
			}
			in.Curves[f] = append(in.Curves[f], curve)
		}
	}
	return in, y
}

// q2 returns the share of y's variance that the predictions explain.
func q2(predictions []gpr.Prediction, y []float64) float64 {
	var sum, squares, errs float64
	for i, v := range y {
		sum, squares, errs = sum+v, squares+v*v, errs+(v-predictions[i].Mean)*(v-predictions[i].Mean)
	}
	return 1 - errs/(squares-sum*sum/float64(len(y)))
}

func TestPredictsTheTestFunction(t *testing.T) {
	in, y := runs(1, 60)
	test, truth := runs(2, 300)
	splines := []functional.Basis{must(functional.BSplines(times(10), 4)), must(functional.BSplines(times(22), 4))}
	for name, m := range map[string]*functional.Model{
		"default":                must(functional.Fit(background, in, y)),
		"B-splines":              must(functional.FitOn(background, splines, in, y)),
		"a length a coefficient": must(functional.FitOn(background, splines, in, y, gpr.WithKernel(kernel.Matern52()))),
	} {
		score := q2(must(m.Predict(test)), truth)
		if t.Logf("%s: Q² = %.6f with %d parameters", name, score, len(m.Regression.Params())); !(score > 0.99) {
			t.Errorf("%s: Q² is %v", name, score)
		}
	}
}

func TestFullBasisEqualsThePlainModel(t *testing.T) {
	all, y := runs(1, 40)
	in, k := functional.Inputs{Curves: all.Curves[:1]}, kernel.Matern52(2)
	uneven := []float64{0, 1, 2, 3, 50, 51, 60, 300, 301, 1000}
	plain := must(gpr.New(must(mat.FromRows(in.Curves[0][:30])), y[:30], k, 0.01))
	want := must(plain.Predict(must(mat.FromRows(in.Curves[0]))))
	for _, b := range []functional.Basis{must(functional.BSplines(times(10), 10)), must(functional.BSplines(uneven, 10)), must(functional.PrincipalComponents(background, in.Curves[0][:30], 10))} {
		bases := []functional.Basis{b}
		m := functional.Model{Regression: must(gpr.New(must(functional.Project(bases, in)).View(0, 0, 30, 10), y[:30], k, 0.01)), Bases: bases}
		near(t, "likelihood", m.Regression.LogLikelihood(), plain.LogLikelihood(), 1e-8)
		for i, p := range must(m.Predict(in)) {
			near(t, "mean", p.Mean, want[i].Mean, 1e-9)
			near(t, "variance", p.Variance, want[i].Variance, 1e-9)
		}
	}
}

// kept returns the share of a curve's squared distance from the center that b keeps.
func kept(b functional.Basis, curve []float64) float64 {
	var whole, part float64
	for t, v := range curve {
		whole += (v - b.Center[t]) * (v - b.Center[t])
	}
	for _, a := range must(functional.Project([]functional.Basis{b}, functional.Inputs{Curves: []functional.Curves{{curve}}})).Row(0) {
		part += a * a
	}
	return part / whole
}

func TestBSplinesHoldPolynomials(t *testing.T) {
	stamps := times(33)
	for i, v := range stamps {
		stamps[i] = 1.7e9 + 1024*v*v
	}
	for size := 1; size <= 33; size++ {
		curve := times(33)
		for i, v := range curve {
			curve[i] = math.Pow(v*v-0.3, float64(min(size-1, 3)))
		}
		near(t, fmt.Sprint(size, " splines"), kept(must(functional.BSplines(stamps, size)), curve), 1, 1e-12)
	}
}

func TestComponentsFindTheSpanOfLongCurves(t *testing.T) {
	curves := make(functional.Curves, 12)
	for i := range curves {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / 12)
		for s := range 5000 {
			phase := 2 * math.Pi * float64(s) / 5000
			curves[i] = append(curves[i], 1e6+3*cos*math.Sin(phase)+sin*math.Cos(phase))
		}
	}
	for _, size := range []int{0, 2, 9} {
		b := must(functional.PrincipalComponents(background, curves, size))
		near(t, "components", float64(len(b.Vectors)), 2, 0)
		near(t, "share kept", kept(b, curves[1]), 1, 1e-9)
	}
	first := must(functional.PrincipalComponents(background, curves, 1))
	near(t, "share on the first", kept(first, curves[1]), 9*0.75/(9*0.75+0.25), 1e-9)
}

func TestUnitsAndIdenticalCurvesChangeNothing(t *testing.T) {
	in, y := runs(1, 30)
	want := must(must(functional.Fit(background, in, y)).Predict(in))
	in.Curves = append(in.Curves, nil)
	for _, curve := range in.Curves[0] {
		for s := range curve {
			curve[s] = 1e9 + 1e6*curve[s]
		}
		in.Curves[2] = append(in.Curves[2], []float64{0.1, 0.2})
	}
	for i, p := range must(must(functional.Fit(background, in, y)).Predict(in)) {
		near(t, "mean", p.Mean, want[i].Mean, 1e-3)
	}
}

func TestBadInputIsNamed(t *testing.T) {
	fit := func(change func(in *functional.Inputs)) error {
		in, y := runs(1, 5)
		change(&in)
		_, err := functional.Fit(background, in, y)
		return err
	}
	basis := func(_ functional.Basis, err error) error { return err }
	in, y := runs(1, 5)
	_, empty := functional.FitOn(background, make([]functional.Basis, 2), in, y)
	for want, err := range map[string]error{
		"curve 3 has 21 samples, not 22, in input 1": fit(func(in *functional.Inputs) { in.Curves[1][3] = in.Curves[1][3][1:] }),
		"sample 4 of curve 2 is NaN, in input 0":     fit(func(in *functional.Inputs) { in.Curves[0][2][4] = math.NaN() }),
		"input 1 has 4 curves, but there are 5 rows": fit(func(in *functional.Inputs) { in.Curves[1] = in.Curves[1][1:] }),
		"x[1][0] is +Inf":                     fit(func(in *functional.Inputs) { in.Scalars.Set(1, 0, math.Inf(1)) }),
		"0 functional inputs":                 fit(func(in *functional.Inputs) { in.Curves = nil }),
		"no curves":                           fit(func(in *functional.Inputs) { in.Curves[0] = nil }),
		"basis has no vectors":                empty,
		"11 B-splines do not suit 10 samples": basis(functional.BSplines(times(10), 11)),
		"times[10] is 0":                      basis(functional.BSplines(slices.Concat(times(10), times(10)), 4)),
		"-1 components":                       basis(functional.PrincipalComponents(background, in.Curves[0], -1)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(background)
	cancel()
	if _, err := functional.Fit(ctx, in, y); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v after cancelling", err)
	}
}

func Example() {
	// The input is a day's hourly rain, and the target is the day's total.
	shower := func(peak, size float64) (rain []float64, total float64) {
		for hour := range 24 {
			rain = append(rain, size*math.Exp(-math.Pow((float64(hour)-peak)/4, 2)))
			total += rain[hour]
		}
		return rain, total
	}
	var days functional.Curves
	var totals []float64
	for i := range 40 {
		rain, total := shower(6+float64(i%8)*1.5, 1+float64(i/8))
		days, totals = append(days, rain), append(totals, total)
	}
	m, err := functional.Fit(context.Background(), functional.Inputs{Curves: []functional.Curves{days}}, totals)
	if err != nil {
		panic(err)
	}
	rain, total := shower(11, 2.4)
	p, err := m.Predict(functional.Inputs{Curves: []functional.Curves{{rain}}})
	if err != nil {
		panic(err)
	}
	fmt.Printf("predicted %.0f, true %.0f\n", p[0].Mean, total)
	// Output: predicted 17, true 17
}
