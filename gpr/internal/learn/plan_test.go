package learn

import (
	"math"
	"testing"

	"github.com/krige-go/krige/kernel"
)

func TestPriorSlopesMatchDifferences(t *testing.T) {
	for _, v := range []Variable{Noise(1), {Spread: 1, slack: 2, reach: -7}, shapes[kernel.KindLength], shapes[kernel.KindVariance], shapes[kernel.KindWarp]} {
		for log := -20.25; log < 10; log++ {
			above, _ := v.prior(log + 1e-5)
			below, _ := v.prior(log - 1e-5)
			if _, slope := v.prior(log); !(math.Abs(slope-(above-below)/2e-5) < 1e-7) {
				t.Errorf("%+v at %v: slope %v, want %v", v, log, slope, (above-below)/2e-5)
			}
		}
	}
}
