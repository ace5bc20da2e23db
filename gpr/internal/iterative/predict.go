package iterative

import (
	"context"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

func (s *posterior) Expansion() solve.Expansion {
	return solve.Expansion{Kernel: s.Kernel, Centers: s.X, Weights: s.weights, Workers: s.Workers}
}

// Predict stops each variance's solve as soon as it is within the tolerance.
func (s *posterior) Predict(ctx context.Context, q solve.Query) error {
	if q.Variances == nil || q.Term != nil || !q.Pointwise() {
		return solve.FromExpansion(ctx, s, q)
	}
	if err := s.Expansion().Means(ctx, q.Means, q.X); err != nil {
		return err
	}
	kernel.Diagonal(q.Variances, s.Kernel, q.X)
	for first := 0; first < len(q.Variances); first += batch {
		priors := q.Variances[first:min(first+batch, len(q.Variances))]
		b := panel.New(len(priors), s.Rows())
		for p := range b {
			i, count := panel.Span(p, len(priors))
			kernel.Matrix(panel.View(b[p], s.Rows(), count), s.Kernel, s.X, data.Slice(q.X, first+i, count))
		}
		_, courses, err := s.conjugate(ctx, b, func(c int, r *course) bool {
			least := priors[c] - r.energy - r.residual // that the variance can be
			return r.residual <= max(tolerance*least, 0x1p-52*priors[c])
		})
		if err != nil {
			return err
		}
		for c := range priors {
			priors[c] -= courses[c].energy
		}
	}
	return nil
}

func (s *posterior) Reduce(ctx context.Context, b *mat.Dense) error {
	n, cols := b.Dims()
	for first := 0; first < cols; first += batch {
		part := b.View(0, first, n, min(batch, cols-first))
		rows := mat.Transpose(nil, part)
		x, _, err := s.conjugate(ctx, panel.Pack(rows), func(_ int, r *course) bool {
			return r.residual <= reduceTolerance*reduceTolerance*r.size
		})
		if err != nil {
			return err
		}
		x.Unpack(rows)
		mat.Transpose(part, rows)
	}
	return nil
}
