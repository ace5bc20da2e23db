package data

import (
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A Trend is a mean, restated on some data so that nothing large cancels: its
// basis is orthogonal there, and y's least-squares fit counts as known. That
// changes no result, but keeps the digits of timestamps and large offsets.
//
// A solver's targets are what the known part leaves of y, and then that basis.
type Trend struct {
	Mean    Mean
	Terms   int         // in the caller's basis
	kept    []int       // which of them the data can tell apart
	steps   [][]float64 // kept term j loses steps[j][i] times each earlier one, then is divided by steps[j][j]
	offsets []float64   // y's coefficients on the result
}

// NewTrend returns the trend on some rows, and their targets.
func NewTrend(mean Mean, x *mat.Dense, y []float64) (*Trend, [][]float64, error) {
	n, cols := x.Dims()
	t := &Trend{Mean: mean, Terms: mean.Terms(cols)}
	if t.Terms == 0 && mean.Known == nil && mean.Value == 0 {
		return t, [][]float64{y}, nil
	}
	if t.Terms > n && mean.Basis == Custom {
		return nil, nil, fmt.Errorf("the mean has %d basis functions, but there are only %d rows", t.Terms, n)
	}
	targets, err := t.Restate(nil, make([]float64, t.Room(n)), x, y)
	return t, targets, err
}

// Blank returns a trend of the same mean that is yet to be restated, and will
// allocate nothing when it is.
func (t *Trend) Blank() Trend {
	return Trend{Mean: t.Mean, Terms: t.Terms, kept: make([]int, 0, t.Terms), steps: make([][]float64, 0, t.Terms)}
}

// Size returns the number of terms in the orthogonal basis.
func (t *Trend) Size() int { return len(t.kept) }

// Room returns how much memory Restate needs for n rows.
func (t *Trend) Room(n int) int { return (1+t.Terms)*n + (1+min(n, t.Terms))*t.Terms }

// dependent is the share of a term that is left, once the earlier ones are taken
// from it, below which it is only their rounding error.
const dependent = 1e-14

// Restate fits t to x and y, and appends the targets to targets. They and t's
// numbers lie in memory, so a window can do this again without allocating.
func (t *Trend) Restate(targets [][]float64, memory []float64, x *mat.Dense, y []float64) ([][]float64, error) {
	take := func(count int) (part []float64) {
		part, memory = memory[:count:count], memory[count:]
		return part
	}
	n := len(y)
	columns := take(t.Terms * n)
	residuals := take(n)
	basis := take(t.Terms)
	for i := range n {
		known := t.Mean.at(basis, x.Row(i))
		residuals[i] = y[i] - known
		finite := check.Finite(known)
		for j, v := range basis {
			columns[j*n+i] = v
			finite = finite && check.Finite(v)
		}
		if !finite {
			return nil, t.notFiniteAt(i)
		}
	}
	t.kept, t.steps = t.kept[:0], t.steps[:0]
	targets = append(targets, residuals)
	for j := range t.Terms {
		column := columns[j*n:][:n]
		if t.Mean.Basis == Linear && j > 0 && slices.Equal(column[1:], column[:n-1]) {
			continue // a constant column has no slope
		}
		optional := t.Mean.Effects != nil
		if t.Size() == n && !optional {
			return nil, errDependent(n, j)
		}
		if t.Size() == n {
			break
		}
		before := RootMeanSquare(column)
		step := orthogonalize(memory[:t.Size()+1:t.Size()+1], column, targets[1:])
		after := RootMeanSquare(column)
		if !(after > dependent*before) && optional {
			continue
		}
		if !(after > dependent*before) {
			return nil, errDependent(n, j)
		}
		take(t.Size() + 1)
		simd.Affine(column, column, 1/after, 0)
		t.kept = append(t.kept, j)
		t.steps = append(t.steps, append(step, after))
		targets = append(targets, column)
	}
	t.offsets = orthogonalize(basis, residuals, targets[1:])
	return targets, nil
}

func errDependent(rows, term int) error {
	return fmt.Errorf("on these %d rows, basis function %d of the mean is a combination of those before it", rows, term)
}

func (t *Trend) notFiniteAt(row int) error {
	return fmt.Errorf("the mean function %q is not finite at x[%d]", t.Mean.Name, row)
}

// orthogonalize takes from v its part along each column, whose mean square is 1,
// and returns how much, in taken. The second pass removes the first one's rounding.
func orthogonalize(taken, v []float64, columns [][]float64) []float64 {
	taken = taken[:len(columns)]
	clear(taken)
	for range 2 {
		for i, column := range columns {
			total := taken[i] + simd.Dot(v, column)/float64(len(v))
			simd.AddScaled(v, column, taken[i]-total) // exactly what total records
			taken[i] = total
		}
	}
	return taken
}

// RootMeanSquare returns that of v, even if its squares overflow or vanish.
func RootMeanSquare(v []float64) float64 {
	const safe = 1e200
	if sum := simd.Dot(v, v); sum > 1/safe && sum < safe {
		return math.Sqrt(sum / float64(len(v)))
	}
	norm := 0.0
	for _, x := range v {
		norm = math.Hypot(norm, x)
	}
	return norm / math.Sqrt(float64(len(v)))
}

// At returns the known part at x, and the orthogonal basis there in work, which
// must hold t.Terms numbers.
func (t *Trend) At(work, x []float64) (known float64, basis []float64) {
	return t.restated(t.Mean.at(work[:t.Terms], x), work)
}

// Slope is At for the derivatives in one column. The points show its spread.
func (t *Trend) Slope(work, x []float64, column int, points *mat.Dense) (known float64, basis []float64) {
	if t.Mean.Flat() {
		clear(work)
		return 0, work[:t.Size()]
	}
	return t.restated(t.Mean.slope(work[:t.Terms], x, column, differenceStep(points, x, column)), work)
}

// restated turns the caller's basis into the orthogonal one, in place.
func (t *Trend) restated(known float64, terms []float64) (float64, []float64) {
	basis := terms[:t.Size()]
	for j, step := range t.steps {
		v := terms[t.kept[j]]
		for i, h := range basis[:j] {
			v -= step[i] * h
		}
		basis[j] = v / step[j]
		known += t.offsets[j] * basis[j]
	}
	return known, basis
}

// Targets returns the targets of rows that t was not made on.
func (t *Trend) Targets(x *mat.Dense, y []float64) ([][]float64, error) {
	targets := RowsOf(mat.New(1+t.Size(), len(y)))
	work := make([]float64, t.Terms)
	for i := range y {
		known, basis := t.At(work, x.Row(i))
		if !check.Finite(known) {
			return nil, t.notFiniteAt(i)
		}
		targets[0][i] = y[i] - known
		for j, v := range basis {
			targets[1+j][i] = v
		}
	}
	return targets, nil
}

// Vanishing returns the trend as it is at a point where the mean and every basis
// function are zero. That leaves the mean out of a prediction, but not the
// uncertainty that its coefficients pass on to the process.
func (t Trend) Vanishing() *Trend {
	t.Mean = Mean{Basis: Custom, Custom: func(_, _ []float64) {}}
	return &t
}

// Settled returns the trend with its estimated coefficients counted as known.
func (t Trend) Settled(g *GLS) *Trend {
	t.offsets = slices.Clone(t.offsets)
	simd.AddScaled(t.offsets, g.Mix[1:], -1)
	return &t
}

// Coefficients returns the known part's coefficients on the caller's basis, by back
// substitution, or nil if there is no basis.
func (t *Trend) Coefficients() []float64 {
	if t.Terms == 0 {
		return nil
	}
	coefficients := make([]float64, t.Terms)
	left := slices.Clone(t.offsets)
	for j, step := range slices.Backward(t.steps) {
		coefficients[t.kept[j]] = left[j] / step[j]
		simd.AddScaled(left[:j], step[:j], -coefficients[t.kept[j]])
	}
	return coefficients
}
