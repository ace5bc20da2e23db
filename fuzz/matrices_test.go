package fuzz_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const eps = 0x1p-53

// onEachBackend runs check once for each back end. They are switched for the
// whole process, so no test of this package may be parallel.
func onEachBackend(t *testing.T, check func(t *testing.T)) {
	for _, name := range simd.Backends() {
		t.Run(name, func(t *testing.T) {
			defer simd.Use(name)()
			check(t)
		})
	}
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// tabulate returns the matrix of element(i, j). It is a view with NaN all round,
// so that a read past its edge spoils the answer.
func tabulate(rows, cols int, element func(i, j int) float64) *mat.Dense {
	data := make([]float64, (rows+2)*(cols+2))
	for i := range data {
		data[i] = math.NaN()
	}
	m := mat.FromSlice(rows+2, cols+2, data).View(1, 1, rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, element(i, j))
		}
	}
	return m
}

// dirty returns a destination that holds NaN, which must not be read.
func dirty(rows, cols int) *mat.Dense {
	return tabulate(rows, cols, func(_, _ int) float64 { return math.NaN() })
}

func normal(random *rand.Rand, rows, cols int) *mat.Dense {
	return tabulate(rows, cols, func(_, _ int) float64 { return random.NormFloat64() })
}

func identity(n int) *mat.Dense {
	m := mat.New(n, n)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

func transposed(m *mat.Dense) *mat.Dense {
	rows, cols := m.Dims()
	return tabulate(cols, rows, func(i, j int) float64 { return m.At(j, i) })
}

// eigenvalue returns the kth of n values that fall geometrically from 1 to 1/condition.
func eigenvalue(k, n int, condition float64) float64 {
	return math.Pow(condition, -float64(k)/float64(max(n-1, 1)))
}

// definite returns norm·QΛQᵀ, with the given 2-norm and condition number. Q is
// the orthogonal Hartley matrix with its rows and columns shuffled.
func definite(random *rand.Rand, n int, condition, norm float64) *mat.Dense {
	rows, cols := random.Perm(n), random.Perm(n)
	hartley, scales := make([]float64, n), make([]float64, n)
	for k := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(k) / float64(n))
		hartley[k], scales[k] = sin+cos, math.Sqrt(eigenvalue(k, n, condition)/float64(n))
	}
	root := tabulate(n, n, func(i, k int) float64 { return hartley[rows[i]*cols[k]%n] * scales[k] })
	return tabulate(n, n, func(i, j int) float64 { return norm * dot(root.Row(i), root.Row(j)) })
}

func dot(u, v []float64) (sum float64) {
	for i := range u {
		sum += u[i] * v[i]
	}
	return sum
}

// norm1 returns the largest column sum of magnitudes, or NaN if m holds one.
func norm1(m *mat.Dense) (norm float64) {
	rows, cols := m.Dims()
	for j := range cols {
		var sum float64
		for i := range rows {
			sum += math.Abs(m.At(i, j))
		}
		norm = max(norm, sum)
	}
	return norm
}

// distance returns ‖a - b‖₁.
func distance(a, b *mat.Dense) float64 {
	rows, cols := b.Dims()
	return norm1(tabulate(rows, cols, func(i, j int) float64 { return a.At(i, j) - b.At(i, j) }))
}

func within(t *testing.T, what string, err, limit float64) {
	t.Helper()
	if !(err <= limit) {
		t.Errorf("%s is %.3g, over the limit of %.3g", what, err, limit)
	}
}
