package latent

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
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

func flat(a *mat.Dense) []float64 {
	data, _ := a.Clone().Data()
	return data
}

// scales are the units of arc's columns. The last column is constant.
var scales = []float64{1, 300, 0.01, 5, 0}

// arc returns rows along a curve that no straight line summarises, in order, with
// noise of a hundredth of each column's scale.
func arc(seed uint64, rows int, offset float64) *mat.Dense {
	random, table := rand.New(rand.NewPCG(seed, 0)), mat.New(rows, len(scales))
	for i := range rows {
		s := 2*(float64(i)+offset)/float64(rows) - 1
		for j, v := range []float64{s, math.Sin(1.5 * s), math.Cos(2 * s), s * s * s, 0} {
			table.Set(i, j, 7+scales[j]*(v+0.01*random.NormFloat64()))
		}
	}
	return table
}

var fitted = sync.OnceValue(func() *Model { return must(Fit(background, arc(1, 30, 0), 1)) })

func TestACurveIsUnrolledInOrder(t *testing.T) {
	points := flat(fitted().Points())
	if points[0] > points[1] {
		slices.Reverse(points)
	}
	if !slices.IsSorted(points) {
		t.Errorf("the points are out of order: %v", points)
	}
}

func TestNewRowsComeBackFromTheirPoints(t *testing.T) {
	rows := arc(2, 30, 0.5).View(0, 0, 29, len(scales)) // midway between those of the table
	placed, points := must(fitted().Place(background, rows)), fitted().Points()
	back := must(fitted().Reconstruct(placed))
	for i := range 29 {
		if z := placed.At(i, 0); !((z-points.At(i, 0))*(z-points.At(i+1, 0)) < 0) {
			t.Errorf("row %d is at %v, not between its neighbours", i, z)
		}
		for j, scale := range scales {
			near(t, "a reconstruction", back.At(i, j), rows.At(i, j), 0.04*scale)
		}
	}
}

func TestColumnsAreRegressionsThatAgreeAndSave(t *testing.T) {
	m, at := fitted(), mat.Column([]float64{0.1, -0.2})
	back, sum := must(m.Reconstruct(at)), 0.0
	for j, scale := range scales[:4] {
		var file bytes.Buffer
		if err := must(m.Column(j)).Save(&file); err != nil {
			t.Fatal(err)
		}
		column := must(gpr.Load(&file))
		sum += column.LogLikelihood()
		for i, p := range must(column.Predict(at)) {
			near(t, "a column's mean", p.Mean, back.At(i, j), 1e-6*scale)
		}
	}
	near(t, "the likelihood", m.LogLikelihood(), sum, 1e-5)
	restored := must(New(arc(1, 30, 0), m.Points(), m.Kernel(), m.NoiseVariance()))
	if !slices.Equal(flat(must(restored.Reconstruct(at))), flat(back)) {
		t.Error("New does not restore the model")
	}
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	const n, h = 19, 1e-5
	table, random := arc(3, n, 0), rand.New(rand.NewPCG(3, 1))
	k := must(kernel.Parse("1*matern52(1, 1) + 1*linear()")).(kernel.Tunable)
	build := func(v []float64) *Model { // four logs of parameters, the log noise, the points
		values := []float64{math.Exp(v[0]), math.Exp(v[1]), math.Exp(v[2]), math.Exp(v[3])}
		return must(New(table, mat.FromSlice(n, 2, v[5:]), k.WithParams(values), math.Exp(v[4])))
	}
	v := make([]float64, 5+2*n)
	for i := range v {
		v[i] = random.NormFloat64()
	}
	compare := func(what string, grad, at []float64, f func([]float64) float64) {
		if len(grad) != len(at) {
			t.Fatalf("%s has %d derivatives, want %d", what, len(grad), len(at))
		}
		for i := range at {
			up, down := slices.Clone(at), slices.Clone(at)
			up[i], down[i] = at[i]+h, at[i]-h
			near(t, what, grad[i], (f(up)-f(down))/(2*h), 1e-6)
		}
	}
	m := build(v)
	e := must(m.evaluate(background))
	compare("the likelihood", append(e.ByParam, e.ByExtras...), v, func(v []float64) float64 { return build(v).LogLikelihood() })
	grad, z, y := make([]float64, 2), []float64{0.3, -0.4}, []float64{1, -1, 0.5, 0}
	m.surprise(grad, z, y)
	compare("a placement", grad, z, func(z []float64) float64 { return m.surprise(make([]float64, 2), z, y) })
}

