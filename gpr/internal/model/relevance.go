package model

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const (
	// relevanceRows gives each share to a few hundredths.
	relevanceRows = 256
	// A table of more than narrowColumns is first screened with screenPoints predictions in all,
	// and then only its strongColumns get every row. So any width takes as many predictions.
	narrowColumns, strongColumns = 32, 16
	screenPoints                 = (narrowColumns - strongColumns) * relevanceRows
)

// Relevance estimates each column's total Sobol index: the mean squared change in
// the latent mean when that column alone is taken from another row. They are scaled
// to add up to 1. It returns nil if the model has no rows, or no finite prediction at
// such a mixed one.
func (m *Model) Relevance() []float64 {
	if m.Summary != nil {
		return nil
	}
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]int, relevanceRows)
	for i := range rows {
		rows[i] = int(random.Uint64N(uint64(m.Rows.Len())))
	}
	sample := data.Gather(m.Rows.X, rows)
	base := m.Function.latentMeans(sample)
	effect := func(column, count int) float64 {
		mixed := data.Slice(sample, 0, count).Clone()
		for i := range count {
			mixed.Set(i, column, sample.At((i+1)%relevanceRows, column))
		}
		changes := m.Function.latentMeans(mixed)
		simd.AddScaled(changes, base, -1)
		return simd.Dot(changes, changes) / float64(count)
	}

	shares := make([]float64, m.Rows.Columns())
	strong := data.Varying(sample)
	if len(strong) > narrowColumns {
		count := max(2, screenPoints/len(strong))
		for _, c := range strong {
			shares[c] = effect(c, count)
		}
		slices.SortStableFunc(strong, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
		strong = strong[:strongColumns]
	}
	for _, c := range strong {
		shares[c] = effect(c, relevanceRows)
	}
	total := 0.0
	for _, share := range shares {
		total += share
	}
	if !check.Finite(total) {
		return nil
	}
	for c := range shares {
		shares[c] /= cmp.Or(total, 1)
	}
	return shares
}

// latentMeans returns NaN where the solver fails.
func (f *Function) latentMeans(x *mat.Dense) []float64 {
	rows, _ := x.Dims()
	means := slices.Repeat([]float64{math.NaN()}, rows)
	_ = f.latents(new(workspace), f.query(x), func(i int, z likelihood.Latent, _ []float64) { means[i] = z.Mean })
	return means
}

// Medians returns that of y at each row of x, which takes no variance. It gives NaN where the
// solver fails.
func (f *Function) Medians(x *mat.Dense) []float64 {
	medians := f.latentMeans(x)
	for i, mean := range medians {
		medians[i] = f.likelihood.Median(mean)
	}
	return medians
}
