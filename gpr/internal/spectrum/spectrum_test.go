package spectrum

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"
)

func TestPeriodogramMatchesItsSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	u, y := []float64{0, 1}, []float64{1, -1}
	for range 40 {
		u, y = append(u, random.Float64()), append(y, random.NormFloat64())
	}
	for f, got := range periodogram(u, y, 30)[:10*oversample] {
		var sum complex128
		for i := range u {
			sum += cmplx.Rect(y[i], 2*math.Pi*float64(f)/oversample*u[i])
		}
		if err := math.Abs(math.Sqrt(got) - cmplx.Abs(sum)); !(err < 0.15) { // 42 values, each interpolated to 1%
			t.Errorf("frequency %d: got %v, want %v", f, math.Sqrt(got), cmplx.Abs(sum))
		}
	}
}

func TestPeriodsStandOutOnlyIfThereAreSome(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	hours, noise, load := make([]float64, 2000), make([]float64, 2000), make([]float64, 2000)
	for i := range hours {
		hours[i], noise[i] = 3000*random.Float64(), random.NormFloat64()
		load[i] = hours[i]/20 + 2*math.Sin(2*math.Pi*hours[i]/24) + math.Sin(2*math.Pi*hours[i]/168) + noise[i]
	}
	periods, distinct := Periods(hours, load)
	if !distinct || len(periods) < 2 || !(math.Abs(periods[0]-24) < 0.05 && math.Abs(periods[1]-168) < 2) {
		t.Errorf("got %v, %v; want a day and a week", periods, distinct)
	}
	if periods, distinct = Periods(hours, noise); distinct {
		t.Errorf("noise has periods %v", periods)
	}
}
