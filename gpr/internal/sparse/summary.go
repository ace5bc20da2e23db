package sparse

import (
	"context"
	"slices"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A summary is the sums over some rows, with the basis that they are on.
type summary struct {
	*basis
	sums sums
}

func (s *posterior) Empty() solve.Summary { return summary{s.basis, s.noSums()} }

func (b *basis) Points() *mat.Dense { return b.points }

func (s summary) Rows() int64 { return int64(s.sums[rowsAt]) }

func (s summary) Add(ctx context.Context, p solve.Problem) (solve.Summary, error) {
	more, err := s.sum(ctx, &p)
	if err != nil {
		return nil, err
	}
	return s.plus(more)
}

// plus takes over more.
func (s summary) plus(more sums) (solve.Summary, error) {
	simd.AddScaled(more, s.sums, 1)
	return summary{s.basis, more}, more.check()
}

func (s summary) Merge(other solve.Summary, mix *mat.Dense, workers int) (solve.Summary, error) {
	theirs, ok := other.(summary)
	if !ok || !s.matches(theirs.basis) {
		return nil, nil
	}
	return s.plus(s.remix(theirs.sums, mix, mat.Workers(workers)))
}

// matches reports whether sums on b and on other can be added. Kernels are told
// apart by their parameters and their values, since a user's has no other name.
func (b *basis) matches(other *basis) bool {
	equal := func(ours, theirs *mat.Dense) bool {
		return slices.EqualFunc(data.RowsOf(ours), data.RowsOf(theirs), slices.Equal)
	}
	if b.targets != other.targets || !equal(b.points, other.points) {
		return false
	}
	some := data.Slice(b.points, 0, min(b.size, width))
	return slices.Equal(kernel.Params(b.kernel), kernel.Params(other.kernel)) &&
		equal(kernel.Matrix(nil, b.kernel, b.points, some), kernel.Matrix(nil, other.kernel, b.points, some))
}

func (s summary) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	return s.condition(ctx, p, s.sums)
}
