package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/fill"
	"github.com/krige-go/krige/gpr/cmd/krige/internal/table"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/mat"
)

// A process is a model of the library, of one target or of several.
type process interface {
	Predict(x *mat.Dense, target int) ([]gpr.Prediction, error)
	LeaveOneOut(target int) ([]gpr.Prediction, error)
	Data() (x, y *mat.Dense)
	Save(w io.Writer) error
	String() string
}

// oneTarget makes a process of a gpr.Model.
type oneTarget struct{ *gpr.Model }

func (o oneTarget) Predict(x *mat.Dense, _ int) ([]gpr.Prediction, error) { return o.Model.Predict(x) }

func (o oneTarget) LeaveOneOut(int) ([]gpr.Prediction, error) { return o.Model.LeaveOneOut() }

func (o oneTarget) Data() (x, y *mat.Dense) {
	x, values := o.Model.Data()
	return x, mat.Column(values)
}

// A model is the library's, with what its metadata holds.
type model struct {
	process
	metadata
	single *gpr.Model   // the process, if that has one target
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
	m = m.WithMetadata(text)
	return &model{process: oneTarget{m}, metadata: about, single: m, opts: opts}, err
}

func loadModel(path string, opts []gpr.Option) (m *model, err error) {
	status.set("loading")
	err = read(path, func(in io.Reader) error {
		var file bytes.Buffer // since its kind is known only once it is read, and a pipe is read only once
		m, err = loadSingle(io.TeeReader(in, &file), opts)
		if err != nil && holdsSeveral(file.Bytes()) {
			m, err = loadSeveral(&file, opts)
		}
		return inFlags(err)
	})
	return m, err
}

func loadSingle(in io.Reader, opts []gpr.Option) (*model, error) {
	m, err := gpr.Load(in, opts...)
	if err != nil {
		return nil, err
	}
	_, width := m.Dims()
	about := parseMetadata(m.Metadata(), width, 1)
	markGlobe(about.Inputs, m.Kernel()) // since not every file records it
	return &model{process: oneTarget{m}, metadata: about, single: m, opts: opts}, nil
}

// parseMetadata also takes that of a model that a Go program saved, whose columns have no names.
func parseMetadata(text []byte, width, targets int) (about metadata) {
	if json.Unmarshal(text, &about) != nil || !about.Valid(width) || len(about.Targets()) != targets {
		return metadata{Schema: table.Plain(width, targets)}
	}
	return about
}

// sites returns the values of each input in the model's rows. They are nil if it keeps none.
func (m *model) sites() [][]float64 {
	x, _ := m.Data()
	return decode(m.Inputs, x)
}

// observed returns the inputs and a target's values, at the rows where it was seen.
func (m *model) observed(target int) (*mat.Dense, []float64) {
	x, y := m.Data()
	rows := data.Observed(y, target)
	return data.Gather(x, rows), data.Pick(data.Column(y, target), rows)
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
	shares := make([]float64, len(m.Inputs))
	if m.single == nil {
		return shares
	}
	relevance := m.single.Report().Relevance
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
