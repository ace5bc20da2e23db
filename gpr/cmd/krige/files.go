package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// read hands use the named file, and puts the name on any error.
func read(path string, use func(io.Reader) error) error {
	f, name := os.Stdin, "standard input"
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return err
		}
		defer f.Close()
		name = path
	}
	if err := use(f); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// stat describes a named file, or the standard one for "-". It is nil if there is none.
func stat(path string, standard *os.File) os.FileInfo {
	info, _ := os.Stat(path)
	if path == "-" {
		info, _ = standard.Stat()
	}
	return info
}

// checkOutputs refuses, before any long work, outputs that would replace an input
// or each other, or that have no folder. An output of "" is not wanted.
func checkOutputs(inputs []string, outputs ...string) error {
	for i, out := range outputs {
		if out == "" {
			continue
		}
		info := stat(out, os.Stdout)
		is := func(other os.FileInfo) bool {
			return info != nil && info.Mode().IsRegular() && os.SameFile(info, other)
		}
		for _, in := range inputs {
			if is(stat(in, os.Stdin)) {
				return usageError{fmt.Errorf("%s is both an input and an output: write to another file", in)}
			}
		}
		for _, other := range outputs[:i] {
			if other != "" && (absolute(other) == absolute(out) || is(stat(other, os.Stdout))) {
				return usageError{fmt.Errorf("%s is named for two outputs", out)}
			}
		}
		if folder := stat(filepath.Dir(out)+"/.", nil); folder == nil || info != nil && info.IsDir() {
			return fmt.Errorf("cannot write %s: it must be a file, in a folder that exists", out)
		}
	}
	return nil
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}

// replace writes the named file, or standard output for "-". The old file stays
// until the new one is whole, and a failure or an interrupt leaves nothing behind.
func replace(path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	old := stat(path, nil)
	if old != nil && !old.Mode().IsRegular() { // a pipe or a device has no contents to keep
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(f), f.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft := fmt.Sprintf("%s.%d.part", path, os.Getpid())
	defer removeOnSignal(draft)()
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	if old != nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err := cmp.Or(err, write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// removeOnSignal makes an interrupt remove a file, until stop is called. At all
// other times an interrupt is left to end the process, which nothing can delay.
func removeOnSignal(path string) (stop func()) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		if s, ok := <-signals; ok {
			os.Remove(path)
			if s == os.Interrupt {
				os.Exit(128 + 2)
			}
			os.Exit(128 + 15)
		}
	}()
	return func() { signal.Stop(signals); close(signals) }
}
