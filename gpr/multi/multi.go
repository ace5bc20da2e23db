// Package multi models several outputs of the same inputs together: co-kriging, a simulator
// with many results, or a cheap code that helps a costly one. The outputs may have any units,
// be correlated with either sign, and be observed at different rows.
//
// The model is a linear model of coregionalisation: each output is a weighted sum of
// independent Gaussian processes, plus its own mean and noise. Outputs that gain nothing
// from each other get separate models. See docs/maps.md.
package multi

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/nearest"
	"github.com/krige-go/krige/mat"
)

// A Model is a posterior of several outputs. It is safe for concurrent use.
type Model struct {
	x, y     *mat.Dense
	parts    []part
	outputs  []output
	metadata []byte

	likelihoods []likelihood.Likelihood // the way from each output's warped values to its own
	recent      *atomic.Pointer[answers]
}

// ready returns m with what follows from its data and its outputs.
func (m Model) ready() *Model {
	for j, o := range m.outputs {
		values := data.Pick(data.Column(m.y, j), data.Observed(m.y, j))
		m.likelihoods = append(m.likelihoods, likelihood.Likelihood{Warp: o.Warp}.Over(values))
	}
	m.recent = new(atomic.Pointer[answers])
	return &m
}

// A part is a model that is independent of the others. It holds one factor, or stacks the
// rows of several, with the factor's number in a last column.
type part struct {
	*gpr.Model
	noises  []float64 // of each factor in a stack, or nil
	leftOut func() ([]gpr.Prediction, error)
}

func newPart(m *gpr.Model, noises []float64) part {
	return part{m, noises, sync.OnceValues(m.LeaveOneOut)}
}

func (p part) factors() int { return max(len(p.noises), 1) }

// rowsOf returns which of the part's rows are of a factor.
func (p part) rowsOf(factor int) (rows []int) {
	count, columns := p.Dims()
	if len(p.noises) == 0 {
		return nearest.Sequence[int](count)
	}
	x, _ := p.Data()
	for i := range count {
		if x.At(i, columns-1) == float64(factor) {
			rows = append(rows, i)
		}
	}
	return rows
}

// points returns x as the part sees it, for each of some factors in turn.
func (p part) points(x *mat.Dense, factors ...int) *mat.Dense {
	if len(p.noises) == 0 {
		return x
	}
	return stack(slices.Repeat([]*mat.Dense{x}, len(factors)), factors)
}

// stack returns some points end to end, each with its factor in a further column.
func stack(points []*mat.Dense, factors []int) *mat.Dense {
	var values []float64
	_, columns := points[0].Dims()
	for j, x := range points {
		rows, _ := x.Dims()
		for i := range rows {
			values = append(values, x.Row(i)...)
			values = append(values, float64(factors[j]))
		}
	}
	return mat.FromSlice(len(values)/(columns+1), columns+1, values)
}

// An output, once warped, is its center plus its shares. Those are in the order of their parts,
// with one at most of each.
type output struct {
	Warp   likelihood.Warp
	Center float64
	Shares []share
}

// A share is a factor times a weight.
type share struct {
	Part, Factor int
	Weight       float64
}

// Dims returns the numbers of rows and columns of x, and of outputs.
func (m *Model) Dims() (rows, cols, outputs int) {
	rows, cols = m.x.Dims()
	return rows, cols, len(m.outputs)
}

// Data returns copies of the x and y that the model was given.
func (m *Model) Data() (x, y *mat.Dense) { return m.x.Clone(), m.y.Clone() }

// WithMetadata returns the same model with a copy of data attached, which Save keeps.
func (m *Model) WithMetadata(data []byte) *Model {
	tagged := *m
	tagged.metadata = slices.Clone(data)
	return &tagged
}

// Metadata returns a copy of what WithMetadata attached.
func (m *Model) Metadata() []byte { return slices.Clone(m.metadata) }

// String returns a short summary: each output's count of values and noise.
func (m *Model) String() string {
	const listed = 20 // outputs, which fit on a screen
	rows, columns, outputs := m.Dims()
	lines := []string{fmt.Sprintf("Gaussian process of %d outputs on %d×%d inputs", outputs, rows, columns)}
	for j, o := range m.outputs[:min(outputs, listed)] {
		line := fmt.Sprintf("output %-8d %d values, noise sd %.3g", j, len(data.Observed(m.y, j)), math.Sqrt(m.noise(j)))
		if !o.Warp.Identity() {
			line += fmt.Sprintf(" in asinh((y %+.4g)/%.4g)", -o.Warp.Center, o.Warp.Width)
		}
		lines = append(lines, line)
	}
	if outputs > listed {
		lines = append(lines, fmt.Sprintf("and %d more", outputs-listed))
	}
	return strings.Join(lines, "\n")
}

// noise returns that of an output, in warped units.
func (m *Model) noise(output int) (variance float64) {
	for _, s := range m.outputs[output].Shares {
		variance += s.Weight * s.Weight * m.parts[s.Part].noise(s.Factor)
	}
	return variance
}

func (p part) noise(factor int) float64 {
	if len(p.noises) == 0 {
		return p.NoiseVariance()
	}
	return p.noises[factor]
}
