package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr"
)

const defaultInducing = 512

// listFlag declares a flag that takes names with commas between, and may be repeated.
func listFlag(flags *flag.FlagSet, dst *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*dst = append(*dst, strings.Split(text, ",")...)
		return nil
	})
}

// workersFlag limits the whole process, and so every model that it makes or loads.
func workersFlag(flags *flag.FlagSet) {
	flags.Func("workers", "the `number` of CPUs to use (default all, within a container's limit)", func(text string) error {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 {
			return errors.New("it must be a whole number, from 1")
		}
		runtime.GOMAXPROCS(min(n, runtime.NumCPU()))
		return nil
	})
}

func plotFlag(flags *flag.FlagSet) *string {
	return flags.String("plot", "", "draw a picture in this SVG `file`")
}

func partsFlag(flags *flag.FlagSet) *string {
	return flags.String("parts", "", "draw a series' trend and each of its seasons in this SVG `file`")
}

// memoryFlag returns the options that both learning and loading take.
func memoryFlag(flags *flag.FlagSet) *[]gpr.Option {
	opts := new([]gpr.Option)
	flags.Func("memory", "the most that the solver may take, as a `size` such as 500MB or 16GiB (default 4GiB)", func(text string) error {
		limit, err := parseMemory(text)
		*opts = append(*opts, limit)
		return err
	})
	return opts
}

func parseMemory(text string) (gpr.Option, error) {
	units := map[string]float64{"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
	unit := strings.TrimLeft(text, "0123456789.")
	number, _ := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	size := number * units[strings.ToLower(strings.TrimSpace(unit))]
	if !(1 <= size && size < 1<<62) {
		return gpr.Option{}, errors.New("it must be a size with a unit, such as 500MB or 16GiB")
	}
	return gpr.WithMemoryLimit(int64(size)), nil
}

func parseSolver(text string) (gpr.Option, error) {
	solvers := map[string]gpr.Solver{
		"dense": gpr.Dense(), "statespace": gpr.StateSpace(), "iterative": gpr.Iterative(),
		"neighbors": gpr.Neighbors(0), "sparse": gpr.Sparse(defaultInducing),
	}
	if solver, ok := solvers[text]; ok {
		return gpr.WithSolver(solver), nil
	}
	name, number, _ := strings.Cut(text, ":")
	counted := map[string]func(int) gpr.Solver{"neighbors": gpr.Neighbors, "sparse": gpr.Sparse}[name]
	count, err := strconv.Atoi(number)
	if counted == nil || err != nil || count < 1 {
		return gpr.Option{}, fmt.Errorf("it must be dense, statespace, iterative, neighbors or sparse, or one of the last two with a count, as in sparse:%d", defaultInducing)
	}
	return gpr.WithSolver(counted(count)), nil
}

func parseLikelihood(text string) (gpr.Option, error) {
	likelihoods := map[string]gpr.Likelihood{
		"gaussian": gpr.Gaussian(), "heteroscedastic": gpr.Heteroscedastic(), "student-t": gpr.StudentT(), "counts": gpr.Counts(),
	}
	if l, ok := likelihoods[strings.ToLower(text)]; ok {
		return gpr.WithLikelihood(l), nil
	}
	name, limits, _ := strings.Cut(text, ":")
	low, high, _ := strings.Cut(limits, ":")
	floor, errFloor := strconv.ParseFloat(cmp.Or(low, "-inf"), 64)
	ceiling, errCeiling := strconv.ParseFloat(cmp.Or(high, "+inf"), 64)
	if name != "censored" || cmp.Or(errFloor, errCeiling) != nil || low+high == "" || !(floor < ceiling) {
		return gpr.Option{}, errors.New("it must be gaussian, heteroscedastic, student-t, counts, or censored:FLOOR:CEILING with one limit or both")
	}
	return gpr.WithLikelihood(gpr.Censored(floor, ceiling)), nil
}
