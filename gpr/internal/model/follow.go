package model

import (
	"slices"
	"sync/atomic"

	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/mat"
)

// A series can take later rows in a time that does not grow with its own. The new model's slices
// are the old one's, grown in place. No model looks past its own rows, so the old one is unchanged.

// settledRows is the most whose sites all settle again when a row arrives. Past that, a new row's
// site follows from its forecast, and the others stay.
const settledRows = 2048

// A tail is what a model that has followed another hands on.
type tail struct {
	taken    atomic.Bool // by a model that has grown the slices in place; any other must copy
	extremes []float64   // the least and the greatest y
	rowNoise []float64   // as the solver has it
}

// canFollow reports whether m can follow on to some rows.
func (m *Model) canFollow(x *mat.Dense) bool {
	f, can := m.Posterior.(solve.Follower)
	can = can && m.Trend.Size() == m.Trend.Terms && (!m.Likelihood.Refines() || m.Rows.Len() > settledRows)
	return can && f.Follows(x)
}

// follow returns nil if the rows need a solve from the start, with more jitter.
func (m *Model) follow(more data.Rows) (*Model, error) {
	sites, err := m.Likelihood.Start(likelihood.Observed{Rows: more, Workers: m.Limits.Workers})
	if err != nil {
		return nil, err
	}
	if !m.Likelihood.Refines() {
		return m.followSites(more, sites), nil
	}
	for i := 0; i < more.Len() && m != nil; i++ {
		row := more.Subset([]int{i})
		if sites, err = m.Function.sitesOf(row); err != nil {
			return nil, err
		}
		m = m.followSites(row, sites)
	}
	return m, nil
}

func (m *Model) followSites(more data.Rows, sites likelihood.Sites) *Model {
	targets, err := m.Trend.Targets(more.X, sites.Targets)
	if err != nil {
		return nil
	}
	n, old := m.Rows.Len(), m.tail
	inPlace := old != nil && old.taken.CompareAndSwap(false, true)
	if old == nil {
		old = &tail{extremes: m.Rows.Y, rowNoise: m.Problem(m.Hyper).RowNoise}
	}
	grow := func(values, further []float64, usual float64) []float64 { // of which either may be nil
		if values == nil && further == nil {
			return nil
		}
		values = data.Grow(values, inPlace, slices.Repeat([]float64{usual}, n-len(values))...)
		values = append(values, further...)
		return append(values, slices.Repeat([]float64{usual}, n+more.Len()-len(values))...)
	}

	t := m.Task
	t.Rows = data.Rows{
		X: mat.FromSlice(n+more.Len(), more.Columns(), data.Grow(m.Rows.Inputs(), inPlace, more.Inputs()...)),
		Y: grow(m.Rows.Y, more.Y, 0), Noise: grow(m.Rows.Noise, more.Noise, 0),
	}
	t.Sites = likelihood.Sites{
		Targets: grow(m.Sites.Targets, sites.Targets, 0), Scales: grow(m.Sites.Scales, sites.Scales, 1),
		Extras: grow(m.Sites.Extras, sites.Extras, 0), LogRatio: m.Sites.LogRatio + sites.LogRatio,
	}
	t.Targets = nil
	for j, target := range m.Targets {
		t.Targets = append(t.Targets, grow(target, targets[j], 0))
	}
	shared, own := sites.Noises(m.Likelihood.Noise)
	y := slices.Concat(old.extremes, more.Y)
	next := &tail{extremes: []float64{slices.Min(y), slices.Max(y)}, rowNoise: grow(old.rowNoise, own, 0)}

	whole := solve.Problem{X: t.Rows.X, Targets: t.Targets, Kernel: m.Kernel, Noise: shared, RowNoise: next.rowNoise, Jitter: m.Jitter, Limits: m.Limits}
	posterior, err := m.Posterior.(solve.Follower).Follow(whole, inPlace)
	if err != nil {
		return nil
	}
	followed, err := t.model(m.Hyper, posterior, t.Constant(), next.extremes)
	if err != nil {
		return nil
	}
	followed.tail = next
	return followed
}
