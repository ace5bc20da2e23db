// Peers runs the same work in krige and in other libraries, checks that the
// answers agree, and prints the times as Markdown tables.
//
// Usage, from this folder:
//
//	go run . -envs DIR [flags] [suite...]
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/krige-go/krige/internal/simd"
)

var (
	envs    = flag.String("envs", "", "the `folder` that install.sh filled")
	only    = flag.String("only", "", "run only the cases whose name matches this `regexp`")
	budget  = flag.Duration("time", 200*time.Millisecond, "least time spent on each measurement")
	backend = flag.String("backend", "", "krige's back `end`; avx2 also holds OpenBLAS to AVX2")

	tableFolder = flag.String("data", "", "the `folder` of CSV tables, for the suites that need them")
	cacheFolder = flag.String("cache", "", "a `folder` that keeps slow peers' answers and times")
)

// suites holds each suite by name. A suite's file adds it in an init function.
var suites = map[string]func(){}

// failed is set when answers disagree. A missed target does not set it.
var failed bool

func main() {
	flag.Parse()
	all := slices.Sorted(maps.Keys(suites))
	names := flag.Args()
	if len(names) == 0 {
		names = all
	}
	for _, name := range names {
		if suites[name] == nil {
			check(fmt.Errorf("no suite %q: choose from %v, after the flags", name, all))
		}
	}
	if *backend != "" && !slices.Contains(simd.Backends(), *backend) {
		check(fmt.Errorf("no back end %q: this machine runs %v", *backend, simd.Backends()))
	}
	if !pureGo() { // the purego build is run by the default one, and prints only its table
		describeMachine()
	}
	if *backend != "" {
		simd.Use(*backend)
	}
	for _, name := range names {
		suites[name]()
	}
	if !pureGo() {
		fmt.Printf("\n- FMA peak: median %.1f GFLOP/s, highest %.1f\n", peaks[len(peaks)/2]/1e9, slices.Max(peaks)/1e9)
	}
	for _, env := range slices.Sorted(maps.Keys(workers)) {
		fmt.Printf("- Peers in %s: %s\n", env, workers[env].libraries)
	}
	stopWorkers()
	if failed {
		os.Exit(1)
	}
}

func describeMachine() {
	cpu := runtime.GOARCH
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		fields := regexp.MustCompile(`cpu family\s*: (.*)\nmodel\s*: (.*)\nmodel name\s*: (.*)`).FindSubmatch(info)
		if fields != nil {
			cpu = fmt.Sprintf("%s (family %s, model %s)", fields[3], fields[1], fields[2])
		}
		narrowPeak = strings.Contains(string(info), "avx512f") && simd.Backends()[0] == "avx2"
	}
	measurePeak(25)
	fmt.Printf("- CPU: %s, %d cores\n", cpu, runtime.GOMAXPROCS(0))
	if narrowPeak {
		fmt.Println("- This CPU has AVX-512 and the FMA peak is measured with AVX2, so no target counts as met by it")
	}
	fmt.Printf("- krige: %s, back ends %s", runtime.Version(), strings.Join(simd.Backends(), ", "))
	if *backend != "" {
		fmt.Printf(", held to %s", *backend)
	}
	fmt.Println()
}

// wanted reports whether -only lets a case run.
func wanted(name string) bool { return must(regexp.MatchString(*only, name)) }

// check ends the command if err is not nil.
func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "peers:", err)
		stopWorkers()
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
