package gpr

import (
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/sparse"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A trend is a mean, restated on some data so that nothing large cancels: its
// basis is orthogonal there, and y's least-squares fit counts as known. That
// changes no result, but keeps the digits of timestamps and large offsets.
type trend struct {
	infer.Mean
	terms   int         // in the caller's basis
	kept    []int       // which of them the data can tell apart
	steps   [][]float64 // kept term j loses steps[j][i] times each earlier one, then is divided by steps[j][j]
	offsets []float64   // y's coefficients on the result
}

// newTrend returns the trend and the solver's targets.
func newTrend(mean infer.Mean, x *mat.Dense, y []float64) (*trend, [][]float64, error) {
	n, cols := x.Dims()
	t := &trend{Mean: mean, terms: mean.Terms(cols)}
	if t.terms == 0 && mean.Known == nil && mean.Value == 0 {
		return t, [][]float64{y}, nil
	}
	if t.terms > n && mean.Trend == infer.Custom {
		return nil, nil, fmt.Errorf("gpr: the mean has %d basis functions, but there are only %d rows", t.terms, n)
	}
	targets, err := t.restate(nil, make([]float64, t.room(n)), x, y)
	return t, targets, err
}

// room returns how much memory restate needs for n rows.
func (t *trend) room(n int) int { return (1+t.terms)*n + (1+min(n, t.terms))*t.terms }

// restate fits t to x and y, and appends the solver's targets to targets. They and
// t's numbers lie in memory, so a Window can do this again without allocating.
func (t *trend) restate(targets [][]float64, memory []float64, x *mat.Dense, y []float64) ([][]float64, error) {
	take := func(count int) (part []float64) {
		part, memory = memory[:count:count], memory[count:]
		return part
	}
	n := len(y)
	raw, residual, basis := take(t.terms*n), take(n), take(t.terms)
	for i := range n {
		known := t.At(basis, x.Row(i))
		residual[i] = y[i] - known
		for j, v := range basis {
			raw[j*n+i] = v
			known += 0 * v
		}
		if !infer.Finite(known) {
			return nil, fmt.Errorf("gpr: the mean function %q is not finite at x[%d]", t.Name, i)
		}
	}
	t.kept, t.steps, targets = t.kept[:0], t.steps[:0], append(targets, residual)
	for j := range t.terms {
		h, count := raw[j*n:][:n], len(t.kept)
		if t.Trend == infer.Linear && j > 0 && slices.Equal(h[1:], h[:n-1]) {
			continue
		}
		before, step := rootMeanSquare(h), basis[:0]
		if count < n {
			step = orthogonalize(take(count+1), h, targets[1:])
		}
		after := rootMeanSquare(h)
		if !(after > 1e-14*before) || count == n {
			return nil, fmt.Errorf("gpr: on these %d rows, basis function %d of the mean is a combination of those before it", n, j)
		}
		simd.Affine(h, h, 1/after, 0)
		t.kept, t.steps, targets = append(t.kept, j), append(t.steps, append(step, after)), append(targets, h)
	}
	t.offsets = orthogonalize(basis, residual, targets[1:])
	return targets, nil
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

func rootMeanSquare(v []float64) float64 {
	if sum := simd.Dot(v, v); sum > 1e-200 && sum < 1e200 {
		return math.Sqrt(sum / float64(len(v)))
	}
	norm := 0.0 // the squares overflow or vanish
	for _, x := range v {
		norm = math.Hypot(norm, x)
	}
	return norm / math.Sqrt(float64(len(v)))
}

// at returns the known part at x, and the orthogonal basis there in work, which
// must hold t.terms numbers.
func (t *trend) at(work, x []float64) (known float64, basis []float64) {
	known, basis = t.At(work[:t.terms], x), work[:len(t.kept)]
	for j, step := range t.steps {
		v := work[t.kept[j]]
		for i, h := range basis[:j] {
			v -= step[i] * h
		}
		basis[j] = v / step[j]
		known += t.offsets[j] * basis[j]
	}
	return known, basis
}

// encode appends, for each kept term, its index, its offset and its steps.
func (t *trend) encode(numbers, offsets []float64) []float64 {
	for j, step := range t.steps {
		numbers = append(append(numbers, float64(t.kept[j]), offsets[j]), step...)
	}
	return numbers
}

// decodeTerm takes the next term from what encode wrote, and returns the rest.
func (t *trend) decodeTerm(numbers []float64) ([]float64, error) {
	j, least := len(t.kept), 0
	if j > 0 {
		least = t.kept[j-1] + 1
	}
	if len(numbers) < j+3 || !sparse.Whole(numbers[0], float64(least), float64(t.terms-1)) || !(numbers[j+2] > 0) {
		return nil, format.Damaged("term %d of its trend is out of range", j)
	}
	t.kept, t.offsets, t.steps = append(t.kept, int(numbers[0])), append(t.offsets, numbers[1]), append(t.steps, slices.Clone(numbers[2:j+3]))
	return numbers[j+3:], nil
}

// A gls is the trend's generalised least-squares estimate β, with H for its basis.
type gls struct {
	mix    []float64    // 1 and then -β: the mix of the targets that the process explains
	factor *chol.Factor // of HᵀKy⁻¹H, the inverse of β's covariance; nil with no trend
	misfit float64      // (y - Hβ)ᵀKy⁻¹(y - Hβ)
}

// estimate sets g from the Gram matrix of the targets. Given a factor with room,
// it allocates nothing.
func (g *gls) estimate(gram *mat.Dense) error {
	if size, _ := gram.Dims(); size > 1 && g.factor == nil {
		g.factor = chol.New()
	}
	var ok bool
	if g.mix, g.misfit, ok = infer.Profile(g.mix, g.factor, gram); !ok {
		return fmt.Errorf("gpr: %w for the coefficients of the mean", infer.ErrSingular)
	}
	if !infer.Finite(g.misfit) {
		return fmt.Errorf("gpr: the likelihood is %w: y is too large for this kernel and noise", infer.ErrNotFinite)
	}
	return nil
}

// mean returns the latent mean, given the trend at a point and the solver's mean
// there for each target. It leaves in basis the part of it that the data's own
// basis does not predict.
func (g *gls) mean(known float64, basis, means []float64) float64 {
	sum := means[0]
	for j := range basis {
		basis[j] -= means[1+j]
		sum -= g.mix[1+j] * basis[j]
	}
	return known + sum
}

// variance returns what β's uncertainty adds, given what mean left in basis. It
// whitens that, so that the dot product of two is their covariance.
func (g *gls) variance(basis []float64) (sum float64) {
	if g.factor != nil {
		for _, v := range g.factor.ForwardVec(basis, basis) {
			sum += v * v
		}
	}
	return sum
}
