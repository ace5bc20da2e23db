package infer

import (
	"context"

	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Covariance returns a matrix whose lower triangle is the posterior covariance
// between the rows of x. The kernel k is the problem's, or some of its terms.
func Covariance(p Posterior, k kernel.Kernel, x *mat.Dense, workers int) (*mat.Dense, error) {
	if d, ok := p.(*DensePosterior); ok {
		return d.covariance(k, x), nil
	}
	centers, _, err := p.Expansion()
	if err != nil {
		return nil, err
	}
	n, _ := centers.Dims()
	m, cols := x.Dims()
	c, chunk := kernel.Matrix(nil, k, x, x), max(1, min(48, 1<<23/n)) // up to 64 MiB of the kernel at a time
	for first := 0; first < m; first += chunk {
		count := min(chunk, m-first)
		solved, err := p.Solve(kernel.Matrix(nil, k, centers, x.View(first, 0, count, cols)))
		if err != nil {
			return nil, err
		}
		explained := make([]float64, (m-first)*count)
		Means(explained, k, centers, Rows(mat.Transpose(nil, solved)), x.View(first, 0, m-first, cols), workers)
		for i := first; i < m; i++ {
			simd.AddScaled(c.Row(i)[first:first+count], explained[(i-first)*count:], -1)
		}
	}
	return c, nil
}

// covariance is K** - VᵀV for V = L⁻¹K*, with Predict's own diagonal.
func (d *DensePosterior) covariance(k kernel.Kernel, x *mat.Dense) *mat.Dense {
	const width, height = simd.Width, 2 * simd.Group
	ctx := context.Background()
	m, cols := x.Dims()
	tiles, panels := simd.Panels(d.Rows()), simd.Panels(m)
	points := func(first int) *mat.Dense { return x.View(first, 0, min(width, m-first), cols) }
	memory := scratch.Get(panels * tiles * simd.TileSize)
	defer memory.Release()
	v, variances := scratch.Split(make([][]float64, panels), memory.Data), kernel.Diagonal(nil, k, x)
	_ = d.Factor.ForwardPanels(ctx, m, func(i int, panel *mat.Dense) {
		kernel.Matrix(panel, k, d.X, points(i))
	}, func(i int, panel *mat.Dense) {
		subSquares(variances[i:], panel)
		clear(v[i/width][copy(v[i/width], Whole(panel)):])
	})
	c := mat.New(m, m)
	data, _ := c.Data()
	workers := par.Workers(d.Workers, float64(m)*float64(m)*(float64(d.Rows())+KernelFlops))
	_ = par.For(ctx, workers, (panels+height-1)/height, func(task int) {
		p1 := panels - task*height // the longest first
		p0, end := max(0, p1-height), min(p1*width, m)
		buffer := scratch.Get((p1 - p0) * p1 * simd.TileSize)
		defer buffer.Release()
		simd.Clear(buffer.Data)
		block := scratch.Split(make([][]float64, p1-p0), buffer.Data)
		for p, panel := range block {
			i := (p0 + p) * width
			kernel.Matrix(mat.FromSlice(p1*width, width, panel).View(0, 0, end, min(width, m-i)), k, x.View(0, 0, end, cols), points(i))
		}
		for t := 0; t < tiles; t += simd.Depth {
			for j := range p1 {
				simd.MulSub(block, j, v[p0:p1], t, v[j][t*simd.TileSize:min(t+simd.Depth, tiles)*simd.TileSize], nil)
			}
		}
		for p, panel := range block {
			i := (p0 + p) * width
			simd.Transpose(data[i*m:], m, panel, width, end, min(width, m-i))
		}
	})
	for i, variance := range variances {
		c.Set(i, i, variance)
	}
	return c
}

// subSquares takes from each variance the sum of squares of that column of a panel.
func subSquares(variances []float64, panel *mat.Dense) {
	_, count := panel.Dims()
	var sum simd.Lanes
	simd.AddDots(&sum, Whole(panel), Whole(panel))
	for r, s := range sum[:count] {
		variances[r] -= s
	}
}

// Rows returns m's rows, which share its memory.
func Rows(m *mat.Dense) [][]float64 {
	count, _ := m.Dims()
	rows := make([][]float64, count)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}
