package latent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Fit embeds the rows of a raw table in this many dimensions. From the principal
// components, it learns the points, the kernel's parameters and the noise
// together. If ctx is cancelled, Fit returns its error.
//
// It takes WithKernel, WithProgress, WithWorkers and WithMemoryLimit. The kernel
// sees points whose prior is standard normal, and columns of variance 1.
func Fit(ctx context.Context, table *mat.Dense, dimensions int, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect("latent.Fit", opts, option.Resources, []string{"WithKernel", "WithProgress"})
	if err != nil {
		return nil, err
	}
	m, err := prepare(table, set)
	if err != nil {
		return nil, err
	}
	n := m.problem.Rows()
	if most := min(len(m.live), n-1); dimensions < 1 || dimensions > most {
		return nil, fmt.Errorf("latent: cannot embed in %d dimensions: %d rows with %d varying columns allow 1 to %d", dimensions, n, len(m.live), most)
	}
	if err := m.afford(4); err != nil { // the factor, its inverse, and a square of weights
		return nil, err
	}
	start, err := principalComponents(ctx, m.problem.Targets, dimensions)
	if err != nil {
		return nil, err
	}
	plan, err := learn.NewPlan(cmp.Or(set.Kernel, defaultKernel), start, 1)
	if err != nil {
		return nil, err
	}
	noise := learn.Noise(1)
	noise.Low = math.Log(leastNoise)
	plan.Variables = append(plan.Variables, noise)
	// The search is in logs, so each coordinate goes in as its exponential.
	for i := range n {
		for _, v := range start.Row(i) {
			plan.Variables = append(plan.Variables, learn.Variable{Name: "point", Scale: 1, Start: v, Low: -reach, High: reach, Spread: 1})
		}
	}
	at := func(k kernel.Kernel, extras []float64) error {
		coordinates := make([]float64, n*dimensions)
		for i, v := range extras[1:] {
			coordinates[i] = math.Log(v)
		}
		return m.condition(ctx, mat.FromSlice(n, dimensions, coordinates), k, extras[0])
	}
	// The tolerance is 1e-5 for each value in the table: the last digits move no point visibly.
	best, err := plan.Maximize(ctx, set, 10*n*len(m.live), func(k kernel.Kernel, extras []float64) (float64, []float64, error) {
		if err := at(k, extras); err != nil {
			return 0, nil, err
		}
		grad, err := m.gradient(ctx)
		return m.standardLikelihood(), grad, err
	})
	if err == nil {
		err = at(best.Kernel, best.Extras)
	}
	if err != nil {
		return nil, err
	}
	m.report = gpr.Report{Stop: best.Stop, Evaluations: best.Evaluations, AtBound: slices.Compact(best.AtBound)}
	return m, nil
}

// defaultKernel fixes its length, which would only trade against the points' scale.
var defaultKernel = kernel.Fix(kernel.Matern52(1), kernel.Params(kernel.Matern52(1))[0].Name)

const (
	// leastNoise keeps a table that lies exactly on a surface from driving the
	// likelihood up without end.
	leastNoise = 1e-6
	// reach bounds every coordinate.
	reach = 500
)

// principalComponents returns the leading scores of some centred columns, scaled
// so that the first has variance 1, and signed so that each is skewed upwards.
func principalComponents(ctx context.Context, columns [][]float64, count int) (*mat.Dense, error) {
	across, _ := mat.FromRows(columns)
	down := mat.Transpose(nil, across)
	n, cols := down.Dims()
	narrow := across // take the smaller Gram matrix
	if n < cols {
		narrow = down
	}
	gram, err := infer.RowProducts(ctx, narrow)
	if err != nil {
		return nil, err
	}
	values, vectors, err := mat.SymmetricEigen(ctx, gram)
	if err != nil {
		return nil, err
	}
	scores := mat.Transpose(nil, vectors.View(0, 0, len(values), count))
	if n >= cols {
		scores = mat.Mul(nil, scores, across)
	}
	for c := range count {
		score, skew, scale := scores.Row(c), 0.0, math.Sqrt(float64(n)/values[0])
		for _, v := range score {
			skew += v * v * v
		}
		if n < cols {
			scale *= math.Sqrt(max(values[c], 0))
		}
		simd.Affine(score, score, math.Copysign(scale, skew), 0)
	}
	return mat.Transpose(nil, scores), nil
}

// gradient differentiates standardLikelihood in the logs of the kernel's
// parameters and of the noise, and then in the points, row by row. All three
// contract with W = (A·Aᵀ - D·K⁻¹)/2, where A = K⁻¹Y.
func (m *Model) gradient(ctx context.Context) ([]float64, error) {
	const width = simd.Width
	points, weights, _ := m.posterior.Expansion()
	n, dimensions := points.Dims()
	cols, panels := len(weights), simd.Panels(n)
	across, _ := mat.FromRows(weights)
	a, _ := mat.Transpose(nil, across).Data()
	origin, square := make([]float64, cols), scratch.Get(n*panels*width) // W, in panels of eight whole columns
	defer square.Release()
	grad, trace, err := infer.Contract(ctx, m.posterior.Factor, m.Kernel(), points, func(row int, panel *mat.Dense) {
		end, count := panel.Dims()
		w, own := square.Data[row*n:][:end*width], mat.New(cols, width)
		mat.Copy(own.View(0, 0, cols, count), across.View(0, row, cols, count))
		simd.Products(w, simd.Pairs{X: a, Stride: cols, Y: infer.Whole(own)}, origin)
		simd.AddScaled(w, infer.Whole(panel), -float64(cols))
		simd.Affine(infer.Whole(panel), w, 0.5, 0) // the square keeps 2W, since a point is in a row and a column
		for col := 0; col < row; col += width {
			simd.Transpose(square.Data[col*n+row*width:], width, w[col*width:], width, width, count)
		}
	})
	if err != nil {
		return nil, err
	}
	slopes := mat.New(n, dimensions)
	err = par.For(ctx, par.Workers(m.problem.Workers, infer.KernelFlops*float64(n)*float64(n)), panels, func(p int) {
		col := p * width
		count := min(width, n-col)
		w := mat.FromSlice(n, width, square.Data[col*n:][:n*width]).View(0, 0, n, count)
		kernel.AddInputGradient(slopes.View(col, 0, count, dimensions), m.Kernel(), w, points, points.View(col, 0, count, dimensions))
	})
	flat, _ := slopes.Data()
	return append(append(grad, m.problem.Noise*trace), flat...), err
}
