package neighbors

import (
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Where rows are dense and noisy, the nearest hundred say little more than their mean, and
// where inputs repeat they may all be one point. So before predicting, rows that the kernel
// cannot tell from their mean are pooled into it: one row at their centroid, with less noise.

const (
	// mostBias is the variance of a pool's error, as a share of its noise. Nearby pools err
	// alike, so it must stay under what is left when tens of them are averaged.
	mostBias = 0.01
	// leastSets of neighbours remain, since a pool loses the slope among its rows.
	leastSets = 16
	// leastShare of a pool is from each half, or it would only lose what one says of its own place.
	leastShare = 0.05
)

// A pooler pools some rows of a problem.
type pooler struct {
	problem *solve.Problem
	points  *mat.Dense
	most    int // distinct rows in a pool

	// Each pool is its inputs, its targets, its noise and the sd of its error.
	pools            []float64
	columns, targets int
	three, values    *mat.Dense // two pools with their centroid, and the kernel among those
}

func (p *pooler) width() int { return p.columns + p.targets + 2 }

// pool returns p with its rows pooled, for predictions from count of them.
func pool(ctx context.Context, p solve.Problem, metric *nearest.Metric, count int) (solve.Problem, error) {
	const (
		tasks     = 16
		poolFlops = 20_000 // take about as long as pooling a row
	)
	n := p.Rows()
	_, columns := p.X.Dims()
	tree, err := nearest.NewTree(ctx, metric.PlaceAll(p.X), max(n/tasks, count), p.Workers)
	if err != nil {
		return p, err
	}
	parts := make([][]float64, len(tree.Leaves))
	blank := pooler{problem: &p, points: tree.Points, most: n / count / leastSets, columns: columns, targets: len(p.Targets)}
	err = par.For(ctx, par.Workers(p.Workers, poolFlops*float64(n)), len(parts), func(i int) {
		leaf := tree.Leaves[i]
		places := make([]nearest.Hit, leaf.End-leaf.First)
		for j := range places {
			places[j].Row = int32(leaf.First + j)
		}
		pooler := blank
		pooler.three, pooler.values = mat.New(3, columns), mat.New(3, 3)
		pooler.add(places, tree.Rows)
		parts[i] = pooler.pools
	})
	if err != nil {
		return p, err
	}
	return blank.restate(parts), nil
}

// add pools the rows at some places, and reports whether they became one.
func (p *pooler) add(places []nearest.Hit, rows []int32) bool {
	if len(places) == 1 {
		row := int(rows[places[0].Row])
		p.pools = append(p.pools, p.problem.X.Row(row)...)
		for _, target := range p.problem.Targets {
			p.pools = append(p.pools, target[row])
		}
		p.pools = append(p.pools, p.problem.NoiseAt(row), 0)
		return true
	}
	cut := 1
	if len(places) > 2 {
		cut = nearest.Split(p.points, places, 1).Count
	}
	left := p.add(places[:cut], rows)
	right := p.add(places[cut:], rows)
	return left && right && p.join(len(places) <= p.most)
}

// join makes one of the last two pools, if they are at one point or may move to their centroid.
func (p *pooler) join(mayMove bool) bool {
	width := p.width()
	noise, bias := width-2, width-1
	a, b := p.pools[len(p.pools)-2*width:][:width], p.pools[len(p.pools)-width:]
	share := a[noise] / (a[noise] + b[noise]) // that b has in their mean
	joinedNoise, joinedBias := share*b[noise], (1-share)*a[bias]+share*b[bias]
	if !slices.Equal(a[:p.columns], b[:p.columns]) {
		if !mayMove || min(share, 1-share) < leastShare {
			return false
		}
		joinedBias += p.errorAtCentroid(a, b, share)
	}
	if !(joinedBias*joinedBias <= mostBias*joinedNoise) {
		return false
	}
	for i := range noise {
		a[i] += share * (b[i] - a[i])
	}
	a[noise], a[bias] = joinedNoise, joinedBias
	p.pools = p.pools[:len(p.pools)-width]
	return true
}

// errorAtCentroid returns the sd of a weighted mean of the process at two points, less
// the process at that mean of the points.
func (p *pooler) errorAtCentroid(a, b []float64, share float64) float64 {
	copy(p.three.Row(0), a)
	copy(p.three.Row(1), b)
	for c := range p.columns {
		p.three.Set(2, c, a[c]+share*(b[c]-a[c]))
	}
	kernel.Matrix(p.values, p.problem.Kernel, p.three, p.three)
	weights := [...]float64{1 - share, share, -1}
	variance := 0.0
	for i, weight := range weights {
		variance += weight * simd.Dot(weights[:], p.values.Row(i))
	}
	return math.Sqrt(max(variance, 0))
}

// restate returns the problem whose rows are some pools.
func (p *pooler) restate(parts [][]float64) solve.Problem {
	n := 0
	for _, part := range parts {
		n += len(part) / p.width()
	}
	pooled := solve.Problem{X: mat.New(n, p.columns), Targets: data.RowsOf(mat.New(p.targets, n)), Kernel: p.problem.Kernel, RowNoise: make([]float64, n), Limits: p.problem.Limits}
	row := 0
	for _, part := range parts {
		for pool := range slices.Chunk(part, p.width()) {
			copy(pooled.X.Row(row), pool)
			for t, target := range pooled.Targets {
				target[row] = pool[p.columns+t]
			}
			noise, bias := pool[len(pool)-2], pool[len(pool)-1]
			pooled.RowNoise[row] = noise + bias*bias
			row++
		}
	}
	return pooled
}
