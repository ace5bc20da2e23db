package chol

import (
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
// columns than rows. It reads only the lower triangle, and takes O(n·rank)
// operations for each new row and each unit of rank. A failure changes nothing.
func (f *LowRank) Extend(rows *mat.Dense) error {
	old := f.Size()
	added, n := rows.Dims()
	if n != old+added {
		return fmt.Errorf("chol: %d more rows after %d need %d columns, not %d", added, old, old+added, n)
	}
	border := rows.Clone()
	for i := range added {
		for j, v := range rows.Row(i)[:old+i+1] {
			if !(math.Abs(v) < 1e100) {
				return fmt.Errorf("chol: element (%d, %d) of the new rows is %v, not under 1e100 in size", i, j, v)
			}
			if j >= old {
				border.Set(j-old, old+i, v)
			}
		}
	}
	size := min(min(f.rank, n)+oversample, n)
	times := func(q *mat.Dense) *mat.Dense { // q·A, for A = [[USUᵀ, Bᵀ], [B, C]]
		out, along := mat.New(size, n), mat.MulT(nil, q.View(0, 0, size, old), f.basis)
		for i := range size {
			simd.Mul(along.Row(i), along.Row(i), f.values)
		}
		left := mat.Mul(out.View(0, 0, size, old), along, f.basis)
		cross := mat.Mul(nil, q.View(0, old, size, added), border.View(0, 0, added, old))
		for i := range size {
			simd.AddScaled(left.Row(i), cross.Row(i), 1)
		}
		mat.MulT(out.View(0, old, size, added), q, border)
		return out
	}
	q := mat.New(size, n)
	for i := range size {
		f.draw(q.Row(i))
	}
	for range 2 { // the second pass sharpens a spectrum that falls slowly
		q = times(q)
		f.orthonormalize(q)
	}
	values, vectors, err := mat.SymmetricEigen(mat.MulT(nil, times(q), q))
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

// orthonormalize makes q's rows orthonormal, by Gram-Schmidt repeated until a
// pass takes little away. A row that vanishes is drawn afresh.
func (f *LowRank) orthonormalize(q *mat.Dense) {
	rows, _ := q.Dims()
	for i := range rows {
		v := q.Row(i)
		for pass := 0; ; pass++ {
			for j := 0; j < i && pass > 0; j++ {
				simd.AddScaled(v, q.Row(j), -simd.Dot(v, q.Row(j)))
			}
			norm := math.Sqrt(simd.Dot(v, v))
			if norm < 1e-150 || pass > 4 {
				f.draw(v)
				pass = -1
				continue
			}
			if simd.Affine(v, v, 1/norm, 0); pass > 0 && norm > 0.5 {
				break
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
