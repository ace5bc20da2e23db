package mat_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/mat"
)

func TestEigenUsesTheLowerTriangleAndRefusesAnUpperOneAlone(t *testing.T) {
	for _, c := range []struct{ below, above, largest float64 }{
		{1, 1, 3}, {1, 0, 3}, {1, 99, 3},
		{0, 0, 2}, {0, 1e-13, 2}, {0, math.NaN(), 2}, {0, math.Inf(1), 2},
	} {
		values, _, err := mat.SymmetricEigen(context.Background(), mat.FromSlice(2, 2, []float64{2, c.above, c.below, 2}))
		if err != nil || !(math.Abs(values[0]-c.largest) < 1e-14) {
			t.Errorf("%+v: values %v, error %v", c, values, err)
		}
	}
	for _, diagonal := range []float64{2, 0, -2} {
		_, _, err := mat.SymmetricEigen(context.Background(), mat.FromSlice(2, 2, []float64{diagonal, 1, 0, diagonal}))
		if err == nil || !strings.Contains(err.Error(), "element (0, 1) is 1") {
			t.Errorf("diagonal %v: error %v", diagonal, err)
		}
	}
}
