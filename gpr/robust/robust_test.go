package robust_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/robust"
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

// neal is the test function of Li, Li and Shao.
func neal(x float64) float64 { return 0.3 + 0.4*x + 0.5*math.Sin(2.7*x) + 1.1/(1+x*x) }

// sample returns f on [-3, 3], with noise whose deviation depends on the row.
func sample(seed uint64, n int, f func(float64) float64, sd func(row int) float64) (*mat.Dense, []float64) {
	random, x, y := rand.New(rand.NewPCG(seed, 3)), make([]float64, n), make([]float64, n)
	for i := range n {
		x[i] = 6*random.Float64() - 3
		y[i] = f(x[i]) + sd(i)*random.NormFloat64()
	}
	return mat.Column(x), y
}

func clean(int) float64 { return 0.1 }

// compare returns the robust fit's RMSE over the plain one's, and the share of
// new observations in its 95% intervals, over several sets of data.
func compare(t *testing.T, sd func(row int) float64) (ratio, coverage float64) {
	if testing.Short() {
		t.Skip("makes about a hundred fits")
	}
	const sets, points = 6, 500
	var plainSquares, squares float64
	for seed := range uint64(sets) {
		x, y := sample(seed, 200, neal, sd)
		at, observed := sample(100+seed, points, neal, clean)
		plain := must(must(gpr.Fit(background, x, y)).Predict(at))
		for i, p := range must(must(robust.Fit(background, x, y)).Predict(at)) {
			truth := neal(at.At(i, 0))
			squares, plainSquares = squares+math.Pow(p.Mean-truth, 2), plainSquares+math.Pow(plain[i].Mean-truth, 2)
			if low, high := p.Interval(0.95); low < observed[i] && observed[i] < high {
				coverage += 1.0 / (sets * points)
			}
		}
	}
	ratio = math.Sqrt(squares / plainSquares)
	t.Logf("%.2f of the plain RMSE, coverage %.3f", ratio, coverage)
	return ratio, coverage
}

func TestOutliersCostLessThanHalfOfAPlainFitsError(t *testing.T) {
	ratio, coverage := compare(t, func(row int) float64 { return []float64{1, 0.1}[min(row/30, 1)] })
	if !(ratio < 0.5 && math.Abs(coverage-0.95) < 0.025) {
		t.Error("the error or the coverage is off")
	}
}

func TestCleanDataLosesLittle(t *testing.T) {
	if ratio, coverage := compare(t, clean); !(ratio < 1.1 && math.Abs(coverage-0.95) < 0.025) {
		t.Error("the error or the coverage is off")
	}
}

func TestWrongRowsAreNamedAndLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		wrong int
		spoil func(y float64) float64
	}{
		"one slip":        {1, func(y float64) float64 { return y + 1 }},
		"a shifted third": {33, func(y float64) float64 { return y + 3 }},
		"sentinels":       {25, func(float64) float64 { return -9.99e9 }},
	} {
		x, y := sample(1, 100, neal, clean)
		var want []int
		for i := 100 - c.wrong; i < 100; i++ {
			y[i], want = c.spoil(y[i]), append(want, i)
		}
		m := must(robust.Fit(background, x, y))
		got := m.Outliers()
		if extra := len(got) - c.wrong; extra < 0 || extra > c.wrong/5 || !slices.Equal(got[extra:], want) {
			t.Errorf("%s: set aside %v, want the last %d rows", name, got, c.wrong)
		}
		if rows, _ := m.Model().Dims(); rows != 100-len(got) {
			t.Errorf("%s: the model has %d rows, with %d set aside", name, rows, len(got))
		}
	}
}

func TestFeaturesOfTheFunctionAreNotOutliers(t *testing.T) {
	for name, c := range map[string]struct {
		f  func(float64) float64
		sd float64
	}{
		"a narrow peak":         {func(x float64) float64 { return 3 * math.Exp(-20*x*x) }, 0.05},
		"mostly flat and exact": {func(x float64) float64 { return max(x-1, 0) }, 0},
		"constant":              {func(float64) float64 { return 0.1 }, 0},
	} {
		x, y := sample(2, 100, c.f, func(int) float64 { return c.sd })
		m := must(robust.Fit(background, x, y))
		for i, p := range must(m.Predict(x)) {
			if want := c.f(x.At(i, 0)); !(math.Abs(p.Mean-want) < 0.2) {
				t.Fatalf("%s: got %v, want %v, with %v set aside", name, p, want, m.Outliers())
			}
		}
	}
}

