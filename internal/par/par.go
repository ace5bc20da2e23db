// Package par spreads numbered tasks over goroutines.
package par

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/krige-go/krige/internal/simd"
)

// flopsPerWorker is the least work that repays waking a thread: about 50 µs.
const flopsPerWorker = 2.5e6

// Workers returns how many goroutines should share work of this size. A
// positive limit caps it.
func Workers(limit int, flops float64) int {
	if flops *= simd.Slowdown(); flops < 2*flopsPerWorker {
		return 1
	}
	if limit < 1 && Observer != nil {
		limit = runtime.GOMAXPROCS(0)
	} else if limit < 1 {
		limit = runtime.NumCPU() // more would wait on threads that are not running
	}
	return int(min(float64(min(limit, runtime.GOMAXPROCS(0))), flops/flopsPerWorker))
}

// Parts returns into how many parts to cut n things, so that none has more than
// most and, as far as n allows, each worker gets as many.
func Parts(n, most, workers int) int {
	return min(n, (n+most*workers-1)/(most*workers)*workers)
}

// Share returns the bounds of part i, of n things cut into nearly equal parts.
func Share(n, parts, i int) (from, to int) {
	at := func(i int) int { return i*(n/parts) + min(i, n%parts) }
	return at(i), at(i + 1)
}

// For runs tasks 0 to n-1 on a new Team.
func For(ctx context.Context, workers, n int, task func(i int)) error {
	if workers > 1 && n > 1 {
		return new(Team).Run(ctx, workers, n, task)
	}
	for i := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		task(i)
	}
	return nil
}

// A Team runs one set of tasks, which may wait for earlier ones.
type Team struct {
	next     atomic.Int64
	stopped  atomic.Bool
	sleepers atomic.Int32
	workers  sync.WaitGroup

	mu       sync.Mutex
	progress sync.Cond
	err      error
	panicked any
}

// Run starts tasks 0 to n-1 in order, on this many goroutines,
// and returns when all have ended. It starts no more once ctx is
// cancelled or a task calls Stop, and returns the reason. A task's panic comes
// back on the caller's goroutine.
func (t *Team) Run(ctx context.Context, workers, n int, task func(i int)) error {
	t.progress.L = &t.mu
	if Observer != nil && workers > 1 {
		Observer.Run(workers, n, task)
		return t.err
	}
	work := func() {
		defer t.workers.Done()
		defer func() {
			if p := recover(); p != nil {
				t.stop(nil, p)
			}
		}()
		for !t.stopped.Load() {
			i := t.next.Add(1) - 1
			if i >= int64(n) {
				return
			}
			if err := ctx.Err(); err != nil {
				t.Stop(err)
				return
			}
			task(int(i))
		}
	}
	workers = max(1, min(workers, n))
	t.workers.Add(workers)
	if workers == 1 {
		work()
	} else {
		// The caller only waits. Were it to work, the last goroutine started would
		// be held back for its thread, and others would sleep before taking it.
		for range workers {
			go work()
		}
	}
	t.workers.Wait()
	if t.panicked != nil {
		panic(t.panicked)
	}
	return t.err
}

// Stop ends the run early. The first reason given is the one that Run returns.
func (t *Team) Stop(reason error) { t.stop(reason, nil) }

func (t *Team) stop(reason error, panicked any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err == nil {
		t.err = reason
	}
	if t.panicked == nil {
		t.panicked = panicked
	}
	t.stopped.Store(true)
	t.progress.Broadcast()
}

// A Counter is one task's progress, as others see it. It has a cache line to itself.
type Counter struct {
	value atomic.Int64
	_     [56]byte
}

// Publish raises c to value.
func (t *Team) Publish(c *Counter, value int) {
	if Observer != nil {
		Observer.Publish(c, value)
	}
	c.value.Store(int64(value))
	if t.sleepers.Load() > 0 {
		t.mu.Lock()
		t.progress.Broadcast()
		t.mu.Unlock()
	}
}

// spins is how often Await looks before it sleeps: about as long as waking takes.
const spins = 100_000

// Await waits for c to reach value. It reports false if the run stopped first.
func (t *Team) Await(c *Counter, value int) bool {
	if Observer != nil {
		Observer.Await(c, value)
	}
	reached := func() bool { return c.value.Load() >= int64(value) }
	for range spins {
		if reached() {
			return true
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sleepers.Add(1)
	defer t.sleepers.Add(-1)
	for !reached() && !t.stopped.Load() {
		t.progress.Wait()
	}
	return reached()
}

// Observer is nil, except in the benchmark that models more cores than there
// are. It is given the tasks to run one by one, and is told how they depend on
// each other.
var Observer interface {
	Run(workers, n int, task func(i int))
	Publish(c *Counter, value int)
	Await(c *Counter, value int)
}
