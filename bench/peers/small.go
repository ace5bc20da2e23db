package main

import (
	"fmt"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
	lapack "gonum.org/v1/gonum/lapack/gonum"
	gonummat "gonum.org/v1/gonum/mat"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/mat"
)

func init() { suites["small"] = small }

// A duel is one operation on n×n matrices, which each side writes to memory that it holds.
type duel struct {
	name         string
	ours, theirs func()
	size         int // of the part of that memory which holds the answer
}

// small races gonum's BLAS and LAPACK, which are quicker than its package mat.
func small() {
	sizes := []int{2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 64}
	heads := []string{"Case"}
	for _, n := range sizes {
		heads = append(heads, fmt.Sprint("n = ", n))
	}
	t := newTable("Small matrices: krige's nanoseconds, and gonum's time over that", heads...)
	rows := map[string][]string{}
	var names []string
	for _, n := range sizes {
		ours, theirs := mat.New(n, n), make([]float64, n*n)
		for _, c := range duels(ours, theirs) {
			if !wanted(c.name) {
				continue
			}
			if rows[c.name] == nil {
				names = append(names, c.name)
			}
			seconds, gonumSeconds := inTurns(c.ours, c.theirs)
			cell := digits(1e9*seconds) + "; " + times(gonumSeconds/seconds)
			if testing.AllocsPerRun(100, c.ours) > 0 {
				cell += " **allocates**"
			}
			if c.size > 0 {
				agree(fmt.Sprint(c.name, " n=", n), values(ours)[:c.size], theirs[:c.size])
			}
			rows[c.name] = append(rows[c.name], cell)
		}
	}
	for _, name := range names {
		t.row(append([]string{name}, rows[name]...)...)
	}
}

// inTurns returns the best time of each, over turns that are short beside the machine's moods.
func inTurns(first, second func()) (firstSeconds, secondSeconds float64) {
	const turns, turn = 30, time.Millisecond
	best := [2]float64{math.Inf(1), math.Inf(1)}
	calls := [2]int{1, 1}
	for range turns {
		for side, run := range []func(){first, second} {
			start := time.Now()
			for range calls[side] {
				run()
			}
			best[side] = min(best[side], time.Since(start).Seconds()/float64(calls[side]))
			calls[side] = 1 + int(turn.Seconds()/best[side])
		}
	}
	return best[0], best[1]
}

func duels(dst *mat.Dense, out []float64) []duel {
	n, _ := dst.Dims()
	a, b := definite(n), uniform(2, n, n)
	av, bv := values(a), values(b)
	f, again := must(chol.Factorize(a)), chol.New()
	linear, factors := gonum.Implementation{}, lapack.Implementation{}
	upper := values(mat.Transpose(nil, f.L()))
	source, target := gonummat.NewDense(n, n, bv), gonummat.NewDense(n, n, out)
	return []duel{
		{"Mul", func() { mat.Mul(dst, a, b) }, func() { linear.Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, av, n, bv, n, 0, out, n) }, n * n},
		{"MulT", func() { mat.MulT(dst, a, b) }, func() { linear.Dgemm(blas.NoTrans, blas.Trans, n, n, n, 1, av, n, bv, n, 0, out, n) }, n * n},
		{"TMul", func() { mat.TMul(dst, b, a) }, func() { linear.Dgemm(blas.Trans, blas.NoTrans, n, n, n, 1, bv, n, av, n, 0, out, n) }, n * n},
		{"MulVec", func() { mat.MulVec(dst.Row(0), a, bv[:n]) }, func() { linear.Dgemv(blas.NoTrans, n, n, 1, av, n, bv, 1, 0, out, 1) }, n},
		{"Transpose", func() { mat.Transpose(dst, b) }, func() { target.Copy(source.T()) }, n * n},
		{"Add", func() { mat.Add(dst, a, b) }, func() {
			copy(out, av)
			linear.Daxpy(n*n, 1, bv, 1, out, 1)
		}, n * n},
		{"Scale", func() { mat.Scale(dst, 2, b) }, func() {
			copy(out, bv)
			linear.Dscal(n*n, 2, out, 1)
		}, n * n},
		{"Refactorize", func() { check(again.Refactorize(a)) }, func() {
			copy(out, av)
			factors.Dpotrf(blas.Upper, n, out, n)
		}, 0},
		{"SolveVec", func() { f.SolveVec(dst.Row(0), bv[:n]) }, func() {
			copy(out, bv[:n])
			linear.Dtrsv(blas.Upper, blas.Trans, blas.NonUnit, n, upper, n, out, 1)
			linear.Dtrsv(blas.Upper, blas.NoTrans, blas.NonUnit, n, upper, n, out, 1)
		}, n},
		{"Solve", func() { f.Solve(dst, b) }, func() {
			copy(out, bv)
			factors.Dpotrs(blas.Upper, n, n, upper, n, out, n)
		}, n * n},
		{"Inverse", func() { f.Inverse(dst) }, func() {
			copy(out, upper)
			factors.Dpotri(blas.Upper, n, out, n)
		}, n},
		{"Kalman step", ourKalman(dst, a, b), theirKalman(out, n, av, bv), n * n},
	}
}

// ourKalman sets next to the covariance after a step f from p, and an observation of every
// state. The noise of each is the identity.
func ourKalman(next, p, f *mat.Dense) func() {
	n, _ := p.Dims()
	work, ahead, factor := mat.New(n, n), mat.New(n, n), chol.New()
	noise := mat.Identity(nil, n)
	return func() {
		mat.MulT(ahead, mat.Mul(work, f, p), f)
		mat.Add(ahead, ahead, noise)
		check(factor.Refactorize(mat.Add(work, ahead, noise)))
		mat.Mul(next, ahead, factor.Solve(work, ahead))
		mat.Sub(next, ahead, next)
	}
}

func theirKalman(next []float64, n int, p, f []float64) func() {
	work, ahead, gain := make([]float64, n*n), make([]float64, n*n), make([]float64, n*n)
	linear, factors := gonum.Implementation{}, lapack.Implementation{}
	return func() {
		linear.Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, f, n, p, n, 0, work, n)
		linear.Dgemm(blas.NoTrans, blas.Trans, n, n, n, 1, work, n, f, n, 0, ahead, n)
		addIdentity(ahead, n)
		copy(work, ahead)
		addIdentity(work, n)
		factors.Dpotrf(blas.Upper, n, work, n)
		copy(gain, ahead)
		factors.Dpotrs(blas.Upper, n, n, work, n, gain, n)
		linear.Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, ahead, n, gain, n, 0, next, n)
		subtractFrom(next, ahead)
	}
}

func addIdentity(a []float64, n int) {
	for i := range n {
		a[i*n+i]++
	}
}

// subtractFrom sets a to b - a.
func subtractFrom(a, b []float64) {
	for i, v := range b {
		a[i] = v - a[i]
	}
}
