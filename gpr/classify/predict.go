package classify

import (
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Probabilities returns a row for each row of x, with a column for each of
// Classes. Each row sums to 1. They are averages over the uncertainty in the
// latent functions, by a fixed rule, so a point always gets the same answer.
func (m *Model) Probabilities(x *mat.Dense) (*mat.Dense, error) {
	_, cols := m.x.Dims()
	if err := check.Matrix("x", x, cols); err != nil {
		return nil, failed(err)
	}
	rows, _ := x.Dims()
	classes, count := len(m.classes), functions(len(m.classes))
	if err := m.claim(8*float64(rows)*float64(classes), fmt.Sprintf("ask for fewer than %d points at once", rows)); err != nil {
		return nil, failed(err)
	}
	out := mat.New(rows, classes)
	for first := 0; first < rows; first += batch {
		size := min(batch, rows-first)
		means, covariances := m.latent(data.Slice(x, first, size))
		workers := par.Workers(m.limits.Workers, solve.KernelFlops*float64(size)*float64(count-1)*nodes)
		_ = par.For(context.Background(), workers, size, func(i int) {
			m.average(out.Row(first+i), means.Row(i), mat.FromSlice(count, count, covariances.Row(i)))
		})
		for i := first; i < first+size; i++ {
			if !check.Finite(out.At(i, 0)) {
				return nil, failed(fmt.Errorf("the prediction at x[%d] is %w: the kernel overflows or is NaN there", i, check.ErrNotFinite))
			}
		}
	}
	return out, nil
}

// Predict returns the most probable label at each row of x.
func (m *Model) Predict(x *mat.Dense) ([]int, error) {
	p, err := m.Probabilities(x)
	if err != nil {
		return nil, err
	}
	rows, _ := p.Dims()
	labels := make([]int, rows)
	for i := range labels {
		labels[i] = m.classes[slices.Index(p.Row(i), slices.Max(p.Row(i)))]
	}
	return labels, nil
}

// batch is how many points are solved at once: enough to fill the workers.
const batch = 24 * width

// latent takes variances from triangular solves: an inverse would lose digits.
func (l *laplace) latent(x *mat.Dense) (means, covariances *mat.Dense) {
	size, _ := x.Dims()
	count := len(l.factors)
	means, covariances = mat.New(size, count), mat.New(size, count*count)
	memory := scratch.Get((count + 1) * l.rows * size)
	defer memory.Release()
	matrices := scratch.Split(make([][]float64, count+1), memory.Data)
	cross := kernel.Matrix(mat.FromSlice(l.rows, size, matrices[count]), l.kernel, l.x, x)
	prior := kernel.Diagonal(nil, l.kernel, x)
	var coupled []*mat.Dense // each E·k*, whitened by S's factor
	for c, factor := range l.factors {
		mean, roots := make([]float64, size), l.part(l.roots, c)
		for i, weight := range l.part(l.weights, c)[:l.rows] {
			simd.AddScaled(mean, cross.Row(i), weight)
		}
		v := scaleRows(mat.FromSlice(l.rows, size, matrices[c]), cross, roots)
		factor.Forward(v, v)
		for i, explained := range columnDots(v, v) {
			means.Set(i, c, mean[i])
			covariances.Set(i, c*count+c, max(prior[i]-explained, 0))
		}
		factor.Backward(v, v)
		scaleRows(v, v, roots)
		l.coupling.Forward(v, v)
		coupled = append(coupled, v)
		for d, other := range coupled {
			for i, dot := range columnDots(v, other) {
				covariances.Row(i)[c*count+d] += dot
				covariances.Row(i)[d*count+c] = covariances.Row(i)[c*count+d]
			}
		}
	}
	return means, covariances
}

func scaleRows(dst, a *mat.Dense, scales []float64) *mat.Dense {
	rows, _ := a.Dims()
	for i, scale := range scales[:rows] {
		simd.Affine(dst.Row(i), a.Row(i), scale, 0)
	}
	return dst
}

// columnDots returns the diagonal of aᵀb.
func columnDots(a, b *mat.Dense) []float64 {
	rows, cols := a.Dims()
	dots := make([]float64, cols)
	for i := range rows {
		simd.AddMul(dots, a.Row(i), b.Row(i))
	}
	return dots
}
