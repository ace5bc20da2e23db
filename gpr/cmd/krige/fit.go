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
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const fitHelp = `Usage: krige fit DATA [flags]

Fit learns to predict one column of a table from the others, which may hold
numbers, dates or categories. It prints what it learned, and how well it predicts
rows that are left out or, for a series, forecasts the last. Name a column by its
header, or by its number from 1. Several targets are learned together, and each
may have empty cells. Inputs named as latitude and longitude lie on the globe.

Examples:
  krige fit data.csv -target latency -o model.krige
  krige fit data.csv -inputs load,region -plot fit.svg
  krige fit soil.csv -inputs x,y -target Cd,Ni,Zn -o soil.krige
  krige fit series.csv -kernel 'matern52() + periodic(period=365.25)'
  krige fit big.csv -search=false -memory 8GiB -o model.krige
`

// A lesson says how to learn.
type lesson struct {
	kernel  kernel.Kernel // as -kernel gave it, or nil
	start   kernel.Kernel // that, or the one that the data call for, or nil
	search  *bool         // nil if the flag was not given
	timeout time.Duration
	solver  string       // as -solver gave it, or ""
	opts    []gpr.Option // that any model takes

	likelihood []gpr.Option // none, or what -likelihood gave
}

func fitCommand(flags *flag.FlagSet) func(files []string) error {
	var (
		choice table.Choice
		l      lesson
	)
	listFlag(flags, &choice.Targets, "target", "the `column` to predict, or several with commas between (default the last)")
	listFlag(flags, &choice.Inputs, "inputs", "the `columns` to predict it from, with commas between (default all the others)")
	listFlag(flags, &choice.Categories, "categories", "`columns` to read as categories, although they hold numbers")
	flags.Func("kernel", "the kernel to learn, as `text` such as 'rbf() + linear()' (default the best that a search finds)", func(text string) (err error) {
		l.kernel, err = kernel.Parse(text)
		return err
	})
	search := flags.Bool("search", false, "try other kernels, seasons and warps, and keep the best (the default, if there is no -kernel)")
	flags.DurationVar(&l.timeout, "timeout", 0, "stop a search after this `time`, such as 30s or 5m, and keep the best so far")
	flags.Func("solver", "the `method`: dense, statespace, iterative, neighbors or sparse; the last two take a count, as in sparse:1000 (default exact where that is affordable, and else neighbors)", func(text string) error {
		solver, err := parseSolver(text)
		l.solver = text
		l.opts = append(l.opts, solver)
		return err
	})
	flags.Func("likelihood", "the `noise`: gaussian, heteroscedastic, student-t, counts, or censored with its limits, as in censored:0:100 or censored:0: (default the best that a search finds)", func(text string) error {
		option, err := parseLikelihood(text)
		l.likelihood = []gpr.Option{option}
		return err
	})
	out := flags.String("o", "", "save the model in this `file`")
	picture, parts, hints, memory := plotFlag(flags), partsFlag(flags), hintFlags(flags), memoryFlag(flags)

	return func(files []string) error {
		if err := checkOutputs(files, *out, *picture, *parts); err != nil {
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
			if err != nil {
				return err
			}
			l.start, err = chooseKernel(l.kernel, data)
			return err
		})
		if err != nil {
			return err
		}
		if data.MoreTargets != nil {
			if err := l.checkSeveral(*parts); err != nil {
				return err
			}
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
		if isStandard(*out, os.Stdout) || isStandard(*picture, os.Stdout) || isStandard(*parts, os.Stdout) {
			report = os.Stderr
		}
		return m.present(report, *picture, *parts)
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
		note(fmt.Sprintf("%d of %d rows have a missing input, which is filled in from their others", gaps.rows(), len(data.Lines)))
	}
	opts := append(slices.Clip(l.opts), gpr.WithProgress(func(p gpr.Progress) {
		status.set(fmt.Sprintf("learning: step %d, log likelihood %.6g", p.Evaluations, p.LogLikelihood))
	}))
	about := metadata{Schema: data.Schema, Gaps: gaps}
	if data.MoreTargets != nil {
		return l.learnSeveral(ctx, data, about, opts)
	}
	return l.learnSingle(ctx, data, about, opts)
}

// learnSingle also tries the model on rows that it was not learned from, where that is needed.
func (l lesson) learnSingle(ctx context.Context, data *table.Data, about metadata, opts []gpr.Option) (*model, error) {
	learn := l.learner(ctx, data, slices.Concat(opts, l.likelihood))
	y, _ := data.Y.Data()
	learned, err := learn(data.X, y)
	if err != nil {
		return nil, l.advise(err)
	}
	if time := timeInput(data.Inputs, data.X); time >= 0 {
		about.Trial, err = backtest(learned, columnOf(data.Inputs, time), learn)
	} else {
		about.Trial, err = crossValidate(learned, learn)
	}
	if err != nil {
		note("the score may flatter the model, which could not be learned again without some rows: " + inFlags(l.advise(err)).Error())
		about.Trial = nil
	}
	m, err := newModel(learned, about, l.opts)
	if err != nil || about.Gaps == nil || learned.Report().Likelihood == (likelihood.Counts{}).Name() { // whose noise no row can add to
		return m, err
	}
	return m.relearn(ctx, opts)
}

// learner searches, unless a flag says not to or gives the kernel. Dates
// come with the calendar's seasons.
func (l lesson) learner(ctx context.Context, data *table.Data, opts []gpr.Option) learner {
	search := l.kernel == nil
	if l.search != nil {
		search = *l.search
	}
	call := gpr.Fit
	if search {
		call = gpr.Search
	}
	if search && l.kernel == nil {
		opts = slices.Concat(opts, calendar(data))
	}
	opts = l.withKernel(opts)
	return func(x *mat.Dense, y []float64) (*gpr.Model, error) { return call(ctx, x, y, opts...) }
}

// withKernel adds the one to start from, if there is one.
func (l lesson) withKernel(opts []gpr.Option) []gpr.Option {
	if l.start == nil {
		return opts
	}
	return append(slices.Clip(opts), gpr.WithKernel(l.start))
}

// advise adds the flags that may cure a failure to learn.
func (l lesson) advise(err error) error {
	cheaper := "leave out -solver"
	switch name, _, _ := strings.Cut(l.solver, ":"); name {
	case "":
		cheaper = "try -solver sparse:64"
	case "neighbors":
		cheaper = "take fewer with -solver neighbors:COUNT"
	case "sparse":
		cheaper = "take fewer inducing points with -solver sparse:COUNT"
	}
	var memory *check.MemoryError
	var value *likelihood.ValueError
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("there was no model after %v: raise -timeout, or %s", l.timeout, cheaper)
	case errors.As(err, &value):
		return fmt.Errorf("the target in row %d of those that were used is %v, %s: choose another -likelihood", value.Row+1, value.Y, value.Reason)
	case errors.As(err, &memory):
		return fmt.Errorf("%s: raise it with -memory, or %s", memory.Excess(), cheaper)
	}
	return err
}
