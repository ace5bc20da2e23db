package gpr_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayeslinear"
	"github.com/krige-go/krige/gpr/bayesopt"
	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/gpr/functional"
	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// This file tests what a program that embeds krige relies on.

func TestErrorsCanBeToldApart(t *testing.T) {
	x, y := table(1, 50, 2)
	k, small := kernel.RBF(), gpr.WithMemoryLimit(1000)
	m, invalid := must(gpr.New(x, y, k, 0.1)), evalOnly(func(a, b []float64) float64 { return 1 + math.Abs(a[0]-b[0]) })
	for want, errs := range map[error][]error{
		gpr.ErrMemory: {
			failure(gpr.New(x, y, k, 0.1, small)), failure(gpr.Search(background, x, y, small)),
			failure(gpr.Load(bytes.NewReader(shipSave(m)), small)), failure(m.Covariance(mat.New(50_000, 2))),
			failure(classify.New(x, append(make([]int, 49), 1), k, small)), failure(latent.New(x, x, k, 0.1, small)),
			failure(bayeslinear.New(x, y, bayeslinear.Basis{}, 1, 1, small)),
			failure(bayesopt.Minimize(background, func(x []float64) (float64, error) { return x[0], nil },
				[]bayesopt.Dimension{bayesopt.Real("x", 0, 1)}, 20, bayesopt.WithMemoryLimit(1000))),
		},
		gpr.ErrSingular: {failure(gpr.New(x, y, invalid, 0)), failure(gpr.SamplePrior(rand.NewPCG(1, 1), invalid, x, 1))},
		errors.ErrUnsupported: {
			failure(must(gpr.New(x, y, k, 0.1, gpr.WithSolver(gpr.Iterative()))).LeaveOneOut()), failure(gpr.NewSummary(m)),
			failure(gpr.New(x, y, k, 0.1, gpr.WithSolver(gpr.StateSpace()))), failure(warpedModel().Term(0)),
		},
	} {
		for i, err := range errs {
			for _, kind := range []error{gpr.ErrMemory, gpr.ErrSingular, errors.ErrUnsupported} {
				if errors.Is(err, kind) != (kind == want) {
					t.Errorf("case %d of %q: got error %v", i, want, err)
				}
			}
		}
	}
}

func TestTheDefaultMemoryLimitHeedsGOMEMLIMIT(t *testing.T) {
	x, y := table(1, 20_000, 2)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(512 << 20))
	wantError(t, failure(gpr.New(x, y, kernel.RBF(), 0.1)), "over the 512 MiB limit")
}

func TestNewAndLoadCanBeCancelled(t *testing.T) {
	x, y := table(1, 300, 1)
	cancelled, cancel := context.WithCancel(background)
	cancel()
	for _, solver := range []gpr.Solver{gpr.Dense(), gpr.StateSpace(), gpr.Sparse(9), gpr.Iterative(), gpr.Neighbors(9)} {
		file := shipSave(must(gpr.New(x, y, kernel.Matern32(), 0.1, gpr.WithSolver(solver))))
		errNew := failure(gpr.NewContext(cancelled, x, y, kernel.Matern32(), 0.1, gpr.WithSolver(solver)))
		if errLoad := failure(gpr.LoadContext(cancelled, bytes.NewReader(file))); errNew != context.Canceled || errLoad != context.Canceled {
			t.Errorf("got errors %v and %v", errNew, errLoad)
		}
	}
}

// The restarts would take hours, on a platform with or without threads.
func TestADeadlineEndsAFit(t *testing.T) {
	x, y := table(1, 60, 2)
	ctx, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	if err := failure(gpr.Fit(ctx, x, y, gpr.WithRestarts(1e7, 1))); err != context.DeadlineExceeded {
		t.Errorf("got error %v", err)
	}
}

// goroutinesStarted returns how many goroutines some work starts.
func goroutinesStarted(t *testing.T, work func()) int64 {
	created := func() int64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		if metrics.Read(sample); sample[0].Value.Kind() == metrics.KindBad || runtime.GOMAXPROCS(0) == 1 {
			t.Skip("this runtime does not count goroutines, or has one thread")
		}
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC() // so that the collector has its own already
	before := created()
	work()
	return created() - before
}

