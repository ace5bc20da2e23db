package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/krige-go/krige/internal/anatomy"
)

// Among many columns and few rows, some will fit any noise by chance, and a length for each
// lets the likelihood find them. So there each column that is used has a prior cost, and
// the optimiser also tries the models that drop the weakest.

// columnCost is what a length loses by being tuned, as a log probability. More would drop
// columns that each have a small, real effect.
const columnCost = 0.5

// selectionCost is the negated log prior of the columns that a point uses. Each number
// of them is equally likely, and so is each choice of that many.
func (o *optimizer) selectionCost(point []float64) float64 {
	if !o.Select {
		return 0
	}
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	used, all := o.usedColumns(point)
	logChoices := logFactorial(all) - logFactorial(len(used)) - logFactorial(all-len(used))
	return logChoices + columnCost*float64(len(used))
}

// strengths returns Σ (extent/length)² for each column that could be dropped.
func (s *space) strengths(point []float64) map[int]float64 {
	strengths := map[int]float64{}
	for i, v := range s.variables {
		if v.droppable() && v.role.kind == anatomy.Length {
			strengths[v.role.column] += math.Exp(-2 * (point[i] + v.logGaps))
		}
	}
	return strengths
}

// usedColumns returns the columns that could be dropped but are not, the weakest first,
// and how many could be.
func (s *space) usedColumns(point []float64) (used []int, all int) {
	strengths := s.strengths(point)
	for column, strength := range strengths {
		if strength > 0 {
			used = append(used, column)
		}
	}
	slices.SortFunc(used, func(a, b int) int { return cmp.Or(cmp.Compare(strengths[a], strengths[b]), a-b) })
	return used, len(strengths)
}

// StrongColumns returns those that have lengths of their own and a real effect, the strongest first.
func (r Result) StrongColumns() []int {
	const leastShare = 1e-4 // of the greatest strength: a length a hundred times as long
	var point []float64
	for _, v := range r.Variables {
		point = append(point, v.Start)
	}
	used, _ := r.space.usedColumns(point)
	slices.Reverse(used)
	strengths := r.space.strengths(point)
	if weak := slices.IndexFunc(used, func(c int) bool { return strengths[c] < leastShare*strengths[used[0]] }); weak >= 0 {
		return used[:weak]
	}
	return used
}

// dropWeakest returns a point without so many more columns.
func (s *space) dropWeakest(point []float64, count int) []float64 {
	used, _ := s.usedColumns(point)
	weakest := used[:min(count, len(used))]
	point = slices.Clone(point)
	for i, v := range s.variables {
		if v.droppable() && slices.Contains(weakest, v.role.column) {
			point[i] = dropped
		}
	}
	return point
}

// selectColumns looks for the best set of columns, roughly, and then polishes that model.
func (o *optimizer) selectColumns(ctx context.Context) error {
	if !o.Select || o.LeftOut == nil || o.best.point == nil {
		return nil
	}
	full, tolerance := o.best.posterior, o.Tolerance
	o.Tolerance = max(tolerance, float64(Rough))
	err := o.halveColumns(ctx)
	for before := full; err == nil && o.best.posterior != before; {
		err = o.trimColumns(ctx)
		before = o.best.posterior
		if err == nil {
			err = o.followResiduals(ctx) // which can bring a column back
		}
	}
	if err != nil || o.best.posterior == full {
		return err
	}
	o.Tolerance = tolerance
	o.best.posterior = math.Inf(-1)
	_, err = o.optimize(ctx, o.best.point, true)
	return err
}

// halveColumns drops half of them again and again, even through worse models, since one
// that fits the noise is worse still with half of its columns.
func (o *optimizer) halveColumns(ctx context.Context) (err error) {
	at := o.best
	for {
		used, _ := o.usedColumns(at.point)
		if len(used) == 0 {
			return nil
		}
		at, err = o.optimize(ctx, o.dropWeakest(at.point, (len(used)+1)/2), true)
		if err != nil || at.point == nil || at.likelihood < o.best.posterior { // fewer cannot fit better
			return err
		}
	}
}

// trimColumns drops ever fewer from the best model, until not even one can go.
func (o *optimizer) trimColumns(ctx context.Context) error {
	used, _ := o.usedColumns(o.best.point)
	for count := (len(used) + 3) / 4; count > 0; {
		before := o.best.posterior
		if _, err := o.optimize(ctx, o.dropWeakest(o.best.point, count), true); err != nil {
			return err
		}
		if o.best.posterior == before {
			count /= 2
		}
	}
	return nil
}
