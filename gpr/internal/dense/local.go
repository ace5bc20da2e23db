package dense

import (
	"context"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/mat"
)

// A Local factorises Ky on a few of a problem's rows, one set after another, in
// memory that it keeps. It is for one goroutine.
type Local struct {
	Factor *chol.Factor

	whole *solve.Problem
	x     *mat.Dense
	noise []float64
}

// NewLocal returns a Local for up to this many rows.
func NewLocal(p *solve.Problem, most int) *Local {
	_, cols := p.X.Dims()
	return &Local{chol.New(chol.WithWorkers(1)), p, mat.New(most, cols), make([]float64, most)}
}

// Factorize makes l.Factor that of the listed rows.
func (l *Local) Factorize(ctx context.Context, rows []int32) error {
	for i, row := range rows {
		copy(l.x.Row(i), l.whole.X.Row(int(row)))
		l.noise[i] = l.whole.NoiseAt(int(row))
	}
	err := Factorize(ctx, l.Factor, &solve.Problem{X: data.Slice(l.x, 0, len(rows)), Kernel: l.whole.Kernel, RowNoise: l.noise})
	if at, ok := err.(*check.RowError); ok {
		at.Row = int(rows[at.Row])
	}
	return err
}
