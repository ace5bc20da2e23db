package fuzz_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/mat"
)

// A system is a positive definite matrix and its exact factor.
type system struct {
	n int
	a *mat.Dense
	l exact
	// tolerance is the relative error that the condition number allows.
	tolerance float64
	blocks    par.Blocking
}

// mostRows is twelve panels, which the smallest blocks cut into four, and into twelve slices.
const mostRows = 96

// blocking returns block sizes and a number of workers. Any of them may be the usual one.
func blocking(cut uint16) par.Blocking {
	return par.Blocking{Depth: int(cut % 8), Groups: int(cut / 8 % 4), Run: int(cut / 32 % 4), Workers: int(cut / 128 % 8)}
}

// force cuts up the work of every factor in this way, until the test ends.
func force(t *testing.T, blocks par.Blocking) {
	par.Forced = blocks
	t.Cleanup(func() { par.Forced = par.Blocking{} })
}

// cuts are seeds for blocking: the usual sizes, the smallest on 2 and 7 workers, and some between.
var cuts = []uint16{0, 1 + 8 + 32 + 2*128, 1 + 8 + 32 + 7*128, 2 + 8 + 64 + 3*128, 5 + 16 + 96 + 2*128, 3 + 24 + 4*128, 4 + 8 + 128}

// fuzzSystems checks systems with condition numbers up to 1e11 and norms from 2⁻⁸⁹⁶ to 2⁸⁸⁹.
func fuzzSystems(f *testing.F, check func(t *testing.T, s system, seed uint64)) {
	for i, size := range []uint8{1, 2, 7, 8, 9, 23, 24, 25, 49, 57, 73, 96, 81} {
		if size < 60 || !testing.Short() {
			f.Add(uint64(7*i), size-1, uint8(5*i), []int8{0, math.MinInt8, 1, math.MaxInt8}[i%4], cuts[i%len(cuts)])
		}
	}
	f.Fuzz(func(t *testing.T, seed uint64, size, digits uint8, scale int8, cut uint16) {
		n, condition := 1+int(size%mostRows), math.Pow10(int(digits%12))
		a := definite(seeded(seed), n, condition, math.Ldexp(1, 7*int(scale)))
		check(t, system{n, a, exactly(a).cholesky(), 8 * float64(n) * condition * eps, blocking(cut)}, seed)
	})
}

func (s system) near(t *testing.T, what string, got, want *mat.Dense) {
	t.Helper()
	within(t, what+"'s error", distance(got, want)/norm1(want), s.tolerance)
}

func FuzzFactor(f *testing.F) {
	fuzzSystems(f, func(t *testing.T, s system, seed uint64) {
		l, logDet := transposed(s.l.columns()), s.l.logDet()
		inverse := s.l.backward(s.l.forward(exactly(identity(s.n)))).columns()
		condition := norm1(s.a) * norm1(inverse)
		lower := dirty(s.n, s.n) // the upper triangle must not be read
		for i := range s.n {
			copy(lower.Row(i), s.a.Row(i)[:i+1])
		}
		onEachBackend(t, func(t *testing.T) {
			alone := s.blocks
			alone.Workers, alone.Groups = 1, 0
			force(t, alone)
			serial := factorize(t, lower)
			serialInverse := serial.Inverse(nil)
			force(t, s.blocks)
			factor := factorize(t, lower)
			within(t, "the change in L with the workers", distance(factor.L(), serial.L()), 0)
			within(t, "the change in the inverse with the workers", distance(factor.Inverse(nil), serialInverse), 0)
			for i, d := range factor.InverseDiagonal() {
				within(t, "InverseDiagonal's error", math.Abs(d-inverse.At(i, i))/norm1(inverse), s.tolerance)
			}
			s.near(t, "L", factor.L(), l)
			s.near(t, "Inverse", factor.Inverse(dirty(s.n, s.n)), inverse)
			within(t, "LogDet's error", math.Abs(factor.LogDet()-logDet), s.tolerance+float64(s.n+4)*eps*math.Abs(logDet))
			// The estimate is a lower bound, and LAPACK accepts one within its threshold.
			within(t, "Condition over the truth", factor.Condition()/condition, 1+2*s.tolerance)
			within(t, "the truth over Condition", condition/factor.Condition(), threshold)
		})
	})
}

func FuzzSolve(f *testing.F) {
	fuzzSystems(f, func(t *testing.T, s system, seed uint64) {
		sides := 1 + int(seed%60)
		rows := normal(seeded(seed), sides, s.n)
		b, half := transposed(rows), s.l.forward(exactly(rows))
		forward, backward, full := half.columns(), s.l.backward(exactly(rows)).columns(), s.l.backward(half).columns()
		onEachBackend(t, func(t *testing.T) {
			force(t, s.blocks)
			factor := factorize(t, s.a)
			for _, solve := range []struct {
				name   string
				matrix func(dst, b *mat.Dense) *mat.Dense
				vector func(dst, b []float64) []float64
				want   *mat.Dense
			}{
				{"Forward", factor.Forward, factor.ForwardVec, forward},
				{"Backward", factor.Backward, factor.BackwardVec, backward},
				{"Solve", factor.Solve, factor.SolveVec, full},
			} {
				s.near(t, solve.name, solve.matrix(dirty(s.n, sides), b), solve.want)
				s.near(t, solve.name+" for one side", solve.matrix(nil, b.View(0, 0, s.n, 1)), solve.want.View(0, 0, s.n, 1))
				x := solve.vector(dirty(1, s.n).Row(0), rows.Row(0))
				s.near(t, solve.name+"Vec", mat.Column(x), solve.want.View(0, 0, s.n, 1))
			}
		})
	})
}

