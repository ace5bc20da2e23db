// Package classify is Gaussian process classification by the Laplace
// approximation. Two classes share one latent function, through the logistic
// function. More have one each, through a single softmax.
//
//	model, err := classify.Fit(ctx, x, labels)
//	probabilities, err := model.Probabilities(points)
package classify

import (
	"context"
	"fmt"
	"slices"

	"github.com/krige-go/krige/gpr"
	"github.com/krige-go/krige/gpr/internal/infer"
	"github.com/krige-go/krige/gpr/internal/option"
	"github.com/krige-go/krige/kernel"
	"github.com/krige-go/krige/mat"
)

// A Model is a classifier conditioned on data. It never changes, and is safe for
// concurrent use.
type Model struct {
	x       *mat.Dense
	classes []int // the distinct labels, ascending
	indices []int // each row's place among them
	workers int
	memory  int64

	kernel kernel.Kernel
	posterior
	logLikelihood float64
	normals       *mat.Dense // see lattice
	recentered    bool
	report        gpr.Report
}

// New returns the textbook Laplace approximation with this kernel as given, and
// learns nothing. It takes WithWorkers and WithMemoryLimit.
func New(x *mat.Dense, labels []int, k kernel.Kernel, opts ...gpr.Option) (*Model, error) {
	set, err := option.Collect("classify.New", opts, option.Resources)
	if err != nil {
		return nil, err
	}
	m, err := prepare(x, labels, set, false)
	if err != nil {
		return nil, err
	}
	return m.given(k)
}

// given is condition for a kernel that is not yet checked.
func (m *Model) given(k kernel.Kernel) (*Model, error) {
	_, cols := m.x.Dims()
	if err := kernel.Validate(k, cols); err != nil {
		return nil, err
	}
	return m.condition(context.Background(), m.newLaplace(), k)
}

// prepare checks and copies the data.
func prepare(x *mat.Dense, labels []int, set *option.Set, learning bool) (*Model, error) {
	if err := infer.CheckData(x, len(labels)); err != nil {
		return nil, err
	}
	classes := slices.Clone(slices.Compact(slices.Sorted(slices.Values(labels))))
	if len(classes) == 1 {
		return nil, fmt.Errorf("classify: there is only one class: every label is %d", classes[0])
	}
	m := &Model{classes: classes, indices: make([]int, len(labels)), workers: set.Workers, memory: set.Memory}
	for i, label := range labels {
		m.indices[i], _ = slices.BinarySearch(classes, label)
	}
	if err := m.afford(footprint(len(labels), len(classes), learning), "use fewer rows or classes"); err != nil {
		return nil, err
	}
	m.x = x.Clone()
	return m, nil
}

// footprint returns the bytes that it takes to find the posterior and to predict.
func footprint(rows, classes int, learning bool) float64 {
	n, count := float64(rows), float64(functions(classes))
	triangles, forGradient := 2.0, 2.0 // K and the factor; its inverse and R
	if classes > 2 {
		triangles, forGradient = count+4, 3 // K, the factors, an inverse, S and its factor; an E and G
	}
	if learning {
		triangles += forGradient
	}
	return 4*n*n*triangles + 8*batch*(count+1)*(n+count)
}

func (m *Model) afford(bytes float64, advice string) error {
	return infer.Afford(m.memory, bytes, fmt.Sprintf("%d points in %d classes", len(m.indices), len(m.classes)), advice)
}

func (m *Model) newLaplace() *laplace { return newLaplace(m.x, m.indices, len(m.classes), m.workers) }

// condition finishes m. It starts afresh, so that the result depends on the
// kernel alone, and a loaded model has the same bits.
func (m *Model) condition(ctx context.Context, l *laplace, k kernel.Kernel) (_ *Model, err error) {
	l.warm, l.settled = false, exact
	if m.logLikelihood, err = l.solve(ctx, k); err != nil {
		return nil, err
	}
	m.kernel, m.posterior, m.normals = k, l.posterior, lattice(len(l.factors)-1)
	if m.recentered {
		if err := m.recenter(ctx, l); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Classes returns the distinct labels, ascending: the columns of Probabilities.
func (m *Model) Classes() []int { return slices.Clone(m.classes) }

// Dims returns the numbers of rows and columns of the model's inputs.
func (m *Model) Dims() (rows, cols int) { return m.x.Dims() }

// Kernel returns the kernel of each latent function, with any learned parameters in it.
func (m *Model) Kernel() kernel.Kernel { return m.kernel }

// LogLikelihood returns the Laplace approximation to the log marginal likelihood
// of the labels, with no prior in it.
func (m *Model) LogLikelihood() float64 { return m.logLikelihood }

// Report says how Fit ended.
func (m *Model) Report() gpr.Report {
	r := m.report
	r.Solver, r.AtBound = "Laplace", slices.Clone(r.AtBound)
	return r
}