func TestPointNoiseFollowsItsRows(t *testing.T) {
	sd := func(row int) float64 { return []float64{0.05, 0.05, 1}[row%3] }
	x, y := sample(3, 90, neal, sd)
	noise := make([]float64, len(y))
	for i := range noise {
		noise[i] = sd(i) * sd(i)
	}
	y[0] += 2 // too far for this row, and not for one in three
	m := must(robust.Fit(background, x, y, gpr.WithPointNoise(noise), gpr.WithNoiseVariance(0)))
	if got := m.Outliers(); !slices.Equal(got, []int{0}) {
		t.Fatalf("set aside %v, want row 0", got)
	}
	want := must(gpr.Fit(background, x.View(1, 0, 89, 1), y[1:], gpr.WithPointNoise(noise[1:]), gpr.WithNoiseVariance(0)))
	if got := m.Model().LogLikelihood(); got != want.LogLikelihood() {
		t.Errorf("the likelihood is %v, want %v", got, want.LogLikelihood())
	}
}

func TestOptionsReachTheModel(t *testing.T) {
	x, y := sample(4, 80, neal, clean)
	y[7] = 50
	m := must(robust.Fit(background, x, y, gpr.WithKernel(kernel.RBF()), gpr.WithMean(gpr.LinearMean())))
	if text := must(kernel.Text(m.Model().Kernel())); !strings.Contains(text, "rbf") || !slices.Equal(m.Outliers(), []int{7}) {
		t.Errorf("kernel %s, outliers %v", text, m.Outliers())
	}
}

func TestEverySolverFindsTheSameRows(t *testing.T) {
	x, y := sample(4, 60, neal, clean)
	y[7], y[40] = 50, -4
	for _, solver := range []gpr.Solver{gpr.StateSpace(), gpr.Sparse(20)} {
		m := must(robust.Fit(background, x, y, gpr.WithSolver(solver)))
		if !slices.Equal(m.Outliers(), []int{7, 40}) {
			t.Errorf("%s: set aside %v", m.Model().Report().Solver, m.Outliers())
		}
	}
}

func TestAFewRowsAreAllKept(t *testing.T) {
	for n := 1; n <= 6; n++ {
		x, y := sample(5, n, func(x float64) float64 { return x }, clean)
		if got := must(robust.Fit(background, x, y)).Outliers(); got != nil {
			t.Errorf("%d rows: set aside %v", n, got)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	x, y := sample(6, 20, neal, clean)
	fit := func(x *mat.Dense, y []float64, opts ...gpr.Option) error {
		_, err := robust.Fit(background, x, y, opts...)
		return err
	}
	for want, err := range map[string]error{
		"x is nil":                       fit(nil, y),
		"y has 19 values":                fit(x, y[1:]),
		"y[19] is NaN":                   fit(x, append(y[:19:19], math.NaN())),
		"WithPointNoise has 1 variances": fit(x, y, gpr.WithPointNoise([]float64{1})),
		"robust.Fit: WithNamedKernel does not apply": fit(x, y, gpr.WithNamedKernel("mine", kernel.RBF())),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(background)
	cancel()
	if _, err := robust.Fit(ctx, x, y); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v after cancelling", err)
	}
}

func TestHardRowsOfACleanTableAreKept(t *testing.T) {
	for name, observe := range map[string]func(x, noise float64) float64{
		"rounded grades": func(x, noise float64) float64 { return math.Round(5.5 + 0.2*x + 0.6*noise) },
		"uneven noise":   func(x, noise float64) float64 { return neal(x) + 0.1*math.Exp(x/3)*noise },
	} {
		draw := func(seed uint64, rows int) (*mat.Dense, []float64) {
			x, y := sample(seed, rows, func(float64) float64 { return 0 }, func(int) float64 { return 1 })
			for i, noise := range y {
				y[i] = observe(x.At(i, 0), noise)
			}
			return x, y
		}
		x, y := draw(5, 200)
		at, observed := draw(6, 1000)
		m := must(robust.Fit(background, x, y))
		if scores := must(gpr.Score(must(m.Predict(at)), observed)); len(m.Outliers()) > 1 || !(scores.Coverage > 0.92) {
			t.Errorf("%s: set aside %v, and scored %+v", name, m.Outliers(), scores)
		}
	}
}
