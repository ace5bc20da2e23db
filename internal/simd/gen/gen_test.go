package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestCommittedFilesAreCurrent(t *testing.T) {
	for name, want := range files() {
		got, err := os.ReadFile(filepath.Join("..", name))
		if err != nil || strings.ReplaceAll(string(got), "\r", "") != want {
			t.Errorf("%s is stale (%v): run go generate", name, err)
		}
	}
}

func TestAssemblyKeepsToItsRegistersAndEncodings(t *testing.T) {
	all := files()
	x86, _, _ := strings.Cut(all["simd_amd64.s"], "TEXT ·cpuid")
	if bad := regexp.MustCompile(`\b(BP|R15)\b|(?m)^\t[^V].*\b[XYZ]\d+\b`).FindString(x86); bad != "" {
		t.Errorf("amd64 has a reserved register or a legacy SSE instruction: %q", bad)
	}
	if strings.Count(x86, "\tRET\n") != strings.Count(x86, "VZEROUPPER\n\tRET\n") {
		t.Error("a RET lacks its VZEROUPPER")
	}
	if bad := regexp.MustCompile(`\b(R18|R2[789]|R30|RSP)\b`).FindString(all["simd_arm64.s"]); bad != "" {
		t.Errorf("arm64 uses %s", bad)
	}
}
