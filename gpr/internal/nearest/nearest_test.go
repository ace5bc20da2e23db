package nearest

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// scatter returns uniform points, which place may move.
func scatter(rows, columns int, place func(x []float64)) *mat.Dense {
	random, x := rand.New(rand.NewPCG(uint64(rows), 1)), mat.New(rows, columns)
	for _, row := range data.RowsOf(x) {
		for c := range row {
			row[c] = random.Float64()
		}
		if place != nil {
			place(row)
		}
	}
	return x
}

func onGrid(x []float64) {
	for c := range x {
		x[c] = math.Floor(7 * x[c])
	}
}

func TestSelectAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := 1; n < 80; n++ {
		hits, keys := make([]Hit, n), make([]float64, n)
		for i := range hits {
			keys[i] = float64(random.IntN(1 + n%7*n/3))
			hits[i].Key = keys[i]
		}
		slices.Sort(keys)
		k := random.IntN(n)
		Select(hits, k)
		for i, hit := range hits {
			if i <= k && hit.Key > keys[k] || i >= k && hit.Key < keys[k] {
				t.Fatalf("hit %d of %d is %v, and the %dth key is %v", i, n, hit.Key, k, keys[k])
			}
		}
	}
}

func TestBlocksHoldTheNearestEarlierRows(t *testing.T) {
	const rows, leaf, count = 700, 11, 21
	for name, x := range map[string]*mat.Dense{
		"a line": scatter(rows, 1, nil), "a cube": scatter(rows, 3, nil), "repeats": scatter(rows, 2, onGrid), "one point": mat.New(rows, 2),
	} {
		var earlier []int32
		for _, b := range must(Blocks(context.Background(), x, leaf, count, 2)) {
			neighbors, own := b.Rows[:len(b.Rows)-b.Own], b.Rows[len(b.Rows)-b.Own:]
			distances := func(rows []int32) (squares []float64) {
				for _, row := range rows {
					least := math.Inf(1)
					for _, target := range own {
						gap := slices.Clone(x.Row(int(row)))
						simd.AddScaled(gap, x.Row(int(target)), -1)
						least = min(least, simd.Dot(gap, gap))
					}
					squares = append(squares, least)
				}
				return slices.Sorted(slices.Values(squares))
			}
			isClose := func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }
			isLater := func(row int32) bool { return !slices.Contains(earlier, row) }
			if len(own) > leaf || len(neighbors) < min(count, len(earlier)) || slices.ContainsFunc(neighbors, isLater) ||
				!slices.EqualFunc(distances(neighbors), distances(earlier)[:len(neighbors)], isClose) {
				t.Fatalf("%s: the rows %v have the neighbours %v", name, own, neighbors)
			}
			earlier = append(earlier, own...)
		}
		if slices.Sort(earlier); !slices.Equal(earlier, Sequence[int32](rows)) {
			t.Errorf("%s: the blocks do not hold each row once", name)
		}
	}
}

type ownKernel struct{}

func (ownKernel) Eval(x, y []float64) float64 {
	return 1e4 + 1/(1+math.Hypot((x[0]-y[0])/0.01, (x[1]-y[1])/0.5))
}

// The measure is what the kernel falls by to the rows that are found, over the least that it could.
func TestNearMeansCorrelated(t *testing.T) {
	const rows, count = 1500, 20
	parse := func(text string) kernel.Kernel { return must(kernel.Parse(text)) }
	hours := func(x []float64) { x[0] = math.Floor(rows * x[0]) }
	for name, c := range map[string]struct {
		kernel kernel.Kernel
		x      *mat.Dense
	}{
		"lengths":    {parse("3*matern32(0.05, 2, 1e6)"), scatter(rows, 3, nil)},
		"a sum":      {parse("100*columns(rbf(5), 0) + columns(matern52(10), 1)"), scatter(rows, 2, nil)},
		"a warp":     {parse("warp(rbf(0.3), 1000, 1)"), scatter(rows, 2, nil)},
		"the pole":   {parse("globe(matern52(500))"), scatter(rows, 2, func(x []float64) { x[0], x[1] = 80+10*x[0], 360*x[1]-180 })},
		"categories": {parse("columns(categorical(1), 0)*columns(rbf(0.1), 1)"), scatter(rows, 2, func(x []float64) { x[0] = math.Floor(9*x[0]) / 1000 })},
		"a season":   {parse("periodic(0.5, period=48)*matern52(2000) + 0.02*matern12(3)"), scatter(rows, 1, hours)},
		"a user's":   {ownKernel{}, scatter(rows, 2, nil)},
	} {
		points := NewMetric(c.kernel, c.x).PlaceAll(c.x)
		tree := must(NewTree(context.Background(), points, 8, 1))
		var searcher Searcher
		var found, least float64
		for i := range 40 {
			values, _ := kernel.Matrix(nil, c.kernel, c.x, data.Slice(c.x, i, 1)).Data()
			own := values[i]
			for _, hit := range searcher.Nearest(tree, data.Slice(points, i, 1), count, Span{}) {
				found += own - values[hit.Row]
			}
			slices.Sort(values)
			for _, v := range values[rows-count:] {
				least += own - v
			}
		}
		if !(found < 1.2*least) {
			t.Errorf("%s: the kernel falls by %.3g, where %.3g is the least", name, found, least)
		}
	}
}
