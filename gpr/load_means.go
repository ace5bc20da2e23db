package gpr

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr/internal/check"
	"github.com/krige-go/krige/gpr/internal/data"
	"github.com/krige-go/krige/gpr/internal/likelihood"
	"github.com/krige-go/krige/gpr/internal/model"
	"github.com/krige-go/krige/gpr/internal/solve"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/mat"
)

// A Means is the part of a saved model that gives its means: a trend, plus a
// weighted sum of kernels. It never changes, and is safe for concurrent use.
type Means struct {
	process    solve.Predictor
	centers    *mat.Dense
	trend      *data.Trend
	likelihood likelihood.Likelihood
	metadata   []byte
}

// LoadMeans is Load for a small device. It factorises nothing, so its time and
// memory grow with rows × columns, and it gives no variances. For a model with
// [Neighbors], each mean takes as long as the model's own.
func LoadMeans(r io.Reader, opts ...Option) (*Means, error) {
	return open("gpr.LoadMeans", r, opts, (*saved).means)
}

func (s *saved) means() (*Means, error) {
	terms, err := s.finite("trend", -1)
	if err != nil {
		return nil, err
	}
	m := &Means{metadata: slices.Clone(s.File["metadata"])}
	if m.trend, err = data.DecodeTrend(s.mean, s.Columns, terms); err != nil {
		return nil, err
	}
	if len(s.File["weights"]) > 0 {
		m.process, m.centers, err = s.expansion()
	} else {
		m.process, m.centers, err = s.localMeans(m.trend)
	}
	if err != nil {
		return nil, err
	}
	var y []float64
	if !s.likelihood.Identity() {
		y, err = s.finite("y", -1)
		if err == nil && len(y) == 0 { // as in a summary's model; so far, the medians are not unwarped
			y, err = m.Median(nil, m.centers)
			s.likelihood.Warp.Undo(y)
		}
	}
	m.likelihood = s.likelihood.Over(y)
	return m, err
}

// expansion returns the weighted sum of kernels, and its centres.
func (s *saved) expansion() (solve.Predictor, *mat.Dense, error) {
	section := "centers"
	if len(s.File[section]) == 0 {
		section = "x"
	}
	centers, weights, err := s.points(section, "weights")
	return solve.Expansion{Kernel: s.kernel, Centers: centers, Weights: [][]float64{weights}, Workers: s.limits.Workers}, centers, err
}

// localMeans is expansion for a solver that predicts from the rows near a point.
func (s *saved) localMeans(trend *data.Trend) (solve.Predictor, *mat.Dense, error) {
	c, err := s.contents()
	if err != nil {
		return nil, nil, err
	}
	solver, local := c.spec.Solver.(solve.LocalRestorer)
	if !local || c.spec.Rows.Len() == 0 {
		return nil, nil, check.Unsupported("the file holds no means: it is a summary of too few rows")
	}
	t := model.Task{Spec: c.spec, Sites: c.sites}
	targets, err := trend.Targets(t.Rows.X, t.Sites.Targets)
	if err != nil {
		return nil, nil, err
	}
	t.Targets = targets[:1]
	process, err := solver.RestorePredictor(context.Background(), t.Problem(c.hyper), c.state)
	return process, t.Rows.X, err
}

// Metadata returns a copy of what [Model.WithMetadata] attached.
func (m *Means) Metadata() []byte { return slices.Clone(m.metadata) }

// Mean is [Model.Mean]. Under a warp of y, counts or censoring, that depends on the variance:
// then Mean fails, and Median is what can be had without a factor.
func (m *Means) Mean(dst []float64, x *mat.Dense) ([]float64, error) {
	if !m.likelihood.Identity() {
		return nil, failed(check.Unsupported("under %s the mean needs the variance, which LoadMeans leaves out: call Median, or use Load", m.likelihood.Transform()))
	}
	return m.Median(dst, x)
}

// Median sets dst to the posterior median at each row of x, and returns it. Where
// Mean works they are equal, and for counts it is the median of their mean. A nil dst is allocated. Given a dst and one
// row, it allocates nothing.
func (m *Means) Median(dst []float64, x *mat.Dense) ([]float64, error) {
	_, columns := m.centers.Dims()
	if err := check.Matrix("x", x, columns); err != nil {
		return nil, failed(err)
	}
	dst, err := model.Destination(dst, x)
	if err != nil {
		return nil, failed(err)
	}
	work := scratch.Get(len(dst) + m.trend.Terms) // apart from dst, which may share x's memory
	defer work.Release()
	medians, basis := work.Data[:len(dst)], work.Data[len(dst):]
	if err := m.process.Predict(context.Background(), solve.Query{X: x, Means: medians}); err != nil {
		return nil, failed(err)
	}
	for i, z := range medians {
		known, _ := m.trend.At(basis, x.Row(i))
		medians[i] = m.likelihood.Median(known + z)
	}
	if i := check.FirstNotFinite(medians); i >= 0 {
		return nil, failed(fmt.Errorf("the prediction at x[%d] is %w", i, check.ErrNotFinite))
	}
	copy(dst, medians)
	return dst, nil
}
