package mat_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/mat"
)

func TestFromRawSharesStridedMemory(t *testing.T) {
	for _, length := range []int{5, 6, 8} { // the last row needs no padding, and may have more
		data := []float64{1, 2, 0, 3, 4, 0, 0, 0}[:length]
		m := mat.FromRaw(mat.Raw{Rows: 2, Cols: 2, Data: data, Stride: 3})
		mat.Scale(m, 2, m)
		if data[4] != 8 || !same(mat.FromRaw(m.Raw()), mat.FromSlice(2, 2, []float64{2, 4, 6, 8})) {
			t.Errorf("%d values became %v", length, data)
		}
	}
	long := mat.FromRaw(mat.Raw{Rows: 1, Cols: 2, Data: []float64{1, 2, 3}, Stride: 2})
	if got := len(long.Raw().Data); got != 2 {
		t.Errorf("a 1×2 matrix holds %d values", got)
	}
	for _, empty := range []*mat.Dense{new(mat.Dense), mat.New(3, 0), mat.New(2, 3).View(0, 0, 0, 3)} {
		if !same(mat.FromRaw(empty.Raw()), empty) || !same(mat.FromMatrix(empty), empty) {
			t.Errorf("%+v changed its shape", empty.Raw())
		}
	}
}

func TestFromRawPanicsOnRowsThatDoNotFit(t *testing.T) {
	data := make([]float64, 4)
	for want, raw := range map[string]mat.Raw{
		"negative size":     {Rows: -1, Cols: 2, Data: data, Stride: 2},
		"stride of 1":       {Rows: 2, Cols: 2, Data: data, Stride: 1},
		"hold a 2×2 matrix": {Rows: 2, Cols: 2, Data: data, Stride: 3},
		"hold a 1×5 matrix": {Rows: 1, Cols: 5, Data: data, Stride: 5},
		"hold a 5×1 matrix": {Rows: 5, Cols: 1, Data: data, Stride: math.MaxInt/2 + 1},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic %q lacks %q", got, want)
				}
			}()
			mat.FromRaw(raw)
		}()
	}
}
