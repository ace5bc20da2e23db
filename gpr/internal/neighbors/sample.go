package neighbors

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/par"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// Joint answers come from sequential simulation. The points get blocks as the rows do. Each
// block is drawn given the rows of its cell, and the earlier points that are near it.

// A step draws some points, given earlier ones.
type step struct {
	points []int      // its own last
	g      *mat.Dense // as from lastRows, for their posterior covariance
}

func (r *predictor) Repays(q solve.Query, _ int) bool {
	points, _ := q.X.Dims()
	return points > solve.JointPoints
}

func (r *predictor) Draw(ctx context.Context, q solve.Query, rng *rand.Rand, draws *mat.Dense) error {
	normals, _ := draws.Data()
	for i := range normals {
		normals[i] = rng.NormFloat64()
	}
	return r.color(ctx, q, draws)
}

// color turns each column of standard normal numbers into a draw.
func (r *predictor) color(ctx context.Context, q solve.Query, draws *mat.Dense) error {
	points := r.metric.PlaceAll(q.X)
	blocks, err := nearest.Blocks(ctx, points, r.sizes.ordered.block, r.sizes.ordered.count, r.problem.Workers)
	if err != nil {
		return err
	}
	workers := par.Workers(r.problem.Workers, float64(len(blocks))*float64(r.sizes.near)*float64(r.sizes.near)*solve.KernelFlops)
	return inOrder(ctx, workers, len(blocks), func(first, end int) (func(), error) {
		w := r.workspaces.Get().(*workspace)
		defer r.workspaces.Put(w)
		var steps []step
		for _, b := range blocks[first:end] {
			var err error
			if steps, err = w.appendSteps(ctx, steps, q, points, b); err != nil {
				return nil, err
			}
		}
		return func() {
			for _, s := range steps {
				s.draw(draws)
			}
		}, nil
	})
}

// appendSteps adds one for each cell that a block's points are in.
func (w *workspace) appendSteps(ctx context.Context, steps []step, q solve.Query, points *mat.Dense, b nearest.Block) ([]step, error) {
	all := make([]int, len(b.Rows))
	for i, row := range b.Rows {
		all[i] = int(row)
	}
	drawn, own := slices.Clip(all[:len(all)-b.Own]), all[len(all)-b.Own:]
	center := make([]float64, w.metric.Dims())
	for _, point := range own {
		simd.AddScaled(center, points.Row(point), 1/float64(len(own)))
	}
	err := w.eachCell(points, own, center, func(members []int) error {
		drawn = append(drawn, members...)
		factor, err := w.jointFactor(ctx, q.Term, data.Gather(q.X, drawn))
		if err != nil {
			return err
		}
		g, buffer := lastRows(factor, len(members))
		defer buffer.Release()
		steps = append(steps, step{drawn, g.Clone()})
		return nil
	})
	return steps, err
}

// jointFactor factorises the cell's posterior covariance at some points.
func (w *workspace) jointFactor(ctx context.Context, term kernel.Kernel, x *mat.Dense) (*chol.Factor, error) {
	const (
		// nugget is added, as a share of each variance. Cells differ a little, and among
		// points that determine each other that would be magnified.
		nugget = 1e-6
		// So is the rounding error of the prior variance, which is raised until it is enough.
		growth, loosest = 100, 1e-4
		// least stands in for a prior variance of 0.
		least = 1e-200
	)
	n, _ := x.Dims()
	c := mat.New(n, n)
	if err := w.answer(ctx, solve.Query{X: x, Term: term, Covariance: c}); err != nil {
		return nil, err
	}
	priors := kernel.Diagonal(nil, cmp.Or(term, w.problem.Kernel), x)
	var err error
	for rounding := solve.LeastPivot(n + len(w.rows)); rounding < loosest; rounding *= growth {
		for i, prior := range priors {
			c.Set(i, i, (1+nugget)*max(c.At(i, i), 0)+rounding*max(prior, least))
		}
		if err = w.joint.Refactorize(c); err == nil {
			return w.joint, nil
		}
	}
	return nil, solve.Explain(err, "among the points to draw at")
}

// draw solves G·draws = normals for the step's own rows, in place.
func (s step) draw(draws *mat.Dense) {
	n, own := s.g.Dims()
	for c := range own {
		last := n - own + c
		row := draws.Row(s.points[last])
		for i, earlier := range s.points[:last] {
			simd.AddScaled(row, draws.Row(earlier), -s.g.At(i, c))
		}
		simd.Affine(row, row, 1/s.g.At(last, c), 0)
	}
}

// covariance answers a query for one. It has the correlations of the draws, and each
// point's own variance.
func (r *predictor) covariance(ctx context.Context, q solve.Query) error {
	n, _ := q.X.Dims()
	if err := r.problem.Limits.Claim(2*8*float64(n)*float64(n), fmt.Sprintf("the covariances of %d points", n), "ask for less"); err != nil {
		return err
	}
	each := solve.Query{X: q.X, Term: q.Term, Means: data.Resize(q.Means, n*len(r.problem.Targets)), Variances: data.Resize(q.Variances, n)}
	if err := r.predictMany(ctx, each); err != nil {
		return err
	}
	root := mat.New(n, n)
	for i := range n {
		root.Set(i, i, 1)
	}
	if err := r.color(ctx, q, root); err != nil {
		return err
	}
	for i, row := range data.RowsOf(root) {
		simd.Affine(row, row, math.Sqrt(max(each.Variances[i], 0)/simd.Dot(row, row)), 0)
	}
	mat.Workers(r.problem.Workers).MulT(q.Covariance, root, root)
	for i, variance := range each.Variances {
		q.Covariance.Set(i, i, variance)
	}
	return nil
}
