package chol

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// A LowRank holds a positive semi-definite matrix as U·S·Uᵀ, with orthonormal U
// and diagonal S, and grows a batch of rows at a time. It follows the sequential
// randomised factorisation of Bopardikar and Ekladious, in O(n·rank) memory.
type LowRank struct {
	rank    int
	random  *rand.Rand
	basis   *mat.Dense // Uᵀ
	values  []float64  // S
	dropped float64
}

// oversample is how many more directions than the rank each batch explores.
const oversample = 10

// NewLowRank returns an empty matrix that will keep at most rank eigenvalues. It
// panics if rank is not positive.
func NewLowRank(rank int, seed uint64) *LowRank {
	if rank < 1 {
		panic(fmt.Sprintf("chol: the rank is %d, not positive", rank))
	}
	return &LowRank{rank: rank, random: rand.New(rand.NewPCG(seed, 0)), basis: new(mat.Dense)}
}

// Size returns the number of rows.
func (f *LowRank) Size() int { _, n := f.basis.Dims(); return n }

// Dropped returns the size of the largest eigenvalue that a batch has discarded,
// which is about the error. Solves are reliable with noise well above it.
func (f *LowRank) Dropped() float64 { return f.dropped }

// Extend appends the rows of the grown matrix that are new, so it has Size more
// columns than rows. It uses the lower triangle, and takes O(n·rank)
// operations for each new row and each unit of rank. A failure changes nothing.
func (f *LowRank) Extend(rows *mat.Dense) error {
	old := f.Size()
	added, n := rows.Dims()
	if n != old+added {
		return fmt.Errorf("chol: %d more rows after %d need %d columns, not %d", added, old, old+added, n)
	}
	if err := checkTriangle(rows); err != nil {
		return err
	}
	border, corner := rows.View(0, 0, added, old), mat.Transpose(nil, rows.View(0, old, added, added))
	for i := range added {
		row := rows.Row(i)[:old+i+1]
		copy(corner.Row(i), row[old:])
		if simd.Dot(row, row) < 1e199 {
			continue
		}
		for j, v := range row {
			if !(math.Abs(v) < 1e100) {
				return fmt.Errorf("chol: element (%d, %d) of the new rows is %v, not under 1e100 in size", i, j, v)
			}
		}
	}
	size := min(min(f.rank, n)+oversample, n)
	q, next, part := mat.New(size, n), mat.New(size, n), mat.New(size, n)
	halves := func(m *mat.Dense) (left, right *mat.Dense) {
		return m.View(0, 0, size, old), m.View(0, old, size, added)
	}
	multiply := func() { // next = q·A, for A = [[USUᵀ, Bᵀ], [B, C]]
		left, right := halves(q)
		along := mat.MulT(nil, left, f.basis)
		for i := range size {
			simd.Mul(along.Row(i), along.Row(i), f.values)
		}
		toLeft, toRight := halves(next)
		mat.Mul(toLeft, along, f.basis)
		mat.MulT(toRight, left, border)
		toLeft, toRight = halves(part)
		mat.Mul(toLeft, right, border)
		mat.MulT(toRight, right, corner)
		for i := range size {
			simd.AddScaled(next.Row(i), part.Row(i), 1)
		}
	}
	for i := range size {
		f.draw(q.Row(i))
	}
	for range 2 { // the second pass sharpens a spectrum that falls slowly
		multiply()
		q, next = next, q
		f.orthonormalize(q)
	}
	multiply()
	values, vectors, err := mat.SymmetricEigen(context.Background(), mat.MulT(nil, next, q))
	if err != nil {
		return err
	}
	kept := 0
	for kept < min(f.rank, size) && values[kept] > 0 {
		kept++
	}
	if kept < size {
		f.dropped = max(f.dropped, values[kept], -values[size-1])
	}
	f.values, f.basis = values[:kept], mat.Mul(nil, mat.Transpose(nil, vectors.View(0, 0, size, kept)), q)
	return nil
}

func (f *LowRank) draw(v []float64) {
	for i := range v {
		v[i] = f.random.NormFloat64()
	}
}

// orthonormalize makes q's rows orthonormal, by dividing by the Cholesky factor of
// q·qᵀ. Until that is near the identity it is shifted, so that it has a factor: a pass
// then gains five digits on the weak directions. A row that stays weak is drawn afresh.
func (f *LowRank) orthonormalize(q *mat.Dense) {
	rows, _ := q.Dims()
	gram, factor := mat.New(rows, rows), New()
	for pass, last := 1, false; !last; pass++ {
		mat.MulT(gram, q, q)
		trace, squares := 0.0, 0.0
		for i := range rows {
			trace, squares = trace+gram.At(i, i), squares+simd.Dot(gram.Row(i), gram.Row(i))
		}
		last = squares-2*trace+float64(rows) < 0.25 // ‖q·qᵀ - I‖²
		for i := 0; i < rows && !last; i++ {
			gram.Row(i)[i] += 1e-12 * trace
		}
		if factor.Refactorize(gram) == nil {
			factor.Forward(q, q)
		}
		for i := 0; i < rows && !last && pass%4 == 0; i++ {
			if v := q.Row(i); simd.Dot(v, v) < 0.25 {
				f.draw(v)
			}
		}
	}
}

// Solve sets dst to (U·S·Uᵀ + noise·I)⁻¹·b. It panics unless noise is positive.
func (f *LowRank) Solve(dst, b *mat.Dense, noise float64) *mat.Dense {
	checkNoise(noise)
	along := mat.Mul(nil, f.basis, b)
	for i, s := range f.values {
		simd.Affine(along.Row(i), along.Row(i), -s/(s+noise), 0)
	}
	sum := mat.Mul(nil, mat.Transpose(nil, f.basis), along)
	for i := range f.Size() {
		simd.AddScaled(sum.Row(i), b.Row(i), 1)
		simd.Affine(sum.Row(i), sum.Row(i), 1/noise, 0)
	}
	return mat.Copy(dst, sum)
}

// LogDet returns log|U·S·Uᵀ + noise·I|. It panics unless noise is positive.
func (f *LowRank) LogDet(noise float64) float64 {
	checkNoise(noise)
	sum := float64(f.Size()) * math.Log(noise)
	for _, s := range f.values {
		sum += math.Log1p(s / noise)
	}
	return sum
}

func checkNoise(noise float64) {
	if !(noise > 0 && noise <= math.MaxFloat64) {
		panic(fmt.Sprintf("chol: the noise is %v, not positive and finite", noise))
	}
}
