package chol

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Factorize returns the factor of a, in n³/3 operations and 4n² bytes. It uses
// the lower triangle, and refuses a matrix that fills only the upper one. If a is
// not positive definite, the error is a *PivotError.
func Factorize(a *mat.Dense, opts ...Option) (*Factor, error) {
	f := New(opts...)
	if err := f.Refactorize(a); err != nil {
		return nil, err
	}
	return f, nil
}

// Refactorize makes f the factor of a, reusing its storage. After a failure, f
// is empty.
func (f *Factor) Refactorize(a *mat.Dense) error {
	n, cols := a.Dims()
	if n != cols {
		f.resize(0)
		return fmt.Errorf("chol: the matrix is %d×%d, not square", n, cols)
	}
	data, stride := a.Data()
	if n > 1 && data[stride] == 0 { // otherwise the lower triangle is filled, and no call is needed
		if err := checkTriangle(a); err != nil {
			f.resize(0)
			return err
		}
	}
	if n > 0 && n <= width {
		return f.factorizeTile(a)
	}
	return f.factorize(context.Background(), n, source{matrix: *a})
}

// A source is a matrix, or else a function for Fill.
type source struct {
	matrix mat.Dense
	fill   func(row int, panel *mat.Dense)
}

// Fill is Refactorize for an n×n matrix A that is never stored. It calls fill
// once for each panel, from several goroutines at once, to set element (j, r)
// to A[row+r][j]. Elements above A's diagonal are ignored.
func (f *Factor) Fill(ctx context.Context, n int, fill func(row int, panel *mat.Dense)) error {
	if n < 0 || 4*float64(n)*float64(n+width) > math.MaxInt {
		f.resize(0)
		return fmt.Errorf("chol: a factor of %d rows is not a size that memory can hold", n)
	}
	return f.factorize(ctx, n, source{fill: fill})
}

// callbackFlops is the time that a caller is assumed to spend on an element of
// a panel, in operations. It only affects how many workers start.
const callbackFlops = 100

func (f *Factor) resize(n int) {
	count := simd.Panels(n)
	f.n = n
	if count == len(f.panels) {
		return
	}
	f.panels = slices.Grow(f.panels[:0], count)[:count] // panels past the old length are kept too
	f.rows = slices.Grow(f.rows[:0], count)[:count]
}

// A job is one factorisation. Its rows are cut into blocks, and its columns
// into slices of some tiles. A task finishes one slice of one block, then
// takes that slice's product from the rest of the block. Every element is so
// summed in the same order, however the rows are cut.
type job struct {
	*Factor
	blocks
	source
	views []mat.Dense // of each block's panel in hand, for fill
	run   func(task int)
	team  par.Team
	stage []par.Counter // of each block: 2s+1 when slice s is finished, 2s+2 when its product is taken
}

func (f *Factor) factorize(ctx context.Context, n int, from source) error {
	f.resize(n)
	size, fillFlops := float64(n), 0.0
	if from.fill != nil {
		fillFlops = callbackFlops
	}
	workers := f.workersFor(size * size * (size/3 + fillFlops/2))
	j := f.newJob(workers, from)
	slices := (len(f.panels) + f.depth() - 1) / f.depth()
	err := j.team.Run(ctx, workers, slices*j.count, j.run)
	j.source = source{} // which is the caller's
	if err != nil {
		f.resize(0)
	}
	return err
}

// newJob reuses the memory of the last.
func (f *Factor) newJob(workers int, from source) *job {
	if f.job == nil {
		j := new(job)
		j.run = func(t int) { j.task(t/j.count, t%j.count) }
		f.job = j
	}
	j := f.job
	*j = job{Factor: f, blocks: f.cut(workers), source: from, views: j.views, run: j.run, stage: j.stage}
	if from.fill != nil {
		j.views = slices.Grow(j.views[:0], j.count)[:j.count]
	}
	j.stage = slices.Grow(j.stage[:0], j.count)[:j.count]
	clear(j.stage)
	return j
}

func (j *job) task(slice, block int) {
	p0, p1 := j.bounds(block)
	depth := j.depth()
	k0, k1 := slice*depth, (slice+1)*depth
	if p1 <= k0 || !j.team.Await(&j.stage[block], 2*slice) {
		return
	}
	if slice == 0 {
		j.load(block)
	}
	ready := 0 // panels above this one have finished the slice
	for col := k0; col < p1; col++ {
		if col >= ready && col < p0 {
			above := j.of(col)
			if !j.team.Await(&j.stage[above], 2*slice+1) {
				return
			}
			_, ready = j.bounds(above)
		}
		top := max(p0, col)
		rows := j.panels[top:p1]
		var next []float64
		if col+1 < ready {
			next = j.panels[col+1][k0*tile:]
		}
		simd.MulSub(rows, col, rows, k0, j.panels[col][k0*tile:min(col, k1)*tile], next)
		if col >= k1 {
			continue
		}
		diagonal, inv := simd.TileAt(j.panels[col], col), &j.rows[col].inv
		if col == top {
			if err := j.factorDiagonal(col); err != nil {
				j.team.Stop(err)
				return
			}
			top++
		}
		for p := top; p < p1; p++ {
			simd.Forward(simd.TileAt(j.panels[p], col), diagonal, inv, j.rows[p].floor)
		}
		if col == min(k1, p1)-1 {
			j.team.Publish(&j.stage[block], 2*slice+1)
		}
	}
	j.team.Publish(&j.stage[block], 2*slice+2)
}

// factorDiagonal finishes panel p's last tile.
func (f *Factor) factorDiagonal(p int) error {
	row, rows := span(p, f.n)
	r, pivot := simd.Factor(simd.TileAt(f.panels[p], p), &f.rows[p].inv, rows)
	if r < width {
		return &PivotError{row + r, pivot}
	}
	return nil
}

// load fills a block. Allocating here lets the workers share the cost of
// clearing new memory, and leaves it in their caches.
func (j *job) load(block int) {
	p0, p1 := j.bounds(block)
	var fresh []float64
	for p := p0; p < p1; p++ {
		size := (p + 1) * tile
		if len(j.panels[p]) != size {
			if len(fresh) == 0 {
				fresh = make([]float64, (p1-p)*(p+p1+1)/2*tile)
			}
			j.panels[p], fresh = fresh[:size:size], fresh[size:]
		}
		panel := j.panels[p]
		row, rows := span(p, j.n)
		if rows < width {
			clear(panel)
		}
		if j.fill != nil {
			j.fill(row, asMatrix(&j.views[block], panel, row+rows, rows))
		} else {
			data, stride := j.matrix.Data()
			simd.Transpose(panel, width, data[row*stride:], stride, rows, row+rows)
		}
		j.rows[p].floor = negligible
		for r := range width {
			d := &panel[(row+r)*width+r]
			if r >= rows {
				*d = 1
			}
			j.rows[p].admit(*d)
		}
	}
}

// Entries that decay along a row would become subnormal numbers, which are slow
// on many CPUs. So those below negligible, whose square is still normal, are
// stored as 0, unless the diagonal is so extreme that they could matter.
const (
	negligible = 0x1p-500
	extreme    = 0x1p600
)

// admit gives up the floor if an element of A's diagonal is extreme.
func (r *panelRows) admit(diagonal float64) {
	if diagonal < 1/extreme || diagonal > extreme {
		r.floor = 0
	}
}
