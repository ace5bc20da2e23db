package main

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/fill"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/mat"
)

// A model is the library's, with what its metadata holds.
type model struct {
	*gpr.Model
	metadata
	opts   []gpr.Option // the limits that it was made with
	filler *fill.Filler // made for the first row that needs it
}

type metadata struct {
	table.Schema
	Gaps  gapList `json:"gaps,omitempty"`  // the model's rows hold fills there
	Trial *trial  `json:"trial,omitempty"` // one that the model alone cannot repeat
}

func newModel(m *gpr.Model, about metadata, opts []gpr.Option) (*model, error) {
	text, err := json.Marshal(about)
	return &model{Model: m.WithMetadata(text), metadata: about, opts: opts}, err
}

// loadModel also takes a model that a Go program saved, whose columns have no names.
func loadModel(path string, opts []gpr.Option) (*model, error) {
	status.set("loading")
	m := &model{opts: opts}
	err := read(path, func(in io.Reader) (err error) {
		m.Model, err = gpr.Load(in, opts...)
		return inFlags(err)
	})
	if err != nil {
		return nil, err
	}
	_, width := m.Dims()
	if json.Unmarshal(m.Metadata(), &m.metadata) != nil || !m.Valid(width) {
		m.metadata = metadata{Schema: table.Plain(width)}
	}
	markGlobe(m.Inputs, m.Kernel()) // since not every file records it
	return m, nil
}

// decode returns the values of each input, from encoded rows.
func decode(inputs []table.Column, x *mat.Dense) [][]float64 {
	rows, _ := x.Dims()
	values := make([][]float64, len(inputs))
	for i := range rows {
		row := x.Row(i)
		for k, c := range inputs {
			var v float64
			v, row = c.Decode(row)
			values[k] = append(values[k], v)
		}
	}
	return values
}

// inputOfEachColumn returns the input that each encoded column belongs to.
func inputOfEachColumn(inputs []table.Column) (owners []int) {
	for k, c := range inputs {
		owners = append(owners, slices.Repeat([]int{k}, c.Width())...)
	}
	return owners
}

// grid encodes n points, of which value gives each input.
func (m *model) grid(n int, value func(point, input int) float64) *mat.Dense {
	x := mat.New(n, m.Width())
	for i := range n {
		row := x.Row(i)
		for k, c := range m.Inputs {
			row = c.Encode(row, value(i, k))
		}
	}
	return x
}

// along returns the values for a grid on which one input varies, and the others are held.
func along(grid []float64, varying int, held []float64) func(point, input int) float64 {
	return func(point, input int) float64 {
		if input == varying {
			return grid[point]
		}
		return held[input]
	}
}

// shares returns each input's part of the report's relevance, or zeros if it has none.
func (m *model) shares() []float64 {
	if len(m.Inputs) == 1 {
		return []float64{1}
	}
	relevance, shares := m.Report().Relevance, make([]float64, len(m.Inputs))
	for k, c := range m.Inputs {
		for range min(c.Width(), len(relevance)) {
			shares[k] += relevance[0]
			relevance = relevance[1:]
		}
	}
	return shares
}

// mostRelevant returns the indices of up to n inputs, the strongest first.
func (m *model) mostRelevant(n int) []int {
	shares, order := m.shares(), make([]int, len(m.Inputs))
	for k := range order {
		order[k] = k
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	return order[:min(n, len(order))]
}
