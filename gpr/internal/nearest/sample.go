package nearest

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const (
	// So many patches are enough to average over a map that differs from place to place.
	patches = 128
	// leastPatch rows are enough that most have their nearest neighbours in it.
	leastPatch = 64
)

// Sample lists about count of the rows of x, in their order. Some are scattered, and show a
// kernel's long length scales. The rest are in patches, and show the short ones and the noise.
func Sample(ctx context.Context, k kernel.Kernel, x *mat.Dense, count, scattered, workers int) ([]int, error) {
	t, err := NewTree(ctx, NewMetric(k, x).PlaceAll(x), max(leastPatch, count/patches), workers)
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(2, 2))
	var rows, others []int
	for _, i := range random.Perm(len(t.Leaves)) {
		list := &others
		if len(rows) < count-scattered {
			list = &rows
		}
		for _, row := range t.Rows[t.Leaves[i].First:t.Leaves[i].End] {
			*list = append(*list, int(row))
		}
	}
	random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	rows = append(rows, others[:max(0, count-len(rows))]...)
	slices.Sort(rows)
	return rows, nil
}