func TestUnitsDoNotMatter(t *testing.T) {
	table := arc(1, 30, 0)
	for i := range 30 {
		table.Row(i)[0] = 1e9 - 1e6*table.At(i, 0)
		table.Row(i)[2] *= 1e-9
	}
	m, want := must(Fit(background, table, 1)), flat(fitted().Points())
	near(t, "the noise", m.NoiseVariance()/fitted().NoiseVariance(), 1, 0.1)
	for i, z := range flat(m.Points()) {
		near(t, "a point", z, want[i], 0.05*(slices.Max(want)-slices.Min(want)))
	}
}

func TestWideAndTallTablesStartFromTheSameComponents(t *testing.T) {
	// Two orthogonal patterns of variance 3 and 2. Repeating the columns changes no score.
	a, b := []float64{3, -1, -1, -1}, []float64{0, 2, -1, -1}
	tall := [][]float64{a, b}
	for _, columns := range [][][]float64{tall, slices.Repeat(tall, 3)} {
		scores := must((&table{targets: columns}).principalScores(context.Background(), 2))
		for i := range a {
			near(t, "the first score", scores.At(i, 0), a[i]/math.Sqrt(3), 1e-12)
			near(t, "the second score", scores.At(i, 1), b[i]/math.Sqrt(3), 1e-12)
		}
	}
}

func TestDegenerateTablesAreReconstructed(t *testing.T) {
	for name, rows := range map[string][][]float64{
		"two rows":   {{0, 1}, {1, 3}},
		"repeats":    {{0, 1}, {0, 1}, {1, 3}, {1, 3}, {2, 2}, {2, 2}},
		"exact line": {{0, 0, 0}, {1, 2, 3}, {2, 4, 6}, {3, 6, 9}, {4, 8, 12}},
	} {
		table := must(mat.FromRows(rows))
		m := must(Fit(background, table, min(2, len(rows)-1)))
		back := flat(must(m.Reconstruct(m.Points())))
		for i, v := range flat(table) {
			tolerance := 0.01
			if len(rows) == 2 { // these could as well be noise
				tolerance = 1
			}
			near(t, name, back[i], v, tolerance)
		}
	}
}

func TestBadInputIsNamed(t *testing.T) {
	table, spoilt, m := arc(1, 30, 0), arc(1, 30, 0), fitted()
	spoilt.Set(4, 2, math.NaN())
	fit := func(table *mat.Dense, dimensions int, opts ...gpr.Option) error {
		_, err := Fit(background, table, dimensions, opts...)
		return err
	}
	failure := func(_ *mat.Dense, err error) error { return err }
	_, constant := m.Column(4)
	_, missing := m.Column(5)
	_, short := New(table, mat.New(3, 1), kernel.RBF(), 1)
	_, silent := New(table, m.Points(), kernel.RBF(), 0)
	for want, err := range map[string]error{
		"table is nil":                fit(nil, 1),
		"table[4][2] is NaN":          fit(spoilt, 1),
		"table is empty":              fit(mat.New(0, 3), 1),
		"rows are the same":           fit(mat.New(5, 3), 1),
		"in 0 dimensions":             fit(table, 0),
		"allow 1 to 4":                fit(table, 5),
		"column 0 varies by":          fit(mat.Column([]float64{0, 1e200}), 1),
		"WithMemoryLimit":             fit(arc(1, 20000, 0), 2),
		"WithSolver does not apply":   fit(table, 1, gpr.WithSolver(gpr.Dense())),
		"rows[4][2] is NaN":           failure(m.Place(background, spoilt)),
		"rows has 2 columns":          failure(m.Place(background, mat.New(1, 2))),
		"rows[0] is too far":          failure(m.Place(background, mat.FromSlice(1, 5, []float64{1e300, 0, 0, 0, 0}))),
		"points has 2 columns":        failure(m.Reconstruct(mat.New(1, 2))),
		"column 4 is 7 in every row":  constant,
		"no column 5":                 missing,
		"the points are 3×1":          short,
		"must be finite and positive": silent,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestCancellingEndsFitAndPlace(t *testing.T) {
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	_, errFit := Fit(ctx, arc(1, 30, 0), 1, gpr.WithProgress(func(gpr.Progress) { cancel() }))
	_, errPlace := fitted().Place(ctx, arc(2, 3, 0))
	if !errors.Is(errFit, context.Canceled) || !errors.Is(errPlace, context.Canceled) {
		t.Errorf("got errors %v and %v", errFit, errPlace)
	}
}
