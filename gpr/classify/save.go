package classify

import (
	"encoding/json"
	"io"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

const fileKind = "classify.Load"

// settings is a file's "model" section. Labels are here, since a float64 cannot
// hold every int.
type settings struct {
	Kernel      string
	Labels      []int
	Recentered  bool
	Stop        string
	Evaluations int
	AtBound     []string
}

// Save writes the model's data and parameters in gpr's format: see
// docs/format.md. A user's kernel must be [kernel.Named].
func (m *Model) Save(w io.Writer) error {
	return check.From("classify.Save", m.write(w))
}

func (m *Model) write(w io.Writer) (err error) {
	s := settings{Recentered: m.recentered, Stop: m.report.Stop, Evaluations: m.report.Evaluations, AtBound: m.report.AtBound}
	if s.Kernel, err = kernel.Text(m.kernel); err != nil {
		return err
	}
	for _, index := range m.indices {
		s.Labels = append(s.Labels, m.classes[index])
	}
	f := format.File{}
	if f["model"], err = json.Marshal(s); err != nil {
		return err
	}
	x, _ := m.x.Data()
	f.SetNumbers("x", x...)
	return f.Write(w, fileKind)
}

// Load reads one saved classifier, and conditions it again. On the build and CPU
// that made it, it predicts the same bits. It takes WithNamedKernel, WithWorkers
// and WithMemoryLimit.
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
	x, err := f.Numbers("x", -1)
	if err != nil {
		return nil, err
	}
	rows := len(s.Labels)
	if rows == 0 || len(x) == 0 || len(x)%rows != 0 {
		return nil, format.Damaged("it has %d labels for %d numbers of x", rows, len(x))
	}
	k, err := set.ParseKernel(s.Kernel)
	if err != nil {
		return nil, err
	}
	t, err := newTable(mat.FromSlice(rows, len(x)/rows, x), s.Labels, set.Limits, false)
	if err != nil {
		return nil, err
	}
	m, err := t.restore(k, s.Recentered)
	if err != nil {
		return nil, err
	}
	m.report = gpr.Report{Stop: s.Stop, Evaluations: s.Evaluations, AtBound: s.AtBound}
	return m, nil
}
