package simd

import (
	"slices"
	"strings"
)

// These systems keep the vector registers through a signal. NetBSD does not, so Go's own
// library uses no AVX there. macOS has lost those of AVX-512, which it also turns on lazily.
var (
	keepsAVX512 = []string{"linux", "android", "windows", "freebsd", "openbsd", "dragonfly"}
	keepsAVX2   = append([]string{"darwin"}, keepsAVX512...)
)

// probeX86 names the back ends that an x86 CPU, its operating system and GODEBUG all
// allow, the best first. It calls xgetbv only where that instruction is legal.
func probeX86(goos, godebug string, cpuid func(leaf uint32) (a, b, c uint32), xgetbv func() uint32) []string {
	const (
		fma, osxsave, avx  = 1 << 12, 1 << 27, 1 << 28 // of leaf 1
		hasAVX2, hasAVX512 = 1 << 5, 1 << 16           // of leaf 7
		ymmState, zmmState = 0x06, 0xe6                // that the system saves
	)
	lastLeaf, _, _ := cpuid(0)
	_, _, basic := cpuid(1)
	if lastLeaf < 7 || ^basic&(fma|osxsave|avx) != 0 {
		return []string{portable}
	}
	_, extended, _ := cpuid(7)
	state := xgetbv()
	narrow := extended&hasAVX2 != 0 && state&ymmState == ymmState && slices.Contains(keepsAVX2, goos)
	if !narrow || isOff(godebug, "avx") || isOff(godebug, "avx2") || isOff(godebug, "fma") {
		return []string{portable}
	}
	wide := extended&hasAVX512 != 0 && state&zmmState == zmmState && slices.Contains(keepsAVX512, goos)
	if !wide || isOff(godebug, "avx512f") {
		return []string{avx2, portable}
	}
	return []string{avx512, avx2, portable}
}

// isOff reports whether GODEBUG turns a feature off. As in the runtime, the last switch counts.
func isOff(godebug, feature string) (off bool) {
	for _, setting := range strings.Split(godebug, ",") {
		name, value, _ := strings.Cut(setting, "=")
		if (name == "cpu.all" || name == "cpu."+feature) && (value == "on" || value == "off") {
			off = value == "off"
		}
	}
	return off
}
