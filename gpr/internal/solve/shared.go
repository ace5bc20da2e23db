package solve

import (
	"errors"
	"fmt"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// This file holds the arithmetic that several solvers share.

// KernelFlops is about how many operations take as long as one kernel value.
const KernelFlops = 100

// FillTriangle sets a view, as chol.Factor.Fill gives it, to the kernel's matrix on x.
func FillTriangle(row int, view *mat.Dense, k kernel.Kernel, x *mat.Dense) {
	end, count := view.Dims()
	kernel.Matrix(view, k, data.Slice(x, 0, end), data.Slice(x, row, count))
}

// LeastPivot returns the rounding error of a pivot among n, as a share of its diagonal element.
func LeastPivot(n int) float64 {
	const ownRoundings = 8 // in the kernel's value, beside one for each earlier row
	return float64(n+ownRoundings) * 0x1p-52
}

// CheckPivot returns an error unless a pivot, among n, stands clear of the
// rounding error in its diagonal element. Being positive is no proof.
func CheckPivot(row, n int, pivot, diagonal float64) error {
	switch {
	case !check.Finite(pivot):
		return &check.RowError{Row: row, Err: fmt.Errorf("the kernel is %w", check.ErrNotFinite)}
	case pivot <= LeastPivot(n)*diagonal:
		return &check.RowError{Row: row, Err: check.ErrSingular}
	}
	return nil
}

// FromPivot turns a *chol.PivotError into a *check.RowError, and leaves any other as it is.
func FromPivot(err error) error {
	var pivot *chol.PivotError
	if errors.As(err, &pivot) {
		return CheckPivot(pivot.Index, 0, pivot.Value, 0)
	}
	return err
}

// Explain restates a failed factorisation, whose rows are not those of x.
func Explain(err error, where string) error {
	if err == nil {
		return nil
	}
	if at, ok := FromPivot(err).(*check.RowError); ok {
		return fmt.Errorf("%w %s", at.Err, where)
	}
	return err
}

// Mix returns Σ mix[t]·columns[t].
func Mix(columns [][]float64, mix []float64) []float64 {
	sum := make([]float64, len(columns[0]))
	for t, column := range columns {
		simd.AddScaled(sum, column, mix[t])
	}
	return sum
}

// Gram sets dst to the dot product of each of a with each of b, for a symmetric
// result, and returns it. A nil dst is allocated.
func Gram(dst *mat.Dense, a, b [][]float64) *mat.Dense {
	if dst == nil {
		dst = mat.New(len(a), len(a))
	}
	for i := range a {
		for j := range i + 1 {
			dst.Set(i, j, simd.Dot(a[i], b[j]))
			dst.Set(j, i, dst.At(i, j))
		}
	}
	return dst
}

// A Contraction sums W_ij ∂Ky_ij, for a symmetric W that it sees one panel at a
// time, so that no matrix is stored for any parameter.
type Contraction struct {
	kernel kernel.Kernel
	x      *mat.Dense
	byRow  []float64
	parts  *mat.Dense // a row for each panel, to be added in a fixed order
}

// NewContraction returns an empty sum. Unless byRow is nil, it gets W's diagonal.
func NewContraction(k kernel.Kernel, x *mat.Dense, byRow []float64) *Contraction {
	n, _ := x.Dims()
	return &Contraction{k, x, byRow, mat.New(panel.Count(n), len(kernel.Params(k))+1)}
}

// Add takes a view of W as chol.Factor.InversePanels gives one, and changes it.
// Different panels may be added at once.
func (c *Contraction) Add(row int, view *mat.Dense) {
	_, count := view.Dims()
	part := c.parts.Row(row / panel.Width)
	last := len(part) - 1
	for r := range count {
		part[last] += view.At(row+r, r)
		if c.byRow != nil {
			c.byRow[row+r] = view.At(row+r, r)
		}
	}
	Contract(part[:last], c.kernel, c.x, row, view)
}

// Contract adds to params one such view's share of the sum, and changes the view.
func Contract(params []float64, k kernel.Kernel, x *mat.Dense, row int, view *mat.Dense) {
	end, count := view.Dims()
	mirrored := panel.Of(view)[:row*panel.Width] // these stand for the upper triangle too
	simd.Affine(mirrored, mirrored, 2, 0)
	kernel.AddGradient(params, k, view, data.Slice(x, 0, end), data.Slice(x, row, count))
}

// Sum returns the total.
func (c *Contraction) Sum() Gradient {
	panels, size := c.parts.Dims()
	sum := make([]float64, size)
	for p := range panels {
		simd.AddScaled(sum, c.parts.Row(p), 1)
	}
	return Gradient{Params: sum[: size-1 : size-1], Noise: sum[size-1]}
}
