package infer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Dense is the exact solver for any kernel: Ky = L·Lᵀ.
type Dense struct{}

// A DensePosterior holds one triangle.
type DensePosterior struct {
	Problem
	Factor  *chol.Factor
	weights [][]float64 // Ky⁻¹ times each target
	gram    *mat.Dense
	logDet  float64
}

// affordTriangles checks that this many triangles fit the memory limit.
func (p *Problem) affordTriangles(count float64) error {
	n := float64(p.Rows())
	return p.Afford(count*4*n*n, "dense", "use WithSolver(Sparse(m)) or WithSolver(Iterative())")
}

func (Dense) Name() string { return "dense" }

// Afford returns an error if p is over the memory limit.
func (Dense) Afford(p *Problem) error {
	if p.Learning {
		return p.affordTriangles(2)
	}
	return p.affordTriangles(1)
}

func (d Dense) Condition(ctx context.Context, p Problem, spare Posterior) (Posterior, error) {
	if err := d.Afford(&p); err != nil {
		return nil, err
	}
	factor := chol.New(chol.WithWorkers(p.Workers))
	if old, ok := spare.(*DensePosterior); ok {
		factor = old.Factor
	}
	if err := Factorize(ctx, factor, &p); err != nil {
		return nil, err
	}
	if len(p.Targets) >= simd.Width {
		return solveMany(ctx, p, factor)
	}
	return FromFactor(p, factor), nil
}

// Factorize makes f the factor of Ky, with the kernel writing straight into its panels.
func Factorize(ctx context.Context, f *chol.Factor, p *Problem) error {
	n, cols := p.X.Dims()
	diagonal := make([]float64, n)
	err := f.Fill(ctx, n, func(row int, panel *mat.Dense) {
		end, count := panel.Dims()
		kernel.Matrix(panel, p.Kernel, p.X.View(0, 0, end, cols), p.X.View(row, 0, count, cols))
		for i := row; i < end; i++ {
			diagonal[i] = panel.At(i, i-row) + p.NoiseAt(i)
			panel.Set(i, i-row, diagonal[i])
		}
	})
	if pivot := (*chol.PivotError)(nil); errors.As(err, &pivot) {
		return CheckPivot(pivot.Index, n, pivot.Value, 0)
	}
	for i := 0; i < n && err == nil; i++ {
		err = CheckPivot(i, n, f.At(i, i)*f.At(i, i), diagonal[i])
	}
	return err
}

// CheckPivot returns an error unless a pivot, among n, stands clear of the
// rounding error in its diagonal element. Being positive is no proof.
func CheckPivot(row, n int, pivot, diagonal float64) error {
	switch {
	case math.IsNaN(pivot) || math.IsInf(pivot, 0):
		return &RowError{row, fmt.Errorf("the kernel is %w", ErrNotFinite)}
	case pivot <= float64(n+8)*0x1p-52*diagonal:
		return &RowError{row, ErrSingular}
	}
	return nil
}

// A RowError is a failure at one row of x.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return fmt.Sprintf("gpr: %v at x[%d]", e.Err, e.Row) }
func (e *RowError) Unwrap() error { return e.Err }

// FromFactor solves p in O(n²), given the factor of its Ky.
func FromFactor(p Problem, f *chol.Factor) *DensePosterior {
	d := &DensePosterior{Problem: p, Factor: f, logDet: f.LogDet(), weights: make([][]float64, len(p.Targets))}
	for t, target := range p.Targets {
		d.weights[t], _ = f.Forward(nil, mat.Column(target)).Data()
	}
	d.gram = Gram(d.weights, d.weights)
	for _, w := range d.weights {
		f.Backward(mat.Column(w), mat.Column(w))
	}
	return d
}

