package par_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/krige-go/krige/internal/par"
)

var background = context.Background()

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 2, 7, 100} {
		for _, n := range []int{0, 1, 2, 50} {
			runs := make([]atomic.Int32, n)
			if err := par.For(background, workers, n, func(i int) { runs[i].Add(1) }); err != nil {
				t.Fatal(err)
			}
			for i := range runs {
				if runs[i].Load() != 1 {
					t.Errorf("task %d of %d ran %d times on %d workers", i, n, runs[i].Load(), workers)
				}
			}
		}
	}
}

// Each task waits for all the others to start, so it ends only if they run at once.
func TestWorkersRunAtOnce(t *testing.T) {
	var started sync.WaitGroup
	started.Add(5)
	err := par.For(background, 5, 5, func(int) {
		started.Done()
		started.Wait()
	})
	if err != nil {
		t.Error(err)
	}
}

func TestTasksThatAwaitEachOtherKeepTheirOrder(t *testing.T) {
	var team par.Team
	var done par.Counter
	var order []int
	err := team.Run(background, 6, 200, func(i int) {
		if i%50 == 0 {
			time.Sleep(2 * time.Millisecond) // so that the others go to sleep
		}
		team.Await(&done, i)
		order = append(order, i)
		team.Publish(&done, i+1)
	})
	if err != nil || len(order) != 200 || !slices.IsSorted(order) {
		t.Errorf("error %v, order %v", err, order)
	}
}

func TestStopWakesThoseWhoWaitAndGivesTheFirstReason(t *testing.T) {
	var team par.Team
	var never par.Counter
	var ran atomic.Int32
	first := errors.New("first")
	err := team.Run(background, 3, 100, func(i int) {
		ran.Add(1)
		if i == 2 {
			team.Stop(first)
		} else if team.Await(&never, 1) {
			t.Error("Await saw what was never published")
		}
		team.Stop(errors.New("later"))
	})
	if err != first || ran.Load() != 3 {
		t.Errorf("error %v after %d tasks", err, ran.Load())
	}
}

func TestCancellingStartsNoMoreTasks(t *testing.T) {
	for _, workers := range []int{1, 3} {
		ctx, cancel := context.WithCancel(background)
		var ran atomic.Int32
		err := par.For(ctx, workers, 100, func(int) {
			cancel()
			ran.Add(1)
		})
		if err != context.Canceled || int(ran.Load()) > workers {
			t.Errorf("%d workers: error %v after %d tasks", workers, err, ran.Load())
		}
	}
}

// Under wasm, nothing else would let the timer run.
func TestADeadlineEndsALoopThatNeverBlocks(t *testing.T) {
	ctx, cancel := context.WithTimeout(background, time.Millisecond)
	defer cancel()
	if err := par.For(ctx, 1, math.MaxInt32, func(int) {}); err != context.DeadlineExceeded {
		t.Errorf("error %v", err)
	}
}

func explode() { panic(io.EOF) }

// caught returns a panic's value, and all that a caller can learn of it.
func caught(work func()) (value any, text string) {
	defer func() {
		value = recover()
		text = fmt.Sprint(value, string(debug.Stack()))
	}()
	work()
	return nil, ""
}

func TestAPanicKeepsItsValueAndItsStack(t *testing.T) {
	for _, workers := range []int{1, 4} {
		value, text := caught(func() {
			_ = par.For(background, workers, 20, func(i int) {
				if i == 7 {
					explode()
				}
			})
		})
		if value != io.EOF || !strings.Contains(text, "explode") {
			t.Errorf("%d workers: %s", workers, text)
		}
	}
	var once atomic.Bool
	value, text := caught(func() {
		_ = par.For(background, 4, 20, func(int) {
			if !once.Swap(true) {
				explode()
			}
		})
	})
	if err, _ := value.(error); !errors.Is(err, io.EOF) || !strings.Contains(text, "explode") {
		t.Errorf("a panic that does not recur: %s", text)
	}
}

func TestWorkersStayWithinEveryLimit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	for _, c := range []struct {
		limit int
		flops float64
		want  int
	}{{4, 1e3, 1}, {1, 1e12, 1}, {4, 1e12, 4}, {64, 1e12, 6}, {0, 1e12, 6}} {
		want := min(c.want, runtime.GOMAXPROCS(0)) // which is 1 under wasm
		if c.limit == 0 {
			want = min(want, runtime.NumCPU())
		}
		if got := par.Workers(c.limit, c.flops); got != want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestSharesCoverEverythingEvenly(t *testing.T) {
	for n := 1; n < 40; n++ {
		for workers := 1; workers < 6; workers++ {
			const most = 4
			parts, end := par.Parts(n, most, workers), 0
			for i := range parts {
				from, to := par.Share(n, parts, i)
				if from != end || to-from < n/parts || to-from > min(most, n/parts+1) {
					t.Fatalf("part %d of %d things for %d workers is %d to %d", i, n, workers, from, to)
				}
				end = to
			}
			if end != n || parts%workers != 0 && parts != n {
				t.Errorf("%d things for %d workers: %d parts that end at %d", n, workers, parts, end)
			}
		}
	}
}
