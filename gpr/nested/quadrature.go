package nested

import (
	"context"
	"fmt"
	"math"
	"math/big"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// A gaussian is an input, some of whose columns are uncertain.
type gaussian struct {
	mean       []float64
	columns    []int
	deviations []float64 // of each of those
}

// A rule integrates against independent standard normals. Node sets z to the
// node with this index, and returns its weight, up to a constant.
type rule struct {
	size int
	node func(z []float64, index int) (weight float64)
}

const (
	// mostNodes limits one rule, and so grids to mostGridded columns.
	mostNodes, mostGridded = 1 << 15, 4
	// A coarse grid could step over all the data, so the first has firstSide nodes in
	// one column, a quarter as many for each further one, and at least leastSide.
	firstSide, leastSide = 48, 6
	// reach is how many deviations a grid spans on each side: all but 1e-11 of the weight.
	reach = 7

	fourDigits, twoDigits = 1e-4, 1e-2

	// A batch of nodes cannot be cancelled, so it takes up to batchFlops. Its size stays
	// between what fills a solve's blocks and what the cache holds.
	batchFlops, leastBatch, mostBatch = 4e9, 48, 256
)

// integrate refines a grid until two agree to four digits. If none do, the finest
// still beats scattered nodes in one or two columns, or if it has two digits.
func (g gaussian) integrate(ctx context.Context, m *gpr.Model) (p gpr.Prediction, err error) {
	dims := len(g.columns)
	p.Mean = math.NaN() // which agrees with nothing
	var last gpr.Prediction
	agree := func(share float64) bool {
		return math.Abs(p.Mean-last.Mean) <= share*math.Sqrt(p.Variance) && math.Abs(p.Variance-last.Variance) <= share*p.Variance
	}
	for side := max(leastSide, firstSide>>(2*(dims-1))); dims <= mostGridded && math.Pow(float64(side), float64(dims)) <= mostNodes; side *= 2 {
		last = p
		p, err = g.average(ctx, m, grid(side, dims))
		if err != nil || agree(fourDigits) {
			return p, err
		}
	}
	if dims <= 2 || agree(twoDigits) {
		return p, nil
	}
	return g.average(ctx, m, scattered(mostNodes/2, dims))
}

// grid is the trapezoid rule, whose step balances the error of its spacing with
// that of its ends. On smooth functions it converges geometrically, as
// Gauss-Hermite does, but from 32 nodes on it spends none beyond 7 deviations.
func grid(side, dims int) rule {
	step := min(math.Sqrt(2*math.Pi/float64(side)), 2*reach/float64(side))
	return rule{int(math.Round(math.Pow(float64(side), float64(dims)))), func(z []float64, index int) float64 {
		square := 0.0
		for c := range z {
			z[c] = step * (float64(index%side) - float64(side-1)/2)
			index /= side
			square += z[c] * z[c]
		}
		return math.Exp(-square / 2)
	}}
}

// scattered takes multiples of the roots of the primes, modulo 1, in opposite pairs.
func scattered(size, dims int) rule {
	var roots []float64
	for p := int64(2); len(roots) < dims; p++ {
		if big.NewInt(p).ProbablyPrime(0) {
			roots = append(roots, math.Sqrt(float64(p)))
		}
	}
	return rule{size, func(z []float64, index int) float64 {
		for c, root := range roots {
			_, u := math.Modf(float64(index/2+1) * root)
			z[c] = math.Sqrt2 * math.Erfinv(2*u-1) * float64(1-2*(index%2))
		}
		return 1
	}}
}

// average applies the law of total variance, with Welford's running moments.
func (g gaussian) average(ctx context.Context, m *gpr.Model, r rule) (sum gpr.Prediction, err error) {
	n := float64(centers(m))
	batch := int(min(max(batchFlops/(n*n), leastBatch), mostBatch)) // a node can take n² operations
	x := mat.New(min(batch, r.size), len(g.mean))
	weights := make([]float64, batch)
	z := make([]float64, len(g.columns))
	total := 0.0
	for first := 0; first < r.size; first += batch {
		if err := par.Err(ctx); err != nil {
			return gpr.Prediction{}, err
		}
		count := min(batch, r.size-first)
		for i := range count {
			weights[i] = r.node(z, first+i)
			copy(x.Row(i), g.mean)
			for j, c := range g.columns {
				x.Row(i)[c] += g.deviations[j] * z[j]
			}
		}
		predictions, err := m.Predict(x.View(0, 0, count, len(g.mean)))
		if err != nil {
			return gpr.Prediction{}, fmt.Errorf("nested: within 7 deviations of the input %v: %w", g.mean, err)
		}
		for i, p := range predictions {
			total += weights[i]
			share, gap := weights[i]/total, p.Mean-sum.Mean
			sum.Mean += share * gap
			sum.Variance += share * (p.Variance + (1-share)*gap*gap - sum.Variance)
			sum.NoiseVariance += share * (p.NoiseVariance - sum.NoiseVariance)
		}
	}
	if !check.Finite(sum.Mean + sum.Variance + sum.NoiseVariance) {
		return gpr.Prediction{}, fmt.Errorf("nested: the prediction around the input %v overflows", g.mean)
	}
	return sum, nil
}
