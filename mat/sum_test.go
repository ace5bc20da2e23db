package mat_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// elementwise holds each operation with what it does to one element.
var elementwise = []struct {
	name    string
	matrix  func(dst, a, b *mat.Dense) *mat.Dense
	element func(a, b float64) float64
}{
	{"Add", mat.Add, func(a, b float64) float64 { return a + b }},
	{"Sub", mat.Sub, func(a, b float64) float64 { return a - b }},
	{"Scale", func(dst, a, _ *mat.Dense) *mat.Dense { return mat.Scale(dst, -0.3, a) }, func(a, _ float64) float64 { return -0.3 * a }},
}

// awkward returns seeded numbers, many of them zeros of either sign, or infinite.
func awkward(n int) []float64 {
	rng, data := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range data {
		choices := []float64{0, math.Copysign(0, -1), math.Inf(1), rng.NormFloat64(), rng.NormFloat64()}
		data[i] = choices[rng.IntN(len(choices))]
	}
	return data
}

func sameBits(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// All three matrices lie in one slice, which is compared whole, so a write
// between the rows shows too.
func TestSumsHaveTheBitsOfAPlainLoopInAnyLayout(t *testing.T) {
	for _, backend := range simd.Backends() {
		restore := simd.Use(backend)
		for _, shape := range [][2]int{{0, 3}, {3, 0}, {1, 1}, {2, 2}, {7, 5}, {3, 51}, {2, 520}} {
			checkLayouts(t, shape[0], shape[1])
		}
		restore()
	}
}

func checkLayouts(t *testing.T, rows, cols int) {
	type place struct{ start, stride int }
	room := rows*(cols+2) + 1
	places := []place{{0, cols}, {1, cols}, {0, cols + 2}, {room, cols}, {2 * room, cols}}
	before := awkward(3 * room)
	at := func(data []float64, p place) *mat.Dense {
		return mat.FromRaw(mat.Raw{Rows: rows, Cols: cols, Data: data[p.start:], Stride: p.stride})
	}
	n := len(places)
	for layout := range n * n * n {
		dst, a, b := places[layout%n], places[layout/n%n], places[layout/n/n]
		for _, op := range elementwise {
			got, want := slices.Clone(before), slices.Clone(before)
			for i := range rows {
				for j := range cols {
					want[dst.start+i*dst.stride+j] = op.element(before[a.start+i*a.stride+j], before[b.start+i*b.stride+j])
				}
			}
			op.matrix(at(got, dst), at(got, a), at(got, b))
			if !slices.EqualFunc(got, want, sameBits) {
				t.Fatalf("%s of %d×%d differs, with dst at %v, a at %v and b at %v", op.name, rows, cols, dst, a, b)
			}
		}
	}
}

func TestIdentityOverwritesOnlyItsDestination(t *testing.T) {
	m := mat.FromSlice(2, 3, []float64{7, 7, 7, 7, 7, 7})
	mat.Identity(m.View(0, 1, 2, 2), 2)
	if !same(m, mat.FromSlice(2, 3, []float64{7, 1, 0, 7, 0, 1})) {
		t.Errorf("a view gave\n%v", m)
	}
	if got := mat.Identity(integers(2, 2).Clone(), 2); !same(got, mat.FromSlice(2, 2, []float64{1, 0, 0, 1})) {
		t.Errorf("a whole matrix gave\n%v", got)
	}
}
