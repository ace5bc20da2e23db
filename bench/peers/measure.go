package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/krige-go/krige/internal/simd"
)

const (
	// batch is the least time between two readings of the clock. It is long
	// enough for a call that allocates to pay for garbage collection.
	batch = 10 * time.Millisecond
	// tolerance is how far two libraries' answers may differ.
	tolerance = 1e-8
)

var (
	peaks      []float64 // FLOP/s of a register-only FMA loop on all cores, each time that it was measured
	narrowPeak bool      // the CPU has wider vectors than that loop uses
)

// measurePeak returns the best of some short trials.
func measurePeak(trials int) (peak float64) {
	for range trials {
		var flops atomic.Int64
		var cores sync.WaitGroup
		start := time.Now()
		for range runtime.GOMAXPROCS(0) {
			cores.Add(1)
			go func() {
				defer cores.Done()
				var sum int64
				for time.Since(start) < 2*batch {
					sum += int64(simd.Peak(10000))
				}
				flops.Add(sum)
			}()
		}
		cores.Wait()
		peak = max(peak, float64(flops.Load())/time.Since(start).Seconds())
	}
	peaks = append(peaks, peak)
	slices.Sort(peaks)
	return peak
}

// shareOfPeak measures the peak beside each case, since the clock rate wanders. A
// peak taken while the machine was busy would flatter the case, so it is never
// taken as less than the run's median.
func shareOfPeak(flops, seconds float64) float64 {
	now := measurePeak(5)
	return flops / seconds / max(now, peaks[len(peaks)/2])
}

// bestTime returns the seconds that a call takes in the best of at least three
// batches, or two if a call takes over a second. worker.py has the same rule.
func bestTime(run func()) float64 {
	runtime.GC()
	best, calls, batches := math.Inf(1), 1, 0
	for start := time.Now(); ; {
		begin := time.Now()
		for range calls {
			run()
		}
		took := time.Since(begin)
		if took < batch {
			calls *= 2
			continue
		}
		best = min(best, took.Seconds()/float64(calls))
		batches++
		if time.Since(start) > *budget && (batches >= 3 || batches == 2 && best > 1) {
			return best
		}
	}
}

// agree returns the largest difference between two answers, each relative to
// the peer's value plus its mean magnitude, and fails the run past tolerance.
func agree(what string, ours, theirs []float64) (worst float64) {
	if len(ours) != len(theirs) || len(ours) == 0 {
		check(fmt.Errorf("%s: %d values against the peer's %d", what, len(ours), len(theirs)))
	}
	var typical float64
	for _, v := range theirs {
		typical += math.Abs(v) / float64(len(theirs))
	}
	for i, v := range theirs {
		if ours[i] != v {
			worst = max(worst, math.Abs(ours[i]-v)/(math.Abs(v)+typical))
		}
	}
	if !(worst < tolerance) {
		fmt.Fprintf(os.Stderr, "peers: %s: the answers differ by %.2g\n", what, worst)
		failed = true
	}
	return worst
}

// watch runs work once, and returns its time and the most memory that the process held.
func watch(work func()) (seconds, bytes float64) {
	runtime.GC() // it takes two collections to empty the pools
	debug.FreeOSMemory()
	start, done := time.Now(), make(chan float64)
	go func() { work(); done <- time.Since(start).Seconds() }()
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for {
		metrics.Read(sample)
		if bytes = max(bytes, float64(sample[0].Value.Uint64()-sample[1].Value.Uint64())); seconds > 0 {
			return seconds, bytes
		}
		select {
		case seconds = <-done:
		case <-time.After(5 * time.Millisecond):
		}
	}
}
