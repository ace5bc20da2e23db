// Package dense is the exact solver for any kernel: Ky = L·Lᵀ.
package dense

import (
	"context"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

const name = "dense"

// Solver is the dense solver.
type Solver struct{}

func (Solver) Name() string { return name }

func (Solver) Footprint(p *solve.Problem) (solve.Footprint, error) { return triangles(p, 1), nil }

func triangles(p *solve.Problem, count float64) solve.Footprint {
	n := float64(p.Rows())
	return solve.Footprint{Solver: name, Bytes: count * 4 * n * n, Advice: "use WithSolver(Neighbors(0))"}
}

func (Solver) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	return new(run).Condition(ctx, p)
}

func (Solver) Train() solve.Run { return new(run) }

// A run keeps one factor for all its problems.
type run struct{ factor *chol.Factor }

func (*run) Name() string { return name }

func (*run) End() (solve.Solver, bool) { return Solver{}, false }

// Footprint counts the inverse too.
func (*run) Footprint(p *solve.Problem) (solve.Footprint, error) { return triangles(p, 2), nil }

func (r *run) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	if r.factor == nil {
		r.factor = chol.New(chol.WithWorkers(p.Workers))
	}
	if err := Factorize(ctx, r.factor, &p); err != nil {
		return nil, err
	}
	return FromFactor(ctx, p, r.factor)
}

// Factorize makes f the factor of Ky, with the kernel writing straight into its
// panels. It does not look at the targets.
func Factorize(ctx context.Context, f *chol.Factor, p *solve.Problem) error {
	return newFiller(p).factorize(ctx, f)
}

// A filler factorises a problem's Ky, again and again with no allocation.
type filler struct {
	problem  *solve.Problem
	diagonal []float64
	fill     func(row int, view *mat.Dense)
}

func newFiller(p *solve.Problem) *filler {
	f := &filler{problem: p}
	f.fill = func(row int, view *mat.Dense) {
		solve.FillTriangle(row, view, p.Kernel, p.X)
		f.addNoise(row, view)
	}
	return f
}

// addNoise adds it to the diagonal of one panel, and notes that.
func (f *filler) addNoise(row int, view *mat.Dense) {
	end, _ := view.Dims()
	for i := row; i < end; i++ {
		f.diagonal[i] = view.At(i, i-row) + f.problem.NoiseAt(i)
		view.Set(i, i-row, f.diagonal[i])
	}
}

func (f *filler) factorize(ctx context.Context, factor *chol.Factor) error {
	n := f.problem.Rows()
	f.diagonal = data.Resize(f.diagonal, n)
	if err := factor.Fill(ctx, n, f.fill); err != nil {
		return solve.FromPivot(err)
	}
	for i, diagonal := range f.diagonal {
		root := factor.At(i, i)
		if err := solve.CheckPivot(i, n, root*root, diagonal); err != nil {
			return err
		}
	}
	return nil
}

// A Posterior holds one triangle, which it may share with those of other targets.
type Posterior struct {
	solve.Problem
	factor  *chol.Factor
	scale   float64     // Ky = scale·L·Lᵀ
	weights [][]float64 // Ky⁻¹ times each target
	gram    *mat.Dense
	logDet  float64
}

// FromFactor solves p in O(n²) a target, given the factor of its Ky.
func FromFactor(ctx context.Context, p solve.Problem, f *chol.Factor) (*Posterior, error) {
	return newPosterior(ctx, p, f, 1)
}

func newPosterior(ctx context.Context, p solve.Problem, f *chol.Factor, scale float64) (*Posterior, error) {
	all, _ := mat.FromRows(p.Targets)
	d := &Posterior{Problem: p, factor: f, scale: scale, weights: data.RowsOf(all)}
	d.logDet = f.LogDet() + float64(p.Rows())*math.Log(scale)
	if err := solveRows(ctx, all, f.Forward); err != nil {
		return nil, err
	}
	var err error
	if d.gram, err = RowProducts(ctx, all, p.Workers); err != nil {
		return nil, err
	}
	if err := solveRows(ctx, all, f.Backward); err != nil {
		return nil, err
	}
	d.unscale(all)
	d.unscale(d.gram)
	return d, nil
}

