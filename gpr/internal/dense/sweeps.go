package dense

import (
	"context"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/panel"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/mat"
)

// Sweeps is the solver for problems that differ only in their noise and targets. It keeps
// the kernel's matrix until Release, and one factor throughout.
type Sweeps struct {
	run
	memory *scratch.Buffer
}

// Release must come before a problem with another kernel, or other rows.
func (s *Sweeps) Release() {
	if s.memory != nil {
		s.memory.Release()
		s.memory = nil
	}
}

func (s *Sweeps) Condition(ctx context.Context, p solve.Problem) (solve.Posterior, error) {
	if s.factor == nil {
		s.factor = chol.New(chol.WithWorkers(p.Workers))
	}
	known := s.memory != nil
	if !known {
		s.memory = scratch.Get(panel.TriangleSize(p.Rows()))
	}
	kept, f := panel.TriangleIn(s.memory.Data, p.Rows()), newFiller(&p)
	f.fill = func(row int, view *mat.Dense) {
		if known {
			copy(panel.Of(view), kept[row/panel.Width])
		} else {
			solve.FillTriangle(row, view, p.Kernel, p.X)
			copy(kept[row/panel.Width], panel.Of(view))
		}
		f.addNoise(row, view)
	}
	if err := f.factorize(ctx, s.factor); err != nil {
		s.Release() // since some panels may not have been reached
		return nil, err
	}
	return FromFactor(ctx, p, s.factor)
}