func TestOneWorkerStartsNoGoroutine(t *testing.T) {
	const rows = 400
	x, y := table(1, rows, 2)
	wide, _ := table(2, 8*rows, 200)
	k, curves := kernel.Matern52(0.5), make(functional.Curves, rows/2)
	for i := range curves {
		curves[i] = wide.Row(i)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	started := func(workers int) (counts []int64) {
		limit := gpr.WithWorkers(workers)
		m := must(gpr.New(x, y, k, 0.1, limit))
		trials := make([]bayesopt.Trial, rows) // enough to share out on the fastest back end
		for i := range trials {
			trials[i] = bayesopt.Trial{X: x.Row(i), Value: y[i]}
		}
		space := []bayesopt.Dimension{bayesopt.Real("a", 0, 1), bayesopt.Real("b", 0, 1)}
		for _, call := range []func(){
			func() { must(m.Append(x, y)) },
			func() { must(m.Sample(rand.NewPCG(1, 1), x, 100)) },
			func() {
				must(bayeslinear.New(wide, slices.Repeat(y, 8), bayeslinear.Basis{}, 1, 1, limit)).WeightCovariance()
			},
			func() { must(functional.PrincipalComponents(background, curves, 2, limit)) },
			func() {
				must(must(bayesopt.New(space, bayesopt.WithTrials(trials), bayesopt.WithWorkers(workers))).Ask(background))
			},
		} {
			counts = append(counts, goroutinesStarted(t, call))
		}
		return counts
	}
	if many, one := started(4), started(1); slices.Min(many) == 0 || slices.Max(one) > 0 {
		t.Errorf("the calls start %v goroutines with four workers, and %v with one", many, one)
	}
}

func faultyKernel(a, b []float64) float64 {
	if a[0] > 0.9 {
		panic("the kernel's own fault")
	}
	return math.Exp(-math.Abs(a[0] - b[0]))
}

func TestAPanicInAKernelKeepsItsStack(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer func() {
		if value, stack := recover(), string(debug.Stack()); value != "the kernel's own fault" || !strings.Contains(stack, "faultyKernel") {
			t.Errorf("recovered %v, at %s", value, stack)
		}
	}()
	x, y := table(1, 400, 2)
	gpr.New(x, y, evalOnly(faultyKernel), 0.1, gpr.WithWorkers(4))
}

// counting returns a kernel that counts its evaluations.
func counting(k kernel.Kernel, count *atomic.Int64) kernel.Kernel {
	return kernel.Product(k, evalOnly(func(_, _ []float64) float64 {
		count.Add(1)
		return 1
	}))
}

func TestPrintingCostsNoPredictionAndAReportFewAndOnce(t *testing.T) {
	const rows, columns = 30, 300
	x, _ := table(1, rows, columns)
	y := tabulate(rows, func(i float64) float64 { return 2*x.At(int(i), 7) + x.At(int(i), 250) })
	var count atomic.Int64
	m := must(gpr.Fit(background, x, y, gpr.WithKernel(counting(kernel.Columns(kernel.RBF(), 7, 100, 250), &count))))
	count.Store(0)
	if m.String() == "" || count.Load() > 0 {
		t.Errorf("String took %d evaluations", count.Load())
	}
	relevance, first := m.Report().Relevance, count.Load()
	sameNumbers(t, "relevance", []float64{relevance[7], relevance[250]}, []float64{0.8, 0.2}, 0.05)
	if m.Report(); first > 9000*rows || count.Load() > first {
		t.Errorf("Report took %d evaluations, and then %d", first, count.Load()-first)
	}
}

func TestAppendAfterWithTargetsExtendsTheFactor(t *testing.T) {
	const rows = 80
	x, y := table(1, rows, 2)
	var count atomic.Int64
	m := must(gpr.Fit(background, x, y, gpr.WithKernel(counting(kernel.Matern52(), &count))))
	other := must(m.WithTargets(tabulate(rows, func(i float64) float64 { return 7 * y[int(i)] })))
	count.Store(0)
	grown := must(other.Append(mat.FromSlice(1, 2, []float64{0.5, 0.5}), []float64{9}))
	if count.Load() > 2*rows {
		t.Errorf("one row took %d evaluations", count.Load())
	}
	x, y = grown.Data()
	fresh := must(gpr.New(x, y, other.Kernel(), other.NoiseVariance(), gpr.WithMean(gpr.ConstantMean())))
	samePrediction(t, "appended", at(grown, 0.4, 0.6), at(fresh, 0.4, 0.6), 1e-8)
	near(t, "its likelihood", grown.LogLikelihood(), fresh.LogLikelihood(), 1e-8)
}
