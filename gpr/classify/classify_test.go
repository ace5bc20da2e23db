package classify

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func TestFitLearnsRawDataAndBeatsTheMode(t *testing.T) {
	for classes, limit := range map[int]float64{2: 0.2, 4: 0.4} { // guessing loses 0.69 and 1.39
		x, labels := sectors(1, 90, 3, classes, 0.05)
		test, truth := sectors(2, 250, 3, classes, 0.05)
		m := must(Fit(background, x, labels))
		loss, atMode := logLoss(m, test, truth), logLoss(must(New(x, labels, m.Kernel())), test, truth)
		if !(loss < limit && loss < atMode) {
			t.Errorf("%d classes: the log loss is %.3f, and %.3f about the mode", classes, loss, atMode)
		}
		if p := kernel.Params(m.Kernel()); !(p[3].Value > 1.5*p[2].Value) {
			t.Errorf("the irrelevant column is not set aside: %v", m.Kernel())
		}
	}
}

func TestUnitsAndLabelValuesDoNotMatter(t *testing.T) {
	names := []int{math.MinInt, -3, math.MaxInt}
	for _, classes := range []int{2, 3} {
		x, labels := sectors(6, 40, 2, classes, 0.3)
		raw, renamed := mat.New(40, 3), make([]int, 40)
		for i, label := range labels {
			copy(raw.Row(i), []float64{1.7e9 + 1e5*x.At(i, 0), 42, -1e-8 * x.At(i, 1)})
			renamed[i] = names[label]
		}
		plain, m := must(Fit(background, x, labels)), must(Fit(background, raw, renamed))
		nearAll(t, "a probability", must(m.Probabilities(raw)), must(plain.Probabilities(x)), 1e-4)
		if !slices.Equal(m.Classes(), names[:classes]) {
			t.Errorf("the classes are %v", m.Classes())
		}
		want := must(plain.Predict(x))
		for i, label := range must(m.Predict(raw)) {
			if label != names[want[i]] {
				t.Errorf("row %d has label %d, want %d", i, label, names[want[i]])
			}
		}
	}
}

func TestProbabilitiesSumToOneAndRepeat(t *testing.T) {
	for _, classes := range []int{2, 3} {
		x, labels := sectors(7, 150, 2, classes, 0.2)
		at, _ := sectors(8, batch+9, 2, classes, 0)
		at.Set(0, 0, 1e9)
		m := must(New(x, labels, parse("20*rbf(0.5)"), gpr.WithWorkers(4)))
		want := must(must(New(x, labels, m.Kernel(), gpr.WithWorkers(1))).Probabilities(at))
		var callers sync.WaitGroup
		for range 2 {
			callers.Add(1)
			go func() {
				defer callers.Done()
				nearAll(t, "with other workers", must(m.Probabilities(at)), want, 0)
			}()
		}
		callers.Wait()
		for i := range batch + 9 {
			sum := 0.0
			for _, p := range want.Row(i) {
				sum += math.Abs(p)
			}
			near(t, "the sum", sum, 1, 1e-15)
		}
		near(t, "far from the data", want.At(0, 0), 1/float64(classes), 2e-3)
		nearAll(t, "alone", must(m.Probabilities(at.View(batch+2, 0, 1, 2))), want.View(batch+2, 0, 1, classes), 1e-10)
		if rows, _ := must(m.Probabilities(mat.New(0, 2))).Dims(); rows != 0 {
			t.Errorf("no points gave %d rows", rows)
		}
	}
}

