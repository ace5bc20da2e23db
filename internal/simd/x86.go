package simd

import "slices"

// chooseX86 names the back end that an x86 CPU and its operating system both
// support. It calls xgetbv only where that instruction is legal.
func chooseX86(goos string, cpuid func(leaf uint32) (a, b, c uint32), xgetbv func() uint32) string {
	const fma, osxsave, avx, avx2, ymmState = 1 << 12, 1 << 27, 1 << 28, 1 << 5, 6
	if !slices.Contains([]string{"linux", "android", "darwin", "windows", "freebsd"}, goos) {
		return portable // signals have damaged vector state on others
	}
	if lastLeaf, _, _ := cpuid(0); lastLeaf < 7 {
		return portable
	}
	if _, _, c := cpuid(1); ^c&(fma|osxsave|avx) != 0 || xgetbv()&ymmState != ymmState {
		return portable
	}
	if _, b, _ := cpuid(7); b&avx2 == 0 {
		return portable
	}
	return "avx2"
}
