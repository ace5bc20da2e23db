package gpr

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr/internal/format"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/simd"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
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
	Trend      infer.Trend
	TrendSize  int
}

// Save writes the model in the format of docs/format.md: its data, parameters,
// report and metadata, and no factor. A user's kernel must be [kernel.Named].
func (m *Model) Save(w io.Writer) error {
	f, err := m.file()
	if err == nil {
		err = f.Write(w, fileKind)
	}
	if err != nil {
		return fmt.Errorf("gpr.Save: %w", err)
	}
	return nil
}

func (m *Model) file() (format.File, error) {
	text, err := kernel.Text(m.Kernel())
	if err != nil {
		return nil, err
	}
	solver, state := m.solverState()
	f := format.File{"metadata": m.metadata}
	if f["model"], err = json.Marshal(settings{
		Columns: m.columns, Kernel: text, Solver: solver,
		Noise: m.problem.Noise, NoiseKnown: m.noiseKnown, Jitter: m.problem.Jitter,
		WarpCenter: m.warp.center, WarpWidth: m.warp.width,
		MeanName: m.trend.Name, MeanValue: m.trend.Value, Trend: m.trend.Trend, TrendSize: m.trend.Size,
	}); err != nil {
		return nil, err
	}
	if f["report"], err = json.Marshal(m.report); err != nil {
		return nil, err
	}
	f.SetNumbers("x", m.inputs()...)
	f.SetNumbers("y", m.y...)
	f.SetNumbers("point noise", m.problem.PointNoise...)
	f.SetNumbers("state", state...)
	return f, m.addExpansion(f)
}

// addExpansion adds what LoadMeans reads, and Load never does: the latent mean as
// the trend with all of its coefficients, plus one weight for each centre.
func (m *Model) addExpansion(f format.File) error {
	centers, weights, err := m.posterior.Expansion()
	if err != nil {
		return err
	}
	if flat, _ := centers.Clone().Data(); !slices.Equal(flat, m.inputs()) {
		f.SetNumbers("centers", flat...)
	}
	if len(m.trend.kept) > 0 && m.gls.factor == nil { // a Summary with too few rows for its trend
		return nil
	}
	f.SetNumbers("weights", infer.Mix(weights, m.gls.mix)...)
	coefficients := slices.Clone(m.trend.offsets)
	simd.AddScaled(coefficients, m.gls.mix[1:], -1)
	f.SetNumbers("trend", m.trend.encode(nil, coefficients)...)
	return nil
}

// inputs returns the rows of x end to end, without a copy.
func (m *Model) inputs() []float64 {
	if len(m.y) == 0 {
		return nil
	}
	data, _ := m.problem.X.Data()
	return data[:len(m.y)*m.columns]
}

// Data returns copies of the x and y that the model is conditioned on. A model
// from a Summary keeps no rows.
func (m *Model) Data() (x *mat.Dense, y []float64) {
	return mat.FromSlice(len(m.y), m.columns, slices.Clone(m.inputs())), slices.Clone(m.y)
}

// WithMetadata returns the same model with a copy of data attached, such as the
// names of its columns. Save, Load, Append and a Window carry it unchanged.
func (m *Model) WithMetadata(data []byte) *Model {
	tagged := *m
	tagged.metadata = slices.Clone(data)
	return &tagged
}

// Metadata returns a copy of what WithMetadata attached.
func (m *Model) Metadata() []byte { return slices.Clone(m.metadata) }
