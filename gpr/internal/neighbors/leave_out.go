package neighbors

import (
	"context"
	"errors"
	"math"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/dense"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/mat"
)

// Invert gives each row its entries of Ky⁻¹ on the rows around it, earlier or not. So a row
// that is left out is predicted as a new point would be.
func (s *posterior) Invert(ctx context.Context) (weights [][]float64, precision []float64, err error) {
	blocks, err := s.surroundings(ctx)
	if err != nil {
		return nil, nil, err
	}
	return invert(ctx, &s.problem, blocks)
}

// surroundings returns blocks that hold about count rows, each with the rows around it.
func surroundings(ctx context.Context, p *solve.Problem, size shape, count int) ([]nearest.Block, error) {
	points := nearest.NewMetric(p.Kernel, p.X).PlaceAll(p.X)
	return nearest.Surroundings(ctx, points, size.block, size.count, float64(count)/float64(p.Rows()), p.Workers)
}

// invert is Invert for the rows of some blocks. The rest get 0.
func invert(ctx context.Context, p *solve.Problem, blocks []nearest.Block) (weights [][]float64, precision []float64, err error) {
	weights, precision = data.RowsOf(mat.New(len(p.Targets), p.Rows())), make([]float64, p.Rows())
	err = sweep(ctx, p, blocks, func(local *dense.Local) pass {
		add := func(b nearest.Block) {
			given := len(b.Rows) - b.Own
			whitened := whiten(local, p.Targets, b)
			g, buffer := lastRows(local.Factor(), b.Own)
			defer buffer.Release()
			for i := given; i < len(b.Rows); i++ {
				for t, z := range whitened {
					weights[t][b.Rows[i]] = simd.Dot(g.Row(i), z[given:])
				}
				precision[b.Rows[i]] = simd.Dot(g.Row(i), g.Row(i))
			}
		}
		return pass{add, func() {}}
	})
	return weights, precision, err
}

// Residuals returns how far about count rows are from what the others predict, in standard
// deviations. It does not solve p, and so fits the trend to those residuals themselves.
func (s Solver) Residuals(ctx context.Context, p solve.Problem, count int) ([]float64, error) {
	blocks, err := surroundings(ctx, &p, s.sizesFor(&p).leftOut, count)
	if err != nil {
		return nil, err
	}
	weights, precisions, err := invert(ctx, &p, blocks)
	if err != nil {
		return nil, err
	}
	residuals := make([][]float64, len(weights)) // of each target
	for t := range residuals {
		for i, precision := range precisions {
			if precision > 0 {
				residuals[t] = append(residuals[t], weights[t][i]/math.Sqrt(precision))
			}
		}
	}
	trend, err := data.LeastSquares(solve.Gram(nil, residuals, residuals))
	if errors.Is(err, check.ErrSingular) { // the trend does not show in them, and is left at 0
		err = nil
	}
	return solve.Mix(residuals, trend.Mix), err
}
