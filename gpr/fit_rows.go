package gpr

import (
	"slices"

	"github.com/krige-go/krige/mat"
)

// withoutCopies returns a prepared model with one of each set of identical rows.
// Such rows would pass for measurements that agree exactly, and pull the noise to
// zero. But if most repeated inputs have differing y, they are true replicates, and all stay.
func (m *Model) withoutCopies() *Model {
	x, order := m.problem.X, m.rowOrder()
	copied, balance := make([]bool, len(order)), 0
	for len(order) > 0 {
		first, size, same := order[0], 1, true
		for ; size < len(order) && slices.Equal(x.Row(order[size]), x.Row(first)); size++ {
			same = same && m.y[order[size]] == m.y[first]
		}
		if size > 1 && same {
			balance++
			slices.Sort(order[:size])
			for _, i := range order[1:size] {
				copied[i] = true
			}
		} else if size > 1 {
			balance--
		}
		order = order[size:]
	}
	if balance <= 0 {
		return m
	}
	var kept []int
	for i, skip := range copied {
		if !skip {
			kept = append(kept, i)
		}
	}
	return m.subset(kept)
}

// rowOrder returns the indices of the rows of x, sorted.
func (m *Model) rowOrder() []int {
	type keyed struct {
		first float64 // which settles most comparisons without a look at the row
		row   int
	}
	x, keys, order := m.problem.X, make([]keyed, len(m.y)), make([]int, len(m.y))
	for i := range keys {
		keys[i] = keyed{x.At(i, 0), i}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.first < b.first {
			return -1
		} else if a.first > b.first {
			return 1
		}
		return slices.Compare(x.Row(a.row), x.Row(b.row))
	})
	for i, key := range keys {
		order[i] = key.row
	}
	return order
}

// sample returns a prepared model of one row in every share. It takes runs of
// neighbours, which show short lengths and the noise, spread over the whole range,
// which shows long ones.
func (m *Model) sample(share int) *Model {
	const runs = 32
	if share < 2 {
		return m
	}
	var kept []int
	order, stride := m.rowOrder(), len(m.y)/runs
	for run := range runs {
		// The offsets are uneven, so that the runs are in step with no period.
		first := run*stride + (run*run*7%runs)*(stride-stride/share)/runs
		kept = append(kept, order[first:first+stride/share]...)
	}
	return m.subset(kept)
}

// subset returns a prepared model of some rows, or m if they do not determine its mean.
func (m *Model) subset(rows []int) *Model {
	part, y := *m, make([]float64, len(rows))
	part.problem.X, part.problem.PointNoise = mat.New(len(rows), m.columns), nil
	for i, from := range rows {
		copy(part.problem.X.Row(i), m.problem.X.Row(from))
		if y[i] = m.y[from]; m.problem.PointNoise != nil {
			part.problem.PointNoise = append(part.problem.PointNoise, m.problem.PointNoise[from])
		}
	}
	if part.observe(y, m.trend.Mean) != nil {
		return m
	}
	return &part
}
