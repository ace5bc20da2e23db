package gpr

import (
	"cmp"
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
	sum      solve.Expansion
	trend    *data.Trend
	curve    likelihood.Curve
	metadata []byte
}

// LoadMeans is Load for a small device. It factorises nothing, so its time and
// memory grow with rows × columns, and it gives no variances.
func LoadMeans(r io.Reader, opts ...Option) (*Means, error) {
	return open("gpr.LoadMeans", r, opts, (*saved).means)
}

func (s *saved) means() (*Means, error) {
	if len(s.File["weights"]) == 0 {
		return nil, check.Unsupported("the file holds no means: it is a summary of too few rows")
	}
	section := "centers"
	if len(s.File[section]) == 0 {
		section = "x"
	}
	centers, weights, errCenters := s.points(section, "weights")
	terms, errTerms := s.finite("trend", -1)
	if err := cmp.Or(errCenters, errTerms); err != nil {
		return nil, err
	}
	trend, err := data.DecodeTrend(s.mean, s.Columns, terms)
	if err != nil {
		return nil, err
	}
	sum := solve.Expansion{Kernel: s.kernel, Centers: centers, Weights: [][]float64{weights}, Workers: s.limits.Workers}
	m := &Means{sum: sum, trend: trend, metadata: slices.Clone(s.File["metadata"])}
	if s.warp().Identity() {
		return m, nil
	}
	y, err := s.finite("y", -1)
	targets := likelihood.Gaussian{Warping: s.warp()}.Sites(data.Rows{Y: y}).Targets
	if err == nil && len(y) == 0 { // as in a summary's model; so far, the medians are not unwarped
		targets, err = m.Median(nil, centers)
	}
	m.curve = s.warp().Over(targets)
	return m, err
}

// Metadata returns a copy of what [Model.WithMetadata] attached.
func (m *Means) Metadata() []byte { return slices.Clone(m.metadata) }

// Mean is [Model.Mean]. If the model warps y, its mean depends on its variance:
// then Mean fails, and Median is what can be had without a factor.
func (m *Means) Mean(dst []float64, x *mat.Dense) ([]float64, error) {
	if !m.curve.Identity() {
		return nil, failed(check.Unsupported("the model warps y, so its mean needs the variance, which LoadMeans leaves out: call Median, or use Load"))
	}
	return m.Median(dst, x)
}

// Median sets dst to the posterior median at each row of x, and returns it. With
// no warp of y, that is the mean. A nil dst is allocated. Given a dst and one
// row, it allocates nothing.
func (m *Means) Median(dst []float64, x *mat.Dense) ([]float64, error) {
	_, columns := m.sum.Centers.Dims()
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
	if err := m.sum.Means(context.Background(), medians, x); err != nil {
		return nil, failed(err)
	}
	for i, z := range medians {
		known, _ := m.trend.At(basis, x.Row(i))
		medians[i] = m.curve.Undo(known + z)
	}
	if i := check.FirstNotFinite(medians); i >= 0 {
		return nil, failed(fmt.Errorf("the prediction at x[%d] is %w", i, check.ErrNotFinite))
	}
	copy(dst, medians)
	return dst, nil
}
