package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
)

func init() { suites["purego"] = portable }

// pureGo reports whether this is the build with no assembly.
func pureGo() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-tags", Value: "purego"})
}

// portable times the purego build of krige against gonum, which keeps its
// assembly because it looks at other tags.
func portable() {
	if !pureGo() {
		rebuilt := exec.Command("go", "run", "-tags", "purego", ".", "-only", *only, "-time", budget.String(), "purego")
		rebuilt.Stdout, rebuilt.Stderr = os.Stdout, os.Stderr
		check(rebuilt.Run())
		return
	}
	t := newTable("Cholesky with -tags purego, in milliseconds", "Case", "Factorize", "gonum", "Ratio", "Target")
	for _, n := range []int{129, 200, 256, 331, 512, 1000, 1531, 2000} {
		name := fmt.Sprintf("purego n=%d", n)
		if !wanted(name) {
			continue
		}
		a := definite(n)
		ours, f := timeFactorize(a)
		theirs := timeGonum(name, a, f.L().Row(n-1))
		t.row(name, millis(ours), millis(theirs), times(theirs/ours), verdict(theirs/ours, 2, 0))
	}
}
