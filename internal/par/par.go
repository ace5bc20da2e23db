// Package par spreads numbered tasks over goroutines.
package par

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/krige-go/krige/internal/simd"
)

// flopsPerWorker is the least work that repays waking a thread: about 50 µs.
const flopsPerWorker = 2.5e6

// Workers returns how many goroutines should share work of this size. A
// positive limit caps it.
func Workers(limit int, flops float64) int {
	flops *= simd.Slowdown()
	if flops < 2*flopsPerWorker {
		return 1
	}
	if limit < 1 {
		limit = runtime.NumCPU() // more would wait on threads that are not running
	}
	return int(min(float64(min(limit, runtime.GOMAXPROCS(0))), flops/flopsPerWorker))
}

// A Blocking overrides how a factor's work is cut up. A zero keeps the usual size,
// which is also the largest.
type Blocking struct {
	Depth   int // tiles in a slice of the columns
	Groups  int // of panels, in a block of the rows
	Run     int // panels of a vector that are solved together
	Workers int // however little work there is
}

// Forced is the Blocking of every factor in the process. Only tests set it, to shrink the blocks
// until a matrix that is small enough to check exactly takes every path.
var Forced Blocking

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

// Err is ctx.Err for a loop that may never block. WebAssembly has one thread and no
// preemption, so there a deadline's timer runs only if the loop gives way.
func Err(ctx context.Context) error {
	if runtime.GOARCH == "wasm" && ctx.Done() != nil {
		runtime.Gosched()
	}
	return ctx.Err()
}

// For runs tasks 0 to n-1 on a new Team.
func For(ctx context.Context, workers, n int, task func(i int)) error {
	if workers > 1 && n > 1 {
		return new(Team).Run(ctx, workers, n, task)
	}
	for i := range n {
		if err := Err(ctx); err != nil {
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
	panicked *Panic
}

// Run starts tasks 0 to n-1 in order, on this many goroutines, and returns when
// all have ended. It starts no more once ctx is cancelled or a task calls Stop,
// and returns the reason. One worker is the caller's own goroutine.
//
// A task that panics on another is run again on the caller's, so that the panic arises
// there with its own value and stack. If it does not recur, Run panics with a *Panic.
func (t *Team) Run(ctx context.Context, workers, n int, task func(i int)) error {
	t.progress.L = &t.mu
	workers = min(workers, n)
	if workers <= 1 {
		t.work(ctx, n, task)
		return t.err
	}
	// The caller only waits. Were it to work, the last goroutine started would
	// be held back for its thread, and others would sleep before taking it.
	guarded := func(i int) {
		defer t.catch(i)
		task(i)
	}
	t.workers.Add(workers)
	for range workers {
		go func() {
			defer t.workers.Done()
			t.work(ctx, n, guarded)
		}()
	}
	t.workers.Wait()
	if t.panicked != nil {
		task(t.panicked.task)
		panic(t.panicked)
	}
	return t.err
}

func (t *Team) work(ctx context.Context, n int, task func(i int)) {
	for !t.stopped.Load() {
		i := t.next.Add(1) - 1
		if i >= int64(n) {
			return
		}
		if err := Err(ctx); err != nil {
			t.Stop(err)
			return
		}
		task(int(i))
	}
}

// A Panic carries a panic, with the stack where it arose, to another goroutine.
type Panic struct {
	Value any
	Stack []byte
	task  int
}

func (p *Panic) Error() string { return fmt.Sprintf("%v\n\n%s", p.Value, p.Stack) }

// Unwrap returns the panic's value, if that is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// catch ends the run if a task is panicking.
func (t *Team) catch(task int) {
	if value := recover(); value != nil {
		t.stop(nil, &Panic{value, debug.Stack(), task})
	}
}

// Stop ends the run early. The first reason given is the one that Run returns.
func (t *Team) Stop(reason error) { t.stop(reason, nil) }

func (t *Team) stop(reason error, panicked *Panic) {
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
