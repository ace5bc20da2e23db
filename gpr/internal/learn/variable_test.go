package learn

import (
	"math"
	"testing"

	"github.com/krige-go/krige/internal/anatomy"
)

func TestPriorSlopesMatchDifferences(t *testing.T) {
	for _, v := range []Prior{Noise(1).Prior, {Spread: 1, slack: 2, second: -7}, defaults(anatomy.Length).Prior, defaults(anatomy.Variance).Prior, defaults(anatomy.Warp).Prior} {
		for log := -20.25; log < 10; log++ {
			above, _ := v.logDensity(log + 1e-5)
			below, _ := v.logDensity(log - 1e-5)
			if _, slope := v.logDensity(log); !(math.Abs(slope-(above-below)/2e-5) < 1e-7) {
				t.Errorf("%+v at %v: slope %v, want %v", v, log, slope, (above-below)/2e-5)
			}
		}
	}
}
