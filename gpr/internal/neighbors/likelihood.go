package neighbors

import (
	"cmp"
	"context"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A posterior holds no factor. Whatever needs one makes it again.
type posterior struct {
	*predictor
	problem solve.Problem
	count   int // as the Solver has it
	blocks  []nearest.Block

	surroundings func(context.Context) ([]nearest.Block, error) // for leaving rows out

	gram   *mat.Dense
	logDet float64
}

func (s *posterior) Name() string { return name }

func (s *posterior) Evidence() (*mat.Dense, float64) { return s.gram, s.logDet }

const (
	// A task is up to taskBlocks, or fewer if that leaves under leastTasks.
	taskBlocks, leastTasks = 16, 64
	// heldTasks are worked on before their results are taken, which bounds the memory.
	heldTasks = 128
)

// inOrder shares out runs of n items, from first to before end. The functions that work
// returns are called one at a time and in order, so sums have the same bits for any
// number of workers.
func inOrder(ctx context.Context, workers, n int, work func(first, end int) (finish func(), err error)) error {
	size := max(1, min(taskBlocks, n/leastTasks))
	for start := 0; start < n; start += size * heldTasks {
		tasks := min(heldTasks, (n-start+size-1)/size)
		finishes, errs := make([]func(), tasks), make([]error, tasks)
		err := par.For(ctx, workers, tasks, func(i int) {
			first := start + i*size
			finishes[i], errs[i] = work(first, min(first+size, n))
		})
		if err = cmp.Or(err, cmp.Or(errs...)); err != nil {
			return err
		}
		for _, finish := range finishes {
			finish()
		}
	}
	return nil
}

// A pass is one task's share of a sum over the blocks.
type pass struct {
	add    func(b nearest.Block) // whose rows have been factorised
	finish func()
}

// sweep factorises every block.
func sweep(ctx context.Context, p *solve.Problem, blocks []nearest.Block, begin func(local *dense.Local) pass) error {
	size := float64(len(blocks[len(blocks)-1].Rows))
	workers := par.Workers(p.Workers, float64(len(blocks))*size*size*solve.KernelFlops)
	return inOrder(ctx, workers, len(blocks), func(first, end int) (func(), error) {
		local := dense.NewLocal()
		defer local.Release()
		task := begin(local)
		for _, b := range blocks[first:end] {
			if err := local.Factorize(ctx, p, b.Rows); err != nil {
				return nil, err
			}
			task.add(b)
		}
		return task.finish, nil
	})
}

// whiten returns L⁻¹ times each of some columns, at a block's rows.
func whiten(local *dense.Local, columns [][]float64, b nearest.Block) [][]float64 {
	whitened := local.Pick(columns, b.Rows)
	local.Factor().ForwardVecs(whitened...)
	return whitened
}

func (s *posterior) sumEvidence(ctx context.Context) error {
	targets := len(s.problem.Targets)
	s.gram = mat.New(targets, targets)
	return sweep(ctx, &s.problem, s.blocks, func(local *dense.Local) pass {
		own, logDet := make([][]float64, targets), 0.0
		add := func(b nearest.Block) {
			given := len(b.Rows) - b.Own
			for t, z := range whiten(local, s.problem.Targets, b) {
				own[t] = append(own[t], z[given:]...)
			}
			for i := given; i < len(b.Rows); i++ {
				logDet += 2 * math.Log(local.Factor().At(i, i))
			}
		}
		finish := func() {
			sum, _ := s.gram.Data()
			part, _ := solve.Gram(nil, own, own).Data()
			simd.AddScaled(sum, part, 1)
			s.logDet += logDet
		}
		return pass{add, finish}
	})
}

// lastRows returns the transpose of the last rows of L⁻¹, and then L⁻ᵀ times some vectors.
// It has the memory of a buffer, which must be released.
func lastRows(factor *chol.Factor, count int, vectors ...[]float64) (*mat.Dense, *scratch.Buffer) {
	n, columns := factor.Size(), count+len(vectors)
	buffer := scratch.Get(n * columns)
	clear(buffer.Data)
	b := mat.FromSlice(n, columns, buffer.Data)
	for c := range count {
		b.Set(n-count+c, c, 1)
	}
	for c, vector := range vectors {
		for i, v := range vector {
			b.Set(i, count+c, v)
		}
	}
	return factor.Backward(b, b), buffer
}

// Gradient contracts each block's ∂Ky with W = (ααᵀ - ββᵀ - GᵀG)/2. There α is Ky⁻¹t on all
// the block's rows, and β is that on its neighbours alone.
func (s *posterior) Gradient(ctx context.Context, mix, byRow []float64) (solve.Gradient, error) {
	target := [][]float64{solve.Mix(s.problem.Targets, mix)}
	total := solve.Gradient{Params: make([]float64, len(kernel.Params(s.problem.Kernel)))}
	err := sweep(ctx, &s.problem, s.blocks, func(local *dense.Local) pass {
		params := make([]float64, len(total.Params))
		var noises []share
		add := func(b nearest.Block) {
			n := len(b.Rows)
			z := whiten(local, target, b)[0]
			columns, buffer := lastRows(local.Factor(), b.Own, z[:n-b.Own], z)
			defer buffer.Release()
			w, memory := halfProduct(columns)
			defer memory.Release()
			for p := range w {
				row, count := panel.Span(p, n)
				for r := range count {
					noises = append(noises, share{b.Rows[row+r], w.At(row+r, row+r)})
				}
				solve.Contract(params, s.problem.Kernel, local.X(), row, panel.View(w[p], row+count, count))
			}
		}
		finish := func() {
			simd.AddScaled(total.Params, params, 1)
			for _, noise := range noises {
				total.Noise += noise.value
				if byRow != nil {
					byRow[noise.row] += noise.value
				}
			}
		}
		return pass{add, finish}
	})
	return total, err
}

// halfProduct returns (ααᵀ - A·Aᵀ)/2 for the columns [A α], in memory that must be released.
func halfProduct(columns *mat.Dense) (panel.Triangle, *scratch.Buffer) {
	n, count := columns.Dims()
	left, leftMemory := panel.Borrow(n, count)
	defer leftMemory.Release()
	right, rightMemory := panel.Borrow(n, count)
	defer rightMemory.Release()
	left.Clear()
	left.Set(columns)
	for p := range right {
		simd.Affine(right[p], left[p], 0.5, 0)
		alpha := right[p][(count-1)*panel.Width:][:panel.Width]
		simd.Affine(alpha, alpha, -1, 0)
	}
	memory := scratch.Get(panel.TriangleSize(n))
	clear(memory.Data)
	w := panel.TriangleIn(memory.Data, n)
	panel.Matrix(w).SubProduct(left, right, count)
	return w, memory
}

// A share is what one block adds to the derivative in one row's noise.
type share struct {
	row   int32
	value float64
}
