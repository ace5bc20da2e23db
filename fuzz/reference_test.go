package fuzz_test

import (
	"math"
	"math/big"

	"github.com/krige-go/krige/mat"
)

// An exact matrix has 200 bits a number and no overflow. Its operations are the
// textbook loops.
type exact [][]*big.Float

func number(v float64) *big.Float { return new(big.Float).SetPrec(200).SetFloat64(v) }

func rounded(v *big.Float) float64 {
	f, _ := v.Float64()
	return f
}

func exactly(m *mat.Dense) exact {
	rows, _ := m.Dims()
	e := make(exact, rows)
	for i := range e {
		for _, v := range m.Row(i) {
			e[i] = append(e[i], number(v))
		}
	}
	return e
}

func exactDot(u, v []*big.Float) *big.Float {
	sum, term := number(0), number(0)
	for i := range u {
		sum.Add(sum, term.Mul(u[i], v[i]))
	}
	return sum
}

// remainder returns a - u·v.
func remainder(a *big.Float, u, v []*big.Float) *big.Float {
	dot := exactDot(u, v)
	return dot.Sub(a, dot)
}

// cholesky returns the lower factor of a positive definite matrix.
func (a exact) cholesky() exact {
	l := exactly(mat.New(len(a), len(a)))
	for i := range a {
		for j := range i {
			l[i][j].Quo(remainder(a[i][j], l[i][:j], l[j][:j]), l[j][j])
		}
		l[i][i].Sqrt(remainder(a[i][i], l[i][:i], l[i][:i]))
	}
	return l
}

// logDet returns log|LLᵀ|.
func (l exact) logDet() (sum float64) {
	for i := range l {
		sum += 2 * math.Log(rounded(l[i][i]))
	}
	return sum
}

// forward returns L⁻¹b for each row b, as a row.
func (l exact) forward(rows exact) exact {
	x := make(exact, len(rows))
	for r, b := range rows {
		for i := range l {
			x[r] = append(x[r], number(0).Quo(remainder(b[i], l[i][:i], x[r]), l[i][i]))
		}
	}
	return x
}

// backward returns L⁻ᵀb for each row b, as a row.
func (l exact) backward(rows exact) exact {
	x := exactly(mat.New(len(rows), len(l)))
	for i := len(l) - 1; i >= 0; i-- {
		var column []*big.Float
		for _, row := range l[i+1:] {
			column = append(column, row[i])
		}
		for r, b := range rows {
			x[r][i].Quo(remainder(b[i], column, x[r][i+1:]), l[i][i])
		}
	}
	return x
}

// columns rounds the rows of e into the columns of a matrix.
func (e exact) columns() *mat.Dense {
	return tabulate(len(e[0]), len(e), func(i, j int) float64 { return rounded(e[j][i]) })
}
