//go:build !unix

package main

import (
	"os"
	"syscall"
)

var endings = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM}

func copyOwner(*os.File, os.FileInfo) error { return nil }
