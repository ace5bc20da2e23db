package bench_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/internal/par"
)

// wake is the assumed delay before another thread starts on a set of tasks.
const wake = 50 * time.Microsecond

// A replay runs real tasks one by one, and works out from their measured times
// when each would start and end on many workers. That needs no search, since a
// task waits only for earlier ones. It knows nothing of shared memory bandwidth.
type replay struct {
	now       time.Duration // modelled, for whatever is running
	mark      time.Time     // when now was last brought up to date
	published map[milestone]time.Duration
}

type milestone struct {
	counter *par.Counter
	value   int
}

func (r *replay) tick() {
	r.now += time.Since(r.mark)
	r.mark = time.Now()
}

func (r *replay) Run(workers, n int, task func(i int)) {
	r.tick()
	free := make([]time.Duration, workers)
	for w := range free {
		free[w] = r.now + time.Duration(min(w, 1))*wake
	}
	end := r.now
	for i := range n {
		first := 0
		for w := range free {
			if free[w] < free[first] {
				first = w
			}
		}
		r.now, r.mark = free[first], time.Now()
		task(i)
		r.tick()
		free[first], end = r.now, max(end, r.now)
	}
	r.now = end
}

func (r *replay) Publish(c *par.Counter, value int) {
	r.tick()
	r.published[milestone{c, value}] = r.now
	r.mark = time.Now()
}

func (r *replay) Await(c *par.Counter, value int) {
	r.tick()
	r.now, r.mark = max(r.now, r.published[milestone{c, value}]), time.Now()
}

// BenchmarkModelled reports modelled speed-ups over one worker.
func BenchmarkModelled(b *testing.B) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer func() { par.Observer = nil }()
	for _, n := range []int{2000, 6000} {
		run := func(name string, setup func() (work func())) {
			b.Run(fmt.Sprintf("%s/n=%d", name, n), func(b *testing.B) {
				work := setup()
				modelled := func(workers int) float64 {
					runtime.GOMAXPROCS(workers)
					best := time.Hour
					for range b.N + 1 {
						runtime.GC()
						r := &replay{published: map[milestone]time.Duration{}, mark: time.Now()}
						par.Observer = r
						work()
						r.tick()
						best, par.Observer = min(best, r.now), nil
					}
					return best.Seconds()
				}
				one := modelled(1)
				for _, workers := range []int{2, 8, 32} {
					b.ReportMetric(one/modelled(workers), fmt.Sprint("modelled×", workers))
				}
				b.ReportMetric(0, "ns/op")
			})
		}
		run("Factorize", func() func() { a := definite(n); return func() { must(chol.Factorize(a)) } })
		run("New", func() func() { x, y := table(n, 8); return func() { must(gpr.New(x, y, matern, 0.01)) } })
		run("Gradient", func() func() { m := model(n); return func() { must(m.LogLikelihoodGradient()) } })
		run("Predict2001", func() func() { m := model(n); x, _ := table(2001, 8); return func() { must(m.Predict(x)) } })
	}
}
