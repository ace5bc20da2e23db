//go:build unix

package main

import (
	"os"
	"syscall"
)

// endings are the signals that end the process, and that it can clean up after.
var endings = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// copyOwner gives f the owner and the group of another file.
func copyOwner(f *os.File, other os.FileInfo) error {
	owner := other.Sys().(*syscall.Stat_t)
	return f.Chown(int(owner.Uid), int(owner.Gid))
}
