package fuzz_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/kernel"
)

// FuzzParse checks that any text gets an error with a position, or a kernel that
// String and Parse restore bit for bit.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"2.5*rbf(0.3, 1.2) + matern52()", "rq(0.9, alpha=2)*(matern12() + matern32(_, 2))",
		"fixed(_)*periodic(bounded(1.3, _, 9), period=[fixed(1), _])", "0.5+2e-3*linear(center=-1)",
		"columns(globe(spherical(900)), 1, 0)*columns(categorical(), 0)", "spectral(period=3) + cosine()",
		"warp(polynomial(degree=3, offset=0), 2, low=[0, 1], high=4)", "relu(depth=2, bias=0) + erf(_, weight=2)",
		"", "((1)", "rbf(1e999)", "rbf(0)", "rq(alpha=", "globe(1, 2)", "\xff", strings.Repeat("(", 40),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		k, err := kernel.Parse(text)
		if err != nil {
			if message := err.Error(); !strings.Contains(message, "position") && !strings.Contains(message, "limit") {
				t.Fatalf("the error has no position: %v", err)
			}
			return
		}
		printed := fmt.Sprint(k)
		again, err := kernel.Parse(printed)
		if err != nil || fmt.Sprint(again) != printed || !slices.Equal(kernel.Params(again), kernel.Params(k)) {
			t.Fatalf("%q prints as %q, which parses as %v, %v", text, printed, again, err)
		}
		x, y := []float64{0.1, -2, 3}, []float64{0.7, 0.4, 3}
		for d := 1; d <= len(x); d++ {
			if kernel.Validate(k, d) != nil {
				continue
			}
			if a, b := k.Eval(x[:d], y[:d]), again.Eval(x[:d], y[:d]); math.Float64bits(a) != math.Float64bits(b) {
				t.Fatalf("%q gives %v, but %q gives %v", text, a, printed, b)
			}
		}
	})
}
