package mat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
)

// SymmetricEigen returns the eigenvalues of a, largest first, and orthonormal
// eigenvectors as the matching columns of a matrix. It uses the lower triangle,
// and refuses a matrix that fills only the upper one. It takes about 9n³
// operations on one core. If ctx is cancelled, it returns its error.
func SymmetricEigen(ctx context.Context, a *Dense) (values []float64, vectors *Dense, err error) {
	n := a.rows
	if a.cols != n {
		panic(fmt.Sprintf("mat: a %d×%d matrix has no eigenvalues", n, a.cols))
	}
	largest := 0.0
	for i := range n {
		for j, v := range a.Row(i)[:i+1] {
			if largest = max(largest, math.Abs(v)); !(largest <= math.MaxFloat64) {
				return nil, nil, fmt.Errorf("mat: element (%d, %d) is %v", i, j, v)
			}
		}
	}
	if err := checkTriangle(a, largest); err != nil {
		return nil, nil, err
	}
	_, exponent := math.Frexp(largest) // scaled to near 1, no square overflows
	work := New(n, n)
	for i := range n {
		for j, v := range a.Row(i)[:i+1] {
			work.Set(i, j, math.Ldexp(v, -exponent))
		}
	}
	diagonal, below, rows := tridiagonalize(ctx, work)
	if !diagonalize(ctx, diagonal, below, rows) || par.Err(ctx) != nil {
		return nil, nil, cmp.Or(par.Err(ctx), errors.New("mat: the eigenvalues did not converge"))
	}
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(diagonal[j], diagonal[i]) })
	for i, from := range order {
		values = append(values, math.Ldexp(diagonal[from], exponent))
		copy(work.Row(i), rows.Row(from))
	}
	return values, Transpose(rows, work), nil
}

// checkTriangle refuses a matrix with only zeros below its diagonal, but a finite
// number above it that rounding cannot explain beside the largest element.
func checkTriangle(a *Dense, largest float64) error {
	const rounding = 0x1p-26 // half the digits, which allows for cancellation
	for i := range a.rows {
		if slices.ContainsFunc(a.Row(i)[:i], func(v float64) bool { return v != 0 }) {
			return nil
		}
	}
	for i := range a.rows {
		for j := i + 1; j < a.cols; j++ {
			if v := a.At(i, j); math.Abs(v) > rounding*largest && !math.IsInf(v, 0) {
				return fmt.Errorf("mat: element (%d, %d) is %v, but all below the diagonal are 0: "+
					"fill the lower triangle, as FromMatrix does for a gonum SymDense, or clear the upper one", i, j, v)
			}
		}
	}
	return nil
}

// tiny is far below the rounding error of a matrix scaled to near 1.
const tiny = 0x1p-200

// tridiagonalize reflects the lower triangle of a to the tridiagonal q·a·qᵀ,
// whose element (i+1, i) is below[i]. It overwrites a.
func tridiagonalize(ctx context.Context, a *Dense) (diagonal, below []float64, q *Dense) {
	n := a.rows
	diagonal, below, q = make([]float64, n), make([]float64, n), New(n, n)
	p := make([]float64, n)
	for i := n - 1; i >= 0 && par.Err(ctx) == nil; i-- {
		diagonal[i] = a.At(i, i)
		v, p := a.Row(i)[:i], p[:i] // v becomes the reflection I - v·vᵀ
		norm := math.Sqrt(simd.Dot(v, v))
		if norm < tiny {
			clear(v)
			continue
		}
		below[i-1] = -math.Copysign(norm, v[i-1])
		v[i-1] -= below[i-1]
		simd.Affine(v, v, 1/math.Sqrt(norm*math.Abs(v[i-1])), 0)
		for j := range i {
			row := a.Row(j)[:j+1]
			p[j] = simd.Dot(row, v)
			simd.AddScaled(p[:j], row, v[j])
		}
		simd.AddScaled(p, v, -simd.Dot(p, v)/2)
		for j := range i {
			simd.AddScaled(a.Row(j)[:j+1], p, -v[j])
			simd.AddScaled(a.Row(j)[:j+1], v, -p[j])
		}
	}
	for i := 0; i < n && par.Err(ctx) == nil; i++ {
		q.Set(i, i, 1)
		for j := range i {
			row, v := q.Row(j)[:i], a.Row(i)[:i]
			simd.AddScaled(row, v, -simd.Dot(row, v))
		}
	}
	return diagonal, below, q
}

// diagonalize runs the implicit QL method with Wilkinson's shift, and applies
// its rotations to the rows of q.
func diagonalize(ctx context.Context, d, e []float64, q *Dense) (converged bool) {
	for top, sweeps := 0, 0; top < len(d); {
		end := top
		for end+1 < len(d) && math.Abs(e[end]) > 0x1p-53*(math.Abs(d[end])+math.Abs(d[end+1])+0x1p-10) {
			end++
		}
		if end == top {
			top++
			continue
		}
		if sweeps++; sweeps > 30*len(d) || par.Err(ctx) != nil {
			return false
		}
		g := (d[top+1] - d[top]) / (2 * e[top])
		g = d[end] - d[top] + e[top]/(g+math.Copysign(math.Hypot(g, 1), g))
		sin, cos, moved := 1.0, 1.0, 0.0
		for i := end - 1; i >= top; i-- {
			f, b := sin*e[i], cos*e[i]
			if e[i+1] = math.Hypot(f, g); e[i+1] > 0 {
				sin, cos = f/e[i+1], g/e[i+1]
			} else {
				sin, cos = 0, 1
			}
			g = d[i+1] - moved
			r := (d[i]-g)*sin + 2*cos*b
			moved = sin * r
			d[i+1], g = g+moved, cos*r-b
			upper, lower := q.Row(i), q.Row(i+1)
			for k, u := range upper {
				upper[k], lower[k] = cos*u-sin*lower[k], sin*u+cos*lower[k]
			}
		}
		d[top], e[top], e[end] = d[top]-moved, g, 0
	}
	return true
}