func TestDegenerateDataFits(t *testing.T) {
	for name, c := range map[string]struct {
		x      []float64
		labels []int
		want   float64 // the first class's probability at the first row
		within float64
	}{
		"a row a class":     {[]float64{0, 1, 2}, []int{0, 1, 2}, 0.6, 0.26},
		"constant x":        {make([]float64, 40), slices.Repeat([]int{0, 0, 0, 1}, 10), 0.75, 0.05},
		"contrary repeats":  {[]float64{1, 1, 2, 2, 3, 3}, []int{0, 1, 0, 1, 0, 1}, 0.5, 1e-6},
		"separable repeats": {slices.Repeat([]float64{0, 1, 2}, 15), slices.Repeat([]int{0, 1, 2}, 15), 1, 0.05},
	} {
		x := mat.Column(c.x)
		near(t, name, must(must(Fit(background, x, c.labels)).Probabilities(x)).At(0, 0), c.want, c.within)
	}
}

type evalOnly func(x, y []float64) float64

func (f evalOnly) Eval(x, y []float64) float64 { return f(x, y) }

func TestBadInputIsNamed(t *testing.T) {
	x, labels := sectors(9, 12, 2, 3, 0)
	spoilt, many := x.Clone(), make([]int, 3000)
	spoilt.Set(4, 1, math.Inf(1))
	for i := range many {
		many[i] = i
	}
	m := must(New(x, labels, parse("linear()")))
	wantErrors(t, map[string]error{
		"only one class: every label is 7": failure(Fit(background, x, slices.Repeat([]int{7}, 12))),
		"x is nil":                         failure(Fit(background, nil, labels)),
		"x is empty":                       failure(Fit(background, mat.New(0, 2), nil)),
		"x has 12 rows":                    failure(Fit(background, x, labels[1:])),
		"x[4][1] is +Inf":                  failure(Fit(background, spoilt, labels)),
		"WithNoiseVariance does not apply": failure(Fit(background, x, labels, gpr.WithNoiseVariance(1))),
		"WithKernel does not apply":        failure(New(x, labels, kernel.RBF(), gpr.WithKernel(kernel.RBF()))),
		"3000 points in 3000 classes":      failure(Fit(background, mat.New(3000, 1), many)),
		"WithMemoryLimit":                  failure(Fit(background, x, labels, gpr.WithMemoryLimit(1000))),
		"nil":                              failure(New(x, labels, nil)),
		"columns":                          failure(Fit(background, x, labels, gpr.WithKernel(kernel.RBF(1, 2, 3)))),
		"the kernel is not finite at x[0]": failure(New(x, labels, evalOnly(func(_, _ []float64) float64 { return math.NaN() }))),
		"not positive definite":            failure(New(x, labels, evalOnly(func(_, _ []float64) float64 { return -5 }))),
		"x has 3 columns":                  failure(m.Probabilities(mat.New(1, 3))),
		"x[4][1] is":                       failure(m.Predict(spoilt)),
		"prediction at x[0] is not finite": failure(m.Probabilities(mat.FromSlice(1, 2, []float64{1e200, 0}))),
	})
}

func TestProgressShowsTheLikelihoodWithNoPrior(t *testing.T) {
	x, labels := sectors(9, 40, 3, 2, 0)
	var last gpr.Progress
	must(Fit(background, x, labels, gpr.WithProgress(func(p gpr.Progress) { last = p })))
	near(t, "the likelihood", last.LogLikelihood, must(New(x, labels, last.Kernel)).LogLikelihood(), 10*math.Sqrt(rough))
}

func TestCancellingEndsFit(t *testing.T) {
	x, labels := sectors(9, 30, 2, 3, 0)
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	_, err := Fit(ctx, x, labels, gpr.WithProgress(func(gpr.Progress) { cancel() }))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v", err)
	}
}

func TestNoClassIsImpossible(t *testing.T) {
	for _, classes := range []int{2, 3} {
		x, labels := sectors(12, 150, 2, classes, 0.3)
		p := must(must(New(x, labels, parse("linear()"))).Probabilities(mat.FromSlice(1, 2, []float64{1e6, 1e6})))
		if !(slices.Min(p.Row(0)) > 0) {
			t.Errorf("the probabilities are %v", p)
		}
	}
}
