package bench_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/classify"
)

// A heavyCall does some work that nearly fills a memory limit.
type heavyCall struct {
	limit int64
	run   func(limit gpr.Option) error
}

func errorOf[T any](_ T, err error) error { return err }

func learnOn(learn learnCall, rows, cols int, opts ...gpr.Option) func(gpr.Option) error {
	return func(limit gpr.Option) error {
		x, y := table(rows, cols)
		return errorOf(learn(context.Background(), x, y, append(opts, limit)...))
	}
}

var heavyCalls = map[string]heavyCall{
	"Fit":           {40 << 20, learnOn(gpr.Fit, 2280, 4)},
	"LargeFit":      {200 << 20, learnOn(gpr.Fit, 5100, 4)},
	"Search":        {40 << 20, learnOn(gpr.Search, 2280, 3)},
	"SparseFit":     {24 << 20, learnOn(gpr.Fit, 3000, 2, gpr.WithSolver(gpr.Sparse(450)))},
	"IterativeFit":  {8 << 20, learnOn(gpr.Fit, 1600, 2, gpr.WithSolver(gpr.Iterative()))},
	"NeighborsFit":  {200 << 20, learnOn(gpr.Fit, 1_000_000, 2)},
	"StateSpaceFit": {64 << 20, learnOn(gpr.Fit, 1_000_000, 1)},
	"New": {100 << 20, func(limit gpr.Option) error {
		x, y := table(5100, 8)
		for range 4 {
			m, err := gpr.New(x, y, matern, 0.01, limit)
			if err = cmp.Or(err, errorOf(m.Predict(x)), errorOf(m.LeaveOneOut())); err != nil {
				return err
			}
		}
		return nil
	}},
	"Classify": {48 << 20, func(limit gpr.Option) error {
		x, y := table(1650, 3)
		labels := make([]int, len(y))
		for i := range labels {
			labels[i] = int(math.Copysign(1, y[i]-y[0]))
		}
		return errorOf(classify.Fit(context.Background(), x, labels, limit))
	}},
}

// BenchmarkPeakMemory runs each call in a process of its own, on Linux, and reports its
// peak resident memory as a share of 1.25 limits plus 15 MB.
func BenchmarkPeakMemory(b *testing.B) {
	const variable = "KRIGE_HEAVY_CALL"
	if call, ok := heavyCalls[os.Getenv(variable)]; ok {
		if err := call.run(gpr.WithMemoryLimit(call.limit)); err != nil {
			b.Fatal(err)
		}
		status, _ := os.ReadFile("/proc/self/status")
		fmt.Println(string(status))
		os.Exit(0)
	}
	for _, name := range slices.Sorted(maps.Keys(heavyCalls)) {
		b.Run(name, func(b *testing.B) {
			child := exec.Command(os.Args[0], "-test.run", "^$", "-test.bench", "^BenchmarkPeakMemory$")
			child.Env = append(os.Environ(), variable+"="+name)
			out, err := child.CombinedOutput()
			if err != nil {
				b.Fatal(err, string(out))
			}
			_, peak, _ := strings.Cut(string(out), "VmHWM:")
			var kibibytes float64
			if _, err := fmt.Sscan(peak, &kibibytes); err != nil {
				b.Skip("the system does not give a process's peak memory")
			}
			limit := float64(heavyCalls[name].limit)
			b.ReportMetric(limit/(1<<20), "limit-MiB")
			b.ReportMetric(kibibytes/1024, "peak-MiB")
			b.ReportMetric(1024*kibibytes/(1.25*limit+15e6), "of-allowed")
		})
	}
}
