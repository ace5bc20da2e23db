//go:build amd64 && gc && !purego

package simd

import (
	"os"
	"runtime"
)

func cpuid(leaf uint32) (a, b, c uint32)
func xgetbv() uint32

func probe() []string { return probeX86(runtime.GOOS, os.Getenv("GODEBUG"), cpuid, xgetbv) }
