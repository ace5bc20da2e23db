package gpr

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/internal/scratch"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Means is the part of a saved model that gives its means: a trend, plus a
// weighted sum of kernels. It never changes, and is safe for concurrent use.
type Means struct {
	kernel   kernel.Kernel
	centers  *mat.Dense
	weights  [][]float64 // one column
	trend    trend       // whose offsets are the whole coefficients
	warp     warp
	workers  int
	metadata []byte
}

// LoadMeans is Load for a small device. It factorises nothing, so its time and
// memory grow with rows × columns, and it gives no variances.
func LoadMeans(r io.Reader, opts ...Option) (*Means, error) {
	return open("gpr.LoadMeans", r, opts, (*saved).meanModel)
}

func (s *saved) meanModel() (*Means, error) {
	if len(s.File["weights"]) == 0 {
		return nil, errors.New("the file holds no means: it is a summary of too few rows")
	}
	section := "centers"
	if len(s.File[section]) == 0 {
		section = "x"
	}
	centers, weights, errCenters := s.points(section, "weights")
	terms, err := s.finite("trend", -1)
	if err = cmp.Or(errCenters, err); err != nil {
		return nil, err
	}
	t := trend{Mean: s.mean, terms: s.mean.Terms(s.Columns)}
	for len(terms) > 0 {
		if terms, err = t.decodeTerm(terms); err != nil {
			return nil, err
		}
	}
	return &Means{s.kernel, centers, [][]float64{weights}, t, s.warp, s.set.Workers, slices.Clone(s.File["metadata"])}, nil
}

// Metadata returns a copy of what [Model.WithMetadata] attached.
func (m *Means) Metadata() []byte { return slices.Clone(m.metadata) }

// Mean is [Model.Mean]. If the model warps y, its mean depends on its variance:
// then Mean fails, and Median is what can be had without a factor.
func (m *Means) Mean(dst []float64, x *mat.Dense) ([]float64, error) {
	if m.warp.width != 0 {
		return nil, errors.New("gpr: the model warps y, so its mean needs the variance, which LoadMeans leaves out: call Median, or use Load")
	}
	return m.Median(dst, x)
}

// Median sets dst to the posterior median at each row of x, and returns it. With
// no warp of y, that is the mean. A nil dst is allocated. Given a dst and one
// row, it allocates nothing.
func (m *Means) Median(dst []float64, x *mat.Dense) ([]float64, error) {
	_, columns := m.centers.Dims()
	if err := infer.CheckPoints(x, columns); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	if dst != nil && len(dst) != rows {
		return nil, fmt.Errorf("gpr: x has %d rows, but dst has room for %d", rows, len(dst))
	}
	work := scratch.Get(rows + m.trend.terms) // apart from dst, which may share x's memory
	defer work.Release()
	medians, basis := work.Data[:rows], work.Data[rows:]
	infer.Means(medians, m.kernel, m.centers, m.weights, x, m.workers)
	for i, z := range medians {
		known, _ := m.trend.at(basis, x.Row(i))
		if medians[i] = m.warp.undo(known + z); !infer.Finite(medians[i]) {
			return nil, fmt.Errorf("gpr: the prediction at x[%d] is %w", i, infer.ErrNotFinite)
		}
	}
	return append(dst[:0], medians...), nil
}
