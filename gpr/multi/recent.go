package multi

import (
	"slices"
	"sync/atomic"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/mat"
)

// Where each of a hundred outputs has a share in a hundred parts, predicting them all would ask
// every part a hundred times. So a model keeps its parts' answers at the last points.

// mostKept predictions, of a part at a point, take about 100 MB.
const mostKept = 1 << 19

// answers are those of the parts that hold one factor. A nil one keeps nothing.
type answers struct {
	x      *mat.Dense
	byPart []atomic.Pointer[[]gpr.Prediction]
}

// answersAt returns what is known at x, or nil if it would be too much to keep, or of no use.
func (m *Model) answersAt(x *mat.Dense) *answers {
	rows, _ := x.Dims()
	isShared := slices.ContainsFunc(m.outputs, func(o output) bool { return len(o.Shares) > 1 })
	if !isShared || rows > mostKept/len(m.parts) {
		return nil
	}
	if known := m.recent.Load(); known != nil && equal(known.x, x) {
		return known
	}
	known := &answers{x.Clone(), make([]atomic.Pointer[[]gpr.Prediction], len(m.parts))}
	m.recent.Store(known)
	return known
}

func equal(a, b *mat.Dense) bool {
	rows, _ := a.Dims()
	others, _ := b.Dims()
	same := rows == others
	for i := 0; same && i < rows; i++ {
		same = slices.Equal(a.Row(i), b.Row(i))
	}
	return same
}

func (a *answers) of(s share) []gpr.Prediction {
	if a == nil || s.Factor > 0 {
		return nil
	}
	if answer := a.byPart[s.Part].Load(); answer != nil {
		return *answer
	}
	return nil
}

func (a *answers) keep(s share, answer []gpr.Prediction) {
	if a != nil && s.Factor == 0 {
		a.byPart[s.Part].Store(&answer)
	}
}