// unscale turns a contiguous result of the factor into that of Ky.
func (d *Posterior) unscale(a *mat.Dense) {
	if d.scale != 1 {
		values, _ := a.Data()
		simd.Affine(values, values, 1/d.scale, 0)
	}
}

// solveRows applies a triangular solve to each row of a.
func solveRows(ctx context.Context, a *mat.Dense, solve func(dst, b *mat.Dense) *mat.Dense) error {
	if count, _ := a.Dims(); count < panel.Width { // a panel would be partly padding
		for i := range count {
			solve(mat.Column(a.Row(i)), mat.Column(a.Row(i)))
		}
		return nil
	}
	return inBlocks(ctx, a, func(_ int, rows *mat.Dense) {
		columns := mat.Transpose(nil, rows)
		mat.Transpose(rows, solve(columns, columns))
	})
}

// inBlocks shows visit the rows of a, few enough at a time that ctx is heeded.
func inBlocks(ctx context.Context, a *mat.Dense, visit func(first int, rows *mat.Dense)) error {
	const block = 12 * panel.Width // what one worker of a solve takes
	rows, _ := a.Dims()
	return par.For(ctx, 1, (rows+block-1)/block, func(i int) {
		visit(i*block, data.Slice(a, i*block, min(block, rows-i*block)))
	})
}

// RowProducts returns a·aᵀ.
func RowProducts(ctx context.Context, a *mat.Dense, workers int) (*mat.Dense, error) {
	n, _ := a.Dims()
	if n < panel.Width {
		return solve.Gram(nil, data.RowsOf(a), data.RowsOf(a)), nil
	}
	gram := mat.New(n, n)
	err := inBlocks(ctx, a, func(first int, rows *mat.Dense) {
		count, _ := rows.Dims()
		mat.Workers(workers).MulT(gram.View(first, 0, count, first+count), rows, data.Slice(a, 0, first+count))
		mat.Transpose(gram.View(0, first, first, count), gram.View(first, 0, count, first))
	})
	return gram, err
}

func (d *Posterior) Name() string { return name }

func (d *Posterior) Evidence() (*mat.Dense, float64) { return d.gram, d.logDet }

// Gradient contracts ∂Ky with W = (ααᵀ - Ky⁻¹)/2, where α = Ky⁻¹t.
func (d *Posterior) Gradient(ctx context.Context, mix, byRow []float64) (solve.Gradient, error) {
	if f := triangles(&d.Problem, 2); f.Bytes > d.Bytes() {
		return solve.Gradient{}, d.Claim(f)
	}
	alpha := solve.Mix(d.weights, mix)
	sum := solve.NewContraction(d.Kernel, d.X, byRow)
	err := d.factor.InversePanels(ctx, func(row int, view *mat.Dense) {
		end, _ := view.Dims()
		var halves panel.Lanes
		simd.Affine(halves[:end-row], alpha[row:], 0.5, 0)
		w := panel.Of(view)
		simd.Affine(w, w, -0.5/d.scale, 0)
		panel.AddOuter(w, halves[:], alpha)
		sum.Add(row, view)
	})
	return sum.Sum(), err
}

func (d *Posterior) Invert(context.Context) ([][]float64, []float64, error) {
	precision := d.factor.InverseDiagonal()
	d.unscale(mat.Column(precision))
	return d.weights, precision, nil
}

// Retarget shares the factor.
func (d *Posterior) Retarget(ctx context.Context, p solve.Problem, scale float64) (solve.Posterior, error) {
	return newPosterior(ctx, p, d.factor, scale*d.scale)
}
