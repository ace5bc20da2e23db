package gpr_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/bayesopt"
	"github.com/krige-go/krige/gpr/classify"
	"github.com/krige-go/krige/gpr/functional"
	"github.com/krige-go/krige/gpr/latent"
	"github.com/krige-go/krige/gpr/nested"
	"github.com/krige-go/krige/gpr/robust"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A fuse is a context that is cancelled once it has been looked at some times.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	looks  atomic.Int64
}

func (f *fuse) look() {
	if f.looks.Add(-1) < 0 {
		f.cancel()
	}
}

func (f *fuse) Err() error            { f.look(); return f.Context.Err() }
func (f *fuse) Done() <-chan struct{} { f.look(); return f.Context.Done() }

func TestCancellingAnyCallGivesItsErrorAndLeavesNoGoroutine(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	const rows = 300
	x, y := table(1, rows, 10)
	series, workers := x.View(0, 0, rows, 1), gpr.WithWorkers(4)
	labels, curves := make([]int, rows), make(functional.Curves, rows)
	for i := range rows {
		labels[i], curves[i] = i%3, x.Row(i)
	}
	small := must(gpr.New(x.View(0, 0, 30, 2), y[:30], kernel.Matern32(), 0.1, gpr.WithSolver(gpr.Sparse(9))))
	summary, embedding := must(gpr.NewSummary(small)), must(latent.New(x, series, kernel.RBF(), 0.1))
	chain := must(nested.NewChain(nested.Stage{Model: small, Inputs: []int{0, 1}}))
	space := []bayesopt.Dimension{bayesopt.Real("x", 0, 1)}
	type ctx = context.Context
	calls := map[string]func(c ctx) error{
		"Summary.Add":   func(c ctx) error { return summary.Add(c, mat.New(5000, 2), make([]float64, 5000)) },
		"robust.Fit":    func(c ctx) error { return failure(robust.Fit(c, x, y, workers)) },
		"classify.Fit":  func(c ctx) error { return failure(classify.Fit(c, x, labels, workers)) },
		"latent.Fit":    func(c ctx) error { return failure(latent.Fit(c, x, 2, workers)) },
		"Place":         func(c ctx) error { return failure(embedding.Place(c, x)) },
		"nested.Fit":    func(c ctx) error { return failure(nested.Fit(c, x, [][]float64{y, y}, workers)) },
		"Chain.Predict": func(c ctx) error { return failure(chain.Predict(c, x.View(0, 0, rows, 2))) },
		"Uncertain": func(c ctx) error {
			return failure(must(nested.NewUncertain(small)).PredictAt(c, []float64{0, 0}, []float64{9, 9}))
		},
		"functional.Fit": func(c ctx) error {
			return failure(functional.Fit(c, functional.Inputs{Curves: []functional.Curves{curves}}, y, workers))
		},
		"Minimize": func(c ctx) error {
			return failure(bayesopt.Minimize(c, func(x []float64) (float64, error) { return x[0], nil }, space, 50))
		},
	}
	for name, solver := range map[string]gpr.Solver{"dense": gpr.Dense(), "state space": gpr.StateSpace(), "sparse": gpr.Sparse(20), "iterative": gpr.Iterative(), "neighbors": gpr.Neighbors(20)} {
		calls["Fit, "+name] = func(c ctx) error { return failure(gpr.Fit(c, series, y, gpr.WithSolver(solver), workers)) }
		calls["Search, "+name] = func(c ctx) error {
			m, err := gpr.Search(c, series, y, gpr.WithSolver(solver), workers)
			if err == nil && m.Report().CutShort {
				return c.Err()
			}
			return err
		}
	}
	before := runtime.NumGoroutine()
	for name, call := range calls {
		for _, looks := range []int64{0, 2, 9, 40} {
			f := new(fuse)
			f.Context, f.cancel = context.WithCancel(background)
			f.looks.Store(looks)
			if err := call(f); !errors.Is(err, context.Canceled) && (looks < 9 || f.Context.Err() != nil) {
				t.Errorf("%s, cancelled after %d looks: error %v", name, looks, err)
			}
			for wait := 0; runtime.NumGoroutine() > before; wait++ { // one that has finished may still be counted
				if time.Sleep(time.Millisecond); wait == 5000 {
					t.Fatalf("%s left a goroutine", name)
				}
			}
		}
	}
}

func TestOversizeRequestsAreRefusedBeforeAllocating(t *testing.T) {
	const rows = 50_000
	x, y := table(1, rows, 2)
	k, source := kernel.RBF(), rand.NewPCG(1, 1)
	m := must(gpr.New(x.View(0, 0, 9, 2), y[:9], k, 0.1))
	wide := must(gpr.New(mat.New(1, rows), y[:1], k, 0.1))
	labels, basis := make([]int, rows), gpr.BasisMean("many", rows, func(_, _ []float64) {})
	for i := range labels {
		labels[i] = i
	}
	for name, call := range map[string]func() error{
		"rows":            func() error { return failure(gpr.New(x, y, k, 0.1)) },
		"appended rows":   func() error { return failure(m.Append(x, y)) },
		"inducing points": func() error { return failure(gpr.New(x, y, k, 0.1, gpr.WithSolver(gpr.Sparse(math.MaxInt)))) },
		"basis functions": func() error {
			return failure(gpr.New(x, y, k, 0.1, gpr.WithSolver(gpr.Sparse(5)), gpr.WithMean(basis)))
		},
		"covariances":    func() error { return failure(m.Covariance(x)) },
		"sampled points": func() error { return failure(gpr.SamplePrior(source, k, x, 1)) },
		"samples":        func() error { return failure(m.Sample(source, mat.New(1, 2), math.MaxInt)) },
		"window":         func() error { return failure(gpr.NewWindow(m, math.MaxInt)) },
		"wide window":    func() error { return failure(gpr.NewWindow(wide, 15_000)) },
		"classes":        func() error { return failure(classify.New(x.View(0, 0, 2000, 2), labels[:2000], k)) },
		"embedded rows":  func() error { return failure(latent.Fit(background, x, 1)) },
	} {
		var err error
		if bytes := askAllocated(func() { err = call() }); err == nil || !strings.Contains(err.Error(), "WithMemoryLimit") || bytes > 30<<20 {
			t.Errorf("%s: error %v after %v bytes", name, err, bytes)
		}
	}
}

func TestMissingArgumentsAreErrors(t *testing.T) {
	m := must(gpr.New(column(0), []float64{1}, kernel.RBF(), 1))
	wantError(t, m.Save(nil), "writer is nil")
	wantError(t, failure(gpr.Load(nil)), "reader is nil")
	wantError(t, failure(classify.Load(nil)), "reader is nil")
	wantError(t, failure(gpr.NewWindow(new(gpr.Model), 5)), "needs a model")
	wantError(t, failure(nested.NewUncertain(new(gpr.Model))), "nil or empty")
	wantError(t, failure(new(functional.Model).Predict(functional.Inputs{})), "no Regression")
	wantError(t, failure(new(bayesopt.Optimizer).Ask(background)), "no dimensions")
}
