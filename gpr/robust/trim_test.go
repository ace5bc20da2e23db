package robust

import (
	"math"
	"testing"
)

func TestConsistencyMatchesPublishedFactors(t *testing.T) {
	if got := consistency(0.5); !(math.Abs(got-7.010075) < 1e-6) {
		t.Errorf("c(1/2) = %v", got)
	}
	if got := math.Sqrt(consistency(0.975)); !(math.Abs(got-1.08387206) < 1e-8) {
		t.Errorf("√c(0.975) = %v", got)
	}
}

func TestTailMatchesStudentsTable(t *testing.T) {
	for point, want := range map[float64]float64{1.812: 0.1, 2.228: 0.05, 3.169: 0.01, 4.587: 0.001} {
		if got := tail(point*point, 10); !(math.Abs(got/want-1) < 2e-3) {
			t.Errorf("P(|t| > %v) = %v, want %v", point, got, want)
		}
	}
}
