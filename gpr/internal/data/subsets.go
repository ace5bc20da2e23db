package data

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/mat"
)

// Distinct lists one of each set of identical rows, or returns nil to keep them all.
// Such rows would pass for measurements that agree exactly, and pull the noise to
// zero. But if most repeated inputs have differing y, they are true replicates.
func (r Rows) Distinct() (kept []int) {
	copied := make([]bool, r.Len())
	agreeing, differing := 0, 0
	for order := r.sorted(); len(order) > 0; {
		size := 1
		for size < len(order) && slices.Equal(r.X.Row(order[size]), r.X.Row(order[0])) {
			size++
		}
		repeats := order[:size]
		order = order[size:]
		if size == 1 {
			continue
		}
		if slices.ContainsFunc(repeats, func(i int) bool { return r.Y[i] != r.Y[repeats[0]] }) {
			differing++
			continue
		}
		agreeing++
		slices.Sort(repeats)
		for _, i := range repeats[1:] {
			copied[i] = true
		}
	}
	if agreeing <= differing {
		return nil
	}
	for i := range copied {
		if !copied[i] {
			kept = append(kept, i)
		}
	}
	return kept
}

// sorted returns the indices of the rows, in the order of x.
func (r Rows) sorted() []int {
	type key struct {
		first float64 // which settles most comparisons without a look at the row
		row   int
	}
	keys := make([]key, r.Len())
	for i := range keys {
		keys[i] = key{r.X.At(i, 0), i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.first != b.first {
			return cmp.Compare(a.first, b.first)
		}
		return slices.Compare(r.X.Row(a.row), r.X.Row(b.row))
	})
	order := make([]int, len(keys))
	for i, key := range keys {
		order[i] = key.row
	}
	return order
}

const (
	// sampleRuns is enough runs to show a trend, and few enough that each is long.
	sampleRuns = 32
	// scatter is any small number with no factor in common with sampleRuns.
	scatter = 7
)

// Sample lists one row in every share, of those in some order or, for nil, in that of x, or returns nil to keep them all. It takes runs
// of neighbours, which show short lengths and the noise, spread over the whole range,
// which shows long ones.
func (r Rows) Sample(share int, order []int) (kept []int) {
	if share < 2 {
		return nil
	}
	if order == nil {
		order = r.sorted()
	}
	stretch := r.Len() / sampleRuns // of rows, in which one run lies
	length := stretch / share
	for run := range sampleRuns {
		// The squares put the runs in step with no period.
		place := run * run * scatter % sampleRuns
		first := run*stretch + place*(stretch-length)/sampleRuns
		if run == sampleRuns-1 { // a forecast starts from the very last
			first = r.Len() - length
		}
		kept = append(kept, order[first:first+length]...)
	}
	return kept
}

// A gap between a column's distinct values counts for at most widestGap times their upper
// quartile. Among evenly or randomly placed rows, none is that wide.
const widestGap = 16

// Extents returns the share of each column's range that its rows occupy. It is 1 unless
// there are far values, or gaps between recordings.
func Extents(x *mat.Dense) []float64 {
	const sample = 1 << 15 // rows show all the gaps that matter, beside the two ends
	rows, cols := x.Dims()
	shares := make([]float64, cols)
	for c := range shares {
		values := Column(x, c)
		if rows > sample {
			random := rand.New(rand.NewPCG(3, 3))
			some := []float64{slices.Min(values), slices.Max(values)}
			for range sample {
				some = append(some, values[random.IntN(rows)])
			}
			values = some
		}
		slices.Sort(values)
		values = slices.Compact(values)
		span := values[len(values)-1] - values[0]
		gaps := values[:len(values)-1]
		for i := range gaps {
			gaps[i] = values[i+1] - values[i]
		}
		shares[c] = 1
		if len(gaps) == 0 {
			continue
		}
		slices.Sort(gaps)
		widest := widestGap * gaps[3*(len(gaps)-1)/4]
		if gaps[len(gaps)-1] > widest {
			shares[c] = 0
			for _, gap := range gaps {
				shares[c] += min(gap, widest) / span
			}
		}
	}
	return shares
}

// UsualStep returns the median gap between ascending times, and whether most gaps are like it.
func UsualStep(times []float64) (step float64, isEven bool) {
	const alike = 1.15 // as months are
	gaps := make([]float64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	slices.Sort(gaps)
	low, step, high := gaps[len(gaps)/10], gaps[len(gaps)/2], gaps[3*len(gaps)/4]
	return step, high < alike*low
}
