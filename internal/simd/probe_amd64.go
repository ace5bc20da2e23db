//go:build amd64 && gc && !purego

package simd

import "runtime"

func cpuid(leaf uint32) (a, b, c uint32)
func xgetbv() uint32

func probe() string { return chooseX86(runtime.GOOS, cpuid, xgetbv) }
