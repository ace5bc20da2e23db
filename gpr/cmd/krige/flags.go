package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
)

const defaultInducing = 512

// choiceFlag declares a flag that takes one of a few words.
func choiceFlag[T any](flags *flag.FlagSet, dst *T, name, usage string, choices map[string]T) {
	flags.Func(name, usage, func(word string) error {
		value, ok := choices[strings.ToLower(word)]
		*dst = value
		if !ok {
			return errors.New("it must be " + strings.Join(slices.Sorted(maps.Keys(choices)), " or "))
		}
		return nil
	})
}

// listFlag declares a flag that takes names with commas between, and may be repeated.
func listFlag(flags *flag.FlagSet, dst *[]string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*dst = append(*dst, strings.Split(text, ",")...)
		return nil
	})
}

func hintFlags(flags *flag.FlagSet) *table.Hints {
	hints := new(table.Hints)
	choiceFlag(flags, &hints.Order, "dates", "the `order` of dates such as 03/04/2025, where the file does not show it: dmy or mdy",
		map[string]table.Order{"dmy": table.DayFirst, "mdy": table.MonthFirst})
	choiceFlag(flags, &hints.Decimal, "decimal", "the decimal `mark` of numbers such as 1,234, where the file does not show it: point or comma",
		map[string]byte{"point": '.', "comma": ','})
	return hints
}

func plotFlag(flags *flag.FlagSet) *string {
	return flags.String("plot", "", "draw a picture in this SVG `file`")
}

// optionFlag declares a flag that adds one of the library's options to opts.
func optionFlag(flags *flag.FlagSet, opts *[]gpr.Option, name, usage string, parse func(string) (gpr.Option, error)) {
	flags.Func(name, usage, func(text string) error {
		opt, err := parse(text)
		*opts = append(*opts, opt)
		return err
	})
}

// memoryFlag returns the options that both learning and loading take.
func memoryFlag(flags *flag.FlagSet) *[]gpr.Option {
	opts := new([]gpr.Option)
	optionFlag(flags, opts, "memory", "the most that the solver may take, as a `size` such as 500MB or 16GiB (default 4GiB)", parseMemory)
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
	solvers := map[string]gpr.Solver{"dense": gpr.Dense(), "statespace": gpr.StateSpace(), "sparse": gpr.Sparse(defaultInducing), "iterative": gpr.Iterative()}
	solver, ok := solvers[text]
	if count, sparse := strings.CutPrefix(text, "sparse:"); sparse {
		n, err := strconv.Atoi(count)
		solver, ok = gpr.Sparse(n), err == nil && n > 0
	}
	if !ok {
		return gpr.Option{}, fmt.Errorf("it must be dense, statespace, iterative, sparse, or sparse with a count, as in sparse:%d", defaultInducing)
	}
	return gpr.WithSolver(solver), nil
}
