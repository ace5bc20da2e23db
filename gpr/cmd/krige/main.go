// Krige learns a Gaussian process from a table, and predicts with it.
//
//	krige demo
//	krige fit data.csv -target latency -o model.krige
//	krige predict model.krige new.csv
//	krige show model.krige
//
// Run krige help for the flags, and see docs/command.md for the rest.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/krige-go/krige/gpr/internal/check"
)

const overview = `Krige learns a Gaussian process from a table, and predicts with honest error bars.

Usage:
  krige demo                    forecast the Mauna Loa CO2 record
  krige fit DATA                learn a model, and say how well it predicts
  krige predict MODEL [ROWS]    write predictions as CSV, or a map as a raster
  krige show MODEL              describe a saved model
  krige help COMMAND            list a command's flags

Examples:
  krige demo -plot co2.svg
  krige fit data.csv -target latency -o model.krige -plot fit.svg
  krige predict model.krige new.csv > predictions.csv
  krige predict sales.krige -ahead 6mo
  krige predict zinc.krige -grid auto -o zinc.asc

Flags go before or after the file names. A file named - is standard input.
`

// A command declares its flags, and returns what runs once they are parsed.
type command struct {
	help               string
	minFiles, maxFiles int
	declare            func(flags *flag.FlagSet) (run func(files []string) error)
}

var commands = map[string]command{
	"demo":    {demoHelp, 0, 0, demoCommand},
	"fit":     {fitHelp, 1, 1, fitCommand},
	"predict": {predictHelp, 1, 2, predictCommand},
	"show":    {showHelp, 1, 1, showCommand},
}

// A usageError is a mistake in the arguments, rather than in the data.
type usageError struct{ error }

func main() {
	err := dispatch(os.Args[1:])
	status.set("")
	if err == nil {
		return
	}
	note(inFlags(err).Error())
	if errors.As(err, new(usageError)) {
		os.Exit(2)
	}
	os.Exit(1)
}

func dispatch(args []string) error {
	if len(args) == 0 {
		return usageError{errors.New("name a command\n\n" + strings.TrimSpace(overview))}
	}
	name, args := args[0], args[1:]
	if word := strings.TrimLeft(name, "-"); word == "help" || word == "h" {
		if len(args) == 0 {
			_, err := fmt.Print(overview)
			return err
		}
		name, args = args[0], []string{"-help"}
	}
	c, ok := commands[name]
	if !ok {
		return usageError{fmt.Errorf("%q is not a command: start with demo, fit, predict, show or help", name)}
	}
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	workersFlag(flags)
	run := c.declare(flags)
	files, err := parseAnywhere(flags, args)
	switch {
	case err == flag.ErrHelp:
		fmt.Print(c.help, "\nFlags:\n")
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
		return nil
	case err == nil && len(files) < c.minFiles:
		err = errors.New("a file name is missing")
	case err == nil && len(files) > c.maxFiles:
		err = fmt.Errorf("%q is one argument too many", files[c.maxFiles])
	}
	if err != nil {
		usage, _, _ := strings.Cut(c.help, "\n")
		return usageError{fmt.Errorf("%w\n%s\nRun \"krige help %s\" for its flags and examples", err, usage, name)}
	}
	return run(files)
}

// parseAnywhere parses flags on both sides of the file names, up to any "--".
func parseAnywhere(flags *flag.FlagSet, args []string) (files []string, err error) {
	for {
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			return append(files, rest...), nil
		}
		files, args = append(files, rest[0]), rest[1:]
	}
}

// inFlags restates an error of the library for someone who has only the command.
func inFlags(err error) error {
	var memory *check.MemoryError
	if errors.As(err, &memory) {
		return fmt.Errorf("%s: raise it with -memory", memory.Excess())
	}
	if call, ok := err.(*check.CallError); ok {
		return inFlags(call.Cause)
	}
	return err
}
