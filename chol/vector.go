package chol

import (
	"cmp"
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
)

// SolveVec sets dst to A⁻¹·b, in 2n² operations. Like ForwardVec and BackwardVec,
// it stays on the caller's goroutine, and given a dst it allocates nothing.
func (f *Factor) SolveVec(dst, b []float64) []float64 { return f.solveVec(dst, b, sweep{true, true}) }

// ForwardVec sets dst to L⁻¹·b.
func (f *Factor) ForwardVec(dst, b []float64) []float64 {
	return f.solveVec(dst, b, sweep{forward: true})
}

// BackwardVec sets dst to L⁻ᵀ·b.
func (f *Factor) BackwardVec(dst, b []float64) []float64 {
	return f.solveVec(dst, b, sweep{backward: true})
}

// maxRun is how many panels' worth of a vector are solved at a time.
const maxRun = 32

func runLength() int { return cmp.Or(par.Forced.Run, maxRun) }

func (f *Factor) runs() int { return (len(f.panels) + runLength() - 1) / runLength() }

func (f *Factor) solveVec(x, b []float64, s sweep) []float64 {
	f.checkRows("the right-hand side", len(b))
	if x == nil {
		x = make([]float64, f.n)
	}
	f.checkRows("the destination", len(x))
	copy(x, b)
	if len(f.panels) == 1 {
		f.solveColumn(x, 1, s)
		return x
	}
	for i := 0; i < f.runs() && s.forward; i++ {
		f.forwardRun(x, i, func(int) {})
	}
	for i := f.runs() - 1; i >= 0 && s.backward; i-- {
		f.backwardRun(x, i, func(int) {})
	}
	return x
}

// solveVecShared is solveVec in place, with the same bits, on several workers.
func (f *Factor) solveVecShared(x []float64, s sweep) {
	const waitOnMemory = 8 // how much slower than its operations a solve is
	workers := f.workersFor(waitOnMemory * float64(f.n) * float64(f.n))
	if workers == 1 {
		f.solveVec(x, x, s)
		return
	}
	pass := func(solve func([]float64, int, func(int)), order func(task int) int) {
		var team par.Team
		done := make([]par.Counter, f.runs())
		_ = team.Run(context.Background(), workers, len(done), func(task int) {
			solve(x, order(task), func(i int) { team.Await(&done[i], 1) })
			team.Publish(&done[order(task)], 1)
		})
	}
	if s.forward {
		pass(f.forwardRun, func(task int) int { return task })
	}
	if s.backward {
		pass(f.backwardRun, func(task int) int { return f.runs() - 1 - task })
	}
}

// forwardRun finishes run i of x. It calls await before it reads an earlier run.
func (f *Factor) forwardRun(x []float64, i int, await func(run int)) {
	var sums [maxRun]simd.Lanes
	run := runLength()
	panels := f.panels[i*run : min((i+1)*run, len(f.panels))]
	for k := range i {
		await(k)
		for p, panel := range panels {
			simd.AddMulVec(&sums[p], panel[k*run*tile:], x[k*run*width:][:run*width])
		}
	}
	for q, panel := range panels {
		p, sum := i*run+q, &sums[q]
		row, rows := span(p, f.n)
		simd.AddMulVec(sum, panel[i*run*tile:], x[i*run*width:row])
		l, inv := simd.TileAt(panel, p), &f.rows[p].inv
		for j, b := range x[row : row+rows] {
			v := (b - sum[j]) * inv[j]
			x[row+j] = v
			for r := j + 1; r < width; r++ {
				sum[r] += l[j*width+r] * v
			}
		}
	}
}

// backwardRun is forwardRun for the backward solve, which reads later runs.
func (f *Factor) backwardRun(x []float64, i int, await func(run int)) {
	run := runLength()
	first, end := i*run*width, (i+1)*run*width
	for p := len(f.panels) - 1; p >= i*run; p-- {
		row, rows := span(p, f.n)
		var v simd.Lanes
		if row >= end {
			if p%run == run-1 || row+rows == f.n {
				await(p / run)
			}
			copy(v[:], x[row:])
		} else {
			l, inv := simd.TileAt(f.panels[p], p), &f.rows[p].inv
			for j := rows - 1; j >= 0; j-- {
				b := x[row+j]
				for r := rows - 1; r > j; r-- {
					b -= l[j*width+r] * v[r]
				}
				v[j] = b * inv[j]
				x[row+j] = v[j]
			}
		}
		simd.SubMulVec(x[first:min(row, end)], f.panels[p][first*width:], &v)
	}
}
