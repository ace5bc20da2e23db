package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

func init() { suites["cholesky"] = cholesky }

// gonumLimit is the largest size that gonum factorises in about a second.
const gonumLimit = 3001

// lapackPeers returns the function as OpenBLAS and as MKL run it.
func lapackPeers(function string) (openblas, mkl peer) {
	return peer{"OpenBLAS", "openblas", function}, peer{"MKL", "mkl", function}
}

func cholesky() {
	const target, smallTarget = 2, 1.7
	t := newTable("Cholesky, in milliseconds", "Case", "Factorize", "Refactorize", "OpenBLAS", "MKL", "gonum",
		"Ratio", "Refactorize's ratio", "Of peak", "Target", "Over gonum", "Target")
	var logRatio, logReused, count float64
	for _, n := range []int{32, 45, 64, 97, 128, 161, 200, 256, 331, 419, 512} {
		if ratio, reused, ok := choleskyRow(t, n, 0); ok {
			logRatio, logReused, count = logRatio+math.Log(ratio), logReused+math.Log(reused), count+1
		}
	}
	if count > 1 {
		ratio := math.Exp(logRatio / count)
		t.row("geometric mean of the above", "", "", "", "", "",
			times(ratio), times(math.Exp(logReused/count)), "", verdict(ratio, smallTarget, 0), "", "")
	}
	for _, n := range []int{1000, 1531, 2000, 3001, 4000, 8000} {
		choleskyRow(t, n, target)
	}
}

// choleskyRow measures one size, which has no target of its own if target is 0.
// It returns the faster LAPACK's time over that of Factorize and of Refactorize.
func choleskyRow(t *table, n int, target float64) (ratio, reusedRatio float64, ok bool) {
	name := fmt.Sprintf("cholesky n=%d", n)
	if !wanted(name) {
		return 0, 0, false
	}
	a := definite(n)
	j := withArrays(map[string]*mat.Dense{"a": a})
	fresh, f := timeFactorize(a)
	share := shareOfPeak(math.Pow(float64(n), 3)/3, fresh)
	reused := bestTime(func() { check(f.Refactorize(a)) })
	answer := f.L().Row(n - 1) // depends on every other element
	openblasPeer, mklPeer := lapackPeers("cholesky.factorize")
	openblas, mkl := openblasPeer.against(name, answer, j), mklPeer.against(name, answer, j)
	ratio, reusedRatio = min(openblas, mkl)/fresh, min(openblas, mkl)/reused

	var outcome, gonumTime, gonumRatio, gonumOutcome string
	if target > 0 {
		outcome = verdict(ratio, target, share)
	}
	if n <= gonumLimit {
		seconds := timeGonum(name, a, answer)
		gonumTime, gonumRatio = millis(seconds), times(seconds/fresh)
		if n > 128 {
			gonumOutcome = verdict(seconds/fresh, 10, share)
		}
	}
	t.row(name, millis(fresh), millis(reused), millis(openblas), millis(mkl), gonumTime,
		times(ratio), times(reusedRatio), percent(share), outcome, gonumRatio, gonumOutcome)
	return ratio, reusedRatio, true
}

func timeFactorize(a *mat.Dense) (seconds float64, f *chol.Factor) {
	seconds = bestTime(func() { f = must(chol.Factorize(a)) })
	return seconds, f
}

// timeGonum times gonum's Dpotrf on a copy, in the better triangle, and checks
// the factor's last row. Its mat.Cholesky would add a condition estimate.
func timeGonum(name string, a *mat.Dense, lastRow []float64) float64 {
	n, _ := a.Dims()
	work := mat.New(n, n)
	best := math.Inf(1)
	for _, triangle := range []blas.Uplo{blas.Upper, blas.Lower} {
		best = min(best, bestTime(func() {
			copy(values(work), values(a))
			gonum.Implementation{}.Dpotrf(triangle, n, values(work), n)
		}))
		l := work
		if triangle == blas.Upper {
			l = mat.Transpose(nil, work)
		}
		agree(name+" in gonum", lastRow, l.Row(n-1))
	}
	return best
}
