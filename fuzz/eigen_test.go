package fuzz_test

import (
	"context"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/krige-go/krige/mat"
)

// eigenvaluesBelow counts those of a's lower triangle that are under shift: by
// Sylvester's law, the negative pivots of a - shift·I, found here in 2000 bits.
func eigenvaluesBelow(a *mat.Dense, shift float64) (count int, ok bool) {
	n, _ := a.Dims()
	number := func(v float64) *big.Float { return new(big.Float).SetPrec(2000).SetFloat64(v) }
	m := make([][]*big.Float, n)
	for i := range n {
		for _, v := range a.Row(i)[:i+1] {
			m[i] = append(m[i], number(v))
		}
		m[i][i].Sub(m[i][i], number(shift))
	}
	for k := range n {
		if m[k][k].Sign() == 0 {
			return 0, false
		} else if m[k][k].Sign() < 0 {
			count++
		}
		for i := k + 1; i < n; i++ {
			ratio := number(0).Quo(m[i][k], m[k][k])
			for j := k + 1; j <= i; j++ {
				m[i][j].Sub(m[i][j], number(0).Mul(ratio, m[j][k]))
			}
		}
	}
	return count, true
}

func FuzzEigen(f *testing.F) {
	for seed := range 24 {
		f.Add(uint64(seed), uint8(seed), uint8(seed%4*20), uint8(seed*37), int16(seed%3*900-900))
	}
	f.Fuzz(func(t *testing.T, seed uint64, size, grading, zeros uint8, exponent int16) {
		n, random := int(size%13), rand.New(rand.NewPCG(seed, 0))
		a, norm := mat.New(n, n), 0.0
		for i := range n {
			for j := range n {
				v := math.Ldexp(float64(random.IntN(7)-3), int(exponent%950)-random.IntN(int(grading)+1))
				if j > i {
					a.Set(i, j, math.NaN()) // never read
				} else if random.IntN(256) >= int(zeros) && math.Abs(v) > 0x1p-960 {
					a.Set(i, j, v)
					norm += 2 * math.Abs(v)
				}
			}
		}
		values, vectors, err := mat.SymmetricEigen(context.Background(), a)
		if err != nil {
			t.Fatal(err)
		}
		tol := 30*float64(n)*0x1p-53*norm + 0x1p-1020
		for k, value := range values {
			under, ok1 := eigenvaluesBelow(a, value-tol)
			over, ok2 := eigenvaluesBelow(a, value+tol)
			if ok1 && ok2 && (under > n-1-k || over < n-k) {
				t.Errorf("value %d, %g, is not within %g of the true one", k, value, tol)
			}
			for i := range n {
				residual, dot := -value*vectors.At(i, k), 0.0
				for j := range n {
					residual += a.At(max(i, j), min(i, j)) * vectors.At(j, k)
					dot += vectors.At(j, i) * vectors.At(j, k)
				}
				if i == k {
					dot--
				}
				if !(math.Abs(residual) < tol && math.Abs(dot) < 30*float64(n)*0x1p-53) {
					t.Errorf("vector %d, row %d: residual %g, overlap %g", k, i, residual, dot)
				}
			}
		}
	})
}
