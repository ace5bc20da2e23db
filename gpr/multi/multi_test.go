package multi_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/multi"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

var (
	ctx    = context.Background()
	record = flag.Bool("record", false, "write any file of testdata that is missing")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

func below(t *testing.T, what string, got, most float64) {
	t.Helper()
	if !(got < most) {
		t.Errorf("%s is %v, want under %v", what, got, most)
	}
}

type function func(x []float64) float64

func wave(x []float64) float64   { return math.Sin(11*x[0]) * math.Cos(5*x[len(x)-1]) }
func slope(x []float64) float64  { return x[len(x)-1] * x[len(x)-1] }
func ripple(x []float64) float64 { return math.Sin(37*x[0] + 1) }

// related are in other units, and of both signs.
var related = []function{
	func(x []float64) float64 { return 500 - 100*wave(x) + 20*slope(x) },
	func(x []float64) float64 { return 1e-3 * wave(x) },
	func(x []float64) float64 { return wave(x) + 0.2*slope(x) },
}

// tabulate returns uniform points and some functions of them, with noise that is a share of each one's range.
func tabulate(seed uint64, rows, columns int, noise float64, functions []function) (x, y *mat.Dense) {
	rng := rand.New(rand.NewPCG(seed, 1))
	x, y = mat.New(rows, columns), mat.New(rows, len(functions))
	for i := range rows {
		for c := range columns {
			x.Set(i, c, rng.Float64())
		}
	}
	for j, f := range functions {
		values := make([]float64, rows)
		for i := range values {
			values[i] = f(x.Row(i))
		}
		sd := noise * (slices.Max(values) - slices.Min(values))
		for i, v := range values {
			y.Set(i, j, v+sd*rng.NormFloat64())
		}
	}
	return x, y
}

// hide makes an output missing wherever the first column is within some bounds.
func hide(x, y *mat.Dense, output int, low, high float64) {
	rows, _ := x.Dims()
	for i := range rows {
		if low < x.At(i, 0) && x.At(i, 0) < high {
			y.Set(i, output, math.NaN())
		}
	}
}

func seen(x, y *mat.Dense, output int) (*mat.Dense, []float64) {
	var points [][]float64
	var values []float64
	rows, _ := x.Dims()
	for i := range rows {
		if v := y.At(i, output); !math.IsNaN(v) {
			points, values = append(points, x.Row(i)), append(values, v)
		}
	}
	return must(mat.FromRows(points)), values
}

// overAlone returns an output's error on new points over that of gpr.Fit.
func overAlone(m *multi.Model, output int, f function) float64 {
	x, y := m.Data()
	_, columns := x.Dims()
	newX, newY := tabulate(99, 300, columns, 0, []function{f})
	_, truth := seen(newX, newY, 0)
	points, values := seen(x, y, output)
	alone := must(must(gpr.Fit(ctx, points, values)).Predict(newX))
	return must(gpr.Score(must(m.Predict(newX, output)), truth)).RMSE / must(gpr.Score(alone, truth)).RMSE
}

func gapped(rows, columns int) (x, y *mat.Dense) {
	x, y = tabulate(1, rows, columns, 0.01, related)
	hide(x, y, 0, 0.3, 0.7)
	return x, y
}

func TestOtherOutputsFillAGapWithEverySolver(t *testing.T) {
	for name, c := range map[string]struct {
		columns int
		solver  gpr.Solver
	}{
		"dense": {2, gpr.Dense()}, "state space": {1, gpr.StateSpace()}, "neighbors": {2, gpr.Neighbors(40)},
		"sparse": {1, gpr.Sparse(40)}, "iterative": {1, gpr.Iterative()},
	} {
		if testing.Short() && name != "dense" && name != "state space" {
			continue
		}
		x, y := gapped(30*c.columns, c.columns)
		m := must(multi.Fit(ctx, x, y, gpr.WithSolver(c.solver)))
		below(t, name+": the error over that alone", overAlone(m, 0, related[0]), 0.4)
		near(t, name+": a negative correlation", m.Correlation().At(0, 1), -1, 0.1)
		near(t, name+": a positive one", m.Correlation().At(2, 1), 1, 0.1)
	}
}

func TestACheapCodeHelpsACostlyOne(t *testing.T) {
	costly := func(x []float64) float64 { return math.Pow(6*x[0]-2, 2) * math.Sin(12*x[0]-4) } // Forrester's pair
	cheap := func(x []float64) float64 { return costly(x)/2 + 10*(x[0]-0.5) - 5 }
	x, y := mat.New(21, 1), mat.New(21, 2)
	for i := range 21 {
		x.Set(i, 0, float64(i)/20)
		copy(y.Row(i), []float64{costly(x.Row(i)), cheap(x.Row(i))})
		if i%4 != 0 {
			y.Set(i, 0, math.NaN())
		}
	}
	below(t, "the error over that alone", overAlone(must(multi.Fit(ctx, x, y)), 0, costly), 0.1)
}

func TestUnrelatedOutputsLoseNothing(t *testing.T) {
	unrelated := []function{wave, slope, ripple}
	for _, gap := range []float64{0, 0.1} {
		x, y := tabulate(2, 80, 2, 0.01, unrelated)
		hide(x, y, 1, 0.5, 0.5+gap)
		m := must(multi.Fit(ctx, x, y))
		for j, f := range unrelated {
			below(t, "the error over that alone", overAlone(m, j, f), 1.05)
			near(t, "correlation", m.Correlation().At(j, (j+1)%3), 0, 0.1)
		}
	}
}

func blends(count int) (functions []function) {
	for j := range count {
		sin, cos := math.Sincos(float64(j))
		functions = append(functions, func(x []float64) float64 { return float64(j+1) * (cos*wave(x) + sin*slope(x)) })
	}
	return functions
}

func TestManyOutputsPoolTheirNoise(t *testing.T) {
	functions := blends(30)
	x, y := tabulate(3, 120, 2, 0.05, functions)
	m := must(multi.Fit(ctx, x, y))
	newX, newY := tabulate(4, 200, 2, 0.05, functions)
	for _, j := range []int{0, 13, 29} {
		below(t, "the error over that alone", overAlone(m, j, functions[j]), 0.85)
		_, values := seen(newX, newY, j)
		near(t, "coverage", must(gpr.Score(must(m.Predict(newX, j)), values)).Coverage, 0.95, 0.04)
	}
	near(t, "the correlation of outputs 0 and 3", m.Correlation().At(0, 3), -1, 0.05)
}

// kinds returns data that is stacked, rotated, and stacked under a warp.
func kinds() map[string][2]*mat.Dense {
	x, y := gapped(25, 1)
	fullX, fullY := tabulate(1, 25, 1, 0.01, related)
	skewed := func(x []float64) float64 { return math.Exp(3 * wave(x)) }
	skewedX, skewedY := tabulate(1, 30, 1, 0.001, []function{skewed, wave})
	hide(skewedX, skewedY, 0, 0.4, 0.6)
	return map[string][2]*mat.Dense{"stacked": {x, y}, "rotated": {fullX, fullY}, "warped": {skewedX, skewedY}}
}

var probes = mat.Column([]float64{0.5, 1.02})

func TestSamplesAreJointAndHaveThePredictedMoments(t *testing.T) {
	const count = 4000
	for name, data := range kinds() {
		m := must(multi.Fit(ctx, data[0], data[1]))
		if isWarped := strings.Contains(m.String(), "asinh"); isWarped != (name == "warped") {
			t.Errorf("%s is\n%v", name, m)
		}
		draws := must(m.Sample(rand.NewPCG(1, 2), probes, count))
		p, q := must(m.Predict(probes, 0))[1], must(m.Predict(probes, 1))[1]
		var mean, square, product float64
		for s := range count {
			a, b := (draws[0].At(s, 1)-p.Mean)/math.Sqrt(p.Variance), (draws[1].At(s, 1)-q.Mean)/math.Sqrt(q.Variance)
			mean, square, product = mean+a/count, square+a*a/count, product+a*b/count
		}
		near(t, name+": mean", mean, 0, 0.06)
		near(t, name+": variance", square, 1, 0.15)
		near(t, name+": correlation", product, m.Correlation().At(0, 1), 0.25)
	}
}

func TestLeaveOneOutCoversEachValue(t *testing.T) {
	for name, data := range kinds() {
		m := must(multi.Fit(ctx, data[0], data[1]))
		for output := range 2 {
			_, values := seen(data[0], data[1], output)
			scores := must(gpr.Score(must(m.LeaveOneOut(output)), values))
			below(t, name+": error", scores.RMSE, 0.1*(slices.Max(values)-slices.Min(values)))
			below(t, name+": misses", 1-scores.Coverage, 0.15)
		}
	}
}

func TestUnitsAndWorkersChangeNothing(t *testing.T) {
	for name, data := range kinds() {
		want := must(must(multi.Fit(ctx, data[0], data[1])).Predict(probes, 0))
		if got := must(must(multi.Fit(ctx, data[0], data[1], gpr.WithWorkers(1))).Predict(probes, 0)); !slices.Equal(got, want) {
			t.Errorf("%s: one worker gives %v, not %v", name, got, want)
		}
		y := data[1].Clone()
		rows, _ := y.Dims()
		for i := range rows {
			y.Set(i, 0, 1e6*y.At(i, 0)+3e7)
		}
		got := must(must(multi.Fit(ctx, data[0], y)).Predict(probes, 0))
		near(t, name+": mean", (got[0].Mean-3e7)/1e6, want[0].Mean, 0.05*math.Sqrt(want[0].Variance))
	}
}

func TestAnAnswerIsOfThePointsAsTheyAreNow(t *testing.T) {
	data := kinds()["rotated"]
	m, x := must(multi.Fit(ctx, data[0], data[1])), probes.Clone()
	first := must(m.Predict(x, 0))
	x.Set(0, 0, probes.At(1, 0))
	if second := must(m.Predict(x, 0)); second[0] != first[1] {
		t.Errorf("the moved point has %v, not %v", second[0], first[1])
	}
}

func TestSavedModelsPredictTheSame(t *testing.T) {
	for name, data := range kinds() {
		m := must(multi.Fit(ctx, data[0], data[1])).WithMetadata([]byte("names"))
		var file bytes.Buffer
		if err := m.Save(&file); err != nil {
			t.Fatal(err)
		}
		path := "testdata/v1-" + name + ".krige"
		if _, err := os.Stat(path); err != nil && *record {
			must(0, os.WriteFile(path, file.Bytes(), 0o644))
		}
		want := must(m.Predict(probes, 0))
		loaded := must(multi.Load(&file))
		if got := must(loaded.Predict(probes, 0)); !slices.Equal(got, want) || string(loaded.Metadata()) != "names" || loaded.String() != m.String() {
			t.Errorf("%s: loaded, it is\n%v\nand gives %v, not %v", name, loaded, got, want)
		}
		old := must(multi.Load(bytes.NewReader(must(os.ReadFile(path)))))
		p := must(old.Predict(probes, 0))[0]
		truth := related[0]([]float64{0.5})
		if name == "warped" {
			truth = math.Exp(3 * wave([]float64{0.5}))
		}
		near(t, name+": the old file's mean", p.Mean/truth, 1, 0.05)
	}
}

func TestAwkwardOutputsAreFitted(t *testing.T) {
	nan := math.NaN()
	x := mat.Column([]float64{1, 2, 3, 4})
	for name, rows := range map[string][][]float64{
		"one output":   {{1}, {2}, {4}, {3}},
		"copies":       {{1, 1}, {2, 2}, {4, 4}, {3, 3}},
		"constants":    {{5, 7}, {5, 7}, {5, 7}, {5, 7}},
		"one constant": {{1, 7, 2}, {2, 7, nan}, {4, nan, 8}, {3, 7, 6}},
		"one value":    {{1, nan}, {2, 7}, {4, nan}, {3, nan}},
		"an empty row": {{1, 7}, {nan, nan}, {4, 5}, {3, 6}},
		"one row":      {{1, 7}, {nan, nan}, {nan, nan}, {nan, nan}},
	} {
		y := must(mat.FromRows(rows))
		m, err := multi.Fit(ctx, x, y)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for j := range rows[0] {
			_, values := seen(x, y, j)
			low, high := slices.Min(values), slices.Max(values)
			near(t, name, must(m.Predict(mat.Column([]float64{2.5}), j))[0].Mean, (low+high)/2, (high-low)/2+1e-9)
			near(t, name+": correlation", m.Correlation().At(j, 0), 0, 1)
		}
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	x, y := gapped(10, 2)
	with := func(v float64, rows ...int) *mat.Dense {
		changed := y.Clone()
		for _, i := range rows {
			changed.Set(i, 2, v)
		}
		return changed
	}
	fit := func(x, y *mat.Dense, opts ...gpr.Option) error { _, err := multi.Fit(ctx, x, y, opts...); return err }
	m := must(multi.Fit(ctx, x, y))
	_, errOutput := m.Predict(x, 3)
	_, errColumns := m.Predict(probes, 0)
	_, errFile := multi.Load(strings.NewReader("hello"))
	wide := mat.New(10, 257)
	wide.Set(0, 0, math.NaN())
	for want, err := range map[string]error{
		"y is nil":                       fit(x, nil),
		"x has 2 rows, but y has 10":     fit(probes, y),
		"y[4][2] is +Inf":                fit(x, with(math.Inf(1), 4)),
		"output 2 is NaN in every row":   fit(x, with(math.NaN(), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)),
		"output 2 varies by":             fit(x, with(1e200, 4)),
		"WithMean does not apply":        fit(x, y, gpr.WithMean(gpr.LinearMean())),
		"3 values of length for 2":       fit(x, y, gpr.WithKernel(kernel.RBF(1, 2, 3))),
		"there may be only 256":          fit(x, wide),
		"there is no output 3":           errOutput,
		"1 columns, but the model has 2": errColumns,
		"not a krige model":              errFile,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if err := fit(x, y, gpr.WithMemoryLimit(100)); !errors.Is(err, gpr.ErrMemory) {
		t.Errorf("in 100 bytes: %v", err)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := multi.Fit(cancelled, x, y); err != context.Canceled {
		t.Errorf("cancelled: %v", err)
	}
}

func Example() {
	// A costly code was run at four of the points, and a cheap one at all eleven.
	x, y := mat.New(11, 1), mat.New(11, 2)
	for i := range 11 {
		at := float64(i)
		x.Set(i, 0, at)
		y.Set(i, 0, math.NaN())
		y.Set(i, 1, math.Sin(at))
		if i%3 == 0 {
			y.Set(i, 0, 100-20*math.Sin(at))
		}
	}
	model, err := multi.Fit(context.Background(), x, y)
	if err != nil {
		fmt.Println(err)
		return
	}
	p, _ := model.Predict(mat.Column([]float64{4.7}), 0)
	fmt.Printf("%.0f, with a correlation of %.1f\n", p[0].Mean, model.Correlation().At(0, 1))
	// Output: 120, with a correlation of -1.0
}
