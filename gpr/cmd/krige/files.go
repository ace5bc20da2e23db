package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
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
// or each other, or that cannot be written. An output of "" is not wanted.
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
		if err := checkWritable(out); err != nil {
			return fmt.Errorf("cannot write %s: %w", out, err)
		}
	}
	return nil
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}

// isStandard reports whether a path leads to the file or pipe that a standard stream has open.
func isStandard(path string, stream *os.File) bool {
	return path == "-" || os.SameFile(stat(path, nil), stat("-", stream)) && !isTerminal(stream)
}

// plainFile follows any links to the plain file that a path names, or would create.
// It returns "" for a pipe, a device, or a descriptor such as /dev/stdout or /dev/fd/3.
func plainFile(path string) string {
	const maxLinks = 40 // as in Linux
	info := stat(path, nil)
	if path == "-" || info != nil && !info.Mode().IsRegular() {
		return ""
	}
	for range maxLinks {
		folder, _ := filepath.EvalSymlinks(filepath.Dir(path))
		if folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") {
			return ""
		}
		target, err := os.Readlink(path)
		if err != nil {
			return path
		}
		path = target
		if !filepath.IsAbs(target) {
			path = filepath.Join(folder, target)
		}
	}
	return ""
}

// checkWritable tries all that replace will need, short of opening a pipe or a device.
func checkWritable(path string) error {
	info, plain := stat(path, os.Stdout), plainFile(path)
	switch {
	case path == "-":
		return nil
	case info != nil && info.IsDir():
		return errors.New("it is a folder")
	case plain == "":
		_, err := os.Stat(path)
		return err
	case info != nil && info.Mode().Perm()&0o222 == 0: // which would not stop root
		return errors.New("it is read-only")
	case info != nil:
		f, err := os.OpenFile(plain, os.O_WRONLY, 0)
		if err != nil {
			return errors.Unwrap(err)
		}
		f.Close()
	}
	draft, err := createDraft(draftName(plain), nil)
	if err != nil {
		return fmt.Errorf("its folder cannot take a new file: %w", errors.Unwrap(err))
	}
	return cmp.Or(draft.Close(), os.Remove(draft.Name()))
}

// draftName is random, so that what a killed run left behind is in no one's way.
func draftName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("krige-%016x.part", rand.Uint64()))
}

// createDraft lets no one read the draft who could not read the old file, if there is one.
func createDraft(name string, old os.FileInfo) (*os.File, error) {
	mode := os.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// replace writes the named file, or standard output for "-". A plain file stays
// until the new one is whole, and a failure or a signal leaves nothing behind.
func replace(path string, write func(io.Writer) error) error {
	plain := plainFile(path)
	switch {
	case plain != "":
		return replacePlain(plain, write)
	case isStandard(path, os.Stdout):
		return write(os.Stdout)
	}
	return writeInPlace(path, os.O_APPEND, write)
}

func writeInPlace(path string, flag int, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flag, 0)
	if err != nil {
		return err
	}
	return cmp.Or(write(f), f.Close())
}

func replacePlain(path string, write func(io.Writer) error) error {
	old, name := stat(path, nil), draftName(path)
	defer removeOnSignal(name)()
	draft, err := createDraft(name, old)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	}
	if old != nil && cmp.Or(copyOwner(draft, old), draft.Chmod(old.Mode())) != nil {
		// Only root can give a file away, so another's is written over instead.
		return writeInPlace(path, os.O_TRUNC, func(w io.Writer) error {
			_, err := io.Copy(w, io.NewSectionReader(draft, 0, math.MaxInt64))
			return err
		})
	}
	if err := cmp.Or(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}

// removeOnSignal makes a signal that ends the process remove a file, until stop is
// called. At all other times it is left to end the process, which nothing can delay.
func removeOnSignal(path string) (stop func()) {
	signals := make(chan os.Signal, 1)
	for _, s := range endings {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		for s := range signals {
			os.Remove(path)
			os.Exit(128 + int(s.(syscall.Signal))) // as a shell reports it
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}
