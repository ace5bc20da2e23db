package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/kernel"
)

const fitHelp = `Usage: krige fit DATA [flags]

Fit learns to predict one column of a table from the others, which may hold
numbers, dates or categories. It prints what it learned, and how well it predicts
rows that are left out. Name a column by its header, or by its number from 1.

Examples:
  krige fit data.csv -target latency -o model.krige
  krige fit data.csv -inputs load,region -search -plot fit.svg
  krige fit series.csv -kernel 'matern52() + periodic(period=365.25)'
  krige fit big.csv -solver sparse:1000 -memory 8GiB -o model.krige
`

// A lesson says how to learn.
type lesson struct {
	kernel  kernel.Kernel
	search  *bool // nil leaves it to the data
	timeout time.Duration
	solver  string       // as -solver gave it, or ""
	opts    []gpr.Option // that any model takes
}

func fitCommand(flags *flag.FlagSet) func(files []string) error {
	var (
		choice table.Choice
		l      lesson
	)
	flags.StringVar(&choice.Target, "target", "", "the `column` to predict (default the last)")
	listFlag(flags, &choice.Inputs, "inputs", "the `columns` to predict it from, with commas between (default all the others)")
	listFlag(flags, &choice.Categories, "categories", "`columns` to read as categories, although they hold numbers")
	flags.Func("kernel", "the kernel to learn, as `text` such as 'rbf() + linear()' (default matern52(), with seasons for a series)", func(text string) (err error) {
		l.kernel, err = kernel.Parse(text)
		return err
	})
	search := flags.Bool("search", false, "try other kernels, seasons and warps, and keep the best (the default for a series, if there is no -kernel)")
	flags.DurationVar(&l.timeout, "timeout", 0, "stop a search after this `time`, such as 30s or 5m, and keep the best so far")
	flags.Func("solver", "the `method`: dense, statespace, iterative, sparse, or sparse:COUNT for that many inducing points (default the faster exact one)", func(text string) error {
		solver, err := parseSolver(text)
		l.solver = text
		l.opts = append(l.opts, solver)
		return err
	})
	out := flags.String("o", "", "save the model in this `file`")
	picture, hints, memory := plotFlag(flags), hintFlags(flags), memoryFlag(flags)

	return func(files []string) error {
		if err := checkOutputs(files, *out, *picture); err != nil {
			return err
		}
		flags.Visit(func(f *flag.Flag) {
			if f.Name == "search" {
				l.search = search
			}
		})
		l.opts = append(l.opts, *memory...)
		var data *table.Data
		status.set("reading")
		err := read(files[0], func(in io.Reader) (err error) {
			data, err = table.Learn(in, *hints, choice, note)
			return err
		})
		if err != nil {
			return err
		}
		m, err := l.learn(data)
		if err != nil {
			return err
		}
		if *out != "" {
			if err := replace(*out, m.Save); err != nil {
				return err
			}
		}
		report := os.Stdout
		if isStandard(*out, os.Stdout) || isStandard(*picture, os.Stdout) {
			report = os.Stderr
		}
		return m.present(report, *picture)
	}
}

func (l lesson) learn(data *table.Data) (*model, error) {
	ctx := context.Background()
	if l.timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, l.timeout)
		defer cancel()
	}
	status.set("learning")
	gaps, err := fillGaps(data)
	if err != nil {
		return nil, err
	}
	if gaps != nil {
		note(fmt.Sprintf("%d of %d rows have a missing input, which is filled in from their others", gaps.rows(), len(data.Y)))
	}
	opts := append(slices.Clip(l.opts), gpr.WithProgress(func(p gpr.Progress) {
		status.set(fmt.Sprintf("learning: step %d, log likelihood %.6g", p.Evaluations, p.LogLikelihood))
	}))
	search := l.search != nil && *l.search
	if l.search == nil && l.kernel == nil {
		search, l.kernel = plan(data)
	} else if search && l.kernel == nil && len(data.Inputs) > 1 {
		l.kernel = calendarKernel(data)
	}
	learn := gpr.Fit
	if search {
		learn = gpr.Search
	}
	first := slices.Clip(opts)
	if l.kernel != nil {
		first = append(first, gpr.WithKernel(l.kernel))
	}
	learned, err := learn(ctx, data.X, data.Y, first...)
	if err != nil {
		return nil, l.advise(err)
	}
	m, err := newModel(learned, metadata{data.Schema, gaps}, l.opts)
	if err != nil || gaps == nil {
		return m, err
	}
	return m.relearn(ctx, opts)
}

// advise adds the flags that may cure a failure to learn.
func (l lesson) advise(err error) error {
	cheaper := "try -solver sparse"
	if strings.HasPrefix(l.solver, "sparse") {
		cheaper = "take fewer inducing points with -solver sparse:COUNT"
	}
	var memory *check.MemoryError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("there was no model after %v: raise -timeout, or %s", l.timeout, cheaper)
	case errors.As(err, &memory):
		return fmt.Errorf("%s: raise it with -memory, or %s", memory.Excess(), cheaper)
	}
	return err
}
