package multi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/mat"
)

const fileKind = "multi.Load"

// settings is a file's "model" section.
type settings struct {
	Columns int
	Outputs []output
	Noises  [][]float64 // for each part: null, or those of its stack
}

func partSection(i int) string { return fmt.Sprint("part ", i) }

// Save writes the model's data, parameters and metadata in the format of docs/format.md.
// A user's kernel must be [kernel.Named].
func (m *Model) Save(w io.Writer) error { return check.From("multi.Save", m.write(w)) }

func (m *Model) write(w io.Writer) (err error) {
	s, f := settings{Outputs: m.outputs}, format.File{"metadata": m.metadata}
	_, s.Columns = m.x.Dims()
	for i, p := range m.parts {
		var saved bytes.Buffer
		if err := p.Save(&saved); err != nil {
			return err
		}
		f[partSection(i)] = saved.Bytes()
		s.Noises = append(s.Noises, p.noises)
	}
	if f["model"], err = json.Marshal(s); err != nil {
		return err
	}
	x, _ := m.x.Data()
	y, _ := m.y.Data()
	f.SetNumbers("x", x...)
	f.SetNumbers("y", y...)
	return f.Write(w, fileKind)
}

// Load reads one saved model, and conditions it again. On the build and CPU that made it, it
// predicts the same bits. It takes WithNamedKernel, WithWorkers and WithMemoryLimit.
func Load(r io.Reader, opts ...gpr.Option) (*Model, error) {
	m, err := read(r, opts)
	return m, check.From(fileKind, err)
}

func read(r io.Reader, opts []gpr.Option) (*Model, error) {
	set, err := option.Collect(opts, option.Resources, []string{"WithNamedKernel"})
	if err != nil {
		return nil, err
	}
	var s settings
	f, err := format.ReadModel(r, fileKind, set.Memory, &s)
	if err != nil {
		return nil, err
	}
	m := &Model{outputs: s.Outputs, metadata: slices.Clone(f["metadata"])}
	if m.x, m.y, err = readTables(f, s); err != nil {
		return nil, err
	}
	if len(s.Noises) > len(s.Outputs) {
		return nil, format.Damaged("it has more parts than outputs")
	}
	for i, noises := range s.Noises {
		ofPart := append(slices.Clip(opts), gpr.WithMemoryLimit(shareOf(set.Memory, max(len(noises), 1), len(s.Outputs))))
		if len(noises) > 0 {
			mean := meanOf(len(noises))
			ofPart = append(ofPart, gpr.WithMean(gpr.BasisMean(mean.Name, mean.Size, mean.Custom)))
		}
		loaded, err := gpr.Load(bytes.NewReader(f[partSection(i)]), ofPart...)
		if err != nil {
			return nil, fmt.Errorf("part %d: %w", i, err)
		}
		m.parts = append(m.parts, newPart(loaded, noises))
	}
	if !m.holdsTogether() {
		return nil, format.Damaged("its parts do not suit its outputs")
	}
	return m.ready(), nil
}

func readTables(f format.File, s settings) (x, y *mat.Dense, err error) {
	rows := len(f["x"]) / 8 / max(s.Columns, 1)
	if rows == 0 || s.Columns < 1 || len(s.Outputs) == 0 || len(f["y"])/8/rows != len(s.Outputs) {
		return nil, nil, format.Damaged("its x and y do not suit its settings")
	}
	inputs, errX := f.Numbers("x", rows*s.Columns)
	values, errY := f.Numbers("y", rows*len(s.Outputs))
	if err := cmp.Or(errX, errY); err != nil {
		return nil, nil, err
	}
	x, y = mat.FromSlice(rows, s.Columns, inputs), mat.FromSlice(rows, len(s.Outputs), values)
	if _, err := newColumns(x, y, nil); err != nil {
		return nil, nil, format.Damaged("%w", err)
	}
	return x, y, nil
}

// holdsTogether reports whether each share is of a factor that has its output's rows.
func (m *Model) holdsTogether() bool {
	for j, o := range m.outputs {
		rows, last := len(data.Observed(m.y, j)), -1
		for _, s := range o.Shares {
			if s.Part <= last || s.Part >= len(m.parts) || !m.parts[s.Part].holds(s.Factor, rows) {
				return false
			}
			last = s.Part
		}
		if last < 0 || o.Warp.Width < 0 {
			return false
		}
	}
	_, columns := m.x.Dims()
	return !slices.ContainsFunc(m.parts, func(p part) bool {
		_, width := p.Dims()
		return width != columns+min(len(p.noises), 1) || check.Variances(p.noises) != nil
	})
}

func (p part) holds(factor, rows int) bool {
	return factor >= 0 && factor < p.factors() && len(p.rowsOf(factor)) == rows
}
