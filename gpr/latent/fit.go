package latent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/learn"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/gpr/internal/pca"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/par"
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
	set, err := option.Collect(opts, option.Resources, []string{"WithKernel", "WithProgress"})
	if err != nil {
		return nil, check.From("latent.Fit", err)
	}
	t, err := newTable(table, set.Limits)
	if err != nil {
		return nil, failed(err)
	}
	m, err := t.fit(ctx, dimensions, cmp.Or(set.Kernel, defaultKernel), set.Effort)
	return m, failed(err)
}

func (t *table) fit(ctx context.Context, dimensions int, form kernel.Kernel, effort learn.Effort) (*Model, error) {
	n := t.rows()
	if most := min(len(t.live), n-1); dimensions < 1 || dimensions > most {
		return nil, fmt.Errorf("cannot embed in %d dimensions: %d rows with %d varying columns allow 1 to %d", dimensions, n, len(t.live), most)
	}
	if err := t.claim(fitTriangles); err != nil {
		return nil, err
	}
	start, err := t.principalScores(ctx, dimensions)
	if err != nil {
		return nil, err
	}
	noise := learn.Noise(1)
	noise.Low = noise.Coordinate(leastNoise)
	config := learn.Config{
		Kernel: form, X: start, Variance: 1, Extras: []learn.Variable{noise},
		Tolerance: tolerance * float64(n*len(t.live)), Effort: effort,
	}
	coordinates, _ := start.Data()
	for _, v := range coordinates {
		config.Extras = append(config.Extras, learn.Variable{
			Name: "point", Scale: 1, Linear: true, Start: v, Low: -reach, High: reach, Prior: learn.Prior{Spread: 1},
		})
	}
	factor := t.newFactor()
	condition := func(k kernel.Kernel, extras []float64) (*Model, error) {
		if err := t.claim(fitTriangles); err != nil {
			return nil, err
		}
		return t.condition(ctx, factor, mat.FromSlice(n, dimensions, extras[1:]), k, extras[0])
	}
	best, err := learn.Maximize(ctx, config, func(k kernel.Kernel, extras []float64) (learn.Evaluation, error) {
		m, err := condition(k, extras)
		if err != nil {
			return learn.Evaluation{}, err
		}
		return m.evaluate(ctx)
	})
	if err != nil {
		return nil, err
	}
	m, err := condition(best.Kernel, best.Extras)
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
	// tolerance is for each value in the table: the last digits move no point visibly.
	tolerance = 1e-5
	// fitTriangles are the factor, its inverse, and a square of weights.
	fitTriangles = 4
)

// principalScores returns each row's leading principal components, scaled so that the
// first has variance 1, and signed so that each is skewed upwards.
func (t *table) principalScores(ctx context.Context, count int) (*mat.Dense, error) {
	columns, _ := mat.FromRows(t.targets)
	found, err := pca.Of(ctx, data.RowsOf(mat.Transpose(nil, columns)), t.limits.Workers)
	if err != nil {
		return nil, err
	}
	scores := mat.New(count, t.rows())
	spanned := min(count, len(found.Shares)) // any further scores are 0
	mat.Workers(t.limits.Workers).Mul(data.Slice(scores, 0, spanned), data.Slice(found.Directions, 0, spanned), columns)
	scale := 1 / data.RootMeanSquare(scores.Row(0))
	for _, score := range data.RowsOf(scores) {
		skew := 0.0
		for _, v := range score {
			skew += v * v * v
		}
		simd.Affine(score, score, math.Copysign(scale, skew), 0)
	}
	return mat.Transpose(nil, scores), nil
}

// evaluate differentiates standardLikelihood in the logs of the kernel's parameters and
// of the noise, and then in the points, row by row. All three contract with
// W = (A·Aᵀ - D·K⁻¹)/2, where A = K⁻¹Y has D columns.
func (m *Model) evaluate(ctx context.Context) (learn.Evaluation, error) {
	points := m.posterior.X
	n, dimensions := points.Dims()
	weights, _ := mat.FromRows(m.posterior.Expansion().Weights)
	a := mat.Transpose(nil, weights)
	packed := panel.Pack(a)
	twice, memory := panel.Borrow(n, n) // 2W, since a point is in a row and in a column
	defer memory.Release()
	sum := solve.NewContraction(m.Kernel(), points, nil)
	err := m.factor.InversePanels(ctx, func(row int, view *mat.Dense) {
		p := row / panel.Width
		inverse := panel.Of(view)
		w := twice[p][:len(inverse)]
		panel.Product(w, packed[p][:len(m.live)*panel.Width], a)
		simd.AddScaled(w, inverse, -float64(len(m.live)))
		simd.Affine(inverse, w, 0.5, 0)
		sum.Add(row, view)
		twice[:p].Columns(row, row+panel.Width).Transpose(twice[p : p+1])
	})
	if err != nil {
		return learn.Evaluation{}, err
	}
	slopes := mat.New(n, dimensions)
	workers := par.Workers(m.limits.Workers, solve.KernelFlops*float64(n)*float64(n))
	err = par.For(ctx, workers, len(twice), func(p int) {
		row, count := panel.Span(p, n)
		kernel.AddInputGradient(data.Slice(slopes, row, count), m.Kernel(), panel.View(twice[p], n, count), points, data.Slice(points, row, count))
	})
	g := sum.Sum()
	byPoint, _ := slopes.Data()
	byExtras := append([]float64{m.NoiseVariance() * g.Noise}, byPoint...)
	return learn.Evaluation{LogLikelihood: m.standardLikelihood(), ByParam: g.Params, ByExtras: byExtras}, err
}