// FuzzAnyElement puts any float64 anywhere in a matrix. The result must be an
// error at that row or after it, or a factor whose exact product is the matrix.
// But a 0 that leaves only the upper triangle filled must be refused as that.
func FuzzAnyElement(f *testing.F) {
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 0, -1, 0.1, 5e-324, math.MaxFloat64} {
		f.Add(uint8(0), uint8(0), uint8(0), v, cuts[0])
		f.Add(uint8(9), uint8(8), uint8(8), v, cuts[1])
		f.Add(uint8(57), uint8(24), uint8(3), v, cuts[2])
		f.Add(uint8(1), uint8(1), uint8(0), v, cuts[0])
	}
	f.Fuzz(func(t *testing.T, size, row, col uint8, v float64, cut uint16) {
		n := 1 + int(size%mostRows)
		i := int(row) % n
		a := definite(seeded(1), n, 2, 1)
		a.Set(i, int(col)%(i+1), v)
		finite := !math.IsNaN(v) && !math.IsInf(v, 0)
		onlyUpper := n == 2 && a.At(1, 0) == 0
		onEachBackend(t, func(t *testing.T) {
			force(t, blocking(cut))
			factor, err := chol.Factorize(a)
			var pivot *chol.PivotError
			switch {
			case onlyUpper:
				if err == nil || !strings.Contains(err.Error(), "fill the lower triangle") {
					t.Errorf("with only the upper triangle filled, got %v", err)
				}
			case errors.As(err, &pivot):
				if pivot.Index < i || pivot.Index >= n || !finite && pivot.Index != i || pivot.Value > 0 && pivot.Value < math.Inf(1) {
					t.Errorf("%v in row %d of %d: %v", v, i, n, err)
				}
			case err != nil || !finite:
				t.Errorf("%v in row %d: got %v, want a PivotError", v, i, err)
			default:
				checkBackwardError(t, a, factor.L())
			}
		})
	})
}

// checkBackwardError checks |A - LLᵀ|ᵢⱼ ≤ (n+4)·eps·√(AᵢᵢAⱼⱼ), Demmel's bound
// with room for reciprocal pivots. It holds however A is conditioned.
func checkBackwardError(t *testing.T, a, factor *mat.Dense) {
	if norm := norm1(factor); !(norm < math.Inf(1)) {
		t.Fatalf("no error, and a factor of norm %v", norm)
	}
	l := exactly(factor)
	for i := range l {
		for j := range i + 1 {
			residual := rounded(remainder(number(a.At(i, j)), l[i], l[j]))
			within(t, "a residual", math.Abs(residual)/math.Sqrt(a.At(i, i))/math.Sqrt(a.At(j, j)), float64(len(l)+4)*eps)
		}
	}
}

// FuzzScaling gives each row of the matrix, and each right-hand side, its own
// power of two. Nothing may be dropped as negligible beside another row or side.
func FuzzScaling(f *testing.F) {
	f.Add(uint64(1), uint8(9), uint8(10), uint8(0))
	f.Add(uint64(2), uint8(25), uint8(0), uint8(255))
	f.Add(uint64(3), uint8(49), uint8(255), uint8(0))
	f.Add(uint64(4), uint8(16), uint8(200), uint8(200))
	f.Fuzz(func(t *testing.T, seed uint64, size, rowSpread, sideSpread uint8) {
		const sides = 9
		n, random := 1+int(size%mostRows), seeded(seed)
		powers := func(count int, spread uint8) []float64 {
			return tabulate(1, count, func(_, _ int) float64 {
				return math.Ldexp(1, random.IntN(3*int(spread)+1)-3*int(spread)/2)
			}).Row(0)
		}
		d, e := powers(n, rowSpread), powers(sides, sideSpread)
		a, b := definite(random, n, 10, 1), normal(random, n, sides)
		s := system{n, a, exactly(a).cholesky(), 80 * float64(n) * eps, blocking(uint16(seed) * 331)}
		x := s.l.backward(s.l.forward(exactly(transposed(b)))).columns()
		inverse := s.l.backward(s.l.forward(exactly(identity(n)))).columns()
		onEachBackend(t, func(t *testing.T) {
			force(t, s.blocks)
			factor := factorize(t, tabulate(n, n, func(i, j int) float64 { return d[i] * a.At(i, j) * d[j] }))
			l, scaledInverse := factor.L(), factor.Inverse(nil)
			scaledX := factor.Solve(nil, tabulate(n, sides, func(i, j int) float64 { return d[i] * b.At(i, j) * e[j] }))
			s.near(t, "L", tabulate(n, n, func(i, j int) float64 { return l.At(i, j) / d[i] }), transposed(s.l.columns()))
			s.near(t, "Inverse", tabulate(n, n, func(i, j int) float64 { return d[i] * scaledInverse.At(i, j) * d[j] }), inverse)
			s.near(t, "Solve", tabulate(n, sides, func(i, j int) float64 { return d[i] * scaledX.At(i, j) / e[j] }), x)
		})
	})
}
