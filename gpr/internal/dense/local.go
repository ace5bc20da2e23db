package dense

import (
	"context"
	"slices"
	"sync"

	"github.com/krige-go/krige/chol"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/mat"
)

// A Local solves a few of a problem's rows, one set after another. Once it has grown to
// their number it allocates nothing. It is for one goroutine.
type Local struct {
	solved Posterior
	filler *filler

	x               mat.Dense
	inputs, targets []float64
}

var locals = sync.Pool{New: func() any {
	l := &Local{solved: Posterior{factor: chol.New(chol.WithWorkers(1)), scale: 1}}
	l.filler = newFiller(&l.solved.Problem)
	return l
}}

// NewLocal borrows a Local, which may be released.
func NewLocal() *Local { return locals.Get().(*Local) }

// Release gives l back.
func (l *Local) Release() { locals.Put(l) }

// Factor returns that of the rows, until the next are solved.
func (l *Local) Factor() *chol.Factor { return l.solved.factor }

// X returns their inputs, for as long.
func (l *Local) X() *mat.Dense { return &l.x }

// gather copies some rows of p.
func (l *Local) gather(p *solve.Problem, rows []int32) {
	inputs, columns := p.X.Data()
	part := &l.solved.Problem
	*part = solve.Problem{X: &l.x, Kernel: p.Kernel, RowNoise: part.RowNoise[:0], Limits: check.Limits{Workers: 1, Memory: p.Memory}}
	l.inputs = l.inputs[:0]
	for _, row := range rows {
		l.inputs = append(l.inputs, inputs[int(row)*columns:][:columns]...)
		part.RowNoise = append(part.RowNoise, p.NoiseAt(int(row)))
	}
	l.x = *mat.FromSlice(len(rows), columns, l.inputs)
}

// Factorize factorises Ky on the listed rows.
func (l *Local) Factorize(ctx context.Context, p *solve.Problem, rows []int32) error {
	l.gather(p, rows)
	err := l.filler.factorize(ctx, l.Factor())
	if at, ok := err.(*check.RowError); ok {
		at.Row = int(rows[at.Row])
	}
	return err
}

// Pick returns some columns at the listed rows, until the next call.
func (l *Local) Pick(columns [][]float64, rows []int32) [][]float64 {
	l.targets = data.Resize(l.targets, len(columns)*len(rows))
	picked := scratch.Split(slices.Grow(l.solved.weights[:0], len(columns))[:len(columns)], l.targets)
	for t, column := range columns {
		for i, row := range rows {
			picked[t][i] = column[row]
		}
	}
	l.solved.weights = picked
	return picked
}

// Condition solves p on the listed rows, with as much jitter as they take. The result
// predicts until the next are solved.
func (l *Local) Condition(ctx context.Context, p *solve.Problem, rows []int32) (solve.Predictor, error) {
	l.gather(p, rows)
	err := solve.WithJitter(&l.solved.Problem, func() error {
		return solve.Explain(l.filler.factorize(ctx, l.Factor()), "among the nearest rows")
	})
	if err != nil {
		return nil, err
	}
	for _, target := range l.Pick(p.Targets, rows) {
		l.Factor().SolveVec(target, target)
	}
	return &l.solved, nil
}
