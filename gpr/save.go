package gpr

import (
	"cmp"
	"encoding/json"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/kernel"
)

const fileKind = "gpr.Load"

// settings is a file's "model" section: all that is not an array.
type settings struct {
	Columns    int
	Kernel     string
	Solver     string
	Noise      float64
	NoiseKnown bool
	Jitter     float64
	WarpCenter float64
	WarpWidth  float64
	MeanName   string
	MeanValue  float64
	Trend      data.Basis
	TrendSize  int
}

// Save writes the model in the format of docs/format.md: its data, parameters,
// report and metadata, and no factor. A user's kernel must be [kernel.Named].
func (m *Model) Save(w io.Writer) error {
	f, err := m.file(m.solved.Task, m.solved.Hyper, m.solved.State())
	if err == nil {
		addMeans(f, m.solved)
		err = f.Write(w, fileKind)
	}
	return check.From("gpr.Save", err)
}

// file returns the sections that Load reads, with m's history and metadata.
func (m *Model) file(t model.Task, h model.Hyper, state []float64) (format.File, error) {
	text, err := kernel.Text(h.Kernel)
	if err != nil {
		return nil, err
	}
	warp := h.Likelihood.Warp
	s := settings{
		Columns: t.Rows.Columns(), Kernel: text, Solver: t.Solver.Name(),
		Noise: h.Likelihood.Noise, NoiseKnown: h.Likelihood.Known, Jitter: h.Jitter,
		WarpCenter: warp.Center, WarpWidth: warp.Width,
		MeanName: t.Mean.Name, MeanValue: t.Mean.Value, Trend: t.Mean.Basis, TrendSize: t.Mean.Size,
	}
	f := format.File{"metadata": m.metadata}
	if f["model"], err = json.Marshal(s); err != nil {
		return nil, err
	}
	if f["report"], err = json.Marshal(cmp.Or(m.history, new(history))); err != nil {
		return nil, err
	}
	if t.Mean.Effects != nil {
		if f[format.EffectsSection], err = json.Marshal(t.Mean.Effects); err != nil {
			return nil, err
		}
	}
	f.SetNumbers("x", t.Rows.Inputs()...)
	f.SetNumbers("y", t.Rows.Y...)
	f.SetNumbers("point noise", t.Rows.Noise...)
	f.SetNumbers("state", state...)
	return f, addLaw(f, h.Likelihood, t.Sites)
}

// addMeans adds what LoadMeans reads, and Load never does: the latent mean as the
// trend with all of its coefficients, plus one weight for each centre.
func addMeans(f format.File, m *model.Model) {
	f.SetNumbers("trend", m.SettledTrend().Encode()...)
	e, err := m.Means()
	if err != nil { // the solver predicts from the rows themselves
		return
	}
	if centers, _ := e.Centers.Data(); !slices.Equal(centers, m.Rows.Inputs()) {
		f.SetNumbers("centers", centers...)
	}
	f.SetNumbers("weights", e.Weights[0]...)
}
