package dense

import (
	"context"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Extend borders a copy of the factor, in O(n²) a row.
func (Solver) Extend(p solve.Problem, first solve.Posterior) solve.Posterior {
	d, ok := first.(*Posterior)
	if !ok || p.Rows() > 2*d.Rows() { // there is no factor, or little to gain from it
		return nil
	}
	factor := d.factor.Clone()
	if !Border(factor, &p, d.scale) {
		return nil // Condition adds jitter, or says what is wrong
	}
	extended, _ := newPosterior(context.Background(), p, factor, d.scale) // only a context makes it fail
	return extended
}

// borderRows is how many rows Border adds at once: enough for full speed, and few
// enough that their memory is small beside the factor's.
const borderRows = 192

// Border extends f, the factor of Ky/scale on p's first rows, to all of them. It
// reports whether every new pivot passed the test of a fresh factor. If not, f may
// have gained some rows. It does not look at the targets.
func Border(f *chol.Factor, p *solve.Problem, scale float64) bool {
	total := p.Rows()
	buffer := scratch.Get(2 * min(borderRows, total-f.Size()) * total)
	defer buffer.Release()
	for f.Size() < total {
		n := f.Size()
		count := min(borderRows, total-n)
		end := n + count

		// The kernel is fastest with the new points as its columns.
		values := buffer.Data[:end*count]
		columns := mat.FromSlice(end, count, values)
		kernel.Matrix(columns, p.Kernel, data.Slice(p.X, 0, end), data.Slice(p.X, n, count))
		for i := n; i < end; i++ {
			columns.Row(i)[i-n] += p.NoiseAt(i)
		}
		simd.Affine(values, values, 1/scale, 0)

		rows := mat.FromSlice(count, end, buffer.Data[len(values):][:len(values)])
		mat.Transpose(rows, columns)
		if f.Extend(rows) != nil {
			return false
		}
		for i := n; i < end; i++ {
			if solve.CheckPivot(i, total, f.At(i, i)*f.At(i, i), columns.At(i, i-n)) != nil {
				return false
			}
		}
	}
	return true
}