// solveMany is FromFactor for enough targets to share each pass over the factor.
func solveMany(ctx context.Context, p Problem, f *chol.Factor) (Posterior, error) {
	all, _ := mat.FromRows(p.Targets)
	apply := func(solve func(dst, b *mat.Dense) *mat.Dense) error {
		return inBlocks(ctx, all, func(_ int, rows *mat.Dense) {
			columns := mat.Transpose(nil, rows)
			mat.Transpose(rows, solve(columns, columns))
		})
	}
	if err := apply(f.Forward); err != nil {
		return nil, err
	}
	gram, err := RowProducts(ctx, all)
	if err = cmp.Or(err, apply(f.Backward)); err != nil {
		return nil, err
	}
	return &DensePosterior{Problem: p, Factor: f, logDet: f.LogDet(), weights: Rows(all), gram: gram}, nil
}

// inBlocks shows visit the rows of a, few enough at a time that ctx is heeded.
func inBlocks(ctx context.Context, a *mat.Dense, visit func(first int, rows *mat.Dense)) error {
	const block = 12 * simd.Width
	rows, cols := a.Dims()
	for first := 0; first < rows && ctx.Err() == nil; first += block {
		visit(first, a.View(first, 0, min(block, rows-first), cols))
	}
	return ctx.Err()
}

// RowProducts returns a·aᵀ.
func RowProducts(ctx context.Context, a *mat.Dense) (*mat.Dense, error) {
	n, cols := a.Dims()
	gram := mat.New(n, n)
	return gram, inBlocks(ctx, a, func(first int, rows *mat.Dense) {
		count, _ := rows.Dims()
		mat.MulT(gram.View(first, 0, count, first+count), rows, a.View(0, 0, first+count, cols))
		mat.Transpose(gram.View(0, first, first, count), gram.View(first, 0, count, first))
	})
}

func (d *DensePosterior) Name() string { return "dense" }

func (d *DensePosterior) Evidence() (*mat.Dense, float64) { return d.gram, d.logDet }

func (d *DensePosterior) Gradient(ctx context.Context, mix []float64) ([]float64, error) {
	if err := d.affordTriangles(2); err != nil {
		return nil, err
	}
	alpha := Mix(d.weights, mix)
	grad, trace, err := Contract(ctx, d.Factor, d.Kernel, d.X, func(row int, panel *mat.Dense) {
		// W = (ααᵀ - Ky⁻¹)/2
		end, _ := panel.Dims()
		outer, own := scratch.Get(end*simd.Width), simd.Lanes{}
		defer outer.Release()
		simd.Affine(own[:end-row], alpha[row:], 0.5, 0)
		simd.Products(outer.Data, simd.Pairs{X: alpha, Stride: 1, Y: own[:]}, []float64{0})
		w := Whole(panel)
		simd.Affine(w, w, -0.5, 0)
		simd.AddScaled(w, outer.Data, 1)
	})
	return append(grad, d.Noise*trace), err
}

// Predict takes the variance as k** - |L⁻¹k*|²: an inverse would lose its digits.
func (d *DensePosterior) Predict(means, variances []float64, x *mat.Dense) error {
	if variances == nil {
		Means(means, d.Kernel, d.X, d.weights, x, d.Workers)
		return nil
	}
	kernel.Diagonal(variances, d.Kernel, x)
	m, cols := x.Dims()
	if m == 1 {
		b := MeansAt(means, d.Kernel, d.X, d.weights, x)
		defer b.Release()
		variances[0] -= simd.Dot(d.Factor.ForwardVec(b.Data, b.Data), b.Data)
		return nil
	}
	clear(means)
	return d.Factor.ForwardPanels(context.Background(), m, func(i int, panel *mat.Dense) {
		kernel.Matrix(panel, d.Kernel, d.X, x.View(i, 0, min(simd.Width, m-i), cols))
		AddMeans(means[i*len(d.weights):], panel, d.weights, 0)
	}, func(i int, panel *mat.Dense) { subSquares(variances[i:], panel) })
}

func (d *DensePosterior) Expansion() (*mat.Dense, [][]float64, error) { return d.X, d.weights, nil }

func (d *DensePosterior) Solve(b *mat.Dense) (*mat.Dense, error) { return d.Factor.Solve(nil, b), nil }

func (d *DensePosterior) LeaveOneOut() ([][]float64, []float64, error) {
	return d.weights, d.Factor.InverseDiagonal(), nil
}
