//go:build go1.25

package main

import (
	"runtime/debug"
	"strings"
	"testing"
)

func TestTheRuntimeMayHeedAContainersLimit(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		t.Skip("the binary has no build information")
	}
	for _, setting := range info.Settings {
		if setting.Key == "DefaultGODEBUG" && strings.Contains(setting.Value, "maxprocs=0") {
			t.Error(setting.Value)
		}
	}
}
