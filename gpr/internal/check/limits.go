package check

import (
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
)

// Limits are the resources that a call may use.
type Limits struct {
	Workers int   // below 1 for one for each CPU
	Memory  int64 // the most bytes that a solver or a result may take
}

// DefaultMemory returns 4 GiB, or the program's GOMEMLIMIT if that is lower.
func DefaultMemory() int64 {
	return int64(min(4<<30, readMetric("/gc/gomemlimit:bytes")))
}

func readMetric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// addressable is the most that one problem may take on a 32-bit system, where it
// shares under 4 GiB with its own garbage.
const addressable = math.MaxInt / 2

// Bytes returns the memory limit, as far as the platform allows it.
func (l Limits) Bytes() float64 { return float64(min(l.Memory, addressable)) }

// Claim returns a *MemoryError if what some things need is over the limit.
// Otherwise it makes room for them.
func (l Limits) Claim(bytes float64, things, advice string) error {
	if !(bytes <= l.Bytes()) {
		return &MemoryError{things, bytes, l.Bytes(), advice}
	}
	l.MakeRoom(bytes)
	return nil
}

const (
	// smallShare of the limit is a need whose garbage cannot reach the limit, since
	// the collector runs whenever the heap has doubled.
	smallShare = 1.0 / 8
	// smallHeap is twice the size below which Go does not collect at all.
	smallHeap = 8 << 20
)

// MakeRoom runs the garbage collector if this many more bytes would take the heap
// past the limit. Left alone, it would let earlier solves pile up to as much again.
// If the live heap is far over the limit then it is the caller's, and is left alone.
func (l Limits) MakeRoom(bytes float64) {
	if bytes < smallShare*l.Bytes() {
		return
	}
	crowded := bytes+readMetric("/memory/classes/heap/objects:bytes") > max(l.Bytes(), smallHeap)
	if crowded && readMetric("/gc/heap/live:bytes") < 2*l.Bytes()+smallHeap {
		runtime.GC()
	}
}

// A MemoryError says what was over the memory limit. It is an ErrMemory.
type MemoryError struct {
	Things      string
	Need, Limit float64 // in bytes
	Advice      string  // beside raising the limit
}

// Excess states the need and the limit, with no advice.
func (e *MemoryError) Excess() string {
	return fmt.Sprintf("%s need %s, over the %s limit", e.Things, size(e.Need), size(e.Limit))
}

func (e *MemoryError) Error() string {
	if e.Limit >= addressable {
		return e.Excess() + ": " + e.Advice + " (on this platform, WithMemoryLimit can raise it no further)"
	}
	return e.Excess() + ": " + e.Advice + ", or raise it with WithMemoryLimit"
}

func (e *MemoryError) Unwrap() error { return ErrMemory }

func size(bytes float64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB", "TiB"}
	for bytes >= 1000 && len(units) > 1 {
		bytes /= 1024
		units = units[1:]
	}
	return fmt.Sprintf("%.3g %s", bytes, units[0])
}
