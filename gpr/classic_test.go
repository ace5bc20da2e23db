package gpr_test

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Whether s - (s/√s)² rounds below 0 depends on s, and on fused arithmetic.
func TestRoundingNeverMakesAnIntervalNaN(t *testing.T) {
	for s := 1.0; s <= 20; s++ {
		low, high := at(must(gpr.New(column(1), []float64{2}, kernel.Scale(s, kernel.RBF()), 0)), 1).Interval(0.95)
		near(t, fmt.Sprint("width with variance ", s), high-low, 0, 1e-6)
	}
}

func TestKernelsOnTwoColumnsNeedNoJitter(t *testing.T) {
	corners, grid := mat.FromSlice(3, 2, []float64{0, 0, 1, 0, 0, 1}), mat.New(9, 2)
	for i := range 9 {
		copy(grid.Row(i), []float64{float64(i/3) / 2, float64(i%3) / 2})
	}
	m := must(gpr.New(corners, make([]float64, 3), parse("periodic(period=1)"), 0.01))
	near(t, "likelihood of all ones", m.LogLikelihood(), -(math.Log(3.01*0.01*0.01)+3*math.Log(2*math.Pi))/2, 1e-12)
	near(t, "jitter", must(gpr.New(grid, make([]float64, 9), kernel.Matern32(), 1e-3)).Report().Jitter, 0, 0)
}

func TestAFaintColumnGetsALongLengthThatIsFlaggedAtABound(t *testing.T) {
	x, _ := table(1, 15, 2)
	y := tabulate(15, func(i float64) float64 { return math.Sin(6*x.At(int(i), 0)) + 0.05*math.Sin(6*x.At(int(i), 1)) })
	free := must(gpr.Fit(background, x, y))
	if lengths := free.Params()[1:3]; !(lengths[1].Value > 3*lengths[0].Value) || len(free.Report().AtBound) > 0 {
		t.Errorf("with no bound: %v", free)
	}
	bounded := must(gpr.Fit(background, x, y, gpr.WithKernel(parse("matern52(_, bounded(_, _, 1))"))))
	if !slices.Equal(bounded.Report().AtBound, []string{bounded.Params()[2].Name}) {
		t.Errorf("with a bound: %v", bounded)
	}
}

func TestSizesThatWrapAt32BitsAreRefused(t *testing.T) {
	if bits.UintSize > 32 {
		t.Skip("these sizes are valid")
	}
	y := make([]float64, 1<<15) // whose factor takes 2³² bytes
	wantError(t, failure(gpr.New(column(y...), y, kernel.RBF(), 1, gpr.WithMemoryLimit(math.MaxInt64))), "1 GiB limit")
	for _, n := range []int{1 << 14, 1 << 16} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, "memory can hold") {
					t.Errorf("a matrix of side %d: %s", n, got)
				}
			}()
			mat.New(n, n)
		}()
	}
}
